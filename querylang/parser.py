"""From text to syntax trees. Errors say where, and what was expected there."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark, TextSlice, UnexpectedInput

from mddb.errors import QueryError, Span, suggest
from mddb.model.cache import cache_folder
from mddb.querylang.builder import Builder
from mddb.querylang.syntax import Statement

LONGEST = 1_000_000
"""The most characters that one statement may have."""

_PIECE = re.compile(
    r"""(?P<blank>[\s\ufeff\u200b]+|--[^\r\n]*)|(?P<end>;)"""
    r"""|"[^"]*"?|'[^']*'?|`[^`]*`?|<<[^<>]*(?:>>|\Z)|[^\s"'`;<-]+|.""",
    re.DOTALL,
)
_NO_NAMES = ("STORED", "TRUE", "FALSE", "NULL")
"""The keywords that can stand where a name can. All others serve as names too."""
_DESCRIPTIONS = {
    "NAME": "a name",
    "QUOTED": "a name",
    "VARIABLE": "a ?variable",
    "PARAMETER": "a $parameter",
    "STRING": "a string",
    "NUMBER": "a number",
    "DURATION": "a number",
    "$END": "the end of the statement",
}


class Script(NamedTuple):
    """Where each statement of a text lies, without the comments around it or its `;`."""

    statements: list[Span]
    is_complete: bool
    """Whether the last one has its `;`."""


def split(text: str) -> Script:
    """Find the statements of a text, without parsing them."""
    statements: list[Span] = []
    start, end = None, 0
    for piece in _PIECE.finditer(text):
        if piece.lastgroup is None:
            start, end = piece.start() if start is None else start, piece.end()
        elif piece.lastgroup == "end" and start is not None:
            statements.append(Span(start, end))
            start = None
    return Script(statements if start is None else [*statements, Span(start, end)], start is None)


def name_text(name: str) -> str:
    """A type's or relation's name as a statement spells it."""
    is_plain = re.fullmatch(r"[^\W\d]\w*(-\w+)*", name) and name.upper() not in _NO_NAMES
    return name if is_plain else f"`{name.replace('`', '``')}`"


def string_text(text: str) -> str:
    """A string as a statement spells it."""
    quote = "'" if '"' in text and "'" not in text else '"'
    return quote + text.replace(quote, quote * 2) + quote


def parse(text: str, span: Span, parameters: Mapping[str, Any]) -> Statement:
    """The statement that lies at `span`, with the values of its parameters in place."""
    if span.end - span.start > LONGEST:
        raise QueryError(f"a statement may have at most {LONGEST:,} characters; use parameters")
    state: Any = lalr().parse_interactive(TextSlice(text, *span))
    try:
        for token in state.lexer_thread.lex(state.parser_state):
            if token.type == "PARAMETER":
                token.value = _given(token[1:], Span(token.start_pos, token.end_pos), parameters)
            state.feed_token(token)
        statement: Statement = state.feed_eof()
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        at = span.end if ended else error.pos_in_stream or 0
        raise _unexpected(text[: span.end], at, state) from None
    return statement


def _given(name: str, span: Span, parameters: Mapping[str, Any]) -> Any:
    if name not in parameters:
        raise QueryError(f"no value was given for ${name}", span, suggest(name, parameters))
    value = parameters[name]
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, tuple | set | frozenset):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _unexpected(text: str, at: int, state: Any) -> QueryError:
    found = re.match(r"[?$]?\w+|\S", text[at:])
    word = found[0] if found else ""
    span = Span(at, at + len(word))
    if word in tuple("\"'`") and word not in text[at + 1 :]:
        return QueryError("this quote is never closed", span)
    if word in tuple("“”„‘’«"):
        return QueryError(f"unexpected {word}", span, "strings take straight quotes: \" or '")
    expected = _spellings(state.accepts())
    listed = f"{', '.join(expected[:-1])} or {expected[-1]}" if expected[1:] else "".join(expected)
    is_keyword = any(each.pattern.value == word.upper() for each in lalr().terminals)
    is_slip = word.isalpha() and not is_keyword
    nearest = suggest(word, filter(str.isalpha, expected)) if is_slip else ""
    hint = "\n".join(filter(None, [f"expected {listed}", nearest]))
    return QueryError(f'unexpected "{word}"' if word else "the statement ends too soon", span, hint)


def _spellings(terminals: Iterable[str]) -> list[str]:
    def spelt(name: str) -> str:
        text = _DESCRIPTIONS.get(name) or lalr().get_terminal(name).pattern.value
        return text if text[0].isalpha() else f'"{text}"'

    return sorted({spelt(name) for name in terminals}, key=lambda each: (each[0].islower(), each))


@cache
def lalr() -> Lark:
    """Building the tables takes far longer than a query, so they are kept in the user's cache."""
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    options: dict[str, Any] = {"parser": "lalr", "transformer": Builder()}
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
        edition = hashlib.sha256(grammar.encode()).hexdigest()[:12]
        return Lark(grammar, cache=str(cache_folder() / f"grammar-{edition}"), **options)
    return Lark(grammar, **options)
