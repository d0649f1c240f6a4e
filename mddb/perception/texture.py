"""Texture words, from one support vector machine for each word against the rest."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mddb.perception.color import Floats
from mddb.perception.gabor import describe

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

WEIGHTS = Path(__file__).with_suffix(".npz")
LIKELY = 0.5
SMALLEST_AREA = 40 * 40
SMALLEST_SIDE = 24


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
    """The machines that benchmarks/signal_train.py trained on generated textures."""
    with np.load(WEIGHTS, allow_pickle=False) as arrays:
        return Machines(*(arrays[name].astype(np.float32) for name in Machines._fields))


def texture_probabilities(crop: Pixels, mask: NDArray[np.bool_]) -> Floats | None:
    """The probability of each of `TEXTURES` within a mask, or `None` if it is too small."""
    if mask.sum() < SMALLEST_AREA or min(mask.any(0).sum(), mask.any(1).sum()) < SMALLEST_SIDE:
        return None
    return shipped().probabilities(describe(crop, mask)[None]).ravel()
