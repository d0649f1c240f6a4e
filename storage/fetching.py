"""Reading documents back: their records, and their assets from the tables that hold those."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import duckdb
from msgspec.structs import replace
from sqlalchemy import Connection, Select, Table, select, union_all

from mddb.model.document import Asset, Document
from mddb.storage import records, schema
from mddb.storage.catalog import Catalog
from mddb.storage.dialect import among

_ASSET = ("doc", "position", "kind", "segment", "data", "start", "end", "step")


def by_uri(
    raw: duckdb.DuckDBPyConnection,
    sql: Connection,
    catalog: Catalog,
    uris: Sequence[str],
    with_assets: bool,
) -> dict[str, Document]:
    found: Sequence[Any]
    if len(uris) == 1:  # The index finds it in less time than Core takes to build a statement.
        found = raw.execute("SELECT doc, record FROM documents WHERE uri = ?", uris).fetchall()
    else:
        table = schema.documents
        docs = sql.execute(select(table.c.doc).where(among(table.c.uri, uris))).scalars().all()
        found = sql.execute(_rows(table, ("doc", "record"), docs)).all() if docs else []
    assets: dict[int, list[Asset]] = defaultdict(list)
    tables = [each for each in (schema.assets, schema.vectors) if catalog.rows.get(each.name)]
    if with_assets and tables and found:
        docs = [doc for doc, _ in found]
        rows: Sequence[Any] = sql.execute(
            union_all(*(_rows(t, _ASSET, docs) for t in tables))
        ).all()
        for doc, _, *fields in sorted(rows, key=lambda row: row.position):
            assets[doc].append(Asset(*fields))
    documents = (
        replace(records.unpack(record), assets=tuple(assets[doc])) for doc, record in found
    )
    return {each.uri: each for each in documents}


def _rows(table: Table, columns: Sequence[str], docs: Sequence[int]) -> Select[Any]:
    """The range lets the scan skip row groups."""
    doc = table.c.doc
    chosen = select(*(table.c[each] for each in columns))
    return chosen.where(doc.between(min(docs), max(docs)), among(doc, docs))
