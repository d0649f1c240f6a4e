"""Scores of features by their best threshold. Either is a `score_func` for `SelectKBest`."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import entr

Numbers = NDArray[np.float64]


def information_gain(X: ArrayLike, y: ArrayLike) -> Numbers:
    """For each feature, the most bits of the class that one threshold tells (Grimaldi, eq. 4)."""
    return _best_splits(X, y)[0]


def gain_ratio(X: ArrayLike, y: ArrayLike) -> Numbers:
    """That gain over the entropy of the split itself (eq. 5)."""
    gains, splits = _best_splits(X, y)
    return gains / np.where(splits > 0, splits, 1)


def _best_splits(X: ArrayLike, y: ArrayLike) -> tuple[Numbers, Numbers]:
    classes, codes = np.unique(np.asarray(y), return_inverse=True)
    members, found = np.eye(len(classes))[codes], []
    totals, count = members.sum(0), len(codes)
    sizes = np.arange(1, count + 1)
    for values in np.asarray(X).T:
        order = values.argsort()
        below = members[order].cumsum(0)
        left = (sizes * _bits(below) + (count - sizes) * _bits(totals - below)) / count
        gains = np.where(np.diff(values[order], append=values.max()) > 0, _bits(totals) - left, 0)
        best = int(gains.argmax())
        found.append((gains[best], _bits(np.array([best + 1, count - best - 1]))))
    gains, splits = np.array(found).T
    return gains, splits


def _bits(counts: NDArray[Any]) -> Numbers:
    shares = counts / np.maximum(counts.sum(-1, keepdims=True), 1)
    return np.asarray(entr(shares).sum(-1) / np.log(2))
