"""Giving a scanned page the words that OCR reads on it, so that it is laid out as if typeset."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from mddb.model.document import Box
from mddb.perception.layout import scan
from mddb.perception.layout.geometry import area, grown, placed, shared, stacked, within
from mddb.perception.layout.lines import lines_of
from mddb.perception.layout.scan.ink import DETAIL, Grey, Ink, resized, whitened
from mddb.perception.layout.sheet import Line, Sheet, body_size
from mddb.perception.lettering import legible
from mddb.perception.tesseract import Engine, Word

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

READ_SIDE = 3000
"""The longer side of the pictures that are read."""
POOR = 0.6
"""A page that is read with less confidence counts as unread."""
_FONT_PIXELS = 34
_MOST_RETRIED = 400
_UNHOSTED = -1


class Transcript(NamedTuple):
    sheet: Sheet
    confidence: float
    """The mean over all letters, or 0 if none was read."""


def transcribe(picture: Pixels, engine: Engine) -> Transcript:
    """Read an upright page whole, then one by one the lines of ink where little was found."""
    ink = Ink.of(picture)
    seen = scan.sheet_of(ink)
    grey = _prepared(picture, seen)
    whole = 0, 0, seen.width, seen.height
    rows = [_placed(row, whole) for row in engine.read([grey], "page")[0]]
    hosted = _hosted(rows, seen.lines)
    retried = [at for at, line in enumerate(seen.lines) if not _is_read(line, hosted[at])]
    retried = sorted(retried, key=lambda at: -seen.lines[at].ems)[:_MOST_RETRIED]
    frames = [grown(seen.lines[at].box, 1.5, 0.1 * seen.lines[at].size) for at in retried]
    crops = [_crop(grey, frame, grey.shape[1] / seen.width) for frame in frames]
    for at, frame, found in zip(retried, frames, engine.read(crops, "line"), strict=True):
        words = _placed([word for row in found for word in row], frame)
        if _confidence(words) > POOR and _sure_letters(words) > _sure_letters(hosted[at]):
            hosted[at] = words
    pieces = []
    for at, line in enumerate(seen.lines):
        if _confidence(hosted[at]) > (0.25 if line.ems > 3 else 0.45):
            pieces += [_piece(word, line, ink) for word in hosted[at]]
        elif line.ems > 3:
            pieces.append(line)
    strays = set(hosted[_UNHOSTED])
    for row in rows:
        if words := legible([word for word in row if word in strays]):
            pieces += [_piece(word, _line_of(words), ink) for word in words]
    pieces.sort(key=lambda piece: (round(piece.y1 / 4), piece.x0))
    long = [word for at, line in enumerate(seen.lines) if line.ems > 6 for word in hosted[at]]
    confidence = _confidence(long or [word for words in hosted.values() for word in words])
    return Transcript(replace(seen, lines=lines_of(pieces, seen.marks.rules)), confidence)


def _prepared(picture: Pixels, seen: Sheet) -> Grey:
    """The page with print of the size that is read best, and without rules, which hide cells."""
    grey = whitened(picture)
    font = body_size((line.size, line.ems) for line in seen.lines) * grey.shape[1] / seen.width
    grey = resized(grey, min(max(_FONT_PIXELS / font, 0.3), 1.2 * READ_SIDE / max(grey.shape)))
    rules = seen.marks.rules
    rules = rules[~np.array([within(rules, line.box) for line in seen.lines]).any(axis=0)]
    for x0, y0, x1, y1 in (rules.reshape(-1, 4) * grey.shape[1] / seen.width).astype(int).tolist():
        grey[max(y0 - 1, 0) : y1 + 2, max(x0 - 1, 0) : x1 + 2] = 255
    return grey


def _hosted(rows: Sequence[Sequence[Word]], lines: Sequence[Line]) -> dict[int, list[Word]]:
    """The words by the line of ink that each lies on."""
    boxes = stacked(lines)
    hosted: dict[int, list[Word]] = defaultdict(list)
    for row in rows:
        homes = []
        for word in row:
            overlaps = shared(boxes, word.box)
            is_on = overlaps.max(initial=0) > 0.25 * area(word.box)
            homes.append(int(overlaps.argmax()) if is_on else _UNHOSTED)
        # Bullets, dashes and stops are too small to be taken for letters, and go with a neighbour.
        for at, word in enumerate(row):
            beside = [home for home in (*homes[at : at + 2], homes[max(at - 1, 0)]) if home >= 0]
            hosted[beside[0] if beside else _UNHOSTED].append(word)
    return hosted


def _is_read(line: Line, words: Sequence[Word]) -> bool:
    width = sum(word.box[2] - word.box[0] for word in words)
    return width > 0.55 * (line.x1 - line.x0) and (line.ems > 12 or _confidence(words) > POOR)


def _line_of(words: Sequence[Word]) -> Line:
    foot = median(word.box[3] for word in words)
    size = max(median(word.box[3] - word.box[1] for word in words) / 0.8, 2)
    return Line(0, foot - 0.78 * size, 0, foot + 0.22 * size, "", size, rough=1)


def _piece(word: Word, line: Line, ink: Ink) -> Line:
    """A word with the baseline and style of its line."""
    x0, y0, x1, y1 = word.box
    blot = ink.mask[int(y0 * DETAIL) : int(y1 * DETAIL), int(x0 * DETAIL) : int(x1 * DETAIL)]
    round_ = blot.size and 0.7 < blot.shape[0] / blot.shape[1] < 1.4 and blot.mean() > 0.7
    # OCR models have no letter for a bullet, and read it as e, ¢ or ©.
    is_bullet = len(word.text) == 1 and round_ and y1 < line.y1 - 0.3 * line.size
    return line._replace(x0=x0, x1=x1, text="•" if is_bullet else word.text)


def _crop(grey: Grey, box: Box, scale: float) -> Grey:
    x0, y0, x1, y1 = (max(0, side * scale) for side in box)
    part = grey[int(y0) : math.ceil(y1), int(x0) : math.ceil(x1)]
    return cv2.copyMakeBorder(part, 6, 6, 0, 0, cv2.BORDER_CONSTANT, value=[255])


def _placed(words: Sequence[Word], frame: Box) -> list[Word]:
    return [word._replace(box=placed(word.box, frame)) for word in words]


def _sure_letters(words: Sequence[Word]) -> float:
    return sum(len(word.text) * word.confidence for word in words)


def _confidence(words: Sequence[Word]) -> float:
    return _sure_letters(words) / max(1, sum(len(word.text) for word in words))
