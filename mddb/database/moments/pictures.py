"""Decoding the picture of a moment, and drawing its marks."""

from __future__ import annotations

import io
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from PIL import Image, ImageDraw

from mddb.errors import MediaError
from mddb.formats.contact_sheet import font_of
from mddb.ingest.outline import THUMBNAIL_SIDE
from mddb.ingest.readers import Reader, open_reader
from mddb.model.document import Box

if TYPE_CHECKING:
    from mddb.database.moments import Mark

__all__ = ["THUMBNAIL_SIDE", "clip", "decoded", "in_pixels", "jpeg", "marked", "opened"]

_LEGIBLE = 160
"""Labels would hide a smaller picture."""


def decoded(path: Path, time: float, longest: int) -> Image.Image:
    """The picture at a time. Page n is at n - 1."""
    with _reading(path) as (reader, lock), lock:
        (pixels,) = reader.pictures([time], longest)
    return Image.fromarray(pixels)


def clip(output: BinaryIO, path: Path, start: float, end: float, longest: int | None) -> None:
    from mddb.ingest.readers.recordings import Audio, Film
    from mddb.perception.media.clips import write_clip

    with _reading(path) as (reader, lock), lock:
        if not isinstance(reader, Film | Audio):
            raise MediaError("it is neither video nor sound")
        video = reader.video if isinstance(reader, Film) else None
        write_clip(output, path, video, start, end, longest)


@contextmanager
def _reading(path: Path) -> Iterator[tuple[Reader, threading.Lock]]:
    try:
        if not path.is_file():
            raise MediaError("the file is gone")
        state = path.stat()
        yield _reader(path, state.st_mtime_ns, state.st_size)
    except (PermissionError, MediaError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise MediaError(f"cannot show {path}: {cause}") from error


@lru_cache(maxsize=8)
def _reader(path: Path, *_state: int) -> tuple[Reader, threading.Lock]:
    """A film's reader knows where each frame lies, which takes a pass over the file to learn."""
    return open_reader(path), threading.Lock()


def opened(data: bytes) -> Image.Image | None:
    """An imported thumbnail may be anything."""
    try:
        return Image.open(io.BytesIO(data), formats=("JPEG", "PNG")).convert("RGB")
    except (OSError, Image.DecompressionBombError):
        return None


def jpeg(picture: Image.Image) -> bytes:
    data = io.BytesIO()
    picture.save(data, "JPEG", quality=88)
    return data.getvalue()


def in_pixels(box: Box, picture: Image.Image) -> tuple[int, int, int, int]:
    """The pixels that a box touches: at least one."""
    width, height = picture.size
    x0, y0, x1, y1 = (
        round(side * size, 2) for side, size in zip(box, 2 * picture.size, strict=True)
    )
    left, top = min(int(x0), width - 1), min(int(y0), height - 1)
    return left, top, max(left + 1, math.ceil(x1)), max(top + 1, math.ceil(y1))


def marked(picture: Image.Image, marks: Sequence[Mark]) -> Image.Image:
    """The same picture, with a labelled box drawn for each mark that has one."""
    draw, side = ImageDraw.Draw(picture), max(picture.size)
    font = font_of(max(11, side // 50))
    for mark in marks:
        if not mark.box:
            continue
        left, top, right, bottom = in_pixels(mark.box, picture)
        draw.rectangle((left, top, right - 1, bottom - 1), None, mark.color, 1 + side // 300)
        if side >= _LEGIBLE:
            label = " ".join(mark.label.split())[:40]
            *_, width, height = draw.textbbox((0, 0), f"{label} ", font)
            x, y = max(0, min(left, picture.width - width - 3)), max(0, top - height - 2)
            draw.rectangle((x, y, x + width + 2, y + height + 1), mark.color)
            draw.text((x + 3, y), label, "black", font)
    return picture
