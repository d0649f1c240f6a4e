"""Finding the same place or object in another analysis of a file, where ids mean nothing."""

from __future__ import annotations

import itertools
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterator
from math import inf
from operator import itemgetter

from msgspec.structs import replace

from mddb.model.document import Box, Document, Members, Object, Segment, Unit
from mddb.model.embedded import medium_of
from mddb.perception.boxes import overlap

_SAME_TIME = 0.002
_SAME_OBJECT = 0.3
"""The least overlap, in time and space together, of two findings of one object."""
_START = itemgetter(0)

Span = tuple[float, float] | None


class Counterparts:
    """The objects of an analysis, to be found by type, words, time and box."""

    def __init__(self, document: Document) -> None:
        self._segments: dict[str | None, Segment] = {each.id: each for each in document.segments}
        self._objects: dict[tuple[object, ...], list[tuple[float, Unit, Object]]] = defaultdict(
            list
        )
        """Those of a kind with their starts, in that order. Those without a time come last."""
        for unit in document.units:
            place = self._segments.get(unit.segment)
            for each in unit.objects:
                start, _ = span_of(each, place) or (inf, inf)
                self._objects[_kind(each, place, unit)].append((start, unit, each))
        for some in self._objects.values():
            some.sort(key=_START)
        self._boxes = mapped_boxes(document)

    def find(self, before: Object, segment: Segment | None, unit: Unit) -> Members | None:
        """The object that is `before`, which the same step once put in `unit` and `segment`."""

        def likeness(candidate: tuple[Unit, Object]) -> tuple[float, bool, bool]:
            home, each = candidate
            place = self._segments.get(home.segment)
            share = time_overlap(span_of(before, segment), span_of(each, place))
            if (old := _box(before)) and (new := self._boxes.get((home.id, each.id))):
                share *= box_overlap(old, new)
            return share, each.name == before.name, (home.id, each.id) == (unit.id, before.id)

        best = max(self._candidates(before, segment, unit), key=likeness, default=None)
        if best is None or likeness(best)[0] < _SAME_OBJECT:
            return None
        return Members(best[0].id, (best[1].id,))

    def _candidates(
        self, before: Object, segment: Segment | None, unit: Unit
    ) -> Iterator[tuple[Unit, Object]]:
        """Those of its kind that start near enough to overlap it as much as is needed."""
        some = self._objects.get(_kind(before, segment, unit), [])
        if span := span_of(before, segment):
            first = bisect_left(some, span[0] - (span[1] - span[0]) / _SAME_OBJECT, key=_START)
            timeless = some[bisect_left(some, inf, key=_START) :]
            some = some[first : bisect_right(some, span[1], key=_START)] + timeless
        return (each[1:] for each in some)


def _kind(each: Object, place: Segment | None, unit: Unit) -> tuple[object, ...]:
    return unit.step, unit.layer, medium_of(unit.id), place and place.page, each.type, each.text


def span_of(each: Object | None, segment: Segment | None) -> Span:
    """An object's time, which is its segment's where it has none of its own."""
    starts = [holder.start for holder in (each, segment) if holder and holder.start is not None]
    ends = [holder.end for holder in (each, segment) if holder and holder.end is not None]
    return (starts[0], max(ends[0], starts[0] + _SAME_TIME)) if starts and ends else None


def same_place(one: Segment, other: Segment) -> bool:
    a, b = span_of(None, one), span_of(None, other)
    near = a == b or bool(a and b and max(abs(a[0] - b[0]), abs(a[1] - b[1])) < _SAME_TIME)
    return near and one.page == other.page and medium_of(one.id) == medium_of(other.id)


def shared(a: Span, b: Span) -> float:
    return max(0.0, min(a[1], b[1]) - max(a[0], b[0])) if a and b else 0.0


def time_overlap(a: Span, b: Span) -> float:
    return shared(a, b) / (max(a[1], b[1]) - min(a[0], b[0])) if a and b else 1.0


def box_overlap(a: Box, b: Box) -> float:
    """Equal boxes are one, even if they have no area."""
    return 1.0 if a == b else overlap(a, b)


def _box(each: Object) -> Box | None:
    return each.box or (each.track[len(each.track) // 2][1:] if each.track else None)


def mapped_boxes(document: Document) -> dict[tuple[str, str], Box]:
    """Each object's own box, or that of the one region that is mapped to it."""
    boxes = {(u.id, o.id): box for u in document.units for o in u.objects if (box := _box(o))}
    for each in document.mappings:
        source, target = each.source, each.target
        if len(source.objects) == len(target.objects) == 1 and (
            box := boxes.get((source.unit, source.objects[0]))
        ):
            boxes.setdefault((target.unit, target.objects[0]), box)
    return boxes


def pinned(each: Object, segment: Segment) -> Object:
    """An object with the times that it had from its segment."""
    start = segment.start if each.start is None else each.start
    end = segment.end if each.end is None else each.end
    return replace(each, start=start, end=end) if (start or 0) <= (end or 0) else each


def free_id(name: str, taken: Container[str]) -> str:
    names = itertools.chain([name], (f"{name}~{number}" for number in itertools.count(2)))
    return next(each for each in names if each not in taken)
