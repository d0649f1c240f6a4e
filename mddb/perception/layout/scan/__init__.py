"""From the ink of an upright page to its lines of text, rules, drawings and pictures."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

from mddb.model.document import Box
from mddb.perception.layout.geometry import Boxes, area, areas, hull, shared, stacked, within
from mddb.perception.layout.lines import lines_of
from mddb.perception.layout.scan.ink import (
    DETAIL,
    LARGEST_GLYPH,
    Grey,
    Ink,
    are_glyphs,
    blots,
    chains,
)
from mddb.perception.layout.sheet import Line, Marks, Sheet, body_size

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

_RULES = (1, 51), (45, 1)
_ASCENT = 0.72
"""The height of tall letters over the baseline, as a share of the font size."""


def sheet_of(ink: Ink) -> Sheet:
    """The page's layout. Its lines have boxes, sizes and weights, but no text."""
    mask = ink.mask.copy()
    _clear_edges(mask)
    pictures, panels, shapes = _tones(ink)
    for x0, y0, x1, y1 in np.vstack([pictures, shapes]).astype(int).tolist():
        mask[max(y0 - 2, 0) : y1 + 2, max(x0 - 2, 0) : x1 + 2] = 0
    rules, solids = _take_strokes(mask)
    rules = np.vstack([rules, _faint_rules(ink)])
    marks = blots(mask, 3)
    glyph = are_glyphs(marks)
    extents = marks[:, 2:] - marks[:, :2]
    curves = marks[~glyph & (extents.min(axis=1) > 8) & (extents.max(axis=1) > LARGEST_GLYPH)]
    lines, strays = _lines(marks[glyph], ink.grey)
    words = lines_of(sorted(lines, key=lambda line: (round(line.y1 / 4), line.x0)), rules / DETAIL)
    height, width = mask.shape
    drawn = (
        rules,
        np.vstack([panels, solids]),
        np.vstack([curves, stacked(strays), shapes]),
        pictures,
    )
    return Sheet(width / DETAIL, height / DETAIL, words, Marks(*(each / DETAIL for each in drawn)))


def _clear_edges(mask: Grey) -> None:
    """Erase the shadows that a scanner's lid or a book's spine leaves along the edges."""
    height, width = mask.shape
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    x, y, w, h, _ = stats.T
    outer = (x < 3) | (y < 3) | (x + w > width - 3) | (y + h > height - 3)
    rim = np.ones(mask.shape, bool)
    rim[height // 20 : -height // 20, width // 20 : -width // 20] = False
    mask[rim & (outer & (np.maximum(w, h) > LARGEST_GLYPH))[labels]] = 0


def _tones(ink: Ink) -> tuple[Boxes, Boxes, Boxes]:
    """Areas with no white in them: pictures, panels behind text, and a chart's upright bars."""
    small = cv2.resize(ink.grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    toned: Grey = (cv2.dilate(small, np.ones((2, 2), np.uint8)) < 238).astype(np.uint8)
    toned = cv2.morphologyEx(toned, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    pictures, panels, bars = [], [], []
    for box in blots(toned, 150).astype(int).tolist():
        x0, y0, x1, y1 = box
        values = small[y0:y1, x0:x1][toned[y0:y1, x0:x1] > 0]
        tone = np.median(values)
        flat = (abs(values - tone) < 10).mean() > 0.45
        lettered = _has_text(ink.mask[2 * y0 : 2 * y1, 2 * x0 : 2 * x1])
        if not lettered and x1 - x0 < min(50, 0.8 * (y1 - y0)) and y1 - y0 > 24:
            bars.append(box)
        elif min(x1 - x0, y1 - y0) > 30 and not lettered and not (flat and len(values) < 6000):
            pictures.append(box)
        elif flat:
            panels.append(box)
    return 2 * stacked(pictures), 2 * stacked(panels), 2 * stacked(bars)


def _faint_rules(ink: Ink) -> Boxes:
    """Grid lines and frames, which are often too pale to count as ink."""
    faint = cv2.morphologyEx(ink.grey, cv2.MORPH_BLACKHAT, np.ones((7, 7), np.uint8)) > 12
    clear = (faint & (cv2.dilate(ink.mask, np.ones((5, 5), np.uint8)) == 0)).astype(np.uint8)
    opened = (cv2.morphologyEx(clear, cv2.MORPH_OPEN, np.ones(s, np.uint8)) for s in _RULES)
    return np.vstack([blots(each) for each in opened])


def _has_text(mask: Grey) -> bool:
    """Whether most of the ink lies in level rows of letters."""
    marks = blots(np.ascontiguousarray(mask))
    glyphs = marks[are_glyphs(marks)]
    rows = [glyphs[chain] for chain in chains(glyphs, 0.6) if len(chain) > 2]
    level = sum(len(row) for row in rows if _is_level(row))
    return level > max(5, 0.5 * len(glyphs))


def _is_level(glyphs: Boxes) -> bool:
    height = np.median(glyphs[:, 3] - glyphs[:, 1])
    feet = abs(glyphs[:, 3] - np.median(glyphs[:, 3])) < 0.25 * height
    return bool(feet.mean() > 0.55 and np.ptp(glyphs[:, 1::2]) < 2.6 * height)


def _take_strokes(mask: Grey) -> tuple[Boxes, Boxes]:
    """Erase rules and solid bars from the mask, so that letters touching them come free."""
    solid: Grey = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((15, 15), np.uint8))
    thin = cv2.subtract(mask, cv2.dilate(solid, np.ones((3, 3), np.uint8)))
    rules = []
    for shape in _RULES:
        long = cv2.morphologyEx(thin, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        boxes = blots(long)
        extents = boxes[:, 2:] - boxes[:, :2]
        # The stems of large letters are thick for their length.
        for x0, y0, x1, y1 in boxes[extents.max(1) > 13 * extents.min(1)].astype(int).tolist():
            mask[max(y0 - 1, 0) : y1 + 1, max(x0 - 1, 0) : x1 + 1] = 0
            rules.append((x0, y0, x1, y1))
    mask &= ~solid
    return stacked(rules), blots(solid)


def _lines(glyphs: Boxes, grey: Grey) -> tuple[list[Line], list[Box]]:
    """The lines of text, and the large blots that belong to none."""
    found, strays = [], []
    usual = np.median(glyphs[:, 3] - glyphs[:, 1]) if len(glyphs) else 0
    for chain in chains(glyphs, 0.5):
        line = glyphs[chain]
        x0, top, x1, bottom = hull(line)
        foot = float(np.median(line[:, 3]))
        if bottom - top > 3.5 * usual and not (len(line) > 2 and _is_level(line)):
            strays.append((x0, top, x1, bottom))
        elif len(line) > 1 or bottom - top > 0.7 * usual:
            size = max(foot - float(np.percentile(line[:, 1], 8)), 5) / _ASCENT
            patch = grey[int(top) : int(bottom), int(x0) : int(x1)]
            found.append((x0, x1, foot, size, _stroke(patch), len(line)))
    if not found:
        return [], strays
    body = body_size((size / DETAIL, x1 - x0) for x0, x1, _, size, *_ in found) * DETAIL
    weight = np.median([each[4] for each in found for _ in range(each[5])])
    lines = []
    for x0, x1, foot, size, stroke, count in found:
        # Short words may have no tall letter, and all heights are rounded to pixels.
        size = body if (0.6 if count < 6 else 0.9) < size / body < 1.1 else size
        bold = float(count > 2 and stroke / weight > 1.22 * max(1, size / body) ** 0.7)
        x0, x1, foot, size = x0 / DETAIL, x1 / DETAIL, foot / DETAIL, size / DETAIL
        lines.append(Line(x0, foot - 0.78 * size, x1, foot + 0.22 * size, "", size, bold, rough=1))
    return lines, strays


def _stroke(patch: Grey) -> float:
    """The mean width of strokes: the amount of ink over the length of its edges."""
    dark = patch.max() - patch.astype(np.float32)
    edges = abs(np.diff(dark, axis=0)).sum() + abs(np.diff(dark, axis=1)).sum()
    return float(2 * dark.sum() / max(edges, 1))


def may_show_paper(thumbnail: Pixels) -> bool:
    """A cheap first test for a picture of a page: fine dark marks on an even, pale ground."""
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY)
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    even = cv2.morphologyEx(paper, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)) < 12
    pale = even & (paper > 110) & (cv2.cvtColor(thumbnail, cv2.COLOR_RGB2HSV)[:, :, 1] < 90)
    blank, printed = pale & (paper - grey < 8), pale & (paper - grey > 20)
    return bool(blank.mean() > 0.13 and printed.mean() > 0.02)


def is_page(sheet: Sheet) -> bool:
    """Whether there is enough print, and little enough else, to call a picture a page."""
    long = [line for line in sheet.lines if line.ems > 8]
    whole = 0, 0, sheet.width, sheet.height
    pictured = shared(sheet.marks.pictures, whole).sum() > 0.65 * area(whole)
    return len(long) >= 8 and sum(line.ems for line in long) > 200 and not pictured


def explained(sheet: Sheet, lines: list[Line]) -> float:
    """The share of the sheet's print that some known `lines` account for."""
    known, seen = stacked(lines), stacked(sheet.lines)
    covered = np.zeros(len(seen), bool)
    for box in known.tolist():
        covered |= (shared(seen, box) > 0.25 * areas(seen)) | within(seen, box)
    return float(areas(seen)[covered].sum() / areas(seen).sum()) if len(seen) else 1.0
