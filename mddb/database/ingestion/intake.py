"""The one writer: it stores documents in transactions short enough to let others have a turn."""

from __future__ import annotations

import time
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import accumulate

from mddb.database.ingestion.ledger import Ledger
from mddb.database.library import Library
from mddb.errors import DocumentError
from mddb.ingest.annotations import with_annotations
from mddb.ingest.jobs import Fault, decoded
from mddb.model.document import Document, Origin
from mddb.model.graph import Graph
from mddb.storage.origins import origins

_WAIT_SECONDS = 2.0
_ALONE_BYTES, _SHARED_BYTES = 5_000_000, 400_000
"""How much JSON goes in a transaction. Large ones are faster, but other processes wait for them."""
_SHARED_SECONDS = 30.0
"""For so long after another process has wanted the file, transactions stay small."""


class _Wanted(Exception):
    """Rolls a large transaction back, to let another process in."""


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
        self._size, self._shared_until = 0, 0.0
        self._since = time.monotonic()

    @property
    def _budget(self) -> int:
        return _SHARED_BYTES if time.monotonic() < self._shared_until else _ALONE_BYTES

    def add(self, uri: str, document: bytes) -> None:
        self._waiting[uri] = document
        self._size += len(document)
        if self._size >= self._budget:
            self.store()

    def store_if_due(self) -> None:
        if time.monotonic() - self._since >= _WAIT_SECONDS:
            self.store()

    def store(self) -> None:
        while self._waiting:
            sizes = list(accumulate(map(len, self._waiting.values())))
            uris = list(self._waiting)[: bisect_left(sizes, self._budget) + 1]
            with suppress(_Wanted):
                is_large = len(uris) > 1 and sizes[len(uris) - 2] > _SHARED_BYTES
                self._put([decoded(self._waiting[each]) for each in uris], may_yield=is_large)
                for each in uris:
                    del self._waiting[each]
        self._size = 0
        self._ledger.store()
        self._since = time.monotonic()

    def _put(self, documents: list[Document], *, may_yield: bool = False) -> None:
        try:
            self._write(documents, may_yield)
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

    def _write(self, documents: list[Document], may_yield: bool) -> None:
        """Annotations are read only in the transaction, as users may add some until then."""
        library, store = self._library, self._library.store
        vocabulary, known = store.catalog.vocabulary, self._held(documents)
        ready = {each.uri: library.checked(each) for each in documents if each.uri not in known}
        with store.atomic():
            held = library.held(list(self._held(documents)))
            graphs: list[Graph] = []
            is_current = store.catalog.vocabulary == vocabulary
            for each in documents:
                if stored := held.get(each.uri):
                    graphs.append(library.checked(with_annotations(each, stored, self._steps)))
                else:
                    graphs.append((is_current and ready.get(each.uri)) or library.checked(each))
            library.write(self._watchfully(graphs, may_yield))
        self._notice_others()

    def _watchfully(self, graphs: list[Graph], may_yield: bool) -> Iterator[Graph]:
        for each in graphs:
            yield each
            if self._notice_others() and may_yield:
                raise _Wanted

    def _notice_others(self) -> bool:
        if is_wanted := self._library.store.lock.is_wanted:
            self._shared_until = time.monotonic() + _SHARED_SECONDS
        return is_wanted

    def _held(self, documents: list[Document]) -> Collection[str]:
        return origins(self._library.store, [each.uri for each in documents])
