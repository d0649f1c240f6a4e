"""A cache of the files that nothing reads, so that a rescan need not open them again."""

from __future__ import annotations

import shutil
from contextlib import suppress
from pathlib import Path

import msgspec

from mddb.drafts import drafted
from mddb.ingest.readers import EDITION
from mddb.ingest.walk import printable


class Skipped:
    """It lies beside the database, and holds while the `structure` step has the same `version`."""

    def __init__(self, database: Path | None, version: str) -> None:
        self._database, self._key = database, f"{EDITION} {version}"
        self.stamps: dict[str, str] = {}
        """By path."""
        if database:
            with suppress(OSError, ValueError):
                data = _file(database).read_bytes()
                stored = msgspec.json.decode(data, type=dict[str, dict[str, str]])
                self.stamps = stored.get(self._key, {})

    def save(self, stamps: dict[str, str]) -> None:
        if self._database is None or stamps == self.stamps:
            return
        storable = {path: each for path, each in stamps.items() if path == printable(path)}
        with suppress(OSError), drafted(_file(self._database)) as draft:
            draft.write_bytes(msgspec.json.encode({self._key: storable}))
            shutil.copymode(self._database, draft)


def _file(database: Path) -> Path:
    return database.with_name(f"{database.name}.skipped")
