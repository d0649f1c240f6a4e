"""Taking turns with a database, among threads and among processes.

DuckDB lets a file have readers or one writer, and opening it costs as much as ten small queries.
So a process keeps the file open between statements, and lets go when it has been idle for a while
or when another process has put up the marker that says it is waiting.
"""

from __future__ import annotations

import atexit
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakSet

import duckdb

from mddb.errors import StorageError
from mddb.storage import file
from mddb.storage.markers import Marker

PATIENCE = {False: 60.0, True: 600.0}
"""How many seconds a reader, and a writer, waits for other processes."""
IDLE = 3.0
_WATCH = 0.02
_RETRY = 0.005
_OF_FILES: WeakSet[Access] = WeakSet()


class Access:
    """A reentrant lock, under which `connection` is open. `opened` is told of each new one."""

    def __init__(self, path: Path | None, opened: Callable[[], None]) -> None:
        self.path = path
        self.mutex = threading.RLock()
        """The lock alone, for those who do not need the file."""
        self.is_writable = False
        self.is_spoilt = False
        """Whether the connection failed in a way that only a new one mends."""
        self.is_wanted = False
        """Whether another process waits for the file."""
        self._opened = opened
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._writing, self._waiting = (Marker(Path(f"{path}.{e}")) for e in ("writing", "waiting"))
        self._depth = 0
        self._used = 0.0
        self._is_parents = False
        """In a fork, whether the connection was in use, so that only the parent may touch it."""
        if path:
            _OF_FILES.add(self)

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        if self._connection is None:
            self._open(writable=False)
        assert self._connection is not None
        return self._connection

    def acquire(self, *, writable: bool = False, patience: float | None = None) -> None:
        if self._is_parents:
            raise StorageError(
                f"this process was forked while {self.path} was in use; "
                'fork outside any transaction or statement, or use the start method "spawn"'
            )
        self.mutex.acquire()
        try:
            is_due = not self._depth and (self.is_wanted or self.is_spoilt)
            if self.path and (is_due or writable > self.is_writable):
                self.close()
            if self._connection is None:
                self._open(writable=writable, patience=patience)
        except BaseException:
            self.mutex.release()
            raise
        self._depth += 1

    def release(self) -> None:
        self._depth -= 1
        self._used = time.monotonic()
        self.mutex.release()

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()

    def interrupt(self) -> None:
        """Stop the running statement, from any thread."""
        if connection := self._connection:
            with suppress(duckdb.Error):
                connection.interrupt()

    def close(self) -> None:
        if self._is_parents:
            return
        with self.mutex:
            try:
                self._disconnect()
            finally:
                self._writing.drop()

    @contextmanager
    def at_rest(self) -> Iterator[None]:
        """The file holds all that was written, and no process has it open or may open it."""
        self.acquire(writable=True)
        try:
            self.connection.execute("CHECKPOINT")
            self._disconnect()
            yield
        finally:
            self.close()
            self.release()

    def _disconnect(self) -> None:
        connection, self._connection, self.is_writable = self._connection, None, False
        if connection is not None:
            connection.close()
        atexit.unregister(self._close_if_free)

    def _open(self, *, writable: bool, patience: float | None = None) -> None:
        if self.path is None:
            self._connection, writable = file.open_memory(), True
        else:
            patience = PATIENCE[writable] if patience is None else patience
            self._connection = self._in_turn(self.path, writable, time.monotonic() + patience)
        self.is_writable, self.is_spoilt, self.is_wanted = writable, False, False
        self._used = time.monotonic()
        try:
            self._opened()
        except BaseException:
            self.close()
            raise
        if self.path:
            # The watcher may be closing it just then, and must not be cut off inside DuckDB.
            atexit.register(self._close_if_free, patience=30)
            threading.Thread(
                None, self._watch, "mddb-file", [self._connection], daemon=True
            ).start()

    def _in_turn(self, path: Path, writable: bool, deadline: float) -> duckdb.DuckDBPyConnection:
        """Whoever holds the waiting marker is next, so a busy process cannot starve another."""
        try:
            while True:
                if not self._waiting.is_anothers():
                    is_free = self._writing.take() if writable else not self._writing.is_anothers()
                    if is_free and (found := file.open_file(path, writable=writable)):
                        return found
                    self._writing.drop()
                    self._waiting.take()
                if time.monotonic() > deadline:
                    raise StorageError(f"{path} is in use by another process")
                time.sleep(_RETRY)
        except BaseException:
            self._writing.drop()
            raise
        finally:
            self._waiting.drop()

    def _watch(self, connection: duckdb.DuckDBPyConnection) -> None:
        waiting, writing = (Marker(Path(f"{self.path}.{e}")) for e in ("waiting", "writing"))
        while self._connection is connection:
            time.sleep(_WATCH)
            is_wanted = waiting.is_anothers() or (not self.is_writable and writing.is_anothers())
            if self._connection is connection:
                self.is_wanted = is_wanted
                if is_wanted or self.is_spoilt or time.monotonic() - self._used > IDLE:
                    self._close_if_free()

    def _close_if_free(self, patience: float = 0) -> None:
        if self.mutex.acquire(timeout=patience):
            try:
                if not self._depth:
                    self.close()
            except duckdb.Error:
                pass  # What was committed is in the log, which the next opening reads.
            finally:
                self.mutex.release()

    @staticmethod
    def before_fork() -> None:
        """Two processes that wrote through one connection would ruin the file."""
        for each in list(_OF_FILES):
            each._close_if_free(patience=1)

    @staticmethod
    def in_fork() -> None:
        for each in list(_OF_FILES):
            each.mutex = threading.RLock()
            each._is_parents = bool(each._connection or each._depth)
            if each._connection:
                import ctypes

                # Freeing it, as on exit, would write to the parent's file.
                ctypes.pythonapi.Py_IncRef(ctypes.py_object(each._connection))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=Access.before_fork, after_in_child=Access.in_fork)
