"""The thread that stops a query at its time limit, or at Ctrl-C.

Within one large join, DuckDB may look neither at its clock nor for signals for a minute, but it
obeys an interrupt at once. Python writes a signal's number to a socket as soon as it comes.
"""

from __future__ import annotations

import math
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

Interrupt = Callable[[], None]

_TICK = 0.05


@contextmanager
def watched(interrupt: Interrupt, seconds: float | None) -> Iterator[None]:
    """Call `interrupt` after so many seconds, or on a signal that raises `KeyboardInterrupt`."""
    watchdog = _of_process(os.getpid())
    with watchdog.timing(interrupt, seconds or math.inf), watchdog.listening(interrupt):
        yield


class _Watchdog:
    def __init__(self) -> None:
        self._reader, self._writer = socket.socketpair()
        self._reader.setblocking(False)
        self._writer.setblocking(False)
        self._lock = threading.Lock()
        self._deadlines: dict[Interrupt, float] = {}
        self._is_needed = threading.Event()
        self._on_signal: Interrupt = lambda: None
        self._others = -1
        """Where the program wants to hear of signals itself, as asyncio does."""
        threading.Thread(target=self._run, name="mddb-watchdog", daemon=True).start()

    @contextmanager
    def timing(self, interrupt: Interrupt, seconds: float) -> Iterator[None]:
        try:
            with self._lock:
                self._deadlines[interrupt] = time.monotonic() + seconds
                self._is_needed.set()
            yield
        finally:
            with self._lock:
                self._deadlines.pop(interrupt, None)

    @contextmanager
    def listening(self, interrupt: Interrupt) -> Iterator[None]:
        own, before = self._writer.fileno(), None
        with suppress(ValueError):  # Only the main thread gets signals.
            before = signal.set_wakeup_fd(own)
        if before is None:
            yield
            return
        self._on_signal, self._others = interrupt, self._others if before == own else before
        try:
            yield
        finally:
            signal.set_wakeup_fd(self._others)
            self._hear()  # Or a signal that came just now could stop the next query.

    def _run(self) -> None:
        while self._is_needed.wait():
            time.sleep(_TICK)
            self._hear()
            with self._lock:
                for interrupt, deadline in self._deadlines.items():
                    if time.monotonic() > deadline:
                        interrupt()
                if not self._deadlines:
                    self._is_needed.clear()

    def _hear(self) -> None:
        with self._lock, suppress(OSError):
            numbers = self._reader.recv(4096)
            if any(signal.getsignal(each) is signal.default_int_handler for each in numbers):
                self._on_signal()
            if self._others >= 0:
                os.write(self._others, numbers)


@lru_cache(maxsize=1)
def _of_process(_id: int) -> _Watchdog:
    """A forked process has none of its parent's threads, so it needs its own."""
    return _Watchdog()
