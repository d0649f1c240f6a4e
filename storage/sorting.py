"""Keeping the search tables in order, at a cost that each row pays only a few times."""

from __future__ import annotations

from sqlalchemy import Connection, MetaData, Table, text
from sqlalchemy.schema import CreateTable, DropTable

from mddb.storage import schema
from mddb.storage.catalog import Catalog

SMALL = 50_000
"""So few rows out of order cost a query less than its planning does."""
SHARE = 0.1

_TYPED = (schema.nodes, schema.edges, schema.timed_nodes)


def keep_sorted(sql: Connection, catalog: Catalog) -> None:
    """Sort each table of which too much is out of order."""
    due = [
        table
        for table in schema.ORDER
        if catalog.disorder.get(table.name, 0) > max(SMALL, SHARE * catalog.rows.get(table.name, 0))
    ]
    codes = None
    if schema.nodes in due or schema.timed_nodes in due:
        codes = catalog.renumber()
        if codes == sorted(codes):
            codes = None
        else:
            due += [table for table in _TYPED if table not in due]
    for table in due:
        _sort(sql, table, codes)
        catalog.disorder[table.name] = 0


def _sort(sql: Connection, table: Table, codes: list[int] | None) -> None:
    fresh = table.to_metadata(MetaData(), name=f"{table.name}_sorted")
    columns = ", ".join(
        f'{codes}["{name}" + 1] AS "{name}"'
        if codes and name in schema.TYPE_COLUMNS
        else f'"{name}"'
        for name in (column.name for column in table.c)
    )
    order = ", ".join(f'"{name}"' for name in schema.ORDER[table])
    sql.execute(CreateTable(fresh))
    sql.execute(text(f"INSERT INTO {fresh.name} SELECT {columns} FROM {table} ORDER BY {order}"))
    sql.execute(DropTable(table))
    sql.execute(text(f"ALTER TABLE {fresh.name} RENAME TO {table.name}"))
