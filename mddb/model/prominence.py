"""How much an object stands out in its picture: the specificity part of a match's score."""

from __future__ import annotations


def prominence(area: float) -> float:
    """A weight in (0, 1] that grows with `area`, the share of the picture in the object's box.

    It stays above 0.9, so that size orders objects of like confidence and no more. It is
    arithmetic alone, so it also takes an array.
    """
    return 1 - 0.002 * (1 - area) / (area + 0.02)
