"""The manual's pages, and the blocks of code on them."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_FENCE = re.compile(r"^```(.*?)\n(.*?)^```$", re.S | re.M)


class Block(NamedTuple):
    kind: str
    """What follows the opening backticks."""
    text: str
    line: int


def blocks(page):
    text = page.read_text(encoding="utf-8")
    return [Block(x[1], x[2], text.count("\n", 0, x.start(2)) + 1) for x in _FENCE.finditer(text)]


def prose(page):
    return _FENCE.sub("", page.read_text(encoding="utf-8"))
