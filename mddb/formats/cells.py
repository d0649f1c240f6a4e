"""The values in a table's columns, however a spreadsheet's locale spells them."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from mddb.errors import DocumentError
from mddb.formats.labels import number, scalar
from mddb.formats.source import ImportFile

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_TIMECODE = re.compile(r"(\d\d?):(\d\d):(\d\d)([:;])(\d\d)")
_IDENTIFIER = re.compile(r"accession|inventory|shelf|(?<![a-z])(id|no|nr|number|code|ref)(?![a-z])")
"""Finds the columns in which 1987.10 is a name, and is not 1987.1."""
_DATES = ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%Y/%m/%d", "%d %b %Y")
_DAY_COUNT = re.compile(r"[1-5]\d{4}(\.\d+)?")
_AMOUNT = re.compile(r"[$€£¥] ?[\d.,]+|[\d.,]+ ?[$€£¥%]")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－", "0123456789.,-")
_NO_VALUE = re.compile(r"nan|n/?a|null|none|[-–—?]|#[A-Z/0]+[!?]?", re.IGNORECASE)
_SPACES = " '’\u00a0\u202f"
_FORMS = {
    point: re.compile(
        rf"[-+−]?(?:[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{3}})+|\d+)?(?:[{point}]\d+)?"
        r"(?:[eE][-+]\d+)?"
    )
    for point, group in (".,", ",.")
}
_PLAIN = {
    point: str.maketrans({point: ".", "−": "-", **dict.fromkeys(group + _SPACES)})
    for point, group in (".,", ",.")
}


def typed(file: ImportFile, columns: Sequence[tuple[str, list[str]]], delimiter: str) -> list[Any]:
    """Each named column as numbers or truth values if all of it is. An empty cell is `None`."""
    readings = [{} if _are_names(name, cells) else _readings(cells) for name, cells in columns]
    evident = {point for each in readings if len(each) == 1 for point in each}
    values = []
    for (name, cells), found in zip(columns, readings, strict=True):
        if len(found) == 2 and found["."] != found[","]:
            cell = next(c for c, a, b in zip(cells, *found.values(), strict=True) if a != b)
            # Spreadsheets part cells with semicolons where the comma is the decimal sign.
            if delimiter == "," or (delimiter != ";" and not evident and "," not in cell):
                del found[","]
            elif len(evident) == 1:
                found = {point: found[point] for point in evident}
            else:
                raise DocumentError(
                    f'"{cell}" in the column "{name}" may be a decimal or thousands; save the '
                    "table with commas between the cells and points for decimals"
                )
        if found:
            values.append(next(iter(found.values())))
            if "date" in name.split("_") and all(_DAY_COUNT.fullmatch(e) for e in cells if e):
                file.note(f'"{name}" has a spreadsheet\'s counts of days; format them as dates')
            missing = sum(bool(_NO_VALUE.fullmatch(each)) for each in cells)
            file.omit(f'cells without a number in the column "{name}"', missing)
        else:
            values.append(_others(file, name, cells))
    return values


def _are_names(column: str, cells: list[str]) -> bool:
    return bool(_IDENTIFIER.search(column)) and any(re.search(r"\.\d*[1-9]", e) for e in cells)


def _number(cell: str, point: str) -> Any:
    """Text that is not a number stays text."""
    cell = cell.translate(_FULL_WIDTH)
    if not _FORMS[point].fullmatch(cell):
        return None if _NO_VALUE.fullmatch(cell) else cell
    return scalar(re.sub(r"^(-?)\.", r"\g<1>0.", cell.translate(_PLAIN[point]).lstrip("+")))


def _readings(cells: list[str]) -> dict[str, list[Any]]:
    """The column's numbers, for each decimal sign with which it has only numbers."""
    found = {}
    for point in _FORMS:
        numbers = {cell: _number(cell, point) for cell in set(cells)}
        kinds = {type(each) for each in numbers.values()}
        if str not in kinds and kinds & {int, float}:
            found[point] = [numbers[each] for each in cells]
    return found


def _others(file: ImportFile, name: str, cells: list[str]) -> list[Any]:
    if all(each.casefold() in ("true", "false", "") for each in cells):
        return [scalar(each) for each in cells]
    odd = [each for each in cells if all(isinstance(_number(each, p), str) for p in _FORMS)]
    if odd and (len(odd) < sum(map(bool, cells)) / 2 or all(map(_AMOUNT.fullmatch, odd))):
        file.note(f'the column "{name}" is text, since "{odd[0]}" is not a number')
    dates = _dates(file, name, {each for each in cells if each})
    return [dates.get(each, each) or None for each in cells]


def _dates(file: ImportFile, name: str, cells: set[str]) -> dict[str, str]:
    """Each cell as `2024-01-31`, which sorts rightly, if all are dates of one sure form."""
    readings = []
    for form in _DATES:
        with suppress(ValueError):
            readings.append({e: datetime.strptime(e, form).date().isoformat() for e in cells})
    if any(each != readings[0] for each in readings):
        file.note(f'the dates in "{name}" stay as typed, as day or month may come first')
        return {}
    return readings[0] if readings else {}


def seconds(value: Any, frame_rate: Callable[[], float]) -> float | None:
    """A number of seconds, a time such as `1:02.5` or `01:02:03`, or a timecode with frames."""
    if isinstance(value, str) and (match := _TIMECODE.fullmatch(value)):
        fps, minutes = frame_rate(), int(match[1]) * 60 + int(match[2])
        frames = (minutes * 60 + int(match[3])) * round(fps) + int(match[5])
        # Drop-frame timecode skips some numbers in nine minutes of ten.
        dropped = round(fps / 15) * (minutes - minutes // 10) * (match[4] == ";")
        return round((frames - dropped) / fps, 6)
    if isinstance(value, str) and (match := _CLOCK.fullmatch(value)):
        hours, whole, rest = (float(each.replace(",", ".")) for each in match.groups("0"))
        return hours * 3600 + whole * 60 + rest
    return None if value is None else number(value)
