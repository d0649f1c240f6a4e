"""Writing a file that the user names: whole or not at all, and never over the database."""

from __future__ import annotations

import itertools
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mddb.drafts import drafted
from mddb.errors import MddbError


@contextmanager
def saving(output: str | os.PathLike[str] | BinaryIO, database: Path | None) -> Iterator[BinaryIO]:
    """A stream that takes the place of a file when the block ends well. A stream stays itself."""
    if not isinstance(output, str | os.PathLike):
        yield output
        return
    path = Path(output).expanduser()
    try:
        if database and path.exists() and path.samefile(database):
            raise MddbError(f"{path} is the database itself")
        if database and os.path.realpath(path) == f"{database}.wal":
            raise MddbError(f"{path} is the database's log")
        if path.exists() and not path.is_file():
            with path.open("wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        with drafted(target) as draft:
            with draft.open("wb") as stream:
                yield stream
            if target.exists():
                shutil.copymode(target, draft)
    except OSError as error:
        raise MddbError(f"cannot write {path}: {error.strerror}") from error


def free_path(folder: Path, name: str) -> Path:
    """A path that no file has, named safely from any text. The folder is made if need be."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MddbError(f"cannot make the folder {folder}: {error.strerror}") from error
    name = re.sub(r'^\.|[\x00-\x1f<>:"/\\|?*]', "_", name)
    stem, dot, suffix = name.rpartition(".")
    names = (f"{stem}-{n}{dot}{suffix}" if n > 1 else name for n in itertools.count(1))
    return next(folder / each for each in names if not os.path.lexists(folder / each))
