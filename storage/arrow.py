"""Columns of Python or NumPy values as Arrow tables, which DuckDB reads fastest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from sqlalchemy import Table

Columns = dict[str, Any]

_ARROW = {
    "INTEGER": pa.int32(),
    "BIGINT": pa.int64(),
    "UTINYINT": pa.uint8(),
    "FLOAT": pa.float32(),
    "DOUBLE": pa.float64(),
    "BOOLEAN": pa.bool_(),
    "VARCHAR": pa.large_string(),
    "BLOB": pa.large_binary(),
    "FLOAT[]": pa.list_(pa.float32()),
}


def from_columns(table: Table, columns: Columns) -> pa.Table:
    return pa.table({each.name: _array(columns[each.name], each.type) for each in table.c})


def from_rows(table: Table, rows: Sequence[tuple[Any, ...]]) -> pa.Table:
    columns = zip(*rows, strict=True) if rows else [()] * len(table.c)
    return from_columns(table, dict(zip(table.c.keys(), columns, strict=True)))


def _array(values: Any, kind: Any) -> pa.Array:
    if isinstance(values, pa.Array):
        return values
    return pa.array(values, _ARROW[kind.name], from_pandas=True)  # NaN is null.
