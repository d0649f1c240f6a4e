"""Text in photos and video. A cheap search for rows of letters spares OCR most of the picture."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from mddb.model.document import Box
from mddb.perception.layout.geometry import Boxes, area, areas, hull, shared, stacked
from mddb.perception.layout.scan.ink import Grey, chains, resized
from mddb.perception.tesseract import Word

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

_LOWEST, _HIGHEST = 7, 44
"""The heights of the letters that are sought at each scale, in pixels."""
_STROKE = np.ones((11, 11), np.uint8)
_STEP = 0.4
_READ_HEIGHT = 26
_MOST = 300


class Strip(NamedTuple):
    """What may be a line of text: its box, and its pixels, level and dark on light."""

    box: Box
    pixels: Grey


def strips_of(picture: Pixels) -> list[Strip]:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    found: list[list[tuple[int, Strip]]] = [[], []]
    small = grey
    while min(small.shape) > 16:
        scale = grey.shape[1] / small.shape[1]
        for light, strokes in (False, cv2.MORPH_BLACKHAT), (True, cv2.MORPH_TOPHAT):
            for row in _rows(cv2.morphologyEx(small, strokes, _STROKE)):
                if strip := _strip(grey, row * scale, light):
                    found[light].append((len(row), strip))
        small = resized(small, _STEP)
    return _distinct(found[False]) + _distinct(found[True])


def _distinct(found: list[tuple[int, Strip]]) -> list[Strip]:
    """Of the strips in one place, the one with the most letters."""
    kept: list[Strip] = []
    for _, strip in sorted(found, key=lambda each: -each[0])[:_MOST]:
        if shared(stacked(each.box for each in kept), strip.box).sum() < 0.75 * area(strip.box):
            kept.append(strip)
    return kept


def _rows(contrast: Grey) -> Iterator[Boxes]:
    """Three or more blots of a letter's shape and like height, side by side on a straight line."""
    # A share of the strongest stroke's contrast nearby parts letters from a busy ground.
    strongest = cv2.dilate(contrast, _STROKE)
    mask = cv2.compare(
        contrast, cv2.max(cv2.convertScaleAbs(strongest, alpha=0.58), np.full(1, 30.0)), cv2.CMP_GT
    )
    x, y, width, height, inked = cv2.connectedComponentsWithStats(mask)[2][1:].T
    shaped = (height >= _LOWEST) & (height <= _HIGHEST) & (width < 3.5 * height)
    shaped &= inked > 0.22 * width * height
    glyphs = np.stack([x, y, x + width, y + height], axis=1)[shaped].astype(np.float64)
    for chain in chains(glyphs, 0.55):
        if len(chain) < 3:
            continue
        row = glyphs[chain]
        heights = row[:, 3] - row[:, 1]
        usual = np.median(heights)
        slope, level = _baseline(row)
        off = abs(row[:, 3] - level - slope * (row[:, 0] + row[:, 2]) / 2) / usual
        alike = (heights > 0.6 * usual) & (heights < 1.75 * usual) & (off < 0.55)
        footed = (alike & (off < 0.16)).sum()
        widths = row[alike, 2] - row[alike, 0]
        if abs(slope) < 0.3 and footed >= max(3, 0.55 * len(row)) and widths.mean() > 0.36 * usual:
            yield row[alike]


def _baseline(row: Boxes) -> tuple[float, float]:
    """A line through the feet, by medians, so that letters that hang do not tilt it."""
    order = np.argsort(row[:, 0])
    x, y = (row[order, 0] + row[order, 2]) / 2, row[order, 3]
    half = (len(row) + 1) // 2
    slope = float(np.median((y[half:] - y[:-half]) / np.maximum(x[half:] - x[:-half], 1)))
    return slope, float(np.median(y - slope * x))


def _strip(grey: Grey, row: Boxes, light: bool) -> Strip | None:
    x0, y0, x1, y1 = hull(row)
    height = float(np.median(row[:, 3] - row[:, 1]))
    # In a short word, a letter that hangs or rises tilts the feet or the heads, but not both.
    slope = sorted([_baseline(row)[0], _baseline(row[:, [0, 3, 2, 1]])[0], 0.0])[1]
    tall = max(height, y1 - y0 - abs(slope) * (x1 - x0))
    scale = _READ_HEIGHT / height
    size = (
        round((math.hypot(1, slope) * (x1 - x0) + 2.4 * height) * scale),
        round(1.5 * tall * scale),
    )
    if size[0] > 8000:
        return None
    middle = (x0 + x1 - 1) / 2, (y0 + y1 - 1) / 2
    matrix = cv2.getRotationMatrix2D(middle, math.degrees(math.atan(slope)), scale)
    matrix[:, 2] += np.array(size) / 2 - middle
    pixels = cv2.warpAffine(grey, matrix, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    if (clean := _cleaned(255 - pixels if light else pixels)) is None:
        return None
    padded = cv2.copyMakeBorder(clean, 8, 8, 12, 12, cv2.BORDER_CONSTANT, value=[255])
    box = (np.array([x0, y0, x1, y1]) / (grey.shape[::-1] * 2)).clip(0, 1).round(4)
    return Strip(tuple(box.tolist()), padded)


def _cleaned(pixels: Grey) -> Grey | None:
    """Dark letters on white, without the parts of their ground that are dark too."""
    rim = len(pixels) // 4
    ink, paper = np.percentile(pixels[rim:-rim, _READ_HEIGHT:-_READ_HEIGHT], (8, 85))
    if paper - ink < 40:
        return None
    tones = (pixels - ink) / (paper - ink)
    _, labels, stats, _ = cv2.connectedComponentsWithStats((tones < 0.36).astype(np.uint8))
    left, top, width, height, _ = stats.T
    enclosed = (top > 0) & (top + height < len(pixels)) & (left > 0)
    enclosed &= left + width < pixels.shape[1]
    enclosed &= np.bincount(labels[tones < 0.1], minlength=len(stats)) > 0.06 * stats[:, 4]
    enclosed[0] = False
    letters = enclosed[labels].astype(np.uint8)
    if (enclosed & (height > 0.6 * _READ_HEIGHT)).sum() < 2 or letters.mean() < 0.05:
        return None
    near = cv2.dilate(letters, np.ones((3, 3), np.uint8)) > 0
    return np.where(near, 255 * (1.3 * tones).clip(0, 1), 255).astype(np.uint8)


def legible(words: Sequence[Word]) -> list[Word]:
    """The words of a line that can be trusted, and none unless one of them is beyond doubt."""

    def length(word: Word) -> int:
        letters = [letter for letter in word.text if letter.isalnum()]
        return sum(3 if letter >= "\u3000" else 1 for letter in letters) * (len({*letters}) > 1)

    sure = sum(length(word) for word in words if word.confidence >= 0.8 and length(word) > 2)
    kept = [word for word in words if word.confidence >= 0.45]
    return kept if sure >= 3 and sure >= 0.3 * sum(map(length, words)) else []


def passages(lines: Sequence[Word]) -> list[Word]:
    """Whole lines, each given as one word, joined where they adjoin as those of a sign do."""
    groups: list[list[Word]] = []
    best: list[Word] = []
    for line in sorted(lines, key=lambda line: -len(line.text) * line.confidence):
        seen = stacked(each.box for each in best)
        if not (shared(seen, line.box) > 0.6 * np.minimum(areas(seen), area(line.box))).any():
            best.append(line)
    for line in sorted(best, key=lambda line: (line.box[1], line.box[0])):
        x0, y0, x1, y1 = line.box
        height = y1 - y0
        for group in groups:
            left, _, right, bottom = hull(each.box for each in group)
            alike = 0.5 < (group[-1].box[3] - group[-1].box[1]) / max(height, 1e-6) < 2
            if alike and y0 - bottom < height and x0 < right + height and x1 > left - height:
                beside = y0 < (group[-1].box[1] + group[-1].box[3]) / 2 and x0 < group[-1].box[0]
                group.insert(len(group) - beside, line)
                break
        else:
            groups.append([line])
    return [as_one(group) for group in groups]


def as_one(words: Sequence[Word]) -> Word:
    confidence = round(sum(word.confidence for word in words) / len(words), 2)
    return Word(" ".join(word.text for word in words), confidence, hull(w.box for w in words))
