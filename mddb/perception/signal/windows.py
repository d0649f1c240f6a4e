"""Zrigui's scan of a picture: windows of several sizes, and regions from what each one shows."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mddb.model.document import Box
from mddb.perception.signal import gabor
from mddb.perception.signal.color import Floats, Light, color_shares, lab
from mddb.perception.signal.masks import Window

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

_GRID = 24
_SMALLEST = 8


class Region(NamedTuple):
    concept: int
    confidence: float
    box: Box


def windows(shape: Sequence[int], scales: Sequence[float]) -> list[Box]:
    """Squares whose sides are these shares of a picture's shorter one, overlapping by half."""
    boxes: list[Box] = []
    for scale in scales:
        spans = []
        for side in shape[:2]:
            # A panorama gets oblong windows, and not thousands of them.
            size = scale * max(min(shape[:2]) / side, 1 / 3)
            starts = np.linspace(0, 1 - size, round(2 * (1 - size) / size) + 1).tolist()
            spans.append([(start, min(start + size, 1)) for start in starts])
        boxes += [(x0, y0, x1, y1) for (y0, y1), (x0, x1) in itertools.product(*spans)]
    return boxes


def cropped(picture: Pixels, box: Box) -> Pixels:
    """The part of a picture in a box, or at least its first pixel."""
    return picture[Window.of(box, picture).within()]


def describe_patch(patch: Pixels) -> Floats:
    """Its shares of the colour words, the moments of its colours, and its Gabor texture."""
    if min(patch.shape[:2]) < _SMALLEST or max(patch.shape[:2]) > 8 * min(patch.shape[:2]):
        patch = np.asarray(cv2.resize(patch, (32, 32)), np.uint8)
    whole = np.ones(patch.shape[:2], bool)
    colors = lab(cv2.resize(patch, (16, 16), interpolation=cv2.INTER_AREA)).reshape(-1, 3)
    shares = np.sqrt(color_shares(patch, whole, Light(), skin=True))
    parts = [shares, colors.mean(0), np.log1p(colors.std(0)), gabor.describe(patch, whole)]
    return np.concatenate(parts, dtype=np.float32)


def regions(boxes: Sequence[Box], beliefs: NDArray[np.float64], least: float) -> Iterator[Region]:
    """The connected cells of a grid in which one concept is believed most, and at `least`.

    `beliefs` has a row for each window and a column for each concept. A cell takes the mean over
    the windows that cover it, in which a small window counts for more, as it is less mixed.
    """
    x0, y0, x1, y1 = np.array(boxes).T[:, :, None]
    centres = (np.arange(_GRID) + 0.5) / _GRID
    across, down = (
        np.maximum(1 - np.abs(2 * centres - low - high) / (high - low), 0) / (high - low) ** 0.5
        for low, high in ((x0, x1), (y0, y1))
    )
    cells = np.einsum("wy,wx,wc->yxc", down, across, beliefs) / (down.T @ across + 1e-12)[..., None]
    winners = np.where(cells.max(2) >= least, cells.argmax(2), -1)
    smallest = ((x1 - x0) * (y1 - y0)).min() * _GRID**2 / 2
    for concept in np.unique(winners[winners >= 0]).tolist():
        _, parts, sizes, _ = cv2.connectedComponentsWithStats(np.asarray(winners == concept, "u1"))
        for part, (x, y, width, height, area) in enumerate(sizes.tolist()):
            if part and area >= smallest:
                box = x / _GRID, y / _GRID, (x + width) / _GRID, (y + height) / _GRID
                yield Region(concept, float(cells[parts == part, concept].mean()), box)
