"""A grid of small pictures with captions."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, ImageOps

_WIDTH, _HEIGHT, _GAP, _LINE = 320, 240, 12, 19
_MOST_COLUMNS = 8


class Tile(NamedTuple):
    picture: Image.Image | None
    title: str
    caption: str
    words: str
    """What stands in place of a picture where there is none."""


@lru_cache(16)
def font_of(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """The usual font of Linux, macOS or Windows. Pillow's own has not even accents."""
    for name in "DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf":
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def contact_sheet(tiles: Sequence[Tile]) -> Image.Image:
    columns = min(_MOST_COLUMNS, math.ceil(math.sqrt(len(tiles))))
    across, down = _WIDTH + _GAP, _HEIGHT + 2 * _LINE + 2 * _GAP
    size = columns * across + _GAP, math.ceil(len(tiles) / columns) * down + _GAP
    sheet = Image.new("RGB", size, "white")
    draw, font = ImageDraw.Draw(sheet), font_of(14)
    for at, tile in enumerate(tiles):
        x, y = _GAP + at % columns * across, _GAP + at // columns * down
        draw.rectangle((x, y, x + _WIDTH - 1, y + _HEIGHT - 1), "#202020")
        if tile.picture:
            small = ImageOps.contain(tile.picture, (_WIDTH, _HEIGHT))
            sheet.paste(small, (x + (_WIDTH - small.width) // 2, y + (_HEIGHT - small.height) // 2))
        else:
            words = textwrap.fill(tile.words, 36, max_lines=10, placeholder="…")
            draw.multiline_text((x + _GAP, y + _GAP), words, "white", font)
        for line, (text, color) in enumerate([(tile.title, "black"), (tile.caption, "#555")]):
            text = " ".join(text.split())[:80]
            while draw.textlength(text, font) > _WIDTH:
                text = text[:-2] + "…"
            draw.text((x, y + _HEIGHT + 5 + line * _LINE), text, color, font)
    return sheet
