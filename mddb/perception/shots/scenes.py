"""Runs of shots that belong together."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mddb.perception.shots.sketch import Plane, recolouring

_MEMORY = 4
"""How many shots back a scene may return to a look."""
_ALIKE = 11.0


def scene_numbers(palettes: Sequence[Plane]) -> list[int]:
    """The scene of each shot, from 1. Shots of one look share a scene with all between them."""
    joined = [False] * len(palettes)
    for at, look in enumerate(palettes):
        for back in range(max(0, at - _MEMORY), at):
            if recolouring(look, palettes[back]) < _ALIKE:
                joined[back + 1 : at + 1] = [True] * (at - back)
                break
    return [int(each) for each in np.cumsum(np.logical_not(joined))]
