"""The files on which ingest failed."""

from __future__ import annotations

from typing import NamedTuple

from sqlalchemy import select

from mddb.storage import schema
from mddb.storage.store import Store


class Failure(NamedTuple):
    path: str
    step: str | None
    """`None` if the file could not be read or stored at all."""
    cause: str
    stamp: str | None
    """Of a file that crashed or hung a worker, and is left alone while it has this stamp."""
    time: str
    """When it first failed in this way, in ISO 8601."""


def stored_failures(store: Store) -> list[Failure]:
    table = schema.failures
    return [Failure(*row) for row in store.read(select(table).order_by(*table.c))]
