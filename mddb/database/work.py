"""A long statement: it has one time limit, and holds the database only in short turns."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

from sqlalchemy import func, select

from mddb.database.learning.catalogue import stored
from mddb.database.reading import Reader
from mddb.model.learned import Model
from mddb.querylang.syntax import Name
from mddb.storage import schema
from mddb.storage.dialect import among

Turn = Callable[[], AbstractContextManager[None]]

_EACH = schema.documents.c
_BATCH, _BYTES = 400, 100_000
"""So many documents, or bytes of their records, take about a twentieth of a second to write."""


class Version(NamedTuple):
    """Tells one state of a stored document from any other."""

    doc: int
    digest: int
    size: int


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
            query = select(_EACH.doc)
            query = query if uris is None else query.where(among(_EACH.uri, [*uris]))
            return self._numbered([doc for (doc,) in self.store.read(query)])

    def changed(self, versions: Mapping[str, Version]) -> set[str]:
        """The uris of those documents that have been written or deleted since."""
        with self.turn():
            now = self._numbered([each.doc for each in versions.values()])
        return {uri for uri, then in versions.items() if now.get(uri) != then}

    def _numbered(self, docs: list[int]) -> dict[str, Version]:
        # Compaction numbers documents afresh, so the number alone would not do.
        digest = func.hash(_EACH.record, _EACH.first_key)
        query = select(_EACH.uri, _EACH.doc, digest, func.octet_length(_EACH.record))
        # The range spares reading the records of all other documents.
        span = _EACH.doc.between(min(docs, default=0), max(docs, default=0))
        rows = self.store.read(query.where(span, among(_EACH.doc, docs)))
        return {uri: Version(*rest) for uri, *rest in rows}


def batches(versions: Mapping[str, Version], times: int = 1) -> Iterator[dict[str, Version]]:
    """As many documents at a time as suit a turn of writing, or so many `times` that.

    They come in the order in which they lie in the file, so that each part is read once.
    """
    batch: dict[str, Version] = {}
    size = 0
    for uri, version in sorted(versions.items(), key=lambda each: each[1].doc):
        if batch and (len(batch) == _BATCH * times or size + version.size > _BYTES * times):
            yield batch
            batch, size = {}, 0
        batch[uri] = version
        size += version.size
    if batch:
        yield batch
