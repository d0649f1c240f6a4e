"""The DB-API's cursor."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

from mddb.database.result import Result

if TYPE_CHECKING:
    from mddb.database.connection import Database


class Cursor(Result):
    """The result of whichever statement it ran last."""

    def __init__(self, connection: Database) -> None:
        super().__init__()
        self.connection = connection

    def execute(self, text: str, parameters: Mapping[str, Any] | None = None) -> Self:
        self._become(Result())  # A failed statement must not leave the rows of the one before.
        self._become(self.connection.execute(text, parameters))
        return self

    def executemany(self, text: str, parameters: Iterable[Mapping[str, Any]]) -> Self:
        self._become(Result())
        self.connection.executemany(text, parameters)
        return self

    def _become(self, result: Result) -> None:
        self.__dict__ = vars(result) | {"connection": self.connection, "arraysize": self.arraysize}
