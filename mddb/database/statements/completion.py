"""Completing a statement from the grammar and from what a database holds."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from mddb.database.result import Result
from mddb.database.statements.definitions import DROPPED
from mddb.database.statements.listing import LISTINGS
from mddb.model.document import LAYERS
from mddb.model.facets import ALIASES, COLORS, TEXTURES
from mddb.model.vocabulary import key
from mddb.querylang.binder import SCOPES
from mddb.querylang.binding_expressions import (
    AGGREGATES,
    ALWAYS_KNOWN,
    DOC_FIELDS,
    FUNCTIONS,
    NODE_FIELDS,
    ROW_COLUMNS,
)
from mddb.querylang.following import Following, following
from mddb.querylang.parser import name_text, split

_PARTIAL = re.compile(r"(?<![\w?$])\??(?:\w+(?:-\w+)*)?\Z")
_LONGEST_WORD = 200
_LISTED_AFTER = {
    **dict.fromkeys(("FOR", "ABOUT"), "types"),
    **dict.fromkeys(("INVERSE", "STORED"), "relations"),
    **dict.fromkeys(("APPLY", "RETRACT", "ATTACH", "DETACH", "INSPECT"), "models"),
    **dict.fromkeys(("<<", ";"), "transformations"),
}


class Completion(NamedTuple):
    text: str
    start: int
    """Where the word begins that it takes the place of."""
    kind: str
    """Such as `keyword`, `type`, `relation` or `property`."""
    held: int | None = None
    """How many objects of a type, or pairs of a relation, the database holds."""


Name = tuple[str, str, int | None]


def complete(text: str, execute: Callable[[str], Result]) -> list[Completion]:
    """The words that may stand in place of the last one, those that begin with it first."""
    found = _PARTIAL.search(text, max(0, len(text) - _LONGEST_WORD))
    if found is None:
        return []
    word, start = found[0], found.start()
    # A comment would swallow the word, and there is nothing to complete in one.
    statements = split(f"{text[:start]}x").statements
    if not statements or statements[-1].end <= start:
        return []
    state = following(text[statements[-1].start : start])
    names = [*_names(state, execute), *_plain("keyword", sorted(state.keywords))]
    typed = key(word)
    fitting = (each for each in dict.fromkeys(names) if typed in key(each[0]))
    ranked = sorted(fitting, key=lambda each: not key(each[0]).startswith(typed))
    return [
        Completion(name, start, kind, count)
        for name, kind, count in ranked
        if key(name).startswith(typed) or (len(typed) > 2 and kind != "keyword")
    ]


def _plain(kind: str, names: Iterable[str]) -> list[Name]:
    return [(name, kind, None) for name in names]


def _names(state: Following, execute: Callable[[str], Result]) -> Iterator[Name]:
    def listed(what: str) -> list[Name]:
        counted = what in ("types", "relations")
        rows = execute(f"SHOW {what}")
        return [(name_text(row[0]), what[:-1], row[-1] if counted else None) for row in rows]

    symbols = state.symbols
    first, *_, before, last = [
        each.upper() for each in (*state.tokens[:1], "", "", "", *state.tokens)
    ]
    if "NAME" not in symbols:
        pass
    elif "word" in symbols or "kind" in symbols:
        choices = {"WITHIN": SCOPES, "PROJECT": LAYERS, "SHOW": LISTINGS, "DROP": DROPPED}
        yield from _plain("keyword", (each.upper() for each in choices.get(last, ())))
    elif last == "[":
        yield from listed("concepts") + listed("types")
    elif "facet" in symbols or last in ("MOSTLY", "FEW"):
        yield from _plain("colour", COLORS) + _plain("texture", TEXTURES) + _plain("facet", ALIASES)
    elif "relation" in symbols:
        yield from listed("relations")
    elif last == ".":
        owner = "doc" if before == "DOC" else "object"
        yield from _plain("field", DOC_FIELDS | ALWAYS_KNOWN if owner == "doc" else NODE_FIELDS)
        stored = (row.property for row in execute("SHOW PROPERTIES") if row.owner == owner)
        yield from _plain("property", (name_text(n) for n in stored if n not in ALWAYS_KNOWN))
    elif "atom" in symbols:
        yield from _plain("column", (*ROW_COLUMNS, "doc"))
        yield from _plain("function", (*AGGREGATES, *FUNCTIONS))
    elif last in _LISTED_AFTER:
        yield from listed(_LISTED_AFTER[last])
    elif before == "DROP" and last.lower() in DROPPED:
        yield from listed(f"{last.lower()}s")
    elif first == "DEFINE" and last in ("<", ",", "FROM", "TO", "|"):
        of_relation = state.tokens[1].upper() == "RELATION" and last in ("<", ",")
        yield from listed("relations" if of_relation else "types")
    if "VARIABLE" in symbols:
        yield from _plain("variable", (each for each in state.tokens if each.startswith("?")))
