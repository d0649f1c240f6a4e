"""Which pixels of a box belong to its object, found with no model in a few milliseconds.

Three cues add up as log odds: a box fits its object, so the middle is likely to be on it; the
object lies behind an edge, seen from outside the box; and its colours are rarer outside.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil, sqrt
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph, diags_array

from mddb.model.document import Box
from mddb.perception.signal.color import Floats, lab

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

Mask = NDArray[np.bool_]

_SIDE = 56
"""A box is judged at about this many pixels each way."""
_MARGIN = 0.2
_LEAST_SHARE = 0.3
_BINS = 16
_SPREAD = np.exp(-0.5 * (np.subtract.outer(np.arange(_BINS), np.arange(_BINS)) / 0.7) ** 2)


class Window(NamedTuple):
    """A rectangle of whole pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, box: Box, picture: Pixels) -> Window:
        """A box in a picture, as at least one pixel."""
        height, width = picture.shape[:2]
        left, top = min(round(box[0] * width), width - 1), min(round(box[1] * height), height - 1)
        right, bottom = round(box[2] * width), round(box[3] * height)
        return cls(left, top, max(right, left + 1), max(bottom, top + 1))

    @property
    def shape(self) -> tuple[int, int]:
        return max(0, self.bottom - self.top), max(0, self.right - self.left)

    @property
    def area(self) -> int:
        return self.shape[0] * self.shape[1]

    def shared(self, other: Window) -> Window:
        return Window(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def within(self, outer: Window | None = None) -> tuple[slice, slice]:
        """Its rows and columns in an array that holds `outer`, or else the whole picture."""
        x, y = outer[:2] if outer else (0, 0)
        return np.s_[self.top - y : self.bottom - y, self.left - x : self.right - x]


class Scene:
    """A picture and the boxes of its objects. Masks are found as they are asked for."""

    def __init__(self, picture: Pixels, boxes: Sequence[Box]) -> None:
        self._picture = picture
        self._windows = [Window.of(box, picture) for box in boxes]
        self._masks: dict[Window, Mask] = {}

    def cut_out(self, box: Box) -> tuple[Pixels, Mask]:
        """The pixels of any box, and those of them that are its object's: never none."""
        window = Window.of(box, self._picture)
        return self._picture[window.within()], self._mask(window)

    def _mask(self, window: Window) -> Mask:
        if window not in self._masks:
            whole = _foreground(self._picture, window)
            seen = whole.copy()
            for other in self._windows:
                if _in_front(other, window):
                    shared = window.shared(other)
                    seen[shared.within(window)] &= ~self._mask(other)[shared.within(other)]
            # A thing that was detected is in sight: if little is left, the others are behind it.
            self._masks[window] = seen if 4 * seen.sum() > whole.sum() else whole
        return self._masks[window]


def _in_front(one: Window, other: Window) -> bool:
    """Whether one box hides part of another, as a cup does its table and a person a bus.

    It does if it is much the smaller, and either lies within the other or stands no further back.
    Boxes that nearly coincide are two names for one thing.
    """
    shared = one.shared(other).area
    nearer = one.bottom >= other.bottom or shared >= 0.9 * one.area
    return shared > 0 and one.area < 0.6 * other.area and nearer


def _foreground(picture: Pixels, window: Window) -> Mask:
    height, width = window.shape
    x, y = ceil(width * _MARGIN), ceil(height * _MARGIN)
    around = Window(window.left - x, window.top - y, window.right + x, window.bottom + y)
    around = around.shared(Window(0, 0, picture.shape[1], picture.shape[0]))
    scale = min(1, _SIDE / sqrt(window.area))
    rows, columns = (max(2, round(side * scale)) for side in around.shape)
    # Averaging two pixels each way is enough against noise, and a large box costs no more.
    small = cv2.resize(picture[around.within()], (2 * columns, 2 * rows))
    colors = lab(cv2.resize(small, (columns, rows)))

    across = _places(columns, around.left - window.left, around.shape[1], width)
    down = _places(rows, around.top - window.top, around.shape[0], height)[:, None]
    inside = (np.abs(across) < 1) & (np.abs(down) < 1)
    if not inside.any():
        return np.ones(window.shape, bool)
    prior = 2.6 - 3 * (np.abs(across) ** 2.5 + np.abs(down) ** 2.5) ** 0.8
    prior += 2 * _seclusion(colors, inside) - 0.8

    bins, odds = _bins(colors), prior
    for _ in range(2):
        own = (1 + np.tanh(odds / 2)) / 2 * inside
        other = np.where(inside, 0.3 * (1 - own), 1)
        odds = prior + 2.2 * np.log(_density(bins, own) / _density(bins, other))
        odds = np.where(inside, np.clip(odds, -5, 5), -2).astype(np.float32)
        odds = np.asarray(cv2.GaussianBlur(odds, (0, 0), 1.5))

    # An object that looks just like its surroundings still fills the likeliest part of its box.
    least = min(0.0, float(np.quantile(odds[inside], 1 - _LEAST_SHARE)))
    full = cv2.resize(odds, around.shape[::-1])[window.within(around)]
    mask: Mask = full >= min(least, full.max())
    return mask


def _places(count: int, start: int, length: int, side: int) -> NDArray[np.float64]:
    """Where each of `count` samples of a stretch lies, from -1 to 1 over a box's `side`."""
    return (start + (np.arange(count) + 0.5) * length / count) / side * 2 - 1


def _seclusion(colors: Floats, inside: Mask) -> NDArray[np.float64]:
    """From 0 to 1, how much the colour must change on the easiest way in from outside the box."""
    if inside.all():
        return np.ones(inside.shape)
    smooth = cv2.GaussianBlur(colors, (0, 0), 0.5)
    right, down = (np.linalg.norm(np.diff(smooth, axis=axis), axis=2) for axis in (1, 0))
    usual = (right.mean() + down.mean()) / 2 + 0.3
    right, down = (np.maximum(steps / usual - 0.3, 1e-3) for steps in (right, down))
    right = np.pad(right, ((0, 0), (0, 1)))  # A zero is no edge: rows do not wrap round.
    grid = diags_array([right.ravel()[:-1], down.ravel()], offsets=[1, inside.shape[1]]).tocsr()
    outside = np.flatnonzero(~inside)
    costs = csgraph.dijkstra(grid, False, outside, min_only=True).reshape(inside.shape)
    found: NDArray[np.float64] = np.minimum(costs / (np.quantile(costs[inside], 0.6) + 0.5), 1)
    return found


def _bins(colors: Floats) -> NDArray[np.intp]:
    """Each pixel's cell in a colour histogram that is finest near grey, where most pixels are."""
    places = np.dstack([colors[..., 0] * 0.15, np.arcsinh(colors[..., 1:] / 5) * 2.2 + 7.5])
    cells = np.clip(places, 0, _BINS - 1).round()
    return np.asarray(cells @ [_BINS**2, _BINS, 1], np.intp)


def _density(bins: NDArray[np.intp], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """How common each pixel's colour is among the weighted pixels."""
    counts = np.bincount(bins.ravel(), weights.ravel(), _BINS**3).reshape(_BINS, _BINS, _BINS)
    counts = _SPREAD @ (_SPREAD @ counts @ _SPREAD).reshape(_BINS, -1)
    found: NDArray[np.float64] = counts.ravel()[bins] / (weights.sum() + 1) + 1e-3
    return found
