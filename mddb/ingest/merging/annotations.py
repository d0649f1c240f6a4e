"""Telling the user's part of a document from the steps', and carrying it over to a new analysis."""

from __future__ import annotations

import itertools
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Container, Iterator
from functools import cached_property

from msgspec.structs import replace

from mddb.ingest.merging.corrections import corrected
from mddb.ingest.merging.counterparts import (
    Counterparts,
    free_id,
    mapped_boxes,
    pinned,
    same_place,
    shared,
    span_of,
)
from mddb.ingest.merging.imported import MEASURED, settled
from mddb.ingest.merging.twins import unjoined
from mddb.model.conclusions import retracted
from mddb.model.document import Box, Document, Mapping, Members, Object, Origin, Segment, Unit


def findings(document: Document, known: Collection[str]) -> Document:
    """What the steps made, with all the properties. `known` names the steps at hand."""
    makers = _makers(document, known)
    others = {each.step for each in document.units} | {each.step for each in document.assets}
    made = without_steps(document, others - makers)
    used = _used(made)
    return replace(made, segments=tuple(each for each in made.segments if each.id in used))


def without_steps(document: Document, steps: Container[str | None]) -> Document:
    """The document without some steps' units and assets, and what only served those."""
    units = {unit.id: unit for unit in document.units if unit.step not in steps}
    rest = replace(
        document,
        units=tuple(units.values()),
        mappings=tuple(
            m for m in document.mappings if {m.source.unit, m.target.unit} <= units.keys()
        ),
        assets=tuple(asset for asset in document.assets if asset.step not in steps),
    )
    emptied = _used(document) - _used(rest)
    return replace(rest, segments=tuple(each for each in rest.segments if each.id not in emptied))


def with_annotations(analysed: Document, stored: Document, known: Collection[str]) -> Document:
    """A new analysis of a file, with all that is the user's in its `stored` document."""
    if stored.origin and analysed.origin and stored.origin.stamp != analysed.origin.stamp:
        stored = retracted(stored)  # What models concluded was about the file as it was.
    analysed = corrected(replace(analysed, concluded=stored.concluded), stored)
    return settled(_Carrier(analysed, unjoined(stored), _makers(stored, known)).document())


def _used(document: Document) -> set[str | None]:
    return {each.segment for each in document.units} | {each.segment for each in document.assets}


def _makers(document: Document, known: Collection[str]) -> set[str | None]:
    return {*known, *(document.origin.steps if document.origin else ())}


class _Carrier:
    """Moves the user's segments, units, mappings, assets and properties to a new analysis."""

    def __init__(self, analysed: Document, stored: Document, makers: set[str | None]) -> None:
        self._new, self._old, self._makers = analysed, stored, makers
        self._old_segments: dict[str | None, Segment] = {each.id: each for each in stored.segments}
        self._old_units = {unit.id: unit for unit in stored.units}
        self._steps_segments = {unit.segment for unit in stored.units if unit.step in makers}
        self._segments = {each.id: each for each in analysed.segments}
        self._units = {unit.id: unit for unit in analysed.units}
        self._unchanged = {u.id for u in stored.units if self._is_unchanged(u)}
        self._kept_segments: dict[str, Segment] = {}
        self._kept_units: dict[str, str] = {}
        self._copies: dict[tuple[str, str], Members] = {}

    @cached_property
    def _counterparts(self) -> Counterparts:
        return Counterparts(self._new)

    @cached_property
    def _boxes(self) -> dict[tuple[str, str], Box]:
        return mapped_boxes(self._old)

    @cached_property
    def _new_boxes(self) -> dict[tuple[str, str], Box]:
        return mapped_boxes(self._new)

    @cached_property
    def _shots(self) -> tuple[list[Segment], list[float], list[float]]:
        """The new segments with times in order, their starts, and the last end up to each."""
        timed = sorted(
            (s for s in self._new.segments if span_of(None, s)), key=lambda s: s.start or 0
        )
        ends = itertools.accumulate(((span_of(None, each) or (0, 0))[1] for each in timed), max)
        return timed, [each.start or 0 for each in timed], list(ends)

    def document(self) -> Document:
        old, new = self._old, self._new
        for segment in old.segments:
            if segment.id not in self._steps_segments:
                self._keep(segment)
        own = [unit for unit in old.units if unit.step not in self._makers]
        # A unit keeps its id unless a step has taken it.
        for unit in sorted(own, key=lambda unit: unit.id in self._units):
            self._kept_units[unit.id] = self._add(unit)
        mappings = [
            Mapping(source, target, each.same)
            for each in old.mappings
            if each.source.unit in self._kept_units or each.target.unit in self._kept_units
            for source, target in itertools.product(
                self._ends(each.source), self._ends(each.target)
            )
        ]
        assets = [
            replace(each, segment=self._home(self._old_segments[each.segment], ()).id)
            for each in old.assets
            if each.step not in self._makers
        ]
        written = old.origin.properties if old.origin else new.properties.keys() & MEASURED
        properties = {name: each for name, each in old.properties.items() if name not in written}
        origin = new.origin or Origin("")
        # An import may bring the file's own size or duration, which must follow it if it changes.
        steps_own = [
            name
            for name in origin.properties
            if name not in properties
            or (old.origin is None and properties[name] == new.properties.get(name))
        ]
        found = {name: each for name, each in new.properties.items() if name in origin.properties}
        return replace(
            new,
            properties=found | properties,
            segments=tuple(self._segments.values()),
            units=tuple(self._units.values()),
            mappings=(*new.mappings, *mappings),
            assets=(*new.assets, *assets),
            origin=replace(origin, properties=tuple(steps_own)),
        )

    def _is_unchanged(self, unit: Unit) -> bool:
        old, new = self._old_segments.get(unit.segment), self._segments.get(unit.segment or "")
        if self._units.get(unit.id) != unit or span_of(None, old) != span_of(None, new):
            return False
        # Objects of one type differ only in their regions, which lie in another unit.
        names = ((unit.id, each.id) for each in unit.objects)
        return all(self._boxes.get(each) == self._new_boxes.get(each) for each in names)

    def _add(self, unit: Unit) -> str:
        """Add a unit, in the segment where its time now lies. Returns its id."""
        if old := self._old_segments.get(unit.segment):
            home = self._home(old, unit.objects)
            objects = unit.objects
            if not same_place(old, home):
                objects = tuple(pinned(each, old) for each in objects)
            unit = replace(unit, segment=home.id, objects=objects)
        name = free_id(unit.id, self._units)
        self._units[name] = replace(unit, id=name)
        return name

    def _home(self, old: Segment, objects: Collection[Object]) -> Segment:
        """The new segment that shows most of some objects' time, and some of each one's."""
        if old.id not in self._steps_segments or old.start is None or old.end is None:
            return self._keep(old)
        spans = [span_of(each, old) for each in objects] or [span_of(None, old)]
        (shots, starts, ends), (start, end) = self._shots, spans[0] or (old.start, old.end)
        near = shots[bisect_right(ends, start) : bisect_left(starts, end)]
        shares = (([shared(span, span_of(None, each)) for span in spans], each) for each in near)
        homes = [(sum(times), each) for times, each in shares if min(times) > 0]
        return max(homes, key=lambda home: home[0])[1] if homes else self._keep(old)

    def _keep(self, old: Segment) -> Segment:
        """The new segment at the same place, or else the old one, added to the document."""
        if old.id not in self._kept_segments:
            users = old.id not in self._steps_segments
            taken = {each.id for each in self._kept_segments.values()}
            same = (s for s in self._new.segments if same_place(old, s) and s.id not in taken)
            if (kept := next(same, None)) is None:
                kept = replace(old, id=free_id(old.id, self._segments))
                kept = kept if users else replace(kept, scene=None)
            elif old.properties:
                kept = replace(kept, properties=old.properties | (kept.properties or {}))
            self._kept_segments[old.id] = self._segments[kept.id] = kept
        return self._kept_segments[old.id]

    def _ends(self, end: Members) -> Iterator[Members]:
        """Where the objects at one end of a user's mapping are now."""
        if end.unit in self._kept_units:
            yield Members(self._kept_units[end.unit], end.objects)
            return
        if end.unit in self._unchanged:
            yield end
            return
        unit = self._old_units[end.unit]
        segment = self._old_segments.get(unit.segment)
        found: dict[str, list[str]] = defaultdict(list)
        for each in (each for each in unit.objects if each.id in end.objects):
            key = unit.id, each.id
            now = self._counterparts.find(replace(each, box=self._boxes.get(key)), segment, unit)
            if now is None and key not in self._copies:
                # The user's word about it still holds, so the object becomes theirs.
                copy = Unit(f"{unit.id}/{each.id}", unit.layer, unit.segment, (each,))
                self._copies[key] = Members(self._add(copy), (each.id,))
            now = now or self._copies[key]
            found[now.unit] += now.objects
        yield from (Members(name, tuple(dict.fromkeys(ids))) for name, ids in found.items())
