"""Changing the objects and relations of a document, with a record of what a step had found."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Container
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


def changed(each: Object, changes: dict[str, Any]) -> Object:
    """An object with new values of some fields. Properties are merged, and a null removes one."""
    merged = (each.properties or {}) | changes.get("properties", {})
    properties = {name: value for name, value in merged.items() if value is not None}
    return normalised(replace(each, **changes | {"properties": properties or None}))


def free_name(stem: str, taken: Container[str]) -> str:
    return next(name for n in itertools.count(1) if (name := f"{stem}{n}") not in taken)


class Editor:
    """A document being changed. An object is addressed by its unit's id and its own."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.segments = {each.id: each for each in document.segments}
        self.units = {unit.id: unit for unit in document.units}
        self.objects = {u.id: {each.id: each for each in u.objects} for u in document.units}
        self.mappings = list(document.mappings)
        self.corrections = list(document.corrections)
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
                for each in unit.relations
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
        kept: list[Relation] = []
        for each in self.units[unit].relations:
            if each.type != kind or source not in each.sources or target not in each.targets:
                kept.append(each)
                continue
            if others := tuple(name for name in each.sources if name != source):
                kept.append(replace(each, sources=others))
            if others := tuple(name for name in each.targets if name != target):
                kept.append(replace(each, sources=(source,), targets=others))
        self.units[unit] = replace(self.units[unit], relations=tuple(kept))
        self._record(unit, (source, target), relations=(Relation(kind, (source,), (target,)),))

    def relate(self, unit: str, relation: Relation) -> None:
        relations = self.units[unit].relations
        if relation not in relations:
            self.units[unit] = replace(self.units[unit], relations=(*relations, relation))

    def own_unit(self, segment: str | None) -> str:
        """The id of the semantic unit for a user's additions to a segment, made if need be."""
        for unit in self.units.values():
            if unit.id.startswith("notes") and (unit.segment, unit.step) == (segment, None):
                return unit.id
        name = free_name("notes", self.units)
        self.units[name], self.objects[name] = Unit(name, "semantic", segment), {}
        return name

    def add(self, unit: str, each: Object) -> str:
        """Add an object under a new id, and give that."""
        name = free_name("n", self.objects[unit])
        self.objects[unit][name] = replace(each, id=name)
        return name

    def stand_in(self, unit: str, home: str, name: str) -> str:
        """The id in `unit` of another unit's object, as relations cannot cross units."""
        if unit == home:
            return name
        original = Members(home, (name,))
        for each in self.mappings:
            if each.same and each.source == original and each.target.unit == unit:
                return each.target.objects[0]
        thing = self.objects[home][name]
        added = self.add(unit, Object("", thing.type, doubtful=thing.doubtful))
        self.mappings.append(Mapping(original, Members(unit, (added,)), same=True))
        return added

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
