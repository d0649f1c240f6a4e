"""Cutting a sheet into blocks of text, lines, pictures and graphics."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mddb.model.document import Box
from mddb.perception.layout.geometry import Boxes, clusters, grown, hull, stacked, within
from mddb.perception.layout.lines import merged, spelled
from mddb.perception.layout.segmentation import tables
from mddb.perception.layout.segmentation.figures import captioned, figures_of, insets_of
from mddb.perception.layout.segmentation.gathering import gathered
from mddb.perception.layout.segmentation.paragraphs import (
    listings,
    paragraphs_of,
    rows_of,
)
from mddb.perception.layout.sheet import MOST_LINES, Block, Content, Line, Marks, Sheet

_MOST_PARAGRAPHS = 600
"""More loose pieces of text than this are the lettering of a drawing."""
_BROKEN_WORD = re.compile(r"[-\xad](?<=[^\W\d_].)\n(?=[a-zß-öø-ÿа-я])")
_UNDERSCORES = re.compile(r"[-_—–─]{8,}")
_UNSPACED = re.compile(r"\n(?<=[\u3000-\u9fff\uff00-\uffef]\n)(?=[\u3000-\u9fff])")


def blocks_of(sheet: Sheet) -> list[Block]:
    """The blocks of a sheet, in no order. Every line of text is in exactly one."""
    rest = _Rest(sheet)
    if len(sheet.lines) > MOST_LINES:
        rest.take(hull(sheet.lines), "graphic")
        sheet = replace(sheet, lines=[], marks=Marks())
    for box, content in figures_of(sheet, rest.paragraphs()):
        rest.take(box, content)
    for box in listings(rest.lines, rest.rules):
        rest.take(box, "text")
    for box in tables.contents(rest.paragraphs()):
        rest.take(box, "text")
    for box in tables.drawn(rest.paragraphs(), rest.rules, rest.panels):
        rest.take(box, "text", is_table=True)
    for box in captioned(rest.paragraphs(), rest.rules, rest.panels):
        rest.take(box, "graphic")
    for box in tables.aligned(rest.paragraphs()):
        rest.take(box, "text", is_table=True)
    if len(rest.paragraphs()) + len(rest.sideways) > _MOST_PARAGRAPHS:
        rest.take(hull(rest.lines + rest.sideways), "graphic")
    texts = [*gathered(rest.paragraphs()), *([line] for line in rest.sideways)]
    blocks = rest.blocks + [_block(hull(each), "text", each) for each in texts]
    taken = stacked(block.box for block in blocks)
    blocks += [Block(box, content) for box, content in insets_of(sheet, taken)[:_MOST_PARAGRAPHS]]
    blocks += [Block(box, "line") for box in _separators(rest.rules, blocks)[:_MOST_PARAGRAPHS]]
    scale = np.array([sheet.width, sheet.height] * 2)
    boxes = (stacked(block.box for block in blocks) / scale).clip(0, 1).round(4).tolist()
    return [block._replace(box=tuple(box)) for block, box in zip(blocks, boxes, strict=True)]


class _Rest:
    """What figures and tables have not yet taken."""

    def __init__(self, sheet: Sheet) -> None:
        self.lines, self.sideways = sheet.lines, sheet.sideways
        self.rules, self.panels = sheet.marks.rules, sheet.marks.panels
        self.blocks: list[Block] = []
        self._paragraphs: list[list[Line]] | None = None

    def paragraphs(self) -> list[list[Line]]:
        if self._paragraphs is None:
            self._paragraphs = paragraphs_of(self.lines, self.rules)
        return self._paragraphs

    def take(self, box: Box, content: Content, is_table: bool = False) -> None:
        self.lines, taken = _parted(self.lines, box)
        if content == "text" and not taken:
            return
        self.sideways, turned = _parted(self.sideways, box)
        self.rules = self.rules[~within(self.rules, grown(box, 3, 3))]
        self.panels = self.panels[~within(self.panels, grown(box, 3, 3))]
        block = _block(box, content, taken + turned, "\n")
        if content == "graphic":
            inner = [
                e for e in self.blocks if e.content == content and within(stacked([e.box]), box)
            ]
            self.blocks = [each for each in self.blocks if each not in inner]
            block = block._replace(text=joined((each.text for each in (*inner, block)), "\n"))
        self.blocks.append(block._replace(cells=len(taken)) if is_table else block)
        if taken:
            self._paragraphs = None


def _parted(lines: list[Line], box: Box) -> tuple[list[Line], list[Line]]:
    inside = within(stacked(lines), box)
    outside = [lines[at] for at in np.flatnonzero(~inside)]
    return outside, [lines[at] for at in np.flatnonzero(inside)]


def _block(box: Box, content: Content, lines: Sequence[Line], row_end: str = " ") -> Block:
    if not lines:
        return Block(box, content)
    if len(lines) == 1 and _UNDERSCORES.fullmatch(lines[0].text):
        return Block(box, "line")
    rows, whole = rows_of(lines), merged(lines)
    indent = (rows[0][0].x0 - rows[-1][0].x0) / whole.size
    text = joined(map(spelled, rows), row_end)
    bold, italic, math, colored = [share and round(share, 2) for share in whole[6:10]]
    return Block(
        box, content, text, whole.size, len(rows), 0, bold, italic, math, colored, round(indent, 1)
    )


def joined(rows: Iterable[str], row_end: str = " ") -> str:
    """Rows of text as one string. In running text, words broken at a line's end are mended."""
    text = "\n".join(row.strip() for row in rows if row.strip())
    if row_end == " " and "\n" in text:
        text = _UNSPACED.sub("", _BROKEN_WORD.sub("", text)).replace("\xad\n", "-")
    if "\xad" in text:
        text = re.sub(r"\xad(?!\w)", "-", text).replace("\xad", "")
    return text.replace("\n", row_end)


def _separators(rules: Boxes, blocks: Sequence[Block]) -> list[Box]:
    """The long rules that stand free, unlike underlines and fraction bars."""
    if not len(rules):
        return []
    found = []
    taken = stacked(grown(block.box, 3, 1.5) for block in blocks)
    for axis in 0, 1:
        long = rules[rules[:, axis + 2] - rules[:, axis] > 60]
        for group in clusters(long, 1):
            box = hull(long[group])
            holds = (taken[:, :2] <= box[:2]).all(axis=1) & (taken[:, 2:] >= box[2:]).all(axis=1)
            if box[3 - axis] - box[1 - axis] < 8 and not holds.any():
                found.append(box)
    return found
