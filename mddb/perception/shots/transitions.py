"""Cuts, fades, dissolves and wipes in a stretch of sketched frames.

The thresholds were set on spliced footage (benchmarks/shots_footage.py) and unlabelled videos.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mddb.perception.shots.samples import Sample
from mddb.perception.shots.sketch import HEIGHT, WIDTH, change, novelty, shift

_FLASH_SECONDS = 0.17
_FLASH_LEVELS = 10.0
_NEARBY = 0.2
"""The seconds to either side of a step that show how much movement is usual there."""
_LEAST_CHANGE = 3.0
_CUT = 0.38
_PAUSE = 0.2
"""Black for this long ends a shot even if the same view comes back."""
_HALF_LENGTHS = (0.12, 0.2, 0.32, 0.5, 0.75, 1.1, 1.6)
_BLEND = 18.4
_PAN = 14
"""A picture that travels this many pixels of a sketch has been panned away from."""


class Transition(NamedTuple):
    """The times at which a new shot starts, and between which no shot is seen plainly."""

    time: float
    first: float
    last: float


def steady(samples: Sequence[Sample]) -> list[Sample]:
    """The samples that are neither black nor lit by a flash."""
    times = np.array([each.time for each in samples])
    light = np.array([each.light for each in samples])
    # A morphological opening: the most light that lasts longer than a flash.
    ends = np.maximum(np.searchsorted(times, times + _FLASH_SECONDS), np.arange(len(times)) + 1)
    lasting = np.zeros(len(samples))
    for first, last in enumerate(ends.tolist()):
        if last == first + 1 < len(times) and times[last] - times[first] > 2 * _FLASH_SECONDS:
            last = first
        run = slice(first, last + 1)
        np.maximum(lasting[run], light[run].min(), out=lasting[run])
    flashes = light > lasting + _FLASH_LEVELS
    return [each for each, flash in zip(samples, flashes, strict=True) if not (flash or each.black)]


def transitions(samples: Sequence[Sample], clear: Sequence[Sample]) -> list[Transition]:
    """The transitions among `samples`, of which the `clear` ones are `steady`."""
    fades = list(_fades(samples, clear))
    found = fades + [each for each in _cuts(samples, clear) if not _in_the_dark(each, fades)]
    return sorted(found + _blends(clear, found))


def _between(samples: Sequence[Sample], one: Sample, other: Sample) -> Sequence[Sample]:
    first, last = (bisect_left(samples, each.number, key=_number) for each in (one, other))
    return samples[first + 1 : last]


def _number(sample: Sample) -> int:
    return sample.number


def _fades(samples: Sequence[Sample], clear: Sequence[Sample]) -> Iterator[Transition]:
    """Passages through black. The new shot starts with its first frame that can be seen."""
    if clear and clear[0] is not samples[0] and samples[0].black:
        yield Transition(clear[0].time, samples[0].time, clear[_ramp(clear, 0, 1)].time)
    if clear and clear[-1] is not samples[-1] and samples[-1].black:
        first = clear[_ramp(clear, len(clear) - 1, -1)]
        yield Transition(math.inf, first.time, samples[-1].time)
    for at, (one, other) in enumerate(pairwise(clear)):
        if other.previous == one.number:
            continue
        dark = [each for each in _between(samples, one, other) if each.black]
        if dark:
            before, after = clear[_ramp(clear, at, -1)], clear[_ramp(clear, at + 1, 1)]
            # A dark scene may hover about black, and a broadcast may drop a frame or two.
            lit = min(before.planes[0].max(), after.planes[0].max()) > 60
            paused = after.time - before.time > 2 * _PAUSE or other.time - dark[0].time > _PAUSE
            if (paused and lit) or (change(before, after) > 2 and novelty(before, after) > 0.65):
                yield Transition(other.time, before.time, after.time)


def _ramp(samples: Sequence[Sample], at: int, way: int) -> int:
    """How far from black the light goes on rising, for two seconds at most."""
    dark = best = at
    while 0 <= (at := at + way) < len(samples) and abs(samples[at].time - samples[dark].time) < 2:
        seconds = abs(samples[at].time - samples[best].time)
        above = samples[best].light - 16
        if samples[at].light - samples[best].light > 0.3 * above * seconds + 0.02:
            best = at
        elif seconds > 0.1:
            break
        # After a cut from black, a rise is no longer a fade.
        if samples[dark].light > 60:
            return dark
    return best


def _in_the_dark(cut: Transition, fades: Sequence[Transition]) -> bool:
    """Whether a cut is only a fade's first or last step, where little is left to compare."""
    return any(
        fade.first < cut.time <= fade.last and cut.first <= fade.time + _PAUSE for fade in fades
    ) or any(abs(cut.time - fade.time) < 1e-6 for fade in fades)


def _cuts(samples: Sequence[Sample], clear: Sequence[Sample]) -> Iterator[Transition]:
    """Steps that are much more novel than the steps around them."""
    steps = list(pairwise(clear))
    times = [other.time for _, other in steps]
    changes = [other.change_from(one) for one, other in steps]
    frames = [other.number - one.number for one, other in steps]
    for at, (one, other) in enumerate(steps):
        if changes[at] < _LEAST_CHANGE or (other.previous == one.number and not other.follows):
            continue
        first = min(bisect_left(times, one.time - _NEARBY), max(0, at - 2))
        last = max(bisect_right(times, other.time + _NEARBY), min(len(steps), at + 3))
        around = [
            near
            for near in range(first, last)
            if near != at and min(abs(times[near] - each.time) for each in (one, other)) < 0.45
        ]
        # Movement over a longer step differs more, though not in proportion.
        scales = [(frames[at] / frames[near]) ** 0.5 for near in around]
        usual_change = _usual([changes[n] * scale for n, scale in zip(around, scales, strict=True)])
        spike = math.log2(changes[at] / (usual_change + 1))
        if spike < 0.2 or (new := other.novelty_from(one)) < 0.42:
            continue
        novelties = (steps[near][1].novelty_from(steps[near][0]) for near in around)
        usual = _usual([n * s**0.5 for n, s in zip(novelties, scales, strict=True)])
        if new - 0.8 * usual + 0.06 * min(spike, 3) > _CUT + 0.1 and not _returns(clear, at, new):
            # The cut may lie at either side of a flash.
            run = pairwise([one, *_between(samples, one, other), other])
            start = max(run, key=lambda step: step[1].novelty_from(step[0]))[1].time
            yield Transition(start, start, start)


def _usual(values: list[float]) -> float:
    """The second greatest, as the greatest may be another cut."""
    return sorted(values)[-2:][0] if values else 0.0


def _returns(clear: Sequence[Sample], at: int, new: float) -> bool:
    """Whether the picture on one side of a step is also just beyond the other: a mere glitch."""
    one, other = clear[at], clear[at + 1]
    pairs = [(one, each) for each in clear[at + 2 : at + 5] if each.time - other.time < 0.13]
    pairs += [(each, other) for each in clear[max(0, at - 3) : at] if one.time - each.time < 0.13]
    return any(novelty(*pair) < 0.6 * new for pair in pairs)


def _blends(clear: Sequence[Sample], found: Sequence[Transition]) -> list[Transition]:
    """Dissolves and wipes: two unlike frames, with each pixel between theirs on the way."""
    if len(clear) < 3:
        return []
    times = np.array([each.time for each in clear])
    blends: list[Transition] = []
    spans = [(each.first, each.last) for each in found]
    for promise, first, middle, last in sorted(_likely_blends(clear, times, spans), reverse=True):
        start, end = clear[first].time, clear[last].time
        margin = 0.15
        if any(each.first - margin < end and start < each.last + margin for each in blends):
            continue
        if _is_blend(clear, times, promise, first, middle, last):
            blends.append(Transition(clear[middle].time, start, end))
    return blends


def _likely_blends(
    clear: Sequence[Sample], times: NDArray[np.float64], taken: Sequence[tuple[float, float]]
) -> Iterator[tuple[float, int, int, int]]:
    """Windows whose pixels go steadily from one end to the other, with a score for that."""
    lumas = np.array([each.planes[0, ::2, ::2].ravel() for each in clear], np.int16)
    details = np.array([each.detail.ravel() for each in clear])
    energies = np.einsum("ij,ij->i", details, details) + WIDTH * HEIGHT * 0.02
    steps = np.abs(np.diff(lumas, axis=0)).mean(1)
    for half in _HALF_LENGTHS:
        middles = np.flatnonzero(np.diff(times // (half / 4), prepend=-1))
        firsts = np.searchsorted(times, times[middles] - half + 0.02, "right") - 1
        lasts = np.searchsorted(times, times[middles] + half - 0.02)
        kept = (firsts >= 0) & (lasts < len(times))
        firsts, middles, lasts = firsts[kept], middles[kept], lasts[kept]
        kept = times[lasts] - times[firsts] < 2 * half + 0.5
        for start, end in taken:
            kept &= (times[lasts] < start) | (times[firsts] >= end)
        firsts, middles, lasts = firsts[kept], middles[kept], lasts[kept]
        low, high = np.minimum(lumas[firsts], lumas[lasts]), np.maximum(lumas[firsts], lumas[lasts])
        distance = (high - low).mean(1) + 0.5
        inner = (firsts + middles + 1) // 2, middles, (middles + lasts) // 2
        beyond = sum(np.abs(lumas[at] - lumas[at].clip(low, high)).mean(1) for at in inner)
        stray = beyond / (3 * distance)
        from_first, from_last = (
            np.abs(lumas[middles] - lumas[at]).mean(1) for at in (firsts, lasts)
        )
        lopsided = np.abs(from_first - from_last) / (from_first + from_last + 0.5)
        # Two pictures at half strength have half the energy of either.
        dip = np.minimum(2 * energies[middles] / (energies[firsts] + energies[lasts]), 1.2)
        promise = (
            -2.7 * np.log(stray + 0.02) - 2.5 * dip - 2 * lopsided + 1.0 * math.log(half / 0.3)
        )
        for at in np.flatnonzero(
            (distance > 5) & (stray < 0.25) & (lopsided < 0.35) & (promise > 1.5)
        ):
            first, last = int(firsts[at]), int(lasts[at])
            alike = details[first] @ details[last] / math.sqrt(energies[first] * energies[last])
            if alike < 0.75 and steps[first:last].max() < 0.7 * distance[at]:
                yield float(promise[at]), first, int(middles[at]), last


def _is_blend(
    clear: Sequence[Sample],
    times: NDArray[np.float64],
    score: float,
    first: int,
    middle: int,
    last: int,
) -> bool:
    one, mix, other = clear[first], clear[middle], clear[last]
    score += 2.4 * min(_correlation(mix, one), _correlation(mix, other))
    if score + 13 * 1.05 + 5.4 * 0.8 < _BLEND:
        return False
    new = other.novelty_from(one)
    score += 13 * new
    if new < 0.6 or score + 5.4 * new < _BLEND:
        return False
    # A change is telling if the picture changes less in as long a time on either side.
    reach = (other.time - one.time) / 2
    earlier = clear[min(int(np.searchsorted(times, one.time - reach)), max(0, first - 1))]
    later = clear[min(int(np.searchsorted(times, other.time + reach)), len(clear) - 1)]
    flanks = one.novelty_from(earlier), later.novelty_from(other)
    return score + 5.4 * (new - max(flanks)) >= _BLEND and not _panned(clear[first : last + 1])


def _correlation(one: Sample, other: Sample) -> float:
    a, b = one.pattern.ravel(), other.pattern.ravel()
    return float(a @ b) / math.sqrt(float(a @ a) * float(b @ b) + 1)


def _panned(samples: Sequence[Sample]) -> bool:
    moves = [shift(one, other) for one, other in pairwise(samples)]
    return math.hypot(*np.sum(moves, axis=0)) >= _PAN
