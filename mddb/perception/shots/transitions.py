"""Cuts, fades, dissolves and wipes in a stretch of sketched frames.

The thresholds were set on spliced footage (benchmarks/inputs/splices.py) and unlabelled videos.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mddb.perception.shots.samples import Sample
from mddb.perception.shots.sketch import change, novelty, same_view, shift

_FLASH_SECONDS = 0.17
_FLASH_LEVELS = 10.0
_NEARBY = 0.2
"""The seconds to either side of a step that show how much movement is usual there."""
_LEAST_CHANGE = 3.0
_CUT = 0.48
_PAUSE = 0.2
"""Black for this long ends a shot even if the same view comes back."""
_BLANK = 0.6
"""A plain colour that lasts longer than this is a shot."""
_HALF_LENGTHS = (0.12, 0.2, 0.32, 0.5, 0.75, 1.1, 1.6)
_PROMISE, _BLEND = 2.5, 17.5
"""The least score of a blend by its pixels alone, and by all the evidence."""
_PAN = 22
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
    firsts = np.arange(len(times))
    lasts = np.searchsorted(times, times + _FLASH_SECONDS).clip(max=len(times) - 1)
    # A frame that is held for long is no flash.
    lasts -= (lasts == firsts + 1) & (times[lasts] - times > 2 * _FLASH_SECONDS)
    runs = np.minimum(firsts + np.arange((lasts - firsts).max() + 1)[:, None], lasts)
    lasting = np.zeros(len(samples))
    np.maximum.at(lasting, runs.ravel(), np.tile(light[runs].min(0), len(runs)))
    flashes = light > lasting + _FLASH_LEVELS
    return [each for each, flash in zip(samples, flashes, strict=True) if not (flash or each.black)]


def transitions(samples: Sequence[Sample], clear: Sequence[Sample]) -> list[Transition]:
    """The transitions among `samples`, of which the `clear` ones are `steady`."""
    found = [*_fades(samples, clear), *_cuts(samples, clear)]
    return _through_blanks(sorted(found + _blends(clear, found)), clear)


def _through_blanks(found: Sequence[Transition], clear: Sequence[Sample]) -> list[Transition]:
    """A fade to white, or to any colour, and the fade out of it are one transition."""

    def contrast(time: float) -> float:
        at = bisect_left(clear, time, key=lambda each: each.time)
        return float(clear[min(at, len(clear) - 1)].middle.std())

    joined = list(found[:1])
    for this in found[1:]:
        last = joined[-1]
        gradual = this.first < this.last or last.first < last.last
        if gradual and this.first - last.last < _BLANK and math.isfinite(this.time):
            blank = min(contrast(last.last), contrast(max(last.last, this.first - 0.05)))
            if blank < 0.3 * min(contrast(last.first - 0.05), contrast(this.last)):
                joined[-1] = Transition(max(last.last, this.first), last.first, this.last)
                continue
        joined.append(this)
    return joined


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
            lit = min(before.middle.max(), after.middle.max()) > 60
            paused = after.time - before.time > 2 * _PAUSE or other.time - dark[0].time > _PAUSE
            if (paused and lit) or (change(before, after) > 2 and novelty(before, after) > 0.65):
                yield Transition(other.time, before.time, after.time)


def _ramp(samples: Sequence[Sample], at: int, way: int) -> int:
    """How far from black the light goes on rising, for two seconds at most."""
    dark = best = at
    if samples[dark].light > 60:  # A cut, and no fade.
        return dark
    while 0 <= (at := at + way) < len(samples) and abs(samples[at].time - samples[dark].time) < 2:
        seconds = abs(samples[at].time - samples[best].time)
        above = samples[best].light - 16
        if samples[at].light - samples[best].light > 0.3 * above * seconds + 0.02:
            best = at
        elif seconds > 0.1:
            break
    return best


def _cuts(samples: Sequence[Sample], clear: Sequence[Sample]) -> Iterator[Transition]:
    """Steps that are much more novel than the steps around them."""
    times = [each.time for each in clear]
    dark = [-math.inf, *(each.time for each in samples if each.black), math.inf]
    for at, (one, other) in enumerate(pairwise(clear)):
        flash = other.previous != one.number
        if other.change_from(one) < _LEAST_CHANGE or not (flash or other.follows):
            continue
        # Next to black, a fade leaves too little to compare.
        if dark[bisect_left(dark, one.time - _NEARBY / 2)] <= other.time + _NEARBY / 2:
            continue
        first = min(bisect_left(times, one.time - _NEARBY), max(0, at - 2))
        last = max(bisect_right(times, other.time + _NEARBY), at + 4)
        sides = (
            [each for each in clear[first : at + 1] if one.time - each.time < 2.5 * _NEARBY],
            [each for each in clear[at + 1 : last] if each.time - other.time < 2.5 * _NEARBY],
        )
        frames = other.number - one.number
        # The steps into and out of a flash are large anyway.
        usual = _usual(sides, Sample.change_from, frames, 0.5)
        spike = 1.0 if flash else math.log2(other.change_from(one) / (usual + 1))
        if spike < 0.2 or (new := other.novelty_from(one)) < 0.42:
            continue
        # Fast movement makes every step novel, but keeps the colours.
        usual = _usual(sides, Sample.recolouring_from, frames, 1.0)
        recoloured = 0.0 if flash else other.recolouring_from(one) / (usual + 1)
        if spike < 0.5 and recoloured < 2:
            continue
        score = new + 0.06 * min(spike, 3)
        score += 0.06 * math.log2(min(max(recoloured / 2, 1), 6)) if new > 0.7 else 0
        if score <= _CUT:
            continue
        usual = _usual(sides, Sample.novelty_from, frames, 0.2)
        if score - 0.8 * usual > _CUT and not _returns(clear, at, new):
            run = pairwise([one, *_between(samples, one, other), other])
            start = max(run, key=lambda step: step[1].novelty_from(step[0]))[1].time
            glare = _NEARBY + other.time - one.time if flash else 0.0
            yield Transition(start, start - glare, start + glare)


def _usual(
    sides: Iterable[Sequence[Sample]],
    measure: Callable[[Sample, Sample], float],
    frames: int,
    growth: float,
) -> float:
    """What a step over so many frames would measure, by the steps before and after it.

    The busier side counts most, but its greatest step is left out, as it may be another cut.
    """
    calm, busy = sorted(
        (
            [measure(b, a) * (frames / (b.number - a.number)) ** growth for a, b in pairwise(side)]
            for side in sides
        ),
        key=lambda steps: max(steps, default=0.0),
    )
    steps = sorted(calm + busy)[-2:] or [0.0]
    return float(0.75 * steps[0] + 0.25 * max(calm, default=steps[0]))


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
        margin = 0.05
        if any(each.first - margin < end and start < each.last + margin for each in blends):
            continue
        if _is_blend(clear, times, promise, first, middle, last):
            blends.append(_extent(clear[first : last + 1]))
    return blends


def _extent(window: Sequence[Sample]) -> Transition:
    """The part of a window in which the blend happens. The new shot starts halfway through it."""
    gone, to_go = (
        np.array([change(end, each) for each in window]) for end in (window[0], window[-1])
    )
    share = gone / (gone + to_go)
    middle = int(np.argmax(share >= 0.5))
    first = int(np.flatnonzero(share[:middle] <= 0.1)[-1])
    last = middle + int(np.argmax(share[middle:] >= 0.9))
    return Transition(window[middle].time, window[first].time, window[last].time)


def _likely_blends(
    clear: Sequence[Sample], times: NDArray[np.float64], taken: Sequence[tuple[float, float]]
) -> Iterator[tuple[float, int, int, int]]:
    """Windows whose pixels go steadily from one end to the other, with a score for that."""
    lumas = np.array([each.planes[0, ::2, ::2] for each in clear]).reshape(len(clear), -1)
    steps = _distances(lumas[:-1], lumas[1:])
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
        distance = _distances(low, high) + 0.5
        inner = (firsts + middles + 1) // 2, middles, (middles + lasts) // 2
        beyond = sum(_distances(lumas[at], lumas[at].clip(low, high)) for at in inner)
        stray = beyond / (3 * distance)
        from_first, from_last = (_distances(lumas[middles], lumas[at]) for at in (firsts, lasts))
        lopsided = np.abs(from_first - from_last) / (from_first + from_last + 0.5)
        promises = -2.7 * np.log(stray + 0.02) - 2 * lopsided + math.log(half / 0.3)
        likely = (distance > 5) & (stray < 0.25) & (lopsided < 0.35) & (promises > _PROMISE)
        for at in np.flatnonzero(likely):
            first, middle, last = int(firsts[at]), int(middles[at]), int(lasts[at])
            if steps[first:last].max() >= 0.7 * distance[at]:
                continue
            one, mix, other = clear[first], clear[middle], clear[last]
            # Two pictures at half strength have half the energy of either.
            dip = min(2 * mix.energy / (one.energy + other.energy), 1.2)
            alike = np.vdot(one.detail, other.detail) / math.sqrt(one.energy * other.energy)
            if (promise := float(promises[at]) - 2.5 * dip) > _PROMISE and alike < 0.75:
                yield promise, first, middle, last


def _distances(these: NDArray[np.uint8], those: NDArray[np.uint8]) -> NDArray[np.float64]:
    """The mean difference of each pair of rows."""
    apart = np.maximum(these, those) - np.minimum(these, those)
    return np.asarray(apart.sum(1, np.uint32) / apart.shape[1])


def _is_blend(
    clear: Sequence[Sample],
    times: NDArray[np.float64],
    score: float,
    first: int,
    middle: int,
    last: int,
) -> bool:
    one, mix, other = clear[first], clear[middle], clear[last]
    # Most windows are mere movement, which keeps the colours. It is the cheapest thing to ask.
    if score < 2 * _PROMISE and other.recolouring_from(one) < 0.12 * change(one, other):
        return False
    score += 2.4 * min(_correlation(mix, one), _correlation(mix, other))
    # Blurred shapes pass through one another's levels by merely moving.
    sharpness = max(float(each.detail.std() / (each.luma.std() + 1)) for each in (one, other))
    score += 6 * math.log(min(1.0, (sharpness + 0.01) / 0.2))
    new = other.novelty_from(one)
    score += 13 * new
    if new < 0.6 or score + 5.4 * new < _BLEND or same_view(one, other):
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
