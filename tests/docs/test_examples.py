"""Every example in the manual runs. docs/architecture.md says how each kind of block does."""

import doctest
import io
import os
import re
import signal
import subprocess
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from subprocess import PIPE, STDOUT

import pytest
from manual import PAGES, ROOT, blocks, prose
from terminal import Terminal

import mddb
from mddb.shell.session import Session

EXAMPLES = [page for page in PAGES if page.name != "measurements.md"]
"""The commands of the measurements are the benchmarks, which need data sets and peers."""
_LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


class Reader:
    """Tries the examples of one page in order. Each method gives what its example printed."""

    def __init__(self, stack):
        self.stack, self.database = stack, "library.mddb"
        self.names, self.address, self.printed = {"__name__": "__main__"}, "", ""
        stack.callback(lambda: "db" in self.names and self.names["db"].close())

    def follow(self, block):
        if block.kind == "text" or re.fullmatch(r"\w+ not run: .+", block.kind):
            return
        if block.kind == "text output":
            assert_shows(block.text, self.printed)
            return
        assert block.kind in ("sql", "python", "sh", "console", "csv", "json"), "an unknown kind"
        self.database = [self.database, *re.findall(r"\w+\.mddb\b", block.text)][-1]
        self.printed = getattr(self, block.kind)(block.text)

    def sql(self, text):
        with mddb.connect(self.database, create=False) as db, redirect_stdout(io.StringIO()) as out:
            for span in mddb.split_statements(text).statements:
                result = db.execute(statement := text[span.start : span.end])
                assert result.rowcount or statement[:6] != "SELECT", f"no answer to {statement}"
                assert result.rows != [(0,)], f"nothing counted or changed by {statement}"
                Session(db).show(result)
        return out.getvalue()

    def python(self, text):
        with redirect_stdout(io.StringIO()) as out:
            exec(text, self.names)
        return out.getvalue()

    def sh(self, text):
        return "".join(map(self.command, text.replace("\\\n", "").splitlines()))

    def command(self, line):
        if line.startswith("mddb serve"):
            return self.serve(line)
        words = ["bash", "-uo", "pipefail", "-c", line]
        variables = os.environ | ({"ADDRESS": self.address} if self.address else {})
        done = subprocess.run(words, stdout=PIPE, stderr=STDOUT, text=True, env=variables, input="")
        assert done.returncode == 0, done.stdout
        return done.stdout

    def serve(self, line):
        """The server runs until the end of the page."""
        server = subprocess.Popen(["bash", "-c", f"exec {line}"], stderr=PIPE, text=True)
        self.stack.enter_context(server)
        self.stack.callback(server.send_signal, signal.SIGINT)
        printed = server.stderr.readline()
        (self.address,) = re.findall(r"http://127\.0\.0\.1:\S+", printed)
        return printed

    def console(self, text):
        terminal = Terminal(Path(self.database).absolute())
        self.stack.callback(terminal.child.close, force=True)
        terminal.ask("", "documents")
        for entry in text.split("mddb> ")[1:]:
            terminal.clear()
            first, *more = entry.splitlines()
            typed = [first, *(line[6:] for line in more if line.startswith("  ... "))]
            terminal.ask("\r".join(typed) + "\r", "\n")
            assert_shows(f"mddb> {entry}mddb>", terminal.text)
        return ""

    def csv(self, text):
        Path("example").write_text(text, encoding="utf-8")
        with mddb.connect(self.database) as db:
            report = db.import_files("example")
        assert report.ok and report.documents, report
        return ""

    json = csv


def assert_shows(shown, printed):
    assert doctest.OutputChecker().check_output(shown, printed, _LOOSELY), printed


@pytest.mark.parametrize("page", EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, home):
    with ExitStack() as stack:
        reader = Reader(stack)
        for block in blocks(page):
            try:
                reader.follow(block)
            except Exception as error:
                if "siglip" in str(error) and "could not be fetched" in str(error):
                    pytest.skip(str(error))
                error.add_note(f"in the example at {page.relative_to(ROOT)}:{block.line}")
                raise
        with mddb.connect(reader.database) as db:
            for statement in re.findall(r"`((?:SELECT \[|SHOW )[^`]*)`", prose(page)):
                db.execute(statement)


def test_the_requests_translate_as_the_manual_says():
    rows = re.findall(r"^\| (.+?) \| `(.+)` \|$", prose(ROOT / "docs/search.md"), re.M)
    assert len(rows) > 5
    with mddb.connect(":memory:") as db:
        db.import_files(ROOT / "tests/language/cases/documents.jsonl")
        for request, query in rows:
            assert db.translate(request).query == "SELECT " + query.replace("\\|", "|")
            db.search(request)
