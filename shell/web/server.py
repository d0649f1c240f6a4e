"""Serving the page on the loopback address."""

from __future__ import annotations

import errno
import html
import os
import re
import secrets
import socket
import tempfile
import threading
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path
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
        token = _token()
        self._db, self._held = db, ExitStack()
        self._socket = self._held.enter_context(_listening(port))
        self.address = f"http://{HOST}:{self._socket.getsockname()[1]}/{token}/"
        config = uvicorn.Config(
            application(db, token),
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

    def browse(self, address: str) -> None:
        """Open one of this server's addresses in the user's browser.

        Other users can read a command line, so the browser gets a private file that leads there.
        """
        folder = self._held.enter_context(tempfile.TemporaryDirectory(prefix="mddb-"))
        signpost = Path(folder, "open.html")
        signpost.write_text(f'<meta http-equiv="refresh" content="0; url={html.escape(address)}">')
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=(signpost.as_uri(),), daemon=True).start()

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
        self._held.close()


def _token() -> str:
    token = os.environ.get("MDDB_TOKEN") or secrets.token_hex(16)
    if not re.fullmatch(r"[A-Za-z0-9_-]{16,}", token):
        raise mddb.UsageError("MDDB_TOKEN must be 16 or more letters, digits, _ or -")
    return token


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
