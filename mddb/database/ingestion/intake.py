"""The one writer: it stores documents in transactions short enough to let others have a turn."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection

from mddb.database.ingestion.ledger import Ledger
from mddb.database.library import Library
from mddb.errors import DocumentError
from mddb.ingest.annotations import with_annotations
from mddb.ingest.jobs import Fault, decoded
from mddb.model.document import Document, Origin
from mddb.model.graph import Graph
from mddb.storage.origins import origins

_WAIT_SECONDS = 2.0
_TURN_SECONDS = 0.2
"""How long a transaction should take. A query from another process waits for one."""
_LEAST_BYTES, _MOST_BYTES = 400_000, 16_000_000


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
        self._size, self._budget = 0, 2.0 * _LEAST_BYTES
        self._since = time.monotonic()

    def add(self, uri: str, document: bytes) -> None:
        self._waiting[uri] = document
        self._size += len(document)
        if self._size >= self._budget:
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
            self._write(documents)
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

    def _write(self, documents: list[Document]) -> None:
        """Annotations are read only in the transaction, as users may add some until then."""
        library, store = self._library, self._library.store
        vocabulary, known = store.catalog.vocabulary, self._held(documents)
        ready = {each.uri: library.checked(each) for each in documents if each.uri not in known}
        with store.atomic():
            began = time.monotonic()
            held = library.held(list(self._held(documents)))
            graphs: list[Graph] = []
            is_current = store.catalog.vocabulary == vocabulary
            for each in documents:
                if stored := held.get(each.uri):
                    graphs.append(library.checked(with_annotations(each, stored, self._steps)))
                else:
                    graphs.append((is_current and ready.get(each.uri)) or library.checked(each))
            library.write(graphs)
        if self._size >= self._budget / 2:
            fitting = self._size * _TURN_SECONDS / (time.monotonic() - began)
            self._budget = min(max(fitting, _LEAST_BYTES), 2 * self._budget, _MOST_BYTES)

    def _held(self, documents: list[Document]) -> Collection[str]:
        return origins(self._library.store, [each.uri for each in documents])
