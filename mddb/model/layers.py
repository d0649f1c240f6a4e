"""Yan's shrink: the units and objects that a match reaches through a document's mappings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

from mddb.model.document import LAYERS, Document

T = TypeVar("T", bound=Hashable)
Links = dict[int, dict[T, set[T]]]
"""Where each thing is mapped: up the layers (1), down (-1) and within its own (0)."""


def shrink(document: Document, matched: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    """From the matched objects of some units, the units kept and the match's objects in each.

    Yan's Definition 7 stops after one mapping. We follow its Example 2, and go on in one
    direction, up or down the layers; a mapping within a layer counts for one hop.
    """
    heights = {unit.id: LAYERS.index(unit.layer) for unit in document.units}
    units: Links[str] = {way: defaultdict(set) for way in (-1, 0, 1)}
    objects: Links[tuple[str, str]] = {way: defaultdict(set) for way in (-1, 0, 1)}
    for mapping in document.mappings:
        for this, other in (mapping.source, mapping.target), (mapping.target, mapping.source):
            rise = heights[other.unit] - heights[this.unit]
            way = (rise > 0) - (rise < 0)
            units[way][this.unit].add(other.unit)
            targets = {(other.unit, each) for each in other.objects}
            for each in this.objects:
                objects[way][this.unit, each] |= targets
    kept = _reached(set(matched), units)
    witnesses = _reached({(unit, each) for unit in matched for each in matched[unit]}, objects)
    return {
        unit.id: [each.id for each in unit.objects if (unit.id, each.id) in witnesses]
        for unit in document.units
        if unit.id in kept
    }


def _reached(start: set[T], links: Links[T]) -> set[T]:
    reached = set(start)
    for way, hops in (1, 2), (-1, 2), (0, 1):
        front = start
        for _ in range(hops):
            front = {other for each in front for other in links[way].get(each, ())}
            reached |= front
    return reached
