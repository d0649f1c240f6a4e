"""The file's format number, and the way from each released format to the next."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import duckdb

from mddb.errors import StorageError
from mddb.storage import schema

MIGRATIONS: list[Callable[[duckdb.DuckDBPyConnection], None]] = []
"""The first leads from format 1 to 2, and so on. Each spells out its own SQL, as `schema` moves
on, and comes with a database of the format that it leaves in `tests/storage/formats/`."""

_FORMAT = f"FROM {schema.meta.name} WHERE name = 'format'"


def current() -> int:
    return len(MIGRATIONS) + 1


def stored(path: Path, connection: duckdb.DuckDBPyConnection) -> int:
    """The format of a file that this version can open."""
    try:
        ((found,),) = connection.execute(f"SELECT value::UINTEGER {_FORMAT}").fetchall()
    except (duckdb.CatalogException, duckdb.BinderException, duckdb.DataError, ValueError):
        found = None
    except duckdb.Error as error:
        raise StorageError(f"cannot open {path}: {error}") from error
    if not found:
        raise StorageError(f"{path} is a DuckDB file, but not an mddb database")
    if found > current():
        raise StorageError(
            f"{path} has format {found}, from a newer mddb; this one reads format {current()}. "
            "Upgrade mddb to open it"
        )
    return int(found)


def migrate(path: Path, connection: duckdb.DuckDBPyConnection) -> None:
    """Bring a file to the current format, in one transaction."""
    if (found := stored(path, connection)) == current():
        return
    try:
        connection.begin()
        for migration in MIGRATIONS[found - 1 :]:
            migration(connection)
        update = f"UPDATE {schema.meta.name} SET value = ? WHERE name = 'format'"
        connection.execute(update, [str(current())])
        connection.commit()
    except duckdb.Error as error:
        raise StorageError(f"cannot upgrade {path}, so it keeps format {found}: {error}") from error
