"""The answers that a query needs from outside SQL."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from mddb.model.document import Document
from mddb.querylang.bound import Moments, Query
from mddb.querylang.syntax import Name

if TYPE_CHECKING:
    from mddb.database.likeness import Likeness, Rows
    from mddb.database.reading import Reader


class Analyses:
    """Each loads its libraries only when a query first needs it."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def conforming(self, model: Name) -> Sequence[int]:
        from mddb.database.mining.statements import conforming

        return conforming(self._reader, model)

    def containing(self, example: str | Document) -> Sequence[int]:
        from mddb.database.examples import containing

        return containing(self._reader, example)

    def looks_like(self, example: str, is_file: bool, least: float) -> Moments:
        return self._likeness.moments(example, is_file, least)

    def rows(self, query: Query, fetch: Callable[[Query], Rows]) -> Rows:
        """What `fetch` gives for a query, which `LOOKS LIKE` may find by shorter ones."""
        if not any(node.is_condition for node in query.pattern.nodes):
            return fetch(query)
        from mddb.database.likeness import best_rows

        return best_rows(query, fetch)

    @cached_property
    def _likeness(self) -> Likeness:
        from mddb.database.likeness import Likeness

        return Likeness(self._reader.library)
