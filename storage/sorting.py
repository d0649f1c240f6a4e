"""Keeping the search tables in order, at a cost that each row pays only a few times.

Other processes can query meanwhile. A table is sorted into a scratch file by a mere read, and
comes back a few row groups at a time into a copy, which takes the table's place at the end.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING

from sqlalchemy import MetaData, Table, text
from sqlalchemy.schema import CreateTable, DropTable

from mddb.errors import LimitError, StorageError
from mddb.storage import schema
from mddb.storage.catalog import Catalog
from mddb.storage.writer import Writer

if TYPE_CHECKING:
    import pyarrow as pa

    from mddb.storage.store import Store

SMALL = 50_000
"""So few rows out of order cost a query less than its planning does."""
SHARE = 0.1

_PATIENCE = 5.0
"""How many seconds it waits for other processes. The write that it follows is safe already."""
_AT_ONCE = 4
"""How many row groups a transaction copies: enough for several threads, and soon done."""
_FAILURES = (StorageError, LimitError, OSError)
_TYPED = (schema.nodes, schema.edges, schema.timed_nodes)


class _OvertakenError(Exception):
    """Another process has written, so the copies are out of date."""


def keep_sorted(store: Store) -> None:
    """Sort each table of which too much is out of order.

    Answers are the same without it. So if it fails, as on a full disk, the next write tries again.
    """
    if not _due(store.catalog):
        return
    try:
        try:
            _Sorting(store).run()
        except _OvertakenError:
            with store.atomic():  # Or two busy writers could overtake each other for ever.
                _Sorting(store).run()
    except _FAILURES:
        with suppress(*_FAILURES):
            store.give_way(writable=True, patience=0)
            with store.atomic(), store.writer() as writer:
                _drop_copies(writer)


def _drop_copies(writer: Writer) -> None:
    for table in schema.ORDER:
        writer.sql.execute(DropTable(_copy(table), if_exists=True))


def _due(catalog: Catalog) -> list[Table]:
    return [
        table
        for table in schema.ORDER
        if catalog.disorder.get(table.name, 0) > max(SMALL, SHARE * catalog.rows.get(table.name, 0))
    ]


def _copy(table: Table) -> Table:
    return table.to_metadata(MetaData(), name=f"{table.name}_sorted")


class _Sorting:
    def __init__(self, store: Store) -> None:
        self._store, self._changes = store, store.changes
        self._tables = _due(store.catalog)
        self._codes: list[int] | None = None
        """The new code of each type, if they change."""
        if schema.nodes in self._tables or schema.timed_nodes in self._tables:
            codes = store.catalog.copy().renumber()
            if codes != sorted(codes):
                self._codes = codes
                self._tables += [each for each in _TYPED if each not in self._tables]

    def run(self) -> None:
        copies = {table: _copy(table) for table in self._tables}
        with self._turn() as writer:
            _drop_copies(writer)  # A sorting that was killed leaves them.
            for copy in copies.values():
                writer.sql.execute(CreateTable(copy))
        for table, copy in copies.items():
            for batches in self._sorted(table):
                with self._turn() as writer:
                    writer.insert(copy, batches[0].schema, batches)
        with self._turn() as writer:
            for table, copy in copies.items():
                writer.sql.execute(DropTable(table))
                writer.sql.execute(text(f"ALTER TABLE {copy.name} RENAME TO {table.name}"))
                self._store.catalog.disorder[table.name] = 0
            if self._codes:
                self._store.catalog.renumber()

    def _sorted(self, table: Table) -> Iterator[list[pa.RecordBatch]]:
        import pyarrow as pa

        columns = ", ".join(
            f'{self._codes}["{name}" + 1] AS "{name}"'
            if self._codes and name in schema.TYPE_COLUMNS
            else f'"{name}"'
            for name in (column.name for column in table.c)
        )
        order = ", ".join(f'"{name}"' for name in schema.ORDER[table])
        store = self._store
        with tempfile.TemporaryFile(dir=store.path and store.path.parent) as scratch:
            store.give_way(writable=False, patience=_PATIENCE)
            query = f"SELECT {columns} FROM {table} ORDER BY {order}"
            with (
                store.streamed(query, schema.ROW_GROUP) as rows,
                pa.ipc.new_stream(scratch, rows.schema) as stream,
            ):
                for some in rows:
                    stream.write(some)
            scratch.seek(0)
            groups = iter(pa.ipc.open_stream(scratch))
            while batches := list(islice(groups, _AT_ONCE)):
                yield batches

    @contextmanager
    def _turn(self) -> Iterator[Writer]:
        store = self._store
        store.give_way(writable=True, patience=_PATIENCE)
        with store.atomic():
            if store.changes != self._changes:
                raise _OvertakenError
            with store.writer() as writer:
                yield writer
        self._changes = store.changes
