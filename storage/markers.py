"""Lock files that exist only while they are held.

DuckDB's own lock is a POSIX record lock, which a process drops by closing any handle on the file,
as copying its folder does. These are `flock` locks, which stay. Where there is no `flock`, or the
folder cannot be written, a marker is always free and DuckDB's lock stands alone.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl


class Marker:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._handle: int | None = None

    def take(self) -> bool:
        """Hold it, unless another process does."""
        while self._handle is None and sys.platform != "win32":
            try:
                handle = os.open(self._path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o644)
            except OSError:
                return True
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # Its last holder may have removed this very file meanwhile.
                if os.path.samestat(os.fstat(handle), self._path.stat()):
                    self._handle = handle
                    return True
            except OSError as error:
                if not isinstance(error, FileNotFoundError):
                    os.close(handle)
                    return not isinstance(error, BlockingIOError)
            os.close(handle)
        return True

    def drop(self) -> None:
        if self._handle is not None:
            with suppress(OSError):
                self._path.unlink()
            fcntl.flock(self._handle, fcntl.LOCK_UN)  # A forked child may have the handle too.
            os.close(self._handle)
            self._handle = None

    def is_anothers(self) -> bool:
        """Whether another process holds it. One that a dead process left is cleared away."""
        if self._handle is not None or not os.path.lexists(self._path):
            return False
        is_free = self.take()
        self.drop()
        return not is_free
