"""Knowing a file by what it holds, whatever its name."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mddb.errors import MediaError
from mddb.ingest.companions import ending
from mddb.ingest.readers.markup import Markup
from mddb.ingest.source import FileSource

MOST_BYTES = 10**12
_CHUNK = 2**20


def check_size(source: FileSource) -> None:
    """Only media can be too large, so a disk image beside them is still merely skipped."""
    if (size := source.path.stat().st_size) > MOST_BYTES and source.reader:
        raise MediaError(f"it has {size:,} bytes, and the limit is {MOST_BYTES:,}; split it")


def digest(source: FileSource, alive: Callable[[], None]) -> str:
    """What `Origin.digest` holds. Every byte counts, as one file's findings may go to another."""
    own, beside = _sha256(source.path, alive), []
    if isinstance(source.reader, Markup):  # The same bytes make another tree as HTML than as XML.
        beside.append((source.path.suffix.lower(), ""))
    for each in source.companions:
        with suppress(MediaError):  # Reading it will say what is wrong.
            # The end of its name gives its language.
            beside.append((ending(each, source.path).casefold(), _sha256(each, alive)))
    return f"{own} {hashlib.sha256(ascii(beside).encode()).hexdigest()[:16]}" if beside else own


def own_digest(digest: str) -> str:
    """Of the file's bytes alone."""
    return digest.partition(" ")[0]


def _sha256(path: Path, alive: Callable[[], None]) -> str:
    summed = hashlib.sha256()
    try:
        with path.open("rb", buffering=0) as file:
            while chunk := file.read(_CHUNK):
                summed.update(chunk)
                alive()
    except OSError as error:
        raise MediaError(error.strerror) from error
    return summed.hexdigest()
