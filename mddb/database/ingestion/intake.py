"""The one writer: it stores documents in transactions short enough to let others have a turn."""

from __future__ import annotations

import time
from bisect import bisect_left
from collections.abc import Callable, Collection, Container, Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from itertools import accumulate

from mddb.database.ingestion.ledger import Ledger
from mddb.database.library import Library
from mddb.errors import DocumentError
from mddb.ingest.annotations import with_annotations
from mddb.ingest.jobs import Fault, decoded
from mddb.model.document import Document, Origin
from mddb.model.graph import Graph
from mddb.storage import schema

_WAIT_SECONDS = 2.0
_ALONE_BYTES, _SHARED_BYTES = 5_000_000, 400_000
"""How much JSON goes in a transaction. Large ones are faster, but other processes wait for them."""
_SHARED_SECONDS = 30.0
"""For so long after another process has wanted the file, transactions stay small."""


class _Wanted(Exception):
    """Rolls a large transaction back, to let another process in."""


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
        known: Container[str],
        ledger: Ledger,
        stored: Callable[[str, Origin], None],
    ) -> None:
        self._library, self._steps, self._ledger, self._stored = library, steps, ledger, stored
        self._known = known
        """The uris that had documents. All others' graphs are made before the transaction."""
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
        vocabulary = store.catalog.vocabulary
        ready = {e.uri: library.checked(e) for e in documents if e.uri not in self._known}
        may_yield &= not store.in_transaction  # The user's own is not ours to roll back.
        with store.atomic():
            held = library.held([each.uri for each in documents])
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
