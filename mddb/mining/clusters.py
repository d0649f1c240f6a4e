"""Fuzzy c-means on a line, which places fuzzy sets and cuts numbers into ranges."""

from __future__ import annotations

import itertools

import numpy as np
from numpy.typing import ArrayLike, NDArray

_ROUNDS = 200


def centres(values: ArrayLike, count: int) -> NDArray[np.float64]:
    """`count` ascending centres, or the values themselves if no more than that many differ.

    The fuzzifier is 2. Starting from quantiles leaves nothing to chance.
    """
    points, weights = np.unique(np.asarray(values, float), return_counts=True)
    if len(points) <= count:
        return points
    low, extent = points[0], np.ptp(points)
    points = (points - low) / extent
    found = np.quantile(points, (np.arange(count) + 0.5) / count)
    for _ in range(_ROUNDS):
        nearness = 1 / np.maximum((points - found[:, None]) ** 2, 1e-30)
        pull = (nearness / nearness.sum(0)) ** 2 * weights
        found, before = pull @ points / pull.sum(1), found
        if np.abs(found - before).max() < 1e-7:
            break
    ascending: NDArray[np.float64] = np.unique(low + found * extent)
    return ascending


def cuts(values: ArrayLike, count: int) -> list[float]:
    """Round numbers that part the values into at most `count` ranges, between their clusters."""
    found = []
    for low, high in itertools.pairwise(centres(values, count).tolist()):
        middle, slack = (low + high) / 2, (high - low) / 8
        shorter = (float(f"{middle:.{digits}e}") for digits in range(17))
        found.append(next(each for each in shorter if abs(each - middle) <= slack))
    return found
