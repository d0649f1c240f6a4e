"""From rows to their moments."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial

from sqlalchemy import select

from mddb.database.library import Library
from mddb.database.moments import Moment
from mddb.database.moments.guide import Guide, Values
from mddb.errors import DocumentError, MddbError
from mddb.model.batches import sliced
from mddb.storage import schema
from mddb.storage.dialect import among

_KEPT = 64


class Viewer:
    """Keeps the last few documents at hand, for as long as the database stays the same."""

    def __init__(self, library: Library, turn: Callable[[], AbstractContextManager[None]]) -> None:
        self.library, self._turn = library, turn
        self._kept: OrderedDict[str, tuple[int, Guide]] = OrderedDict()
        self._changes = -1

    def moments(self, rows: Sequence[Values]) -> Iterator[Moment]:
        for some in sliced(rows, _KEPT):
            uris = [_uri_of(row) for row in some]
            guides = self.guides(uris)
            for uri, row in zip(uris, some, strict=True):
                yield guides[uri].moment(row, partial(self._thumbnail, uri), self.library.path)

    def guides(self, uris: Iterable[str]) -> dict[str, Guide]:
        with self._turn():
            store, kept, wanted = self.library.store, self._kept, dict.fromkeys(uris)
            if self._changes != store.changes:
                kept.clear()
            if new := [uri for uri in wanted if uri not in kept]:
                self._load(new)
            self._changes = store.changes
            for uri in wanted:
                if uri not in kept:
                    raise DocumentError(f'there is no document "{uri}"')
                kept.move_to_end(uri)
            found = {uri: kept[uri][1] for uri in wanted}
            while len(kept) > _KEPT:
                kept.popitem(last=False)
            return found

    def _load(self, uris: list[str]) -> None:
        store, documents = self.library.store, schema.documents.c
        named = dict(
            store.read(select(documents.doc, documents.uri).where(among(documents.uri, uris)))
        )
        query = select(documents.doc, documents.record).where(among(documents.doc, list(named)))
        for doc, record in store.read(query) if named else ():
            self._kept[named[doc]] = doc, Guide(record, store.catalog.speech)

    def _thumbnail(self, uri: str, segment: str) -> bytes | None:
        assets = schema.assets.c
        with self._turn():
            self.guides([uri])
            wanted = assets.doc == self._kept[uri][0], assets.segment == segment
            query = select(assets.data).where(*wanted, assets.kind == "thumbnail")
            return next((data for (data,) in self.library.store.read(query)), None)


def _uri_of(row: Values) -> str:
    uri = row.get("uri", row.get("doc.uri"))
    if not isinstance(uri, str):
        raise MddbError(
            "this row does not say where it is; RETURN uri, segment, start, end, matches"
        )
    return uri
