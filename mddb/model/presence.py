"""When an object is there, and where it is at each time. Spans are half-open."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterable, Sequence
from math import inf

from msgspec import Struct

from mddb.model.document import Box, Document, Object, Segment
from mddb.model.embedded import MARKUP

Interval = tuple[float, float]

INSTANT = 1e-9
"""How long an object lasts that ends when it starts, so that it still overlaps its neighbours."""


# Neither can be part of a cycle. Tracking them would take the collector as long as making them.
class Piece(Struct, frozen=True, order=True, gc=False):
    """A time in which an object is there and its box, if it has one, stays the same."""

    start: float
    end: float
    box: Box | None


class Presence(Struct, frozen=True, gc=False):
    """A node's whole span, and the ordered pieces of it that lie in one segment."""

    start: float
    end: float
    pieces: tuple[Piece, ...]


def is_timed(document: Document) -> bool:
    """Whether anything in a document has a time."""
    for segment in document.segments:
        if segment.start is not None or segment.end is not None:
            return True
    for unit in document.units:
        for each in unit.objects:
            if each.start is not None or each.end is not None or each.track:
                return True
    return False


def whole(document: Document) -> Segment:
    """The segment that stands for the whole document."""
    duration = document.properties.get("duration")
    if type(duration) in (int, float) and duration is not None and duration > 0:
        return Segment("", start=0.0, end=float(duration))
    if not document.segments or document.kind == MARKUP:  # A page's recordings share no clock.
        return _TIMELESS
    return covering(document.segments)


def covering(segments: Sequence[Segment]) -> Segment:
    """A nameless segment from the first start of some segments to their last end."""
    starts = [each.start for each in segments if each.start is not None]
    ends = [each.end for each in segments if each.end is not None]
    return Segment("", start=min(starts, default=None), end=max(ends, default=None))


_TIMELESS = Segment("")


def span(*sources: Object | Segment) -> Interval:
    """The first start and the first end that the sources give. What none gives is infinite."""
    start, end = None, inf
    for each in reversed(sources):
        start = start if each.start is None else each.start
        end = end if each.end is None else each.end
    if start is None:
        return (-inf if end == inf else 0.0), end
    return start, max(start, end)


def presence(each: Object, segment: Segment) -> Presence:
    """An object's presence: each box of a track holds until the next."""
    start, end = span(each, segment)
    last = end if end > start else start + INSTANT
    pieces, begin, box = [], start, each.box
    for row in each.track or ():
        if row[0] >= last:
            break
        if row[0] > begin:
            pieces.append(Piece(begin, row[0], box))
            begin = row[0]
        box = row[1:]
    pieces.append(Piece(begin, last, box))
    return Presence(start, end, tuple(pieces))


def clipped(found: Presence, start: float, end: float) -> Presence:
    """The same span, with only the pieces between two times."""
    pieces = [
        Piece(max(piece.start, start), min(piece.end, end), piece.box)
        for piece in found.pieces
        if piece.start < end and piece.end > start
    ]
    return Presence(found.start, found.end, tuple(pieces))


def united(several: Iterable[Presence]) -> Presence:
    """There whenever any of several is, with the box of the first that has one then."""
    several = list(several)
    if len(several) == 1:
        return several[0]
    waiting = sorted(
        ((piece, rank) for rank, each in enumerate(several) for piece in each.pieces),
        key=lambda entry: -entry[0].start,
    )
    times = sorted({time for piece, _ in waiting for time in (piece.start, piece.end)})
    current: list[tuple[bool, int, Piece]] = []
    pieces: list[Piece] = []
    for start, end in itertools.pairwise(times):
        while waiting and waiting[-1][0].start <= start:
            piece, rank = waiting.pop()
            heapq.heappush(current, (piece.box is None, rank, piece))
        while current and current[0][2].end <= start:
            heapq.heappop(current)
        if current:
            box = current[0][2].box
            if pieces and pieces[-1].end == start and pieces[-1].box == box:
                start = pieces.pop().start
            pieces.append(Piece(start, end, box))
    start, end = min(each.start for each in several), max(each.end for each in several)
    return Presence(start, end, tuple(pieces))
