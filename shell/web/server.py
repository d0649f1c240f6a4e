"""Serving the page on the loopback address."""

from __future__ import annotations

import errno
import os
import socket
import threading
import webbrowser
from contextlib import suppress
from typing import Self

import uvicorn

import mddb
from mddb.shell.web.api import link
from mddb.shell.web.app import application

HOST = "127.0.0.1"
PORT = 8765


class Server:
    """Listens from the moment that it is made. Without a port, it takes `PORT` or any free one."""

    def __init__(self, db: mddb.Database, port: int | None) -> None:
        self._db, self._socket = db, _listening(port)
        self.address = f"http://{HOST}:{self._socket.getsockname()[1]}/"
        config = uvicorn.Config(
            application(db),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([self._socket],), daemon=True
        )

    def address_of(self, moment: mddb.Moment) -> str:
        return f"{self.address}#{link(moment)}"

    def start(self) -> Self:
        self._thread.start()
        return self

    def run(self) -> None:
        """Serve until Ctrl-C."""
        with suppress(KeyboardInterrupt):
            self.start()
            while self._thread.is_alive():
                self._thread.join(1)
        self.stop()

    def stop(self) -> None:
        self._server.should_exit = self._server.force_exit = True
        self._db.interrupt()
        self._thread.join(5)
        self._socket.close()


def _listening(port: int | None) -> socket.socket:
    try:
        found = socket.create_server((HOST, PORT if port is None else port))
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listening(0)
        cause = os.strerror(error.errno or 0)
        raise mddb.MddbError(f"cannot listen on port {port}: {cause}; try --port 0") from error
    found.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return found


def browse(address: str) -> None:
    """Open an address in the user's browser, which may not return until it is closed."""
    threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
