"""Zrigui's query module: a request in plain English, to terms, to the text of a query."""

from __future__ import annotations

from typing import NamedTuple

from mddb.errors import QueryError
from mddb.querylang.plain.request import Request
from mddb.querylang.plain.terms import Holdings, scan

LONGEST = 2000


class Translation(NamedTuple):
    query: str
    unknown: tuple[str, ...]
    """The words that were not understood. They are left out, unless the query quotes them."""


def translate(request: str, holdings: Holdings) -> Translation:
    if len(request) > LONGEST:
        raise QueryError(f"a request may have at most {LONGEST:,} characters")
    request = " ".join(request.replace("\0", " ").split())
    read = Request(request, scan(request, holdings), holdings)
    return Translation(read.query(), tuple(dict.fromkeys(read.unknown)))
