"""Changes to the tables, within a transaction that the store has opened."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import duckdb
import msgspec
from sqlalchemy import Connection, Table, delete, func, insert, select
from sqlalchemy import column as named

from mddb.model.document import Origin
from mddb.storage import schema
from mddb.storage.catalog import Catalog
from mddb.storage.dialect import among

if TYPE_CHECKING:
    import pyarrow as pa

    from mddb.storage.rows import Rows

_SORTED_RUN = 500_000
"""So many rows, sorted among themselves, fill enough row groups to count as in order."""
_MUCH = 10_000_000
"""So many bytes are worth giving back to the system."""
_CHAINS = 64
"""How many chains of transformations keep their trees: those that were last run."""
_INHERIT = """
INSERT INTO transformed
SELECT CAST(heir[1] AS INTEGER), chain, tree
FROM (SELECT unnest(from_json(?, '[["VARCHAR"]]')) AS heir)
JOIN (SELECT chain, min(rowid) AS kept FROM transformed GROUP BY chain) ON chain[34:] = heir[2]
JOIN (SELECT rowid AS kept, tree FROM transformed) USING (kept)
ORDER BY kept
"""


class Writer:
    """Adds and removes whole documents, keeping the search tables and the catalog current."""

    def __init__(self, raw: duckdb.DuckDBPyConnection, sql: Connection, catalog: Catalog) -> None:
        self._raw = raw
        self.sql = sql
        self._catalog = catalog

    def put(self, buffers: Iterable[Rows]) -> None:
        """Store the rows of documents, each in place of any that has its uri.

        Another thread stores each buffer while the next fills, so that must not read the store.
        """
        storing: Future[None] | None = None
        with ThreadPoolExecutor(1, "mddb-store") as pool:
            for rows in buffers:
                if storing:
                    storing.result()
                if rows.is_last:
                    self._store(rows, self._make_room(rows))
                else:
                    storing = pool.submit(self._store, rows, self._make_room(rows))

    def remove(self, uris: Sequence[str]) -> int:
        """Delete the documents that have these uris, and say how many there were."""
        catalog, documents, details = self._catalog, schema.documents.c, schema.details.c
        if not uris or not catalog.rows.get(schema.documents.name):
            return 0
        query = select(documents.doc, documents.timed, documents.origin)
        found = self.sql.execute(query.where(among(documents.uri, uris))).all()
        if not found:
            return 0
        docs = [doc for doc, _, _ in found]
        for _, timed, origin in found:
            catalog.timed_documents -= timed
            for step in msgspec.json.decode(origin, type=Origin).pending if origin else ():
                catalog.pending[step] -= 1
        sizes = select(func.count(details.length), func.coalesce(func.sum(details.length), 0))
        texts, tokens = self.sql.execute(sizes.where(among(details.doc, docs))).one()
        catalog.texts -= texts
        catalog.tokens -= tokens
        for each in schema.OF_DOCUMENTS:
            if catalog.rows.get(each.name):
                gone = self.sql.execute(delete(each).where(among(each.c.doc, docs))).scalar_one()
                self._count(each, -gone, disorder=gone)
        return len(found)

    def cache(self, rows: Sequence[tuple[int, str, bytes]]) -> None:
        """Keep transformed trees for as long as some document has what they were made from."""
        from mddb.storage.arrow import from_rows

        cache = schema.transformed
        self._append(cache, from_rows(cache, rows))
        chain = func.left(cache.c.chain, named("32", is_literal=True))
        newest = select(chain).group_by(chain).limit(_CHAINS)
        stale = chain.not_in(newest.order_by(func.max(named("rowid")).desc()))
        self._count(cache, -self.sql.execute(delete(cache).where(stale)).scalar_one(), disorder=0)

    def _inherit(self, digests: Sequence[tuple[int, str]]) -> None:
        """Give new documents the transformed trees that were made from the same content."""
        added = self._raw.execute(_INHERIT, [msgspec.json.encode(digests).decode()]).fetchall()
        self._count(schema.transformed, added[0][0], disorder=0)

    def add_model(self, name: str, attached: bool, record: bytes) -> None:
        self.sql.execute(insert(schema.models).values(name=name, attached=attached, record=record))
        self._count(schema.models, 1, disorder=0)

    def remove_model(self, name: str) -> None:
        self.sql.execute(delete(schema.models).where(schema.models.c.name == name))
        self._count(schema.models, -1, disorder=0)

    def replace_failures(self, paths: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
        """Forget the failures of some files, and add others."""
        from mddb.storage.arrow import from_rows

        failures = schema.failures
        gone = self.sql.execute(delete(failures).where(among(failures.c.path, paths)))
        self._count(failures, -gone.scalar_one(), disorder=0)
        if rows:
            self._append(failures, from_rows(failures, rows))

    def _count(self, target: Table, added: int, disorder: int) -> None:
        catalog = self._catalog
        catalog.rows[target.name] = catalog.rows.get(target.name, 0) + added
        if target in schema.ORDER:
            catalog.disorder[target.name] = catalog.disorder.get(target.name, 0) + disorder

    def _make_room(self, rows: Rows) -> dict[str, pa.Array]:
        """Remove the documents that some rows replace. Give the codes for each coded column."""
        import pyarrow as pa

        if rows.digests:
            self._inherit(rows.digests)
        self.remove(list(rows.uris))
        signatures = [(each,) if isinstance(each, str) else each for each in rows.types]
        types = pa.array(self._catalog.code_signatures(signatures), pa.int32())
        relations = pa.array(self._catalog.code_relations(list(rows.relations)), pa.int32())
        return dict.fromkeys(schema.TYPE_COLUMNS, types) | {"relation": relations}

    def _store(self, rows: Rows, codes: dict[str, pa.Array]) -> None:
        import pyarrow as pa

        while rows.parts:
            target, parts = rows.parts.popitem()
            whole = pa.concat_tables(parts)
            parts.clear()
            for position, name in enumerate(whole.column_names):
                column = codes[name].take(whole[name]) if name in codes else whole[name]
                whole = whole.set_column(position, name, column.combine_chunks())
            self._append(target, whole)
        if rows.size > _MUCH:  # Arrow would keep it, where DuckDB's sorts cannot use it.
            pa.default_memory_pool().release_unused()

    def _append(self, target: Table, whole: pa.Table) -> None:
        import pyarrow.compute as pc

        size = schema.ROW_GROUP
        batches = whole.to_batches(size)
        if target in schema.ORDER:
            # The last key is the order that the rows are in already, and the sort is stable.
            order = pc.sort_indices(whole, [(by, "ascending") for by in schema.ORDER[target][:-1]])
            starts = range(0, len(whole), size)
            batches = (b for at in starts for b in whole.take(order[at : at + size]).to_batches())
        self.insert(target, whole.schema, batches)
        in_order = len(whole) >= _SORTED_RUN or not self._catalog.rows.get(target.name)
        self._count(target, len(whole), disorder=0 if in_order else len(whole))

    def insert(self, target: Table, columns: pa.Schema, rows: Iterable[pa.RecordBatch]) -> None:
        """Add rows as they come, without telling the catalog."""
        import pyarrow as pa

        self._raw.register("incoming", pa.RecordBatchReader.from_batches(columns, rows))
        self._raw.execute(f"INSERT INTO {target.name} FROM incoming")
        self._raw.unregister("incoming")
