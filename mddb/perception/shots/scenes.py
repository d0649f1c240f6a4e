"""Runs of shots that belong together."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mddb.perception.shots.sketch import Plane, Sketch

_MEMORY = 4
"""How many shots back a scene may return to a look."""
_ALIKE = 11.0
_WEIGHTS = np.array([[0.3], [1.0], [1.0]], np.float32)


def palette(sketch: Sketch) -> Plane:
    """The spread of light and colour in a frame, wherever in it they lie."""
    ordered = np.sort(sketch.planes.reshape(3, -1), kind="stable")
    return np.asarray(ordered[:, 36::72], np.float32)


def scene_numbers(palettes: Sequence[Plane]) -> list[int]:
    """The scene of each shot, from 1. Shots of one look share a scene with all between them."""
    joined = [False] * len(palettes)
    for at, look in enumerate(palettes):
        for back in range(max(0, at - _MEMORY), at):
            # The earth mover's distance, for each of Y, U and V.
            if (np.abs(look - palettes[back]) * _WEIGHTS).mean(1).sum() < _ALIKE:
                joined[back + 1 : at + 1] = [True] * (at - back)
                break
    return [int(each) for each in np.cumsum(np.logical_not(joined))]
