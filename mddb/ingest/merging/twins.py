"""Joining an imported object to the same thing as a step or another file found it.

Without this a photo of one person, labelled and also detected, would show two people.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from msgspec.structs import replace

from mddb.ingest.merging.counterparts import Span, box_overlap, mapped_boxes, span_of, time_overlap
from mddb.model.document import Box, Document, Mapping, Members, Object
from mddb.model.vocabulary import key

SYNONYMS = {
    "aeroplane": "Airplane",
    "motorbike": "Motorcycle",
    "pedestrian": "Person",
    "sofa": "Couch",
    "tvmonitor": "TV",
}
"""What well-known data sets call some of the detector's classes."""

_PEOPLE = dict.fromkeys(("man", "woman", "child"), "Person")
_SAME = 0.5
"""The least overlap of two boxes of one thing, as in Pascal VOC, and of their times."""


class _Seen(NamedTuple):
    members: Members
    span: Span
    box: Box
    path: Object
    """The object that has its track, if it has one."""


def unjoined(document: Document) -> Document:
    """The document without the mappings that `joined` made."""
    files = {unit.id: unit.imported for unit in document.units}
    kept = (
        each
        for each in document.mappings
        if not each.same or files[each.source.unit] in (None, files[each.target.unit])
    )
    return replace(document, mappings=tuple(kept))


def joined(document: Document) -> Document:
    """The document with each imported object the same as at most one other of its kind."""
    if len({unit.imported for unit in document.units if unit.layer == "semantic"}) < 2:
        return document
    mappings = list(document.mappings)
    for by_file in _sightings(document):
        things = by_file.pop(None, [])
        for new in by_file.values():
            pairs = [
                (overlap, this, that)
                for this, one in enumerate(new)
                for that, other in enumerate(things)
                if (overlap := _overlap(one, other)) >= _SAME
            ]
            matched: dict[int, int] = {}
            taken = set()
            for _, this, that in sorted(pairs, reverse=True):
                if this not in matched and that not in taken:
                    matched[this] = that
                    taken.add(that)
                    mappings.append(Mapping(new[this].members, things[that].members, same=True))
            things += [each for at, each in enumerate(new) if at not in matched]
    return replace(document, mappings=tuple(mappings))


def _sightings(document: Document) -> list[dict[str | None, list[_Seen]]]:
    """For each segment and kind of thing, what each file has of it, and what the rest has."""
    boxes, segments = mapped_boxes(document), {each.id: each for each in document.segments}
    objects = {(unit.id, each.id): each for unit in document.units for each in unit.objects}
    regions = {
        (each.target.unit, each.target.objects[0]): (each.source.unit, each.source.objects[0])
        for each in document.mappings
        if len(each.source.objects) == len(each.target.objects) == 1
    }
    groups: dict[object, dict[str | None, list[_Seen]]] = defaultdict(lambda: defaultdict(list))
    for unit in (unit for unit in document.units if unit.layer == "semantic"):
        for each in unit.objects:
            if (box := boxes.get(at := (unit.id, each.id))) and not each.doubtful:
                kind = key((SYNONYMS | _PEOPLE).get(key(each.type), each.type))
                span = span_of(each, segments.get(unit.segment or ""))
                path = each if each.track or each.box else objects[regions.get(at, at)]
                seen = _Seen(Members(unit.id, (each.id,)), span, box, path)
                groups[unit.segment, kind, each.text][unit.imported].append(seen)
    return list(groups.values())


def _overlap(one: _Seen, other: _Seen) -> float:
    if time_overlap(one.span, other.span) < _SAME:
        return 0.0
    if not (one.span and other.span):
        return box_overlap(one.box, other.box)
    start, end = max(one.span[0], other.span[0]), min(one.span[1], other.span[1])
    times = [start + (end - start) * share for share in (0.1, 0.3, 0.5, 0.7, 0.9)]
    return sorted(box_overlap(_at(one, time), _at(other, time)) for time in times)[2]


def _at(seen: _Seen, time: float) -> Box:
    return next((row[1:] for row in reversed(seen.path.track or ()) if row[0] <= time), seen.box)
