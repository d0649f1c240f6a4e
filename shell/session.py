"""Running statements and printing their results, whether typed, piped or given as an argument."""

from __future__ import annotations

import itertools
import json
import shutil
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mddb
from mddb.shell.table import records, table
from mddb.shell.terminal import has_color, note, page, say

if TYPE_CHECKING:
    from mddb.shell.web.server import Server

LAYOUTS = "table", "record"
"""The formats for people to read. `Result` has those for programs."""


@dataclass(slots=True)
class Session:
    db: mddb.Database
    format: str = "table"
    parameters: dict[str, Any] = field(default_factory=dict)
    output: str | None = None
    """The file that the next result with columns goes to, instead of stdout."""
    timing: bool = False
    interactive: bool = False
    paging: bool = False
    depth: int = 0
    """How many scripts are being read, one from another."""
    shown: int = 0
    """How many statements have run and had their results shown."""
    page: Server | None = None
    last: mddb.Result | None = None

    def __post_init__(self) -> None:
        """Wrong usage is refused before any statement has changed the database."""
        if self.output:
            _format_of(self.output, self.format)
        elif self.format in mddb.Result.MOMENT_FORMATS:
            raise mddb.UsageError(f"name the file or folder for the {self.format} with --output")
        elif self.format == "parquet" and sys.stdout.isatty():
            raise mddb.UsageError("Parquet is not for reading on a terminal; name a file for it")

    def run(self, text: str) -> None:
        """Run statements, and print each result as it comes."""
        began = time.perf_counter()
        for result in self.db.execute_each(text, self.parameters):
            self.show(result, time.perf_counter() - began)
            self.shown += 1
            began = time.perf_counter()

    def search(self, request: str) -> None:
        """Answer a request in plain words, saying which query that is."""
        translation = self.db.translate(request)
        say(translation.query, "cyan")
        for each in translation.notices:
            note(each)
        self.run(translation.query)

    def show(self, result: mddb.Result, seconds: float = 0.0) -> None:
        if result.columns:
            self.last = result
        if self.output and result.columns:
            output, self.output = self.output, None
            for notice in result.notices:  # First, since a row that fails raises.
                note(notice)
            save(result, output, self.format)
            return
        if self.format in result.FORMATS and not self.output:
            sys.stdout.flush()
            result.save(sys.stdout.buffer, self.format)
        elif result.columns:
            width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
            color = has_color(sys.stdout)
            if self.format == "record":
                self.print(records(result, color=color))
            else:
                self.print(table(result, width, numbered=self.interactive, color=color))
        for notice in result.notices:
            note(notice)
        footer = []
        if self.interactive or (self.format == "table" and result.columns and sys.stdout.isatty()):
            footer.append(mddb.counted(result.rowcount, "row") if result.columns else "done")
        if self.timing:
            footer.append(f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s")
        if footer:
            say(" in ".join(footer), "dim")

    def print(self, lines: Iterable[str]) -> None:
        lines = iter(lines)
        height = shutil.get_terminal_size().lines - 2
        screen = list(itertools.islice(lines, height))
        text = (f"{line}\n" for line in itertools.chain(screen, lines))
        if not (self.paging and len(screen) == height and page(text)):
            sys.stdout.writelines(text)
            sys.stdout.flush()

    def close(self) -> None:
        if self.page:
            self.page.stop()


def save(result: mddb.Result, output: str, format: str = "table") -> None:
    """Write a result's rows or its moments, in a format or else as the suffix implies."""
    if (format := _format_of(output, format)) in result.FORMATS:
        result.save(output, format)
        say(f"{mddb.counted(result.rowcount, 'row')} written to {output}")
        return
    report = result.export(output, format)
    for each in report.notes:
        note(each)
    say(
        f"{mddb.counted(report.rows, 'row')} written to {output}"
        if report.files
        else "nothing written"
    )
    if not report.ok:
        raise mddb.MddbError("\n".join(report.failures))


def _format_of(output: str, format: str) -> str:
    known, suffix = (*mddb.Result.FORMATS, *mddb.Result.MOMENT_FORMATS), Path(output).suffix.lower()
    if format in known:
        return format
    by_suffix = {f".{each}": each for each in mddb.Result.FORMATS} | mddb.Result.MOMENT_SUFFIXES
    if suffix not in by_suffix:
        raise mddb.UsageError(
            f"the name {output} implies no format; end it in one of {', '.join(by_suffix)}, "
            "or ask for clips or crops"
        )
    return by_suffix[suffix]


def read_script(path: str) -> str:
    """The text of a file, or of stdin for `-`."""
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise mddb.MddbError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        name = "the input" if path == "-" else path
        raise mddb.MddbError(f"line {line} of {name} is not UTF-8; save it as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parameter(text: str) -> Any:
    """A value as typed: JSON if it is that, and otherwise the text itself."""
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return text
