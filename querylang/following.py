"""What the grammar lets follow the beginning of a statement."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

from lark import UnexpectedInput
from lark.lexer import PatternStr

from mddb.errors import QueryError
from mddb.querylang.parser import lalr


class Following(NamedTuple):
    tokens: tuple[str, ...] = ()
    """What has been read."""
    keywords: frozenset[str] = frozenset()
    symbols: frozenset[str] = frozenset()
    """The grammar's names of the terminals that may come next, and of the rules that they begin."""


@lru_cache(maxsize=64)
def following(text: str) -> Following:
    """Nothing follows a text that no statement begins with."""
    state: Any = lalr().parse_interactive(text)
    tokens = []
    try:
        for token in state.lexer_thread.lex(state.parser_state):
            state.feed_token(token)
            tokens.append(str(token))
    except (UnexpectedInput, QueryError, RecursionError):
        return Following()
    terminals, spellings = state.accepts(), _keywords()
    rules = {str(each) for each in state.choices() if each.islower()}
    words = frozenset(spellings[each] for each in terminals if each in spellings)
    return Following(tuple(tokens), words, frozenset(terminals | rules))


def keywords() -> frozenset[str]:
    """All the keywords of the language, in capitals."""
    return frozenset(_keywords().values())


def _keywords() -> dict[str, str]:
    return {
        each.name: each.pattern.value
        for each in lalr().terminals
        if isinstance(each.pattern, PatternStr) and each.pattern.value.isalpha()
    }
