"""Opening a database file: its format is checked read-only, before anything is written to it."""

from __future__ import annotations

import os
import tempfile
import time
from pathlib import Path

import duckdb
import msgspec
from sqlalchemy import insert
from sqlalchemy.schema import CreateIndex, CreateTable

from mddb.errors import StorageError
from mddb.storage import schema
from mddb.storage.catalog import Catalog
from mddb.storage.dialect import core
from mddb.storage.views import VIEWS

PATIENCE = 5.0
"""How many seconds to wait for another process to let go of the file."""

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "storage_compatibility_version": schema.DUCKDB_FORMAT,
}


def open_memory() -> duckdb.DuckDBPyConnection:
    """A new, empty database that lives in memory."""
    connection = duckdb.connect(":memory:", config=_SETTINGS)
    _lay_out(connection)
    return connection


def create(path: Path) -> None:
    """Put an empty database at `path`, whole or not at all."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as scratch:
            draft = Path(scratch, "new.duckdb")
            with duckdb.connect(draft, config=_SETTINGS) as connection:
                _lay_out(connection)
                for name, query in VIEWS.items():
                    connection.execute(f"CREATE VIEW {name} AS {query}")
            if not exists(path):
                draft.replace(path)
    except (OSError, duckdb.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise StorageError(f"cannot create {path}: {cause}") from error


def exists(path: Path) -> bool:
    """Whether there is something at `path`. An empty file, as `mktemp` leaves, is nothing."""
    return os.path.exists(path) and not (path.is_file() and path.stat().st_size == 0)  # noqa: PTH110


def open_file(path: Path, *, writable: bool, patience: float) -> duckdb.DuckDBPyConnection:
    """A connection to a database of our own format."""
    deadline = time.monotonic() + patience
    while True:
        try:
            # The prefix stops DuckDB from opening CSV, Parquet or SQLite files as databases.
            connection = duckdb.connect(f"duckdb:{path}", not writable, config=_SETTINGS)
            break
        except duckdb.Error as error:
            if "Could not set lock" not in str(error):
                raise _unopened(path, error) from error
            if time.monotonic() > deadline:
                raise StorageError(f"{path} is in use by another process") from error
            time.sleep(0.05)
    try:
        _check_format(path, connection)
    except BaseException:
        connection.close()
        raise
    return connection


def _unopened(path: Path, error: duckdb.Error) -> StorageError:
    if path.is_dir():
        return StorageError(f"{path} is a folder, not an mddb database")
    if "not a valid DuckDB database" in str(error):
        return StorageError(f"{path} is not an mddb database")
    return StorageError(f"cannot open {path}: {error}")


def _check_format(path: Path, connection: duckdb.DuckDBPyConnection) -> None:
    try:
        query = f"SELECT value::INTEGER FROM {schema.meta.name} WHERE name = 'format'"
        ((found,),) = connection.execute(query).fetchall()
    except (duckdb.Error, ValueError) as error:
        raise StorageError(f"{path} is a DuckDB file, but not an mddb database") from error
    if found != schema.FORMAT:
        raise StorageError(
            f"{path} has format {found}, from a newer mddb; this one reads format {schema.FORMAT}. "
            "Upgrade mddb to open it"
        )


def _lay_out(connection: duckdb.DuckDBPyConnection) -> None:
    connection.begin()
    with core(connection) as sql:
        for table in schema.metadata.tables.values():
            sql.execute(CreateTable(table))
            for index in table.indexes:
                sql.execute(CreateIndex(index))
        empty = msgspec.json.encode(Catalog()).decode()
        for name, value in ("format", str(schema.FORMAT)), ("catalog", empty):
            sql.execute(insert(schema.meta).values(name=name, value=value))
    connection.commit()
