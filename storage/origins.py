"""What ingest asks of the documents' origins, without reading the documents."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec
from sqlalchemy import select, text

from mddb.model.document import Origin
from mddb.storage import schema
from mddb.storage.dialect import among
from mddb.storage.store import Store

# A rescan reads a million stamps as a few JSON texts in a fraction of the time that rows take.
_STAMPS = text(
    "SELECT parts[1], json_group_object(uri, parts[2]) FROM (SELECT uri, "
    "json_extract_string(origin, ['steps', 'stamp']) AS parts "
    "FROM documents WHERE origin != '') GROUP BY ALL"
)


def stamps(store: Store) -> list[tuple[dict[str, str], dict[str, str]]]:
    """Each set of steps that has run, with the stamp by uri of the files that it has run on."""
    decode = msgspec.json.Decoder(dict[str, str]).decode
    return [(decode(steps or "{}"), decode(files)) for steps, files in store.read(_STAMPS)]


def origins(store: Store, uris: Sequence[str]) -> dict[str, Origin | None]:
    """Of those of some documents that exist."""
    documents, decode = schema.documents.c, msgspec.json.Decoder(Origin).decode
    query = select(documents.uri, documents.origin).where(among(documents.uri, uris))
    return {uri: decode(origin) if origin else None for uri, origin in store.read(query)}
