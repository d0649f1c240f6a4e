"""A long statement: it has one time limit, and holds the database only in short turns."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext

from mddb.database.learning.catalogue import stored
from mddb.database.reading import Reader
from mddb.model.learned import Model
from mddb.querylang.syntax import Name
from mddb.storage.versions import Version, numbered, versions_of

Turn = Callable[[], AbstractContextManager[None]]


class Work:
    """Between two turns, other threads and processes may change anything."""

    def __init__(
        self, reader: Reader, turn: Turn = nullcontext, text: str = "", *, timed: bool = True
    ) -> None:
        """The default `turn` is for a caller that holds the database throughout."""
        self.reader, self.library, self.store = reader, reader.library, reader.library.store
        self.text = text
        self.check = self.store.limit(reader.timeout if timed else None)
        self._turn, self._is_holding = turn, False

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Hold the database, unless the statement must stop. One inside another is part of it."""
        if self._is_holding:
            yield
            return
        with self._turn():
            self.check()
            self._is_holding = True
            try:
                yield
            finally:
                self._is_holding = False

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A turn that is one transaction."""
        with self.turn(), self.store.atomic():
            yield

    def model(self, name: Name) -> tuple[str, Model]:
        with self.turn():
            return stored(self.reader, name)

    def versions(self, uris: Collection[str] | None = None) -> dict[str, Version]:
        """Of those of some documents that exist, or of all."""
        with self.turn():
            return versions_of(self.store, uris)

    def changed(self, versions: Mapping[str, Version]) -> set[str]:
        """The uris of those documents that have been written or deleted since."""
        with self.turn():
            now = numbered(self.store, [each.doc for each in versions.values()])
        return {uri for uri, then in versions.items() if now.get(uri) != then}
