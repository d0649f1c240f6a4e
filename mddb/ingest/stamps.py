"""Stamps: texts that change whenever a file does, or a file that is read with it.

The first line has the file's size and time, then each companion's name, size and time. A page's
second line is JSON, with the state of each medium that it asked for.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress


def stamp(path: str, beside: Iterable[str] = ()) -> str:
    """Of a file and its companions."""
    marks = [mark(os.stat(path))]  # noqa: PTH116 (a Path for each file would double a rescan)
    for each in beside:
        with suppress(OSError):  # Reading it will say what is wrong.
            marks.append(f"{os.path.basename(each)!a} {mark(os.stat(each))}")  # noqa: PTH116, PTH119
    return ", ".join(marks)


def mark(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns}"


def with_media(stamp: str, media: str) -> str:
    return f"{own_stamp(stamp)}\n{media}" if media else own_stamp(stamp)


def media_of(stamp: str) -> str:
    return stamp.partition("\n")[2]


def own_stamp(stamp: str) -> str:
    """Without a page's media."""
    return stamp.partition("\n")[0]


def lone_stamp(stamp: str) -> str:
    """Of the file alone, without its companions."""
    return own_stamp(stamp).partition(",")[0]


def size_of(stamp: str) -> int:
    """How many bytes the file has. An imported document's stamp may be any text."""
    size = stamp.partition(" ")[0]
    return int(size) if size.isdecimal() and len(size) < 20 else -1
