"""The temporal descriptors of a clip: how long its shots are, and how much moves in them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

LENGTHS = (2.0, 6.0)
"""The seconds from which a shot is of medium length, and long."""
ACTIVITIES = (0.05, 0.2)
"""The changing share of the picture from which activity is medium, and high."""

NAMES = (
    "the share of short shots",
    "the share of medium shots",
    "the share of long shots",
    "the share of calm time",
    "the share of moderately active time",
    "the share of very active time",
    "the mean shot length",
    "the mean activity",
)


def descriptors(
    lengths: Sequence[float],
    activities: Sequence[float | None],
    length_bounds: Sequence[float] = LENGTHS,
    activity_bounds: Sequence[float] = ACTIVITIES,
) -> list[float]:
    """The values of `NAMES` for shots of some positive lengths; NaN for what was not measured.

    The paper has the six shares. The two means tell apart clips of a single shot.
    """
    seconds, moving = np.array(lengths, float), np.array(activities, float)
    measured = ~np.isnan(moving)
    *by_length, length = _distribution(seconds, np.ones_like(seconds), length_bounds)
    *by_activity, activity = _distribution(moving[measured], seconds[measured], activity_bounds)
    return [*by_length, *by_activity, length, activity]


def _distribution(values: np.ndarray, weights: np.ndarray, bounds: Sequence[float]) -> list[float]:
    if not len(values):
        return [math.nan] * 4
    shares = np.bincount(np.digitize(values, bounds), weights, 3) / weights.sum()
    return [*shares.tolist(), float(np.average(values, weights=weights))]
