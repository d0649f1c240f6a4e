"""Zrigui's query module: a request in plain English, to terms, to the text of a query.

`lexicon` and `filters` find the terms. `phrases`, `topics` and `choosing` each read one kind of
phrase, `request` links what they give into a `draft`, and that writes the query.
"""

from __future__ import annotations

from typing import NamedTuple

from mddb.errors import QueryError
from mddb.querylang.plain.lexicon import Holdings, scan
from mddb.querylang.plain.request import Request

LONGEST = 2000


class Translation(NamedTuple):
    query: str
    unknown: tuple[str, ...]
    """The words that were not understood. They are left out, unless the query quotes them."""

    @property
    def notices(self) -> tuple[str, ...]:
        return (f"not understood: {', '.join(self.unknown)}",) if self.unknown else ()


def translate(request: str, holdings: Holdings) -> Translation:
    """A request is refused if the query would answer another question, and not just a wider one."""
    if len(request) > LONGEST:
        raise QueryError(f"a request may have at most {LONGEST:,} characters")
    request = " ".join(request.replace("\0", " ").split())
    try:
        read = Request(scan(request, holdings), holdings)
        return Translation(read.query(), tuple({x.text: None for x in read.leftovers.unknown}))
    except QueryError as error:
        error.text = request
        raise
