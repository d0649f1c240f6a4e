"""Results as aligned tables."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import zip_longest
from pathlib import PurePath
from typing import Any

import mddb
from mddb.shell.terminal import printable, styled

_GAP = "  "
_NARROWEST = 12
_PLACE = ("segment", "start", "end", "page", "matches")


@dataclass(slots=True)
class _Column:
    name: str
    cells: list[str]
    is_number: bool
    width: int

    def lines(self, cell: str) -> list[str]:
        """A cell's text in lines that fit. A path gives up its first folders instead."""
        if self.name.endswith("uri") and _width(cell) > self.width:
            parts = PurePath(cell).parts
            tails = (str(PurePath("…", *parts[at:])) for at in range(2, len(parts)))
            cell = next((each for each in tails if _width(each) <= self.width), parts[-1])
        return [
            piece + " " * (self.width - _width(piece))
            if not self.is_number
            else piece.rjust(self.width)
            for line in cell.split("\n")
            for piece in _wrapped(line, self.width)
        ]


def table(
    result: mddb.Result, width: int | None = None, *, numbered: bool = False, color: bool = False
) -> Iterator[str]:
    """The lines of a table, at most `width` wide where that can be done."""
    columns = [
        _column(name, [row[at] for row in result.rows]) for at, name in enumerate(result.columns)
    ]
    if result.rowcount and set(_PLACE) <= set(result.columns):
        # Photos have no times and films no pages.
        columns = [each for each in columns if each.name not in _PLACE or any(each.cells)]
    if numbered:
        columns.insert(0, _column("#", range(1, result.rowcount + 1)))
    if width:
        _fit(columns, width)
    for line in _row(columns, [each.name for each in columns]):
        yield styled(line, "bold", color)
    yield styled(_GAP.join(("─" if color else "-") * each.width for each in columns), "dim", color)
    for cells in zip(*(each.cells for each in columns), strict=True):
        yield from _row(columns, cells)


def records(result: mddb.Result, *, color: bool = False) -> Iterator[str]:
    """A line for each value, for rows that are too wide for a table."""
    names = [printable(name) for name in result.columns]
    width = max(map(_width, names))
    for number, row in enumerate(result.rows, 1):
        yield styled(f"-- {number}", "dim", color)
        for name, value in zip(names, row, strict=True):
            lines = printable(mddb.shown(name, value)).split("\n")
            for label, line in zip_longest([name], lines, fillvalue=""):
                padding = " " * (width - _width(label))
                yield f"{styled(label, 'bold', color)}{padding}{_GAP}{line}".rstrip()


def _column(name: str, values: Sequence[Any]) -> _Column:
    cells = [printable(mddb.shown(name, value).replace("\r\n", "\n")) for value in values]
    given = [value for value in values if value is not None]
    is_number = bool(given) and all(type(value) in (int, float, Decimal) for value in given)
    name = printable(name)
    widest = max(_width(line) for cell in (name, *cells) for line in cell.split("\n"))
    return _Column(name, cells, is_number, max(1, widest))


def _fit(columns: list[_Column], width: int) -> None:
    excess = sum(each.width for each in columns) + len(_GAP) * (len(columns) - 1) - width
    for each in columns:
        if excess > 0 and each.name.endswith("uri"):
            names = max((_width(PurePath(cell).name) + 2 for cell in each.cells), default=0)
            cut = min(excess, max(0, each.width - max(names, len(each.name))))
            each.width, excess = each.width - cut, excess - cut
    texts = [each for each in columns if not each.is_number]
    while excess > 0 and texts:
        widest = max(texts, key=lambda each: each.width)
        if widest.width <= _NARROWEST:
            break
        cut = max(1, min(excess, widest.width - width))
        widest.width, excess = widest.width - cut, excess - cut


def _row(columns: Sequence[_Column], cells: Sequence[str]) -> Iterator[str]:
    for pieces in zip_longest(*map(_Column.lines, columns, cells)):
        padded = (piece or " " * each.width for piece, each in zip(pieces, columns, strict=True))
        yield _GAP.join(padded).rstrip()


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    import wcwidth

    return wcwidth.width(text)


def _wrapped(line: str, width: int) -> list[str]:
    if _width(line) <= width:
        return [line]
    if line.isascii():
        return textwrap.wrap(line, width) or [""]
    import wcwidth

    return wcwidth.wrap(line, width) or [""]
