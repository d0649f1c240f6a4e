"""What lies on a page, before and after it is segmented."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mddb.model.document import Box
from mddb.perception.layout.geometry import Boxes, stacked

SIDE = 700.0
"""Sheets are scaled to the area of a square with this side: about A4, in points."""

_NONE = stacked([])

MOST_LINES = 10_000
"""A page with more is a map or a plan, and its text is kept as one block."""

Content = Literal["text", "line", "picture", "graphic"]


def sheet_scale(width: float, height: float) -> float:
    """The factor that brings a page of any size to that of a sheet."""
    return SIDE / math.sqrt(width * height)


class Line(NamedTuple):
    """Text on one baseline with no wide gap in it. Until a scan is read, `text` is empty."""

    x0: float
    y0: float
    x1: float
    y1: float
    text: str
    size: float
    bold: float = 0.0
    """The share of its letters that are bold; likewise the next four."""
    italic: float = 0.0
    math: float = 0.0
    colored: float = 0.0
    fixed: float = 0.0
    rough: float = 0.0
    """1 where its size and weight were measured from ink."""

    @property
    def box(self) -> Box:
        return self[:4]

    @property
    def ems(self) -> float:
        """Its width, in multiples of its font size."""
        return (self.x1 - self.x0) / self.size


class Marks(NamedTuple):
    """The boxes of everything that is not text."""

    rules: Boxes = _NONE
    """Thin strokes, level or upright."""
    panels: Boxes = _NONE
    """Filled rectangles."""
    curves: Boxes = _NONE
    """All other drawing."""
    pictures: Boxes = _NONE


@dataclass(frozen=True, slots=True)
class Sheet:
    """A page, turned so that most of its text is upright."""

    width: float
    height: float
    lines: list[Line]
    marks: Marks = field(default_factory=Marks)
    sideways: list[Line] = field(default_factory=list)
    """Lines that run in another direction than most."""
    turns: int = 0
    """The clockwise quarter turns that give the page as displayed."""


class Block(NamedTuple):
    """A layout component. It holds all that labelling needs, and all of it is stored."""

    box: Box
    """In fractions of the page."""
    content: Content
    text: str = ""
    size: float = 0.0
    """The font size, in the units of a sheet."""
    lines: int = 0
    cells: int = 0
    """The number of cells, where its text forms a grid."""
    bold: float = 0.0
    italic: float = 0.0
    math: float = 0.0
    colored: float = 0.0
    indent: float = 0.0
    """How far the first line starts to the right of the others, in multiples of the font size."""


Label = tuple[str, float]
"""A type, and the confidence in it."""


class Component(NamedTuple):
    """A block with its logical label, which lines lack, and its column, or 0 if it is in none."""

    block: Block
    label: Label | None
    column: int


def body_size(text: Iterable[tuple[float, float]]) -> float:
    """The font size that most text has, given the size and the amount of each piece."""
    amounts: Counter[float] = Counter()
    for size, amount in text:
        amounts[round(size * 2) / 2] += round(amount)
    return max(1.0, amounts.most_common(1)[0][0]) if amounts else 10.0
