"""The four ways in. Each opens a folder's database, and gives a function that times a request."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import pexpect

from benchmarks.harness.processes import MDDB, Peak, served, whole
from benchmarks.harness.remote import Remote
from benchmarks.harness.timing import Timed, timed
from benchmarks.matrix.features import DB

# The line editor turns bracketed paste on when it prompts, and off when it has a line.
_PROMPTING, _RUNNING = "\x1b[?2004h", "\x1b[?2004l"


class Outcome(NamedTuple):
    rows: int | None
    megabytes: float


Ask = Callable[[Any], Timed]
"""Its answer is an `Outcome`."""


def _watched(pid: int, ask: Callable[[str], Timed]) -> Ask:
    def watched(request: str) -> Timed:
        with Peak(pid) as peak:
            result = ask(request)
        return Timed(result.seconds, Outcome(result.answer, peak.megabytes))

    return watched


@contextmanager
def command(folder: Path) -> Iterator[Ask]:
    """A process for each request, timed from its start to its exit."""

    def ask(words: tuple[str, ...]) -> Timed:
        seconds, (output, megabytes), _ = whole(MDDB, *words, folder=folder)
        rows = len(output.splitlines()) if "--format" in words and output else None
        return Timed(seconds, Outcome(rows, megabytes))

    yield ask


@contextmanager
def python(folder: Path) -> Iterator[Ask]:
    with Remote(sys.executable, "matrix.session") as session:
        session.call("connect", str(folder), DB)
        yield _watched(session.process.pid, lambda request: session.timed("ask", request))
        session.call("close")


@contextmanager
def shell(folder: Path) -> Iterator[Ask]:
    """In a pseudo-terminal, from pasting a line until the next prompt."""

    def enter(lines: str) -> int | None:
        for line in lines.splitlines():
            child.send(f"\x1b[200~{line}\x1b[201~\r")
            child.expect_exact(_RUNNING)
            child.expect_exact(_PROMPTING)
            if "error:" in child.before:
                raise RuntimeError(child.before[-2000:])
        found = re.search(r"([\d,]+) rows? in \d", child.before)
        return int(found[1].replace(",", "")) if found else None

    environment = os.environ | {
        "TERM": "xterm",
        "NO_COLOR": "1",
        "PROMPT_TOOLKIT_NO_CPR": "1",
        "XDG_STATE_HOME": str(folder),
    }
    options = {"env": environment, "cwd": folder, "timeout": 3600, "dimensions": (50, 160)}
    with pexpect.spawn(str(MDDB), [DB], encoding="utf-8", **options) as child:
        child.delaybeforesend = None
        child.expect_exact(_PROMPTING)
        enter(".pager off")
        yield _watched(child.pid, lambda request: timed(enter, request))
        child.sendeof()
        child.expect(pexpect.EOF)


@contextmanager
def http(folder: Path) -> Iterator[Ask]:
    def fetch(request: str) -> int | None:
        path, _, body = request.partition(" ")
        with closing(HTTPConnection(urlsplit(address).netloc)) as connection:
            headers = {"Content-Type": "application/json"}
            connection.request(
                "POST" if body else "GET", urlsplit(address).path + path, body or None, headers
            )
            answer = json.load(connection.getresponse())
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return len(answer["rows"]) if "rows" in answer else None

    with served(folder / DB) as (address, pid):
        yield _watched(pid, lambda request: timed(fetch, request))


INTERFACES = {"command": command, "python": python, "shell": shell, "http": http}
"""By the field of `Feature` that holds their requests."""
