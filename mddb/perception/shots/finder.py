"""A video as shots, each with its keyframe, found in one pass and bounded memory."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mddb.perception.media.video import Decoder, Video
from mddb.perception.shots.samples import Sample, Sampler
from mddb.perception.shots.sketch import Plane
from mddb.perception.shots.transitions import Transition, steady, transitions

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

_WINDOW = 1000
_MARGIN = 5.0
"""Seconds at either end of a window that are only context, up to a quarter of its samples."""
_SHORTEST = 0.1
_MOVED = 8
"""A pixel whose light changes by more levels than this has moved."""
_VISIBLE = 40
"""A shot whose brightest part stays under this level is part of a fade."""


class Shot(NamedTuple):
    start: float
    end: float
    keyframe: float
    activity: float
    """The mean share of the picture that changes in a fifth of a second."""
    palette: Plane
    thumbnail: Pixels


def find_shots(
    video: Video,
    thumbnail_side: int,
    reached: Callable[[float], None],
    note: Callable[[str], None],
) -> Iterator[Shot]:
    """Shots that tile the video. Black stretches belong to the shot before, or to the first."""
    sampler = Sampler(video, thumbnail_side, reached)

    def shot(take: Take, end: float) -> Shot:
        key = take.keyframe()
        if (frame := key.preview) is None:
            with closing(Decoder(video, threads=1)) as decoder:
                _, frame = decoder.frame(key.number)
        thumbnail = video.display.picture(frame, thumbnail_side)
        return Shot(take.start, end, key.time, take.activity, key.palette, thumbnail)

    held = None
    for take in takes(sampler):
        if held is not None:
            yield shot(held, take.start)
        held = take
    if held is not None:
        yield shot(held, video.timeline.duration)
    if damaged := len(sampler.damaged):
        note(f"{damaged} of its {len(video.timeline.times)} frames could not be decoded")


@dataclass(slots=True)
class Take:
    """What is kept of a shot as its samples go by."""

    start: float
    brightest: int = 0
    _best: tuple[float, Sample] | None = None
    _moved: float = 0.0
    _steps: int = 0

    @property
    def activity(self) -> float:
        return round(self._moved / max(1, self._steps), 4)

    def keyframe(self) -> Sample:
        assert self._best is not None
        return self._best[1]

    def add(
        self, samples: Sequence[Sample], clear: Sequence[Sample], plain: Sequence[Sample]
    ) -> None:
        """Take in a stretch: all its samples, the steady ones, and those in no transition."""
        pool = plain or clear or samples
        if not pool:
            return
        self.brightest = max(self.brightest, *(_brightest(each) for each in pool))
        choices = [each for each in pool if each.preview is not None] or pool
        lumas = np.array([each.luma for each in choices])
        if len(choices) > 1 and plain:
            self._moved += float((np.abs(np.diff(lumas, axis=0)) > _MOVED).mean((1, 2)).sum())
            self._steps += len(choices) - 1
        # Change is measured against contrast, or the dimmest frame would seem the most stable.
        contrast = np.array([each.middle for each in choices]).std((1, 2)) + 2
        speeds = [
            other.change_from(one) / max(0.01, other.time - one.time)
            for one, other in pairwise(pool)
        ]
        around = np.convolve(np.pad(speeds or [0.0], 1, "edge"), [0.5, 0.5], "valid")
        times = np.array([each.time for each in choices])
        speed = np.interp(times, [each.time for each in pool], around[: len(pool)])
        unusual = np.abs(lumas - lumas.mean(0)).mean((1, 2))
        washed_out = np.maximum(0, 0.75 - contrast / np.percentile(contrast, 75))
        costs = (0.2 * speed + 0.1 * unusual + 0.3) / contrast + 3 * washed_out
        costs += 0.002 * np.abs(times - times.mean()) / (np.ptp(times) + 0.1)
        cost = float(costs.min()) + (0 if plain else 100 if clear else 200)
        # A scrap of the shot at a window's edge has too few frames to judge them by.
        cost += 0.2 / len(choices)
        if self._best is None or cost < self._best[0]:
            self._best = cost, choices[int(costs.argmin())]

    def absorb(self, later: Take) -> None:
        """Go on through a later take, where one of the two shows nothing."""
        if later.brightest > self.brightest:
            self.brightest, self._best = later.brightest, later._best
            self._moved, self._steps = later._moved, later._steps


def _brightest(sample: Sample) -> int:
    """The most light in a frame, counting a strong colour as light."""
    if sample.black:
        return 0
    return int(sample.planes[0].max() + abs(sample.blue - 128) + abs(sample.red - 128))


def takes(samples: Iterable[Sample]) -> Iterator[Take]:
    """The shots among some samples. The first starts at 0, and none is black unless all are."""
    held = None
    for take in _takes(samples):
        if held is None:
            held = take
        elif min(take.brightest, held.brightest) < _VISIBLE:
            held.absorb(take)
        else:
            yield held
            held = take
    if held is not None:
        yield held


def _takes(samples: Iterable[Sample]) -> Iterator[Take]:
    take, done = Take(0.0), -math.inf
    last = Transition(0.0, 0.0, 0.0)
    for window, horizon in _windows(samples):
        clear = steady(window)
        found = transitions(window, clear)
        effects = [each for each in found if each.first < each.last]
        plain = [s for s in clear if not any(e.first < s.time < e.last for e in effects)]
        since = done
        for each in found:
            # Two windows may place one dissolve a little differently.
            again = each.first < last.time < each.last and last.first < each.time < last.last
            if done - 1 <= each.time < horizon and each.time - last.time >= _SHORTEST and not again:
                take.add(*(_during(part, since, each.time) for part in (window, clear, plain)))
                yield take
                take, since, last = Take(each.time), max(since, each.time), each
        take.add(*(_during(part, since, horizon) for part in (window, clear, plain)))
        done = horizon
    yield take


def _windows(samples: Iterable[Sample]) -> Iterator[tuple[list[Sample], float]]:
    """Overlapping runs of samples, each with the time up to which it is to be judged."""
    window: list[Sample] = []
    for sample in samples:
        window.append(sample)
        if len(window) == _WINDOW:
            end = max(_index(window, sample.time - _MARGIN), _WINDOW * 3 // 4)
            end = min(end, _WINDOW - 8)
            yield window, window[end].time
            start = max(_index(window, window[end].time - _MARGIN), end - _WINDOW // 4)
            window = window[min(start, end - 8) :]
    if window:
        yield window, math.inf


def _index(samples: Sequence[Sample], time: float) -> int:
    return bisect_left(samples, time, key=lambda each: each.time)


def _during(samples: Sequence[Sample], start: float, end: float) -> Sequence[Sample]:
    return samples[_index(samples, start) : _index(samples, end)]
