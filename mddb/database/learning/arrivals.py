"""The documents that attached models have yet to see.

An ingest lists each attached model, as `maker` spells it, among the pending steps of each document
that it stores. That mark goes in the transaction that stores the model's conclusions, so whatever
is interrupted is done at the end of the next ingest.
"""

from __future__ import annotations

import msgspec
from msgspec.structs import replace
from sqlalchemy import func, select

from mddb.database.work import Work
from mddb.model.conclusions import maker
from mddb.model.document import Document, Origin
from mddb.storage import schema
from mddb.storage.versions import Version, batches


def marks(work: Work) -> list[str]:
    """Those that any document has."""
    with work.turn():
        pending = work.store.catalog.pending
        return sorted(each for each in pending if pending[each] and each.startswith(maker("")))


def marked(work: Work, mark: str) -> dict[str, Version]:
    each, decode = schema.documents.c, msgspec.json.Decoder(Origin).decode
    mentions = func.contains(each.origin, msgspec.json.encode(mark).decode())
    with work.turn():
        rows = work.store.read(select(each.uri, each.origin).where(mentions))
        return work.versions([uri for uri, origin in rows if mark in decode(origin).pending])


def unmarked(document: Document, mark: str) -> Document:
    if not document.origin or mark not in document.origin.pending:
        return document
    pending = tuple(each for each in document.origin.pending if each != mark)
    return replace(document, origin=replace(document.origin, pending=pending))


def unmark(work: Work, versions: dict[str, Version], mark: str) -> None:
    """A document that has been stored again since it had its version has arrived anew."""
    changed = work.changed(versions)
    with work.store.loading():
        for batch in batches({uri: e for uri, e in versions.items() if uri not in changed}):
            with work.writing():
                documents = work.store.documents(sorted(batch.keys() - work.changed(batch)))
                work.library.put([unmarked(each, mark) for each in documents], are_normal=True)
