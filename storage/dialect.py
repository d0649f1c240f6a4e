"""The little that SQLAlchemy Core needs to know about DuckDB 2."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import duckdb
import msgspec
from sqlalchemy import Column, ColumnElement, Connection, Engine, StaticPool, func, make_url, select
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.sql.compiler import DDLCompiler
from sqlalchemy.types import UserDefinedType


class Native(UserDefinedType[Any]):
    """A column type by its DuckDB name, whose values pass through unchanged."""

    cache_ok = True

    def __init__(self, name: str) -> None:
        self.name = name

    def get_col_spec(self, **_: Any) -> str:
        return self.name


class _Definitions(DDLCompiler):
    def get_column_specification(self, column: Column[Any], **options: Any) -> str:
        text = f'"{column.name}" {self.type_compiler.process(column.type)}'
        method = column.info.get("compression")
        return f"{text} USING COMPRESSION {method}" if method else text


class _Dialect(DefaultDialect):
    name = "duckdb"
    default_paramstyle = "qmark"
    supports_statement_cache = True
    supports_native_boolean = True
    supports_sane_rowcount = False
    ddl_compiler = _Definitions


class _Module:
    """A DB-API module whose errors never occur, so that Core leaves DuckDB's own unwrapped."""

    paramstyle = "qmark"

    class Error(Exception):
        pass


class _Driver:
    """A DB-API connection that is its own cursor, and leaves transactions to its owner.

    DuckDB's own cursors are separate connections, each with a transaction of its own.
    """

    rowcount = -1

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection

    def __getattr__(self, name: str) -> Any:
        return getattr(self._connection, name)

    def cursor(self) -> _Driver:
        return self

    def commit(self) -> None:
        pass

    rollback = close = commit


def core(connection: duckdb.DuckDBPyConnection) -> Connection:
    """A Core connection over a DuckDB one. Fetch each result before the next statement."""
    driver: Any = _Driver(connection)
    module: Any = _Module
    dialect = _Dialect(dbapi=module)
    return Engine(StaticPool(lambda: driver), dialect, make_url("duckdb://")).connect()


def among(column: ColumnElement[Any], values: Sequence[Any]) -> ColumnElement[bool]:
    """`column IN values`. Binding a long list as JSON is many times faster than as values."""
    if len(values) <= 16:
        return column.in_(values)
    listed = msgspec.json.encode(values).decode()
    kind = '["VARCHAR"]' if isinstance(values[0], str) else '["BIGINT"]'
    return column.in_(select(func.unnest(func.from_json(listed, kind))))
