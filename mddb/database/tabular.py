"""A result as text that other programs read: CSV, JSON and JSON Lines."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

import msgspec

Rows = Iterable[Sequence[Any]]

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")


def write_csv(stream: BinaryIO, columns: Sequence[str], rows: Rows) -> None:
    text = io.TextIOWrapper(stream, "utf-8", newline="")
    try:
        writer = csv.writer(text)
        if columns:
            writer.writerow(map(_cell, columns))
        writer.writerows(map(_cell, row) for row in rows)
    finally:
        text.detach()


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula. A leading quote keeps it text."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    if isinstance(value, bool | list | tuple | dict):
        return msgspec.json.encode(value).decode()
    return value


def write_json(stream: BinaryIO, columns: Sequence[str], rows: Rows) -> None:
    stream.write(b"[")
    for number, line in enumerate(_objects(columns, rows)):
        stream.write(b",\n " + line if number else line)
    stream.write(b"]\n")


def write_jsonl(stream: BinaryIO, columns: Sequence[str], rows: Rows) -> None:
    stream.writelines(line + b"\n" for line in _objects(columns, rows))


def _objects(columns: Sequence[str], rows: Rows) -> Iterable[bytes]:
    encode = msgspec.json.Encoder(decimal_format="number").encode
    keys = distinct(columns)
    return (encode(dict(zip(keys, row, strict=True))) for row in rows)


def distinct(columns: Sequence[str]) -> list[str]:
    """The names with `_2`, `_3`... after those that recur, which as keys would lose a value."""
    names: list[str] = []
    for column in columns:
        name, number = column, 1
        while name in names or (number > 1 and name in columns):
            number += 1
            name = f"{column}_{number}"
        names.append(name)
    return names
