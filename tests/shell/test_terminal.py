"""The interactive shell, in a real pseudo-terminal whose screen is emulated."""

import os
import sys
import time
from contextlib import suppress

import pexpect
import pyte
import pytest

import mddb
from mddb import Document, Object, Unit

PATIENCE = 60
UP, CTRL_C, CTRL_D, CTRL_L = "\x1b[A", "\x03", "\x04", "\x0c"


class Terminal:
    def __init__(self, path, **variables):
        self.screen = pyte.Screen(100, 40)
        self._stream = pyte.Stream(self.screen)
        environment = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "TERM_PROGRAM")}
        environment |= {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LINES": "40"}
        environment |= {"COLUMNS": "100", "XDG_STATE_HOME": str(path.parent), **variables}
        words = ["-m", "mddb", str(path)]
        self.child = pexpect.spawn(
            sys.executable, words, env=environment, dimensions=(40, 100), encoding="utf-8"
        )
        self.screen.write_process_input = self.child.send
        self.child.delaybeforesend = None

    def until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            assert time.monotonic() < deadline and not self.child.eof(), self.text
            with suppress(pexpect.TIMEOUT, pexpect.EOF):
                self._stream.feed(self.child.read_nonblocking(65536, 0.1))

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).strip()

    def type(self, keys, shown):
        self.child.send(keys)
        self.until(lambda: shown in self.text)

    def ask(self, keys, shown, prompt="mddb>"):
        """Type, and wait for the next prompt."""
        self.type(keys, shown)
        self.until(lambda: self.text.endswith(f"\n{prompt}"))

    def clear(self):
        self.child.send(CTRL_L)
        self.until(lambda: "\n" not in self.text)

    def colour_of(self, word):
        y = next(y for y, line in enumerate(self.screen.display) if word in line)
        return self.screen.buffer[y][self.screen.display[y].index(word)].fg


@pytest.fixture
def start():
    started = []

    def start(path, **variables):
        started.append(terminal := Terminal(path, **variables))
        terminal.ask("", "documents")
        return terminal

    yield start
    for each in started:
        each.child.close(force=True)


def test_a_session(start, shelf_path, tmp_path):
    opened, paged = tmp_path / "opened", tmp_path / "paged"
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    browser.chmod(0o700)
    terminal = start(shelf_path, BROWSER=str(browser), PAGER=f"cat > {paged}")
    assert "shelf.mddb: 6 documents" in terminal.text

    terminal.clear()
    terminal.type("select [Pers", "Person  type  3")
    terminal.type("\t", "select [Person")
    terminal.type("]->(left_o", "left_of  relation")
    terminal.type("\t", "(left_of")
    terminal.type(")->[Car]\r", "  ...")
    colours = [terminal.colour_of(each) for each in ("select", "Person", "left_of")]
    assert colours == ["blue", "cyan", "magenta"]
    terminal.ask('WHERE doc.name = "old.avi";\r', "1 row in ")
    assert "0:03.50  0:04.00" in terminal.text and "Person, Car" in terminal.text

    terminal.clear()
    terminal.ask(".show 1\r", "■ Car")
    cells = {cell.fg for line in terminal.screen.buffer.values() for cell in line.values()}
    assert terminal.text.count("▀") > 1000 and {"ffc83d", "3ddbff"} <= cells

    terminal.clear()
    terminal.ask(".open\r", "http://127.0.0.1:")
    terminal.until(lambda: opened.exists() and "old.avi&segment=s2&start=3.5" in opened.read_text())

    terminal.clear()
    terminal.ask("a table under a heading\r", "rainfall.pdf")
    terminal.ask("SELECT [Persn];\r", "did you mean Person?")
    terminal.clear()
    terminal.type(UP, "SELECT [Persn];")
    terminal.ask(CTRL_C, "Persn")
    terminal.ask("show types;\r", "rows in ")
    assert "Giraffe" in paged.read_text() and "Giraffe" not in terminal.text

    terminal.ask("BEGIN;\r", "done", "mddb*")
    terminal.type("SELECT [Gira", "Giraffe")
    terminal.ask(f"{CTRL_C}", "Gira", "mddb*")
    terminal.ask("ROLLBACK;\r", "ROLLBACK")
    terminal.child.send(CTRL_D)
    terminal.child.expect(pexpect.EOF, PATIENCE)
    assert terminal.child.wait() == 0
    history = tmp_path / "mddb" / "history"
    assert "a table under a heading" in history.read_text() or sys.platform != "linux"
    assert history.stat().st_mode & 0o077 == 0


def test_ctrl_c_cancels_the_query_and_keeps_the_shell(start, tmp_path):
    crowd = Unit("u", "semantic", objects=tuple(Object(f"o{n}", "Person") for n in range(400)))
    with mddb.connect(path := tmp_path / "crowd.mddb") as db:
        db.add(*(Document(name, units=(crowd,)) for name in "ab"))
    terminal = start(path)
    pattern = ", ".join(f"[Person ?{each}]" for each in "abcde")
    endless = f"SELECT {pattern} RETURN {', '.join(f'count(?{each})' for each in 'abcde')}"
    terminal.type(f"SHOW NEAR; {endless};\r", "1 row in ")
    time.sleep(0.5)  # The second statement is under way by then, unless the machine is slow.
    terminal.ask(CTRL_C, "Cancelled.")
    terminal.ask("SELECT * RETURN count(*) + 40 AS answer;\r", "42")
    terminal.child.send("quit\r")
    terminal.child.expect(pexpect.EOF, PATIENCE)
    assert terminal.child.wait() == 0
