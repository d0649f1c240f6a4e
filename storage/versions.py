"""The state and size of stored documents, found without decoding them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from sqlalchemy import func, select

from mddb.storage import schema
from mddb.storage.dialect import among
from mddb.storage.store import Store

_EACH = schema.documents.c
_BATCH, _BYTES = 400, 100_000
"""So many documents, or bytes of their records, take about a twentieth of a second to write."""


class Version(NamedTuple):
    """Tells one state of a stored document from any other."""

    doc: int
    digest: int
    size: int


def versions_of(store: Store, uris: Collection[str] | None) -> dict[str, Version]:
    """Of those of some documents that exist, or of all."""
    query = select(_EACH.doc)
    query = query if uris is None else query.where(among(_EACH.uri, [*uris]))
    with store.lock:
        return numbered(store, [doc for (doc,) in store.read(query)])


def numbered(store: Store, docs: list[int]) -> dict[str, Version]:
    """By uri, those of the documents that have some numbers."""
    # Compaction numbers documents afresh, so the number alone would not do.
    digest = func.hash(_EACH.record, _EACH.first_key)
    query = select(_EACH.uri, _EACH.doc, digest, func.octet_length(_EACH.record))
    # The range spares reading the records of all other documents.
    span = _EACH.doc.between(min(docs, default=0), max(docs, default=0))
    rows = store.read(query.where(span, among(_EACH.doc, docs)))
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
