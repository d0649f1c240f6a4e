"""The answers that a query needs from outside SQL."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from mddb.model.document import Document
from mddb.querylang.bound import Example
from mddb.querylang.syntax import Name

if TYPE_CHECKING:
    from mddb.database.likeness import Likeness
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

    def looks_like(self, example: str, is_file: bool, least: float) -> Example:
        return self._likeness.example(example, is_file, least)

    @cached_property
    def _likeness(self) -> Likeness:
        from mddb.database.likeness import Likeness

        return Likeness(self._reader.library)
