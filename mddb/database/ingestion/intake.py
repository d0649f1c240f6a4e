"""Storing analysed documents, in transactions short enough to let others have a turn."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator
from functools import cache, partial
from importlib import import_module

from msgspec.structs import replace

from mddb.database.ingestion.ledger import Ledger
from mddb.database.library import Library
from mddb.errors import DocumentError
from mddb.ingest.jobs import Fault, decoded
from mddb.ingest.merging.annotations import with_annotations
from mddb.model.conclusions import maker
from mddb.model.document import Document, Origin
from mddb.model.graph import Graph
from mddb.storage import schema

_WAIT_SECONDS = 2.0
_BATCH_BYTES = 3_000_000
"""How much JSON goes in a transaction. Larger ones are faster, but others would wait for them."""


@cache
def warm_up() -> None:
    """Load what a first write would, while the workers start and no transaction is open."""
    from mddb.storage.arrow import from_rows

    import_module("mddb.storage.rows")
    from_rows(schema.failures, [])  # Arrow imports pandas, where it is installed, for any array.


class Intake:
    def __init__(
        self,
        library: Library,
        steps: Collection[str],
        ledger: Ledger,
        stored: Callable[[str, Origin], None],
    ) -> None:
        self._library, self._steps, self._ledger, self._stored = library, steps, ledger, stored
        self._waiting: dict[str, bytes] = {}
        self._size = 0
        self._since = time.monotonic()

    def add(self, uri: str, document: bytes) -> None:
        self._waiting[uri] = document
        self._size += len(document)
        if self._size >= _BATCH_BYTES:
            self.store()

    def store_if_due(self) -> None:
        if time.monotonic() - self._since >= _WAIT_SECONDS:
            self.store()

    def store(self) -> None:
        if self._waiting:
            self._put([decoded(each) for each in self._waiting.values()])
        self._waiting, self._size = {}, 0
        self._ledger.store()
        self._since = time.monotonic()

    def _put(self, documents: list[Document]) -> None:
        try:
            self._library.store.put_briefly(partial(self._graphs, documents))
        except DocumentError as error:
            if documents[1:]:
                for each in documents:
                    self._put([each])
            else:
                self._ledger.settle(documents[0].uri, (), [Fault(None, str(error))])
            return
        for each in documents:
            assert each.origin
            self._stored(each.uri, each.origin)

    def _graphs(self, documents: list[Document]) -> Iterator[Graph]:
        """Each keeps its users' annotations, and is marked for the attached models to label."""
        library = self._library
        held = library.held([each.uri for each in documents])
        labellers = [maker(name) for name in library.models.names(attached=True)]
        for each in documents:
            if stored := held.get(each.uri):
                each = with_annotations(each, stored, self._steps)
            if labellers and each.origin:
                pending = tuple(dict.fromkeys((*each.origin.pending, *labellers)))
                each = replace(each, origin=replace(each.origin, pending=pending))
            yield library.checked(each)
