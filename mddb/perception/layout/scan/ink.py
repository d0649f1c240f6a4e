"""The ink of a page picture: its blots, and the lines of text that they form."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mddb.perception.layout.geometry import Boxes, Indexes, Mask
from mddb.perception.layout.sheet import SIDE

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

Grey = NDArray[Any]

DETAIL = 2.0
"""Scans are analysed at so many pixels to a unit of a sheet."""
LARGEST_GLYPH = 42 * DETAIL


def resized(picture: Grey, scale: float) -> Grey:
    size = [max(1, round(side * scale)) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def whitened(picture: Pixels) -> Grey:
    """The picture in grey, with its paper white however it was lit, and without specks."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    small = resized(grey, 160 / math.sqrt(grey.size))
    ground, some = float(np.median(small)), grey[::3, ::3]
    plain = (abs(small - ground) < 12).mean() > 0.4
    if plain and (some > ground + 50).sum() > (some < ground - 50).sum():
        grey, small = 255 - grey, 255 - small
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((25, 25), np.uint8))
    # Shadows are mild. What is much darker than the rest of the paper is a picture.
    usual = float(np.percentile(paper, 80))
    lit = np.where(paper < 0.45 * usual, usual, paper).clip(1).astype(np.uint8)
    light = cv2.resize(cv2.blur(lit, (5, 5)), grey.shape[::-1])
    return _despeckled(cv2.divide(grey, light, scale=255))


def _despeckled(grey: Grey) -> Grey:
    """Without blots smaller than a full stop, if there are too many for them to be print.

    A median filter would thin the strokes of small letters as well.
    """
    _, labels, stats, _ = cv2.connectedComponentsWithStats((grey < 190).astype(np.uint8))
    specks = stats[:, 4] <= max(2, 0.9 * grey.size / SIDE**2)
    if specks.sum() < max(1000, 0.3 * len(specks)):
        return grey
    gone = cv2.dilate(specks.astype(np.uint8)[labels.astype(np.intp)], np.ones((3, 3), np.uint8))
    return np.where(gone > 0, 255, grey).astype(np.uint8)


@dataclass(frozen=True, slots=True)
class Ink:
    """A page at the scale of analysis, and its connected blots of ink."""

    grey: Grey
    mask: Grey

    @classmethod
    def of(cls, picture: Pixels) -> Ink:
        grey = whitened(picture)
        grey = resized(grey, DETAIL * SIDE / math.sqrt(grey.size))
        # A threshold that follows the surroundings keeps faint print, and print on tints.
        around = cv2.blur(grey, (25, 25))
        dark = (grey < 0.82 * around) | (grey < 90)
        return cls(grey, dark.astype(np.uint8))


def blots(mask: Grey, least: int = 4) -> Boxes:
    """The boxes of the connected parts of a mask that have at `least` so many pixels."""
    stats = cv2.connectedComponentsWithStats(mask)[2][1:]
    kept = stats[stats[:, 4] >= least, :4].astype(np.float64)
    kept[:, 2:] += kept[:, :2]
    return kept


def are_glyphs(boxes: Boxes) -> Mask:
    """Which blots have the size of a letter, or of a few that touch."""
    width, height = (boxes[:, 2:] - boxes[:, :2]).T
    return np.asarray((height >= 5) & (height <= LARGEST_GLYPH) & (width < 9 * height))


def chains(glyphs: Boxes, reach: float) -> list[Indexes]:
    """The glyphs by line: each reaches sideways by a multiple of its height, at its waist."""
    if not len(glyphs):
        return []
    height = glyphs[:, 3] - glyphs[:, 1]
    span = reach * np.minimum(height, 2.5 * np.median(height))
    waists = (glyphs + np.stack([-span, 0.3 * height, span, -0.3 * height], 1)).clip(0).astype(int)
    grid = np.zeros((waists[:, 3].max() + 1, waists[:, 2].max() + 1), np.uint8)
    for x0, y0, x1, y1 in waists.tolist():
        grid[y0 : y1 + 1, x0 : x1 + 1] = 1
    labels = cv2.connectedComponents(grid, connectivity=4)[1][waists[:, 1], waists[:, 0]]
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
