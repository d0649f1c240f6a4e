"""Choosing the frames of a video that are worth showing to a model."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

import cv2
import numpy as np

from mddb.model.document import Segment

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

T = TypeVar("T")

_GRID = (96, 54)
_NOISE = 14
"""The most that a cell's colour moves through noise and compression alone."""


def sample_times(segment: Segment, every: float) -> list[float]:
    """Times about `every` seconds apart that keep clear of the ends, one being the keyframe's."""
    keyframe = (segment.properties or {}).get("keyframe")
    if segment.start is None or segment.end is None:
        return [keyframe or 0.0]
    length = segment.end - segment.start
    count = max(1, round(length / every))
    times = [segment.start + (at + 0.5) * length / count for at in range(count)]
    if count > 1:
        times = [round(time, 3) for time in times]
    if keyframe is not None and segment.start <= keyframe < segment.end:
        times[min(count - 1, int((keyframe - segment.start) / length * count))] = keyframe
    return times


def midpoints(times: Iterable[float]) -> list[float]:
    """Halfway between each time and the next, to the millisecond."""
    return [round((a + b) / 2, 3) for a, b in itertools.pairwise(times)]


def on_change(
    analyse: Callable[[Pixels], T], pictures: Iterable[Pixels], least: float = 0.0
) -> Iterator[T]:
    """Each picture's analysis, or the last one again until over a share `least` has changed.

    A picture is compared with the last that was analysed, so a slow drift adds up.
    """
    last: tuple[Pixels, T] | None = None
    for picture in pictures:
        cells = np.asarray(cv2.resize(picture, _GRID, interpolation=cv2.INTER_AREA), np.uint8)
        if last is None or (cv2.absdiff(cells, last[0]).max(axis=2) > _NOISE).mean() > least:
            last = cells, analyse(picture)
        yield last[1]
