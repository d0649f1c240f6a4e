"""Scores of features by their best threshold. Either is a `score_func` for `SelectKBest`."""

from __future__ import annotations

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
    """The gains, and the entropies of the splits.

    Rows take n log n less the sum of c log c over their classes' counts to tell apart. A row that
    moves below the threshold changes one of those counts, so a running sum serves every threshold.
    """
    _, codes, totals = np.unique(np.asarray(y), return_inverse=True, return_counts=True)
    count, found = len(codes), []
    costs = -entr(np.arange(count + 1)) / np.log(2) / count
    steps = np.diff(costs)
    # With the rows sorted by class: how many of its class come before each, and how many after.
    before = np.arange(count) - np.repeat(totals.cumsum() - totals, totals)
    changes = steps[before] - steps[np.repeat(totals, totals) - before - 1]
    splits, moved = costs[-1] - costs[1:] - costs[-2::-1], np.empty(count)
    for values in np.asarray(X).T:
        order = values.argsort()
        moved[codes[order].argsort(kind="stable")] = changes
        is_threshold = np.diff(values[order], append=values.max()) > 0
        gains = np.where(is_threshold, splits + moved.cumsum(), 0).round(12)
        found.append((gains.max(), splits[gains.argmax()]))
    gains, splits = np.array(found).T
    return gains, splits
