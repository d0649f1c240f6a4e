"""Comparing the tables of two databases, document by document, whatever their ids and codes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import msgspec
from sqlalchemy import Table

from mddb.model.vocabulary import key
from mddb.storage import schema
from mddb.storage.store import Store

_FIRST_ELEMENTS = "(SELECT doc, min(id) AS first_element FROM elements GROUP BY doc)"
_COUNTED_FROM = {
    "d.doc": (*schema.SCOPES, "place", "places.id"),
    "d.first_key": ("key", "first_key", "source", "target", "timed_nodes.id"),
    "first_element": ("element", "parent", "last", "elements.id"),
}
_BASES = {name: base for base, names in _COUNTED_FROM.items() for name in names}
_MEND = "mddb compact rebuilds it"


def differences(store: Store, sound: Store) -> Iterator[str]:
    """Where a database departs from a sound one with the same documents."""
    readable = set(sound.uris())
    for table in schema.OF_DOCUMENTS:
        ours = _fingerprints(store, table)
        if None in ours:
            yield f"the table {table.name} has rows of no document; {_MEND}"
        if sum(count for count, _ in ours.values()) != store.catalog.rows.get(table.name, 0):
            yield f"the catalog miscounts the table {table.name}; {_MEND}"
        if table is not schema.transformed:
            theirs = _fingerprints(sound, table)
            for uri in sorted(readable & {uri for uri, _ in ours.items() ^ theirs.items()}):
                yield f'the table {table.name} is wrong for "{uri}"; {_MEND}'
    if len(readable) == store.catalog.rows.get(schema.documents.name, 0):
        counts = [
            (
                each.texts,
                each.tokens,
                each.timed_documents,
                {e for e in each.pending.items() if e[1]},
            )
            for each in (store.catalog, sound.catalog)
        ]
        if counts[0] != counts[1] or sound.catalog.has_views > store.catalog.has_views:
            yield f"the catalog's counts are wrong; {_MEND}"


def _fingerprints(store: Store, table: Table) -> dict[Any, tuple[int, int]]:
    """By uri, how many rows a document has and the sum of their hashes."""
    catalog = store.catalog
    names = {
        "types": [" ".join(map(key, each)) for each in catalog.signatures],
        "relations": [key(each) for each in catalog.relations],
    }
    values, used = [], {}
    for name in (each.name for each in table.c if each.name != "record"):
        value = f't."{name}"'
        base = _BASES.get(name) or _BASES.get(f"{table.name}.{name}")
        if base and (name != "segment" or "place" not in table.c):  # An asset names its segment.
            value = f"CASE WHEN {value} > 0 THEN {value} - {base} END"
        elif name in (*schema.TYPE_COLUMNS, "relation"):
            listed = "relations" if name == "relation" else "types"
            used[listed] = msgspec.json.encode(names[listed]).decode()
            value = f"""from_json(${listed}, '["VARCHAR"]')[{value} + 1]"""
        values.append(value)
    query = (
        f"SELECT d.uri, count(*), sum(hash({', '.join(values)})) FROM {table.name} t "
        f"LEFT JOIN documents d ON d.doc = t.doc LEFT JOIN {_FIRST_ELEMENTS} e ON e.doc = t.doc "
        "GROUP BY d.uri"
    )
    return {uri: (count, total) for uri, count, total in store.run(query, used, None).rows}
