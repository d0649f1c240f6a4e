"""The syntax of CGIF (ISO/IEC 24707, annex B), core and extended, with CharGer's sets."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from mddb.errors import DocumentError

OURS = "mddb "
"""What a comment starts with that holds fields of mddb's, as JSON."""

_TOKEN = re.compile(
    r"""(?P<comment>/\*.*?\*/)
    | (?P<open>(?:~\s*)?\[ | [(<]) | (?P<close>[\])>])
    | (?P<remark>;[^\])]*)
    | (?P<name>"(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*')
    | (?P<set>\{[^{}]*\}(?:@[^\s\])]+)?)
    | (?P<mark>[:|])
    | (?P<word>(?!/\*)[^\s\[\]()<>{}:;|"'][^\s\[\]()<>{}:;|"]*)
    | (?P<bad>\S)""",
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"[": "]", "(": ")", "<": ">"}
_DEEPEST = 100


class Token(NamedTuple):
    kind: str
    text: str


class Form(NamedTuple):
    """A concept `[`, a negation `~`, a relation `(` or an actor `<`, with what is inside it."""

    opener: str
    line: int
    items: list[Token | Form]
    comments: list[str]


def parse(text: str) -> Form:
    stack, closers, line, counted = [Form("[", 1, [], [])], [""], 1, 0
    for match in _TOKEN.finditer(text):
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        kind, found = match.lastgroup or "", match[0]
        if kind == "open":
            if len(stack) > _DEEPEST:
                raise DocumentError(f"line {line}: it is nested more than {_DEEPEST} deep")
            stack[-1].items.append(form := Form(found[0], line, [], []))
            stack.append(form)
            closers.append(_CLOSERS[found[-1]])
        elif kind == "close" and found == closers[-1]:
            del stack[-1], closers[-1]
        elif kind in ("close", "bad"):
            raise DocumentError(
                f"line {line}: {found} is out of place, or what it opens is not closed"
            )
        elif kind in ("comment", "remark"):
            stack[-1].comments.append(found[2:-2] if kind == "comment" else found[1:])
        else:
            plain = re.sub(r"\\(.)", r"\1", found[1:-1], flags=re.S) if kind == "name" else found
            stack[-1].items.append(Token(kind, plain))
    if len(stack) > 1:
        raise DocumentError(f"line {stack[-1].line}: its {closers[-1]} is missing")
    return stack[0]


def forms(form: Form) -> Iterator[Form]:
    return (each for each in form.items if isinstance(each, Form))


def quoted(name: str, *, always: bool = False) -> str:
    if not always and re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        return name
    return '"' + re.sub(r'(["\\])', r"\\\1", name) + '"'
