"""Making Ctrl-C stop a query at once."""

from __future__ import annotations

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import mddb

_STOPS = {signal.SIGINT, signal.SIGTERM}


@contextmanager
def cancellable(db: mddb.Database) -> Iterator[None]:
    """Python handles a signal only when DuckDB returns, which one large join may never do.

    So another thread is woken by the signal, and interrupts the database.
    """
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    stopped = threading.Event()

    def watch() -> None:
        while numbers := reader.recv(64):
            if _STOPS.intersection(numbers):
                stopped.set()
                db.interrupt()

    before = signal.set_wakeup_fd(writer.fileno())
    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    except mddb.MddbError:
        if stopped.is_set():
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.set_wakeup_fd(before)
        writer.close()
        watcher.join()
        reader.close()
