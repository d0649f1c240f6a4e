"""How much an object stands out in its picture: the specificity part of a match's score."""

from __future__ import annotations


def prominence(area: float) -> float:
    """A weight in (0, 1] that grows with `area`, the share of the picture in the object's box.

    It is arithmetic alone, so it also takes an array.
    """
    return 0.8 + 0.2 * (1.02 * area / (area + 0.02))
