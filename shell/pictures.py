"""Pictures in a terminal: by its own graphics where it has any, and otherwise in half blocks."""

from __future__ import annotations

import io
import os
import shutil
import sys
from base64 import b64encode
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import mddb
from mddb.shell.terminal import printable, styled

if TYPE_CHECKING:
    from PIL.Image import Image

_COLUMNS = 72
_SHARP = 720
_CHUNK = 4096


def drawn(moment: mddb.Moment) -> Iterator[str]:
    """The lines of a moment's picture, if it has one, and of a caption."""
    columns, rows = shutil.get_terminal_size()
    columns, rows = min(_COLUMNS, columns - 1), max(4, rows - 4 - len(moment.marks))
    is_shown = sys.stdout.isatty()
    if is_shown and (picture := moment.thumbnail(boxes=False)):
        columns = max(1, min(columns, 2 * rows * picture.width // picture.height))
        if graphics := _graphics():
            try:
                picture = moment.picture(_SHARP)
            except mddb.MediaError:
                picture = moment.thumbnail() or picture
            yield graphics(picture, columns)
        else:
            size = columns, 2 * max(1, round(columns * picture.height / picture.width / 2))
            yield from _blocks(moment.marked(picture.resize(size, reducing_gap=2)))
    yield styled(printable(where(moment)), "bold", is_shown)
    for mark in moment.marks:
        about = printable(mddb.shown("", mark._asdict()))
        if is_shown and mark.box:
            yield f"\x1b[38;{_code(bytes.fromhex(mark.color[1:]))}m■\x1b[0m {about}"
        else:
            yield f"  {about}"


def where(moment: mddb.Moment) -> str:
    times = [mddb.timecode(each) for each in (moment.start, moment.end) if each is not None]
    page = f"page {moment.page}" if moment.page else ""
    return "  ".join(filter(None, (moment.uri, page, " to ".join(times))))


def _graphics() -> Callable[[Image, int], str] | None:
    if "TMUX" in os.environ:
        return None
    if os.environ.get("TERM") in ("xterm-kitty", "xterm-ghostty"):
        return _kitty
    return _iterm if os.environ.get("TERM_PROGRAM") in ("iTerm.app", "WezTerm") else None


def _encoded(picture: Image) -> str:
    data = io.BytesIO()
    picture.save(data, "PNG", compress_level=1)
    return b64encode(data.getvalue()).decode()


def _kitty(picture: Image, columns: int) -> str:
    data = _encoded(picture)
    return "".join(
        f"\x1b_G{'' if at else f'a=T,f=100,q=2,c={columns},'}m={int(at + _CHUNK < len(data))};"
        f"{data[at : at + _CHUNK]}\x1b\\"
        for at in range(0, len(data), _CHUNK)
    )


def _iterm(picture: Image, columns: int) -> str:
    return f"\x1b]1337;File=inline=1;width={columns}:{_encoded(picture)}\a"


def _blocks(picture: Image) -> Iterator[str]:
    data, width = picture.tobytes(), picture.width
    codes = [_code(data[at : at + 3]) for at in range(0, len(data), 3)]
    for top in range(0, len(codes), 2 * width):
        pairs = zip(codes[top : top + width], codes[top + width : top + 2 * width], strict=True)
        yield "".join(f"\x1b[38;{upper};48;{lower}m▀" for upper, lower in pairs) + "\x1b[0m"


def _code(color: bytes) -> str:
    """A colour in full where the terminal says that it can, and otherwise as one of 256."""
    red, green, blue = color
    if os.environ.get("COLORTERM") in ("truecolor", "24bit"):
        return f"2;{red};{green};{blue}"
    if max(color) - min(color) < 20:
        return f"5;{232 + min(23, max(0, (green - 3) // 10))}"
    red, green, blue = (0 if each < 48 else max(1, (each - 35) // 40) for each in color)
    return f"5;{16 + 36 * red + 6 * green + blue}"
