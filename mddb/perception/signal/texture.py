"""Texture words, from one support vector machine for each word against the rest."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mddb.perception.signal.color import Floats
from mddb.perception.signal.gabor import describe

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

WEIGHTS = Path(__file__).with_suffix(".npz")
LIKELY = 0.5
SMALLEST_AREA = 40 * 40
SMALLEST_SIDE = 24
_PATCH = 0.55
"""The side of a patch, for a mask that has the area of a unit square."""
_WORTH_A_LOOK = 0.15


class Machines(NamedTuple):
    """The machines of `TEXTURES`, in order. They share their support vectors."""

    mean: Floats
    scale: Floats
    """Standardises the features, and holds the width of the Gaussian kernel."""
    vectors: Floats
    weights: Floats
    bias: Floats
    """With `weights`, gives log odds: Platt's logistic calibration is folded into both."""

    def probabilities(self, features: Floats) -> Floats:
        """For each row of features, the probability of each word."""
        odds = kernel((features - self.mean) / self.scale, self.vectors) @ self.weights + self.bias
        found: Floats = (1 + np.tanh(odds / 2)) / 2
        return found


def kernel(these: Floats, those: Floats) -> Floats:
    """The Gaussian kernel between each of some rows and each of some others."""
    lengths = [np.einsum("ij,ij->i", rows, rows) for rows in (these, those)]
    found: Floats = np.exp(2 * (these @ those.T) - lengths[0][:, None] - lengths[1])
    return found


@cache
def shipped() -> Machines:
    """The machines that benchmarks/training/textures.py trained on generated textures."""
    with np.load(WEIGHTS, allow_pickle=False) as arrays:
        return Machines(*(arrays[name].astype(np.float32) for name in Machines._fields))


def texture_probabilities(crop: Pixels, mask: NDArray[np.bool_]) -> Floats | None:
    """The probability of each of `TEXTURES` within a mask, or `None` if it is too small."""
    if mask.sum() < SMALLEST_AREA or min(mask.any(0).sum(), mask.any(1).sum()) < SMALLEST_SIDE:
        return None
    whole = shipped().probabilities(describe(crop, mask)[None]).ravel()
    patches = list(_patches(mask)) if whole.max() >= _WORTH_A_LOOK else []
    if not patches:
        return whole
    # A texture shows in the parts of an object too. A few edges that look like one do not.
    features = np.array([describe(crop[each], mask[each].copy()) for each in patches])
    found: Floats = (whole + shipped().probabilities(features).mean(axis=0)) / 2
    return found


def _patches(mask: NDArray[np.bool_]) -> Iterator[tuple[slice, slice]]:
    """Up to three squares that the mask fills best, apart from each other and near its middle."""
    side = int(_PATCH * np.sqrt(mask.sum()))
    if not 2 * SMALLEST_SIDE <= side <= min(mask.shape):
        return
    sums = cv2.integral(mask.view(np.uint8))
    filled = sums[side:, side:] - sums[side:, :-side] - sums[:-side, side:] + sums[:-side, :-side]
    height, width = filled.shape
    y, x = np.ogrid[:height, :width]
    merit = filled / side**2 - 0.05 * np.hypot(y - height / 2, x - width / 2) / side
    apart = int(_PATCH * side)
    for _ in range(3):
        top, left = np.unravel_index(merit.argmax(), merit.shape)
        if merit[top, left] < 0.6:
            return
        yield np.s_[top : top + side, left : left + side]
        merit[max(0, top - apart) : top + apart, max(0, left - apart) : left + apart] = 0
