"""Opening a database file: its format is checked read-only, before anything is written to it."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from uuid import uuid4

import duckdb
import msgspec
from sqlalchemy import insert
from sqlalchemy.schema import CreateIndex, CreateTable

from mddb.drafts import drafted
from mddb.errors import StorageError
from mddb.storage import migrations, schema
from mddb.storage.catalog import Catalog
from mddb.storage.dialect import core
from mddb.storage.views import VIEWS

MOST_MEMORY = "25%"
MOST_SPILLED = "32GiB"
"""DuckDB's share of the machine's memory, and what its sorts and joins may put on disk."""

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "write_buffer_row_group_count": 1,
    "storage_compatibility_version": schema.DUCKDB_FORMAT,
}


def open_memory() -> duckdb.DuckDBPyConnection:
    """A new, empty database that lives in memory."""
    connection = _connect(None, writable=True)
    _lay_out(connection, {})  # Binding the views is slow, so they wait until `db.sql` is called.
    return connection


def create(path: Path) -> None:
    """Put an empty database at `path`, whole or not at all."""
    if os.path.lexists(log := f"{path}.wal") and not exists(path):
        raise StorageError(
            f"{log} holds the last writes of a database that is no longer there; "
            "move it to where that database went, or delete it"
        )
    try:
        with drafted(path) as draft:
            with duckdb.connect(f"duckdb:{draft}", config=_SETTINGS) as connection:
                _lay_out(connection, VIEWS)
            if exists(path):  # Another process was first.
                draft.unlink()
    except (OSError, duckdb.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise StorageError(f"cannot create {path}: {cause}") from error


def exists(path: Path) -> bool:
    """Whether there is something at `path`. An empty file, as `mktemp` leaves, is nothing."""
    return os.path.exists(path) and not (path.is_file() and path.stat().st_size == 0)  # noqa: PTH110


def open_file(path: Path, *, writable: bool) -> duckdb.DuckDBPyConnection | None:
    """A connection to a database of our own, or `None` while another process has it."""
    if not exists(path):  # DuckDB would make an empty one.
        raise StorageError(f"there is no database at {path}")
    try:
        connection = _connect(path, writable=writable)
    except duckdb.Error as error:
        if "Could not set lock" in str(error) or "already open in" in str(error):
            return None
        raise _unopened(path, error) from error
    try:
        (migrations.migrate if writable else migrations.stored)(path, connection)
    except BaseException:
        connection.close()
        raise
    return connection


def _connect(path: Path | None, *, writable: bool) -> duckdb.DuckDBPyConnection:
    # Large sorts spill beside the file if they may, where there is likely to be room.
    beside = path if path and os.access(path.parent, os.W_OK) else None
    stem = beside or Path(tempfile.gettempdir(), "mddb")
    settings = _SETTINGS | {
        "memory_limit": MOST_MEMORY,
        "max_temp_directory_size": MOST_SPILLED,
        "temp_directory": f"{stem}.tmp" if beside and writable else f"{stem}.{uuid4().hex}.tmp",
    }
    # The prefix stops DuckDB from opening CSV, Parquet or SQLite files as databases.
    connection = duckdb.connect(f"duckdb:{path}" if path else ":memory:", not writable, settings)
    # Before anything in the file is read: a stranger's views and macros must reach no other file.
    connection.execute("SET enable_external_access = false; SET enable_progress_bar = false")
    return connection


def _unopened(path: Path, error: duckdb.Error) -> StorageError:
    if path.is_dir():
        return StorageError(f"{path} is a folder, not an mddb database")
    if "not a valid DuckDB database" in str(error):
        return StorageError(f"{path} is not an mddb database")
    return StorageError(f"cannot open {path}: {error}")


def _lay_out(connection: duckdb.DuckDBPyConnection, views: dict[str, str]) -> None:
    connection.begin()
    with core(connection) as sql:
        for table in schema.metadata.tables.values():
            sql.execute(CreateTable(table))
            for index in table.indexes:
                sql.execute(CreateIndex(index))
        empty = msgspec.json.encode(Catalog(has_crowds=False)).decode()
        for name, value in ("format", str(migrations.current())), ("catalog", empty):
            sql.execute(insert(schema.meta).values(name=name, value=value))
    for name, query in views.items():
        connection.execute(f"CREATE VIEW {name} AS {query}")
    connection.commit()
