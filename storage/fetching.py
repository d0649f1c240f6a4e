"""Reading documents back: their records, and their assets from the tables that hold those."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import duckdb
from msgspec.structs import replace
from sqlalchemy import Connection, Select, Table, select, union_all

from mddb.model.document import Asset, Document
from mddb.storage import records, schema
from mddb.storage.catalog import Catalog
from mddb.storage.dialect import among

_RECORD = ("doc", "record")
_ASSET = ("doc", "position", "kind", "segment", "data", "start", "end", "step")
LOOKED_UP = 20_000
"""How many uris are found at once. Any number but one takes a scan of them all."""
_MOST, _BYTES = 500, 500_000
"""How many documents are read at once, and how many bytes of records. Assets grow with those."""


class Fetch:
    """Some documents on their way out, in the order asked for. Others may write in between."""

    def __init__(self, uris: Sequence[str], with_assets: bool) -> None:
        self.waiting, self._with_assets = uris, with_assets
        self._count = _MOST
        self._numbers: dict[str, int] = {}
        self._changes = -1

    def more(
        self, raw: duckdb.DuckDBPyConnection, sql: Connection, catalog: Catalog, changes: int
    ) -> list[Document]:
        """The next few that exist. `changes` must differ after any write."""
        if len(self.waiting) == 1:  # The index finds it before Core has built a statement.
            query = "SELECT uri, doc, record FROM documents WHERE uri = ?"
            found, self.waiting = raw.execute(query, self.waiting).fetchall(), ()
        else:
            found = self._records(sql, changes)
        docs = [doc for _, doc, _ in found] if self._with_assets else []
        assets = _assets(sql, catalog, docs)
        documents = (
            (uri, replace(records.unpack(record), assets=tuple(assets[doc])))
            for uri, doc, record in found
        )
        return [each for uri, each in documents if each.uri == uri]

    def _records(self, sql: Connection, changes: int) -> list[tuple[Any, ...]]:
        table, waiting = schema.documents, self.waiting
        if changes != self._changes:
            query = select(table.c.uri, table.c.doc).where(among(table.c.uri, waiting))
            self._numbers, self._changes = dict(sql.execute(query).all()), changes
        wanted = [(uri, self._numbers.get(uri)) for uri in waiting[: self._count]]
        docs = [doc for _, doc in wanted if doc is not None]
        rows: Sequence[Any] = sql.execute(_rows(table, _RECORD, docs)).all() if docs else ()
        read: dict[int | None, bytes] = dict(rows)
        sizes = list(accumulate(len(read.get(doc, b"")) for _, doc in wanted))
        taken = max(bisect_right(sizes, _BYTES), 1)
        self.waiting, self._count = waiting[taken:], min(taken + taken // 4 + 1, _MOST)
        return [(uri, doc, read[doc]) for uri, doc in wanted[:taken] if doc in read]


def _assets(sql: Connection, catalog: Catalog, docs: Sequence[int]) -> dict[int, list[Asset]]:
    assets: dict[int, list[Asset]] = defaultdict(list)
    tables = [each for each in (schema.assets, schema.vectors) if catalog.rows.get(each.name)]
    if tables and docs:
        rows = sql.execute(union_all(*(_rows(each, _ASSET, docs) for each in tables))).all()
        for doc, _, *fields in sorted(rows, key=lambda row: row.position):
            assets[doc].append(Asset(*fields))
    return assets


def _rows(table: Table, columns: Sequence[str], docs: Sequence[int]) -> Select[Any]:
    """The range lets the scan skip row groups."""
    doc = table.c.doc
    chosen = select(*(table.c[each] for each in columns))
    return chosen.where(doc.between(min(docs), max(docs)), among(doc, docs))
