"""Filling the blocks of a scanned page with what OCR reads in them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import cv2

from mddb.model.document import Box
from mddb.perception.layout.geometry import area, grown, placed, shared, stacked
from mddb.perception.layout.ink import Grey, resized, whitened
from mddb.perception.layout.paragraphs import rows_of
from mddb.perception.layout.segmentation import joined
from mddb.perception.layout.sheet import SIDE, Block, Line, body_size
from mddb.perception.lettering import as_one, legible, passages
from mddb.perception.tesseract import Engine, Word

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

READ_SIDE = 3000
"""The longer side of the pictures that are read."""
_FONT_PIXELS = 34
_POOR = 0.6

Lines = list[list[Word]]


class Transcript(NamedTuple):
    texts: list[str]
    """The text of each block."""
    strays: list[Word]
    """Passages that lie in no block."""
    confidence: float
    """The mean over all letters, or 0 if none was read."""

    @property
    def poor(self) -> bool:
        return self.confidence < _POOR


def transcribe(picture: Pixels, blocks: Sequence[Block], engine: Engine) -> Transcript:
    """Read an upright page whole, then look again at the blocks where little was found."""
    grey = whitened(picture)
    body = body_size((block.size, block.lines) for block in blocks)
    font = body * math.sqrt(grey.size) / SIDE
    grey = resized(grey, min(max(_FONT_PIXELS / font, 0.5), 1.2 * READ_SIDE / max(grey.shape)))
    lines = engine.read([grey], "page")[0]
    if _confidence(lines) < _POOR and any(block.lines > 1 for block in blocks):
        # The shapes of letters do not tell which way is up in every script.
        turned = engine.read([grey[::-1, ::-1].copy()], "page")[0]
        if _confidence(turned) > _POOR:
            lines = [[_moved(word, (1, 1, 0, 0)) for word in line] for line in turned]
    found, strays = _shared_out(lines, blocks)
    again = [
        at
        for at, block in enumerate(blocks)
        if block.content == "text" and (block.cells or len(found[at]) < 0.7 * block.lines)
    ]
    crops = [_crop(grey, blocks[at].box) for at in again]
    for at, more in zip(again, engine.read(crops, "block"), strict=True):
        if _sure_letters(more) > _sure_letters(found[at]):
            found[at] = [[_moved(word, blocks[at].box) for word in line] for line in more]
    texts = [_text(each, block) for each, block in zip(found, blocks, strict=True)]
    loose = passages([as_one(words) for line in strays if (words := legible(line))])
    prose = [
        line for each, b in zip(found, blocks, strict=True) if b.content == "text" for line in each
    ]
    return Transcript(texts, loose, _confidence(prose or lines))


def _shared_out(lines: Lines, blocks: Sequence[Block]) -> tuple[list[Lines], Lines]:
    """The parts of the lines that lie in each block, and those that lie in none."""
    boxes = stacked(grown(block.box, 0.006, 0.002) for block in blocks)
    fit = [(block.content != "line") / (1 + area(block.box) / 100) for block in blocks]
    found: list[Lines] = [[] for _ in range(len(blocks) + 1)]
    for line in lines:
        parts: dict[int, list[Word]] = {}
        at = -1
        for word in line:
            overlaps = shared(boxes, word.box) * fit
            if overlaps.max(initial=0) > 0.25 * area(word.box):
                at = int(overlaps.argmax())
            elif at >= 0 and word.box[0] > boxes[at, 2] + 0.03:
                at = -1
            parts.setdefault(at, []).append(word)
        for at, words in parts.items():
            found[at].append(words)
    return found[:-1], found[-1]


def _text(lines: Lines, block: Block) -> str:
    if block.content != "text":
        return joined((as_one(words).text for line in lines if (words := legible(line))), "\n")
    # A line that Tesseract has cut at what it took for a gutter is put together again.
    pieces = [as_one(line) for line in lines if _confidence([line]) > 0.25]
    rows = rows_of([Line(*each.box, each.text, each.box[3] - each.box[1]) for each in pieces])
    return joined(
        (" ".join(each.text for each in row) for row in rows), "\n" if block.cells else " "
    )


def _crop(grey: Grey, box: Box) -> Grey:
    height, width = grey.shape
    x0, y0, x1, y1 = grown(
        [side * size for side, size in zip(box, (width, height) * 2, strict=True)], 6, 3
    )
    part = grey[max(0, int(y0)) : math.ceil(y1), max(0, int(x0)) : math.ceil(x1)]
    return cv2.copyMakeBorder(part, 10, 10, 10, 10, cv2.BORDER_CONSTANT, value=[255])


def _moved(word: Word, frame: Box) -> Word:
    return word._replace(box=placed(word.box, frame))


def _sure_letters(lines: Lines) -> float:
    return sum(len(word.text) * word.confidence for line in lines for word in line)


def _confidence(lines: Lines) -> float:
    return _sure_letters(lines) / max(1, sum(len(word.text) for line in lines for word in line))
