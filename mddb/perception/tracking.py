"""Linking what a detector sees about once a second into tracks with a start and an end."""

from __future__ import annotations

import itertools
import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mddb.model.document import Box, TrackRow
from mddb.model.steps import Detection
from mddb.perception.boxes import overlap

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

_SAME_PLACE = 0.5
_SAME_BOX = 0.75
"""Boxes that overlap so far show one thing, even if the detector now calls it something else."""
_SAME_COLOURS = 0.5
_REACH = 2.0
"""How far an object may move from one sample to the next, in its own diagonals."""
_PATIENCE = 3
"""For how many samples an object that stays in its place may go unseen."""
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


@dataclass(slots=True)
class Track:
    """One object in one shot."""

    start: float
    end: float
    seen: list[tuple[float, Detection]]
    first: Sighting
    last: Sighting

    @property
    def type(self) -> str:
        votes: defaultdict[str, float] = defaultdict(float)
        for _, each in self.seen:
            votes[each.type] += each.confidence
        return max(votes, key=votes.__getitem__)

    @property
    def confidence(self) -> float:
        """The mean of the better half of its sightings, in which those as another type count 0.

        The best alone would let any look-alike through, given a shot long enough.
        """
        kind = self.type
        ranked = sorted((each.confidence * (each.type == kind) for _, each in self.seen))
        better = ranked[(len(ranked) - 1) // 2 :]
        return sum(better) / len(better)

    def rows(self) -> tuple[TrackRow, ...]:
        """Its boxes, with one more halfway between sightings, and none that repeats the last."""
        boxes = [(self.start, self.seen[0][1].box)]
        for (before, one), (after, other) in itertools.pairwise(self.seen):
            x0, y0, x1, y1 = ((a + b) / 2 for a, b in zip(one.box, other.box, strict=True))
            boxes += [((before + after) / 2, (x0, y0, x1, y1)), (after, other.box)]
        rows: list[TrackRow] = []
        for time, box in boxes:
            if not rows or (time > rows[-1][0] and overlap(rows[-1][1:], box) <= _STILL):
                rows.append((time, *box))
        return tuple(rows)


def link(
    times: Sequence[float], samples: Iterable[Sequence[Sighting]], start: float, end: float
) -> list[Track]:
    """The tracks in a shot. Each reaches halfway to the nearest samples that lack it."""
    edges = [start, *((a + b) / 2 for a, b in itertools.pairwise(times)), end]
    tracks: list[Track] = []
    live: list[tuple[int, Track]] = []
    for at, sample in enumerate(samples):
        live = [(last, track) for last, track in live if at - last <= _PATIENCE + 1]
        pairs = _pairs([(track.last, at - last > 1) for last, track in live], sample)
        for number, sighting in enumerate(sample):
            if number in pairs:
                track = live[pairs[number]][1]
                live[pairs[number]] = at, track
            else:
                track = Track(edges[at], end, [], sighting, sighting)
                tracks.append(track)
                live.append((at, track))
            track.seen.append((times[at], sighting.found))
            track.last, track.end = sighting, edges[at + 1]
    return tracks


def refine(
    tracks: Sequence[Track],
    times: Sequence[float],
    pictures: Callable[[Sequence[float]], Iterator[Pixels]],
    see: Callable[[Pixels], Sequence[Sighting]],
    limit: int,
) -> None:
    """Narrow entrances and exits to a quarter of the gap between two samples, by bisection.

    It looks into at most `limit` gaps: those where the most, by size and duration, comes or goes.
    """
    position = {time: at for at, time in enumerate(times)}
    events: defaultdict[int, list[tuple[Track, bool]]] = defaultdict(list)
    weights: Counter[int] = Counter()
    for track in tracks:
        size = max(_diagonal(each.box) for _, each in track.seen)
        ends = (position[track.seen[0][0]] - 1, True), (position[track.seen[-1][0]], False)
        for gap, entering in ends:
            if 0 <= gap < len(times) - 1:
                events[gap].append((track, entering))
                weights[gap] += round(100 * size * len(track.seen))
    gaps = sorted(gap for gap, _ in weights.most_common(limit))
    if not gaps:
        return
    grids = [np.linspace(times[gap], times[gap + 1], 5).tolist() for gap in gaps]
    frames = pictures([time for grid in grids for time in grid[1:-1]])
    for gap, grid in zip(gaps, grids, strict=True):
        between = list(itertools.islice(frames, 3))
        look = cache(lambda at, between=between: see(between[at - 1]))
        # Those that stay compete for the sightings, so that nobody takes a neighbour's.
        others = [each for each in tracks if each.seen[0][0] <= grid[0] < each.seen[-1][0]]
        for track, entering in events[gap]:
            _bisect(track, entering, grid, look, [_box_at(each, grid[2]) for each in others])


def _bisect(
    track: Track,
    entering: bool,
    grid: Sequence[float],
    look: Callable[[int], Sequence[Sighting]],
    taken: Sequence[Box],
) -> None:
    present, absent = (4, 0) if entering else (0, 4)
    known = track.first if entering else track.last
    while abs(present - absent) > 1:
        middle = (present + absent) // 2
        candidates = [
            each
            for each in look(middle)
            if all(
                overlap(box, each.found.box) <= overlap(known.found.box, each.found.box)
                for box in taken
            )
        ]
        if pairs := _pairs([(known, False)], candidates):
            present, known = middle, candidates[next(iter(pairs))]
            track.seen.insert(0 if entering else len(track.seen), (grid[middle], known.found))
        else:
            absent = middle
    time = (grid[present] + grid[absent]) / 2
    track.start, track.end = (time, track.end) if entering else (track.start, time)


def _box_at(track: Track, time: float) -> Box:
    at = bisect_left(track.seen, time, key=lambda each: each[0])
    return track.seen[min(at, len(track.seen) - 1)][1].box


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
    if a.type != b.type:
        return shared / 10 if shared >= _SAME_BOX else 0.0
    small, large = sorted((_diagonal(a.box), _diagonal(b.box)))
    moved = math.hypot(*(a.box[at] + a.box[at + 2] - b.box[at] - b.box[at + 2] for at in (0, 1)))
    closeness = 1 - moved / 2 / (_REACH * large)
    if shared < _SAME_PLACE and (lost or closeness <= 0 or large > 3 * small):
        return 0.0
    alike = float(np.minimum(before.colours, after.colours).sum())
    if shared < _SAME_PLACE and alike < _SAME_COLOURS:
        return 0.0
    # Surer sightings go first, so that a stray half of an object cannot take over its track.
    return (shared + closeness + alike) * a.confidence * b.confidence / (1 + lost)


def _diagonal(box: Box) -> float:
    return math.hypot(box[2] - box[0], box[3] - box[1])
