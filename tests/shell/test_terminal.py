"""The interactive shell."""

import sys
import time

import pexpect
import pytest
from terminal import CTRL_C, CTRL_D, PATIENCE, UP, Terminal

import mddb
from mddb import Document, Object, Unit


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
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\ncat "${{1#file://}}" > {opened}\n')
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
    terminal.until(lambda: opened.exists() and "s2&amp;start=3.5" in opened.read_text())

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
