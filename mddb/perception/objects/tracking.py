"""Linking what a detector sees about once a second into tracks with a start and an end."""

from __future__ import annotations

import heapq
import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mddb.model.document import Box, TrackRow
from mddb.model.steps import Detection
from mddb.perception.boxes import overlap
from mddb.perception.objects.families import FAMILIES, SAME_BOX, family, is_sure
from mddb.perception.sampling import midpoints

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

_SAME_PLACE = 0.5
_SAME_COLOURS = 0.5
_REACH = 2.0
"""How far an object may move from one sample to the next, in its own diagonals."""
_PATIENCE = 3.0
"""For how many seconds an object that stays in its place may go unseen."""
_GLIMPSE = 4
"""The power that discounts what a shot shows for less than `_BRIEF` seconds, and not always."""
_BRIEF = 0.6
_STILL = 0.88
"""A box that overlaps the last row of its track by more than this adds no row."""


class Sighting(NamedTuple):
    """A detection, with the share of its middle that each of 64 colours has."""

    found: Detection
    colours: NDArray[np.float32]


def sightings(picture: Pixels, detections: Iterable[Detection]) -> list[Sighting]:
    def colours(box: Box) -> NDArray[np.float32]:
        corners = np.reshape(box, (2, 2)) * picture.shape[1::-1]
        (x0, y0), (x1, y1) = (np.array([[0.8, 0.2], [0.2, 0.8]]) @ corners).astype(int)
        middle = picture[y0 : y1 + 1, x0 : x1 + 1]
        counts = cv2.calcHist([middle], [0, 1, 2], None, [4] * 3, [0, 256] * 3).ravel()
        return np.asarray(counts / counts.sum(), np.float32)

    return [Sighting(each, colours(each.box)) for each in detections]


Samples = Mapping[float, Sequence[Sighting]]
"""What was seen at each time."""


@dataclass(slots=True)
class Track:
    """One object in one shot."""

    start: float
    end: float
    seen: list[tuple[float, Detection]]
    last: Sighting

    def verdict(self, floor: float, samples: int) -> tuple[str, float]:
        """Its type and confidence in a shot of so many samples; its family if only that is sure."""
        votes: defaultdict[str, float] = defaultdict(float)
        for _, each in self.seen:
            votes[each.type] += each.confidence
        kind = max(votes, key=lambda name: (name not in FAMILIES, votes[name]))
        narrow = self._confidence(lambda name: name == kind, samples)
        broad = self._confidence(lambda name: family(name) == family(kind), samples)
        only_broad = is_sure(kind, broad, floor) and not is_sure(kind, narrow, floor)
        return (family(kind), broad) if only_broad else (kind, narrow)

    def _confidence(self, agrees: Callable[[str], bool], samples: int) -> float:
        # The best sighting alone would let any look-alike through, given a shot long enough.
        ranked = sorted(each.confidence * agrees(each.type) for _, each in self.seen)
        confidence = statistics.fmean(ranked[(len(ranked) - 1) // 2 :])
        times = [time for time, each in self.seen if agrees(each.type)]
        glimpse = len(times) < samples and times[-1] - times[0] < _BRIEF
        return confidence**_GLIMPSE if glimpse else confidence

    def rows(self) -> tuple[TrackRow, ...]:
        """Its boxes, with one more halfway between sightings, and none that repeats the last."""
        boxes = [(self.start, self.seen[0][1].box)]
        for (before, one), (after, other) in itertools.pairwise(self.seen):
            x0, y0, x1, y1 = (
                round((a + b) / 2, 4) for a, b in zip(one.box, other.box, strict=True)
            )
            boxes += [(midpoints([before, after])[0], (x0, y0, x1, y1)), (after, other.box)]
        rows: list[TrackRow] = []
        for time, box in boxes:
            if not rows or (time > rows[-1][0] and overlap(rows[-1][1:], box) <= _STILL):
                rows.append((time, *box))
        return tuple(rows)


def link(samples: Samples, start: float, end: float) -> list[Track]:
    """The tracks in a shot. Each reaches halfway to the nearest samples that lack it."""
    times = sorted(samples)
    edges = [start, *midpoints(times), end]
    tracks: list[Track] = []
    live: list[Track] = []
    for time, (begin, until) in zip(times, itertools.pairwise(edges), strict=True):
        live = [track for track in live if begin - track.end <= _PATIENCE]
        pairs = _pairs([(track.last, track.end < begin) for track in live], samples[time])
        for number, sighting in enumerate(samples[time]):
            if number in pairs:
                track = live[pairs[number]]
            else:
                track = Track(begin, until, [], sighting)
                tracks.append(track)
                live.append(track)
            track.seen.append((time, sighting.found))
            track.last, track.end = sighting, until
    return tracks


def closer_looks(
    samples: Samples,
    floor: float,
    pictures: Callable[[Sequence[float]], Iterator[Pixels]],
    see: Callable[[Pixels], Sequence[Sighting]],
) -> Samples:
    """More samples, which narrow entrances and exits to a quarter of a gap by bisection.

    It looks into one gap in five at most: those where the largest and most lasting come or go.
    """
    times = sorted(samples)
    position = {time: at for at, time in enumerate(times)}
    weights: defaultdict[int, float] = defaultdict(float)
    for track in link(samples, times[0], times[-1]):
        if is_sure(*track.verdict(floor, len(times)), floor):
            for gap in position[track.seen[0][0]] - 1, position[track.seen[-1][0]]:
                if 0 <= gap < len(times) - 1:
                    weights[gap] += sum(_diagonal(each.box) for _, each in track.seen)
    gaps = sorted(heapq.nlargest((len(times) + 2) // 5, weights, key=weights.__getitem__))
    grids = [np.linspace(times[gap], times[gap + 1], 5).tolist() for gap in gaps]
    frames = pictures([time for grid in grids for time in grid[1:-1]]) if grids else iter(())
    looks: dict[float, Sequence[Sighting]] = {}
    for before, *between, after in grids:
        early, middle, late = (round(time, 3) for time in between)
        first, second, third = itertools.islice(frames, 3)
        looks[middle] = see(second)
        if _unpaired(samples[before], looks[middle]) >= _unpaired(looks[middle], samples[after]):
            looks[early] = see(first)
        else:
            looks[late] = see(third)
    return looks


def _unpaired(before: Sequence[Sighting], after: Sequence[Sighting]) -> float:
    """How much comes or goes between two samples."""
    pairs = _pairs([(each, False) for each in before], after)
    gone = [each.found for at, each in enumerate(before) if at not in pairs.values()]
    come = [each.found for at, each in enumerate(after) if at not in pairs]
    return sum(each.confidence**_GLIMPSE * _diagonal(each.box) for each in gone + come)


def _pairs(known: Sequence[tuple[Sighting, bool]], sample: Sequence[Sighting]) -> dict[int, int]:
    """For each new sighting that continues a known one, which. Each known one may be lost."""
    ranked = sorted(
        (-affinity, old, new)
        for old, (before, lost) in enumerate(known)
        for new, after in enumerate(sample)
        if (affinity := _affinity(before, after, lost)) > 0
    )
    pairs: dict[int, int] = {}
    for _, old, new in ranked:
        if new not in pairs and old not in pairs.values():
            pairs[new] = old
    return pairs


def _affinity(before: Sighting, after: Sighting, lost: bool) -> float:
    """How well one sighting continues another; 0 if it cannot."""
    a, b = before.found, after.found
    shared = overlap(a.box, b.box)
    if family(a.type) != family(b.type):
        return shared / 10 if shared > SAME_BOX else 0.0
    small, large = sorted((_diagonal(a.box), _diagonal(b.box)))
    moved = math.hypot(*(a.box[at] + a.box[at + 2] - b.box[at] - b.box[at + 2] for at in (0, 1)))
    closeness = 1 - moved / 2 / (_REACH * large)
    alike = float(np.minimum(before.colours, after.colours).sum())
    if lost:
        possible = shared >= _SAME_PLACE and alike >= _SAME_COLOURS
    elif shared > 0:
        possible = large <= 4 * small and (a.type == b.type or shared + alike >= _SAME_PLACE)
    else:
        possible = large <= 3 * small and closeness > 0 and alike >= _SAME_COLOURS
    # Surer sightings go first, so that a stray half of an object cannot take over its track.
    weight = a.confidence * b.confidence / (1 + lost) / (1 + (a.type != b.type))
    return (shared + closeness + alike) * weight if possible else 0.0


def _diagonal(box: Box) -> float:
    return math.hypot(box[2] - box[0], box[3] - box[1])
