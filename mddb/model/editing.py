"""Changing the objects and relations of a document, with a record of what a step had found."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Container, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from mddb.model.document import (
    Correction,
    Document,
    Mapping,
    Members,
    Object,
    Relation,
    Segment,
    Unit,
)
from mddb.model.pages import with_layout_tree
from mddb.model.validation import normalised

_NONE = frozenset[str]()


def changed(each: Object, changes: dict[str, Any]) -> Object:
    """An object with new values of some fields. Properties are merged, and a null removes one."""
    merged = (each.properties or {}) | changes.get("properties", {})
    properties = {name: value for name, value in merged.items() if value is not None}
    return normalised(replace(each, **changes | {"properties": properties or None}))


def free_name(stem: str, taken: Container[str], numbers: Iterator[int] | None = None) -> str:
    return next(name for n in numbers or itertools.count(1) if (name := f"{stem}{n}") not in taken)


class Editor:
    """A document being changed. An object is addressed by its unit's id and its own."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.segments = {each.id: each for each in document.segments}
        self.units = {unit.id: unit for unit in document.units}
        self.objects = {u.id: {each.id: each for each in u.objects} for u in document.units}
        self.mappings = list(document.mappings)
        self.corrections = list(document.corrections)
        self._cut: dict[tuple[str, str, str], set[str]] = defaultdict(set)
        """By unit, type of relation and source, the targets that it no longer leads to."""
        self._related: dict[str, dict[tuple[object, ...], Relation]] = defaultdict(dict)
        self._own = {
            unit.segment: unit.id
            for unit in reversed(document.units)
            if unit.id.startswith("notes") and unit.step is None
        }
        self._stand_ins = {
            (each.source, each.target.unit): each.target.objects[0]
            for each in reversed(document.mappings)
            if each.same
        }
        self._numbers: dict[str | None, Iterator[int]] = defaultdict(lambda: itertools.count(1))
        """For the ids of each unit's new objects, and under `None` for those of new units."""
        self._regions: dict[tuple[str, str], list[Object]] = defaultdict(list)
        for each in document.mappings:
            if len(each.source.objects) == len(each.target.objects) == 1:
                region = self.objects[each.source.unit][each.source.objects[0]]
                self._regions[each.target.unit, each.target.objects[0]].append(region)

    def document(self) -> Document:
        units = []
        for name, unit in self.units.items():
            objects = self.objects[name]
            relations = (
                replace(
                    each,
                    sources=_among(each.sources, objects),
                    targets=_among(each.targets, objects),
                )
                for each in self._relations(unit)
            )
            kept = tuple(each for each in relations if each.sources and each.targets)
            units.append(replace(unit, objects=tuple(objects.values()), relations=kept))
        mappings = (
            replace(each, source=self._remaining(each.source), target=self._remaining(each.target))
            for each in self.mappings
        )
        edited = replace(
            self._document,
            segments=tuple(self.segments.values()),
            units=tuple(units),
            mappings=tuple(
                each for each in mappings if each.source.objects and each.target.objects
            ),
            corrections=tuple(self.corrections),
        )
        return with_layout_tree(edited)

    def change(self, unit: str, name: str, changes: dict[str, Any]) -> None:
        each = self.objects[unit][name]
        if (after := changed(each, changes)) != each:
            self._record(unit, (name,), changes=msgspec.to_builtins(changes))
            self.objects[unit][name] = after

    def delete(self, unit: str, name: str) -> None:
        """Its relations and mappings go with it."""
        if name in self.objects[unit]:
            self._record(unit, (name,))
            del self.objects[unit][name]

    def unrelate(self, unit: str, kind: str, source: str, target: str) -> None:
        """Take one pair out of the relations of a type, and keep the rest of their sets."""
        self._cut[unit, kind, source].add(target)
        self._record(unit, (source, target), relations=(Relation(kind, (source,), (target,)),))

    def relate(self, unit: str, relation: Relation) -> None:
        """In place of any that the unit has of that type between those ends."""
        self._related[unit][relation.type, relation.sources, relation.targets] = relation

    def own_unit(self, segment: str | None) -> str:
        """The id of the semantic unit for a user's additions to a segment, made if need be."""
        if segment not in self._own:
            name = self._own[segment] = free_name("notes", self.units, self._numbers[None])
            self.units[name], self.objects[name] = Unit(name, "semantic", segment), {}
        return self._own[segment]

    def add(self, unit: str, each: Object) -> str:
        """Add an object under a new id, and give that."""
        name = free_name("n", self.objects[unit], self._numbers[unit])
        self.objects[unit][name] = replace(each, id=name)
        return name

    def stand_in(self, unit: str, home: str, name: str) -> str:
        """The id in `unit` of another unit's object, as relations cannot cross units."""
        if unit == home:
            return name
        original = Members(home, (name,))
        if (original, unit) not in self._stand_ins:
            thing = self.objects[home][name]
            added = self.add(unit, Object("", thing.type, doubtful=thing.doubtful))
            self.mappings.append(Mapping(original, Members(unit, (added,)), same=True))
            self._stand_ins[original, unit] = added
        return self._stand_ins[original, unit]

    def _relations(self, unit: Unit) -> Iterator[Relation]:
        """A unit's, without the pairs that were taken out and with those that were added."""
        new = dict(self._related.get(unit.id, {}))
        for each in unit.relations:
            each = new.pop((each.type, each.sources, each.targets), each)
            cuts = {s: self._cut.get((unit.id, each.type, s), _NONE) for s in each.sources}
            parted = {s: cut for s, cut in cuts.items() if not cut.isdisjoint(each.targets)}
            yield replace(each, sources=tuple(s for s in each.sources if s not in parted))
            for source, cut in parted.items():
                targets = tuple(name for name in each.targets if name not in cut)
                yield replace(each, sources=(source,), targets=targets)
        yield from new.values()

    def _record(
        self,
        name: str,
        objects: tuple[str, ...],
        changes: dict[str, Any] | None = None,
        relations: tuple[Relation, ...] = (),
    ) -> None:
        unit = self.units[name]
        if unit.step is not None:
            before = tuple(self._located(name, each) for each in dict.fromkeys(objects))
            segment: Segment | None = self.segments.get(unit.segment or "")
            self.corrections.append(
                Correction(replace(unit, objects=before, relations=relations), segment, changes)
            )

    def _located(self, unit: str, name: str) -> Object:
        """An object with the box of the region that is mapped to it, to know it by later."""
        each = self.objects[unit][name]
        for region in self._regions[unit, name]:
            if not (each.box or each.track):
                each = replace(each, box=region.box, track=region.track)
        return each

    def _remaining(self, end: Members) -> Members:
        return Members(end.unit, _among(end.objects, self.objects[end.unit]))


def _among(names: tuple[str, ...], known: Container[str]) -> tuple[str, ...]:
    return tuple(name for name in names if name in known)
