"""A result as other programs read it: CSV, JSON, JSON Lines, Arrow and Parquet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec

from mddb.database.display import is_match

if TYPE_CHECKING:
    import pyarrow as pa

Rows = Sequence[Sequence[Any]]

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


def write_parquet(stream: BinaryIO, columns: Sequence[str], rows: Rows) -> None:
    from pyarrow import parquet

    parquet.write_table(arrow(distinct(columns), rows), stream)


WRITERS = {"csv": write_csv, "json": write_json, "jsonl": write_jsonl, "parquet": write_parquet}


def arrow(columns: Sequence[str], rows: Rows) -> pa.Table:
    """The columns that every `SELECT` has get their types even where they hold no value."""
    import pyarrow as pa

    text, number = pa.string(), pa.float64()
    about = dict.fromkeys(("variable", "id", "type", "name", "text"), text)
    match = pa.struct(
        about | {"confidence": number} | dict.fromkeys(("box", "holds"), pa.list_(number))
    )
    known = dict.fromkeys(("uri", "segment", "scene", "unit", "layer"), text)
    known |= dict.fromkeys(("start", "end", "score"), number) | {"page": pa.int64()}
    arrays = []
    for at, name in enumerate(columns):
        values = [row[at] for row in rows]
        try:
            array = pa.array(values)
            if name == "matches" and all(map(_are_matches, values)):
                array = pa.array(values, pa.list_(match))
            elif array.type == pa.null():
                array = array.cast(known.get(name, array.type))
            is_plain = "struct<>" not in str(array.type)  # Parquet cannot hold those.
        except (pa.ArrowException, OverflowError):
            is_plain = False
        encoded = (None if each is None else msgspec.json.encode(each) for each in values)
        arrays.append(array if is_plain else pa.array(encoded, text))
    return pa.table(arrays, names=columns)


def _are_matches(value: Any) -> bool:
    return isinstance(value, list) and all(map(is_match, value))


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
