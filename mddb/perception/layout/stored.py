"""A page's components as the units and mappings of a document, and back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from mddb.model import document as model
from mddb.model.document import Document, Members, Object, Relation, Segment, Unit
from mddb.model.pages import blocks_unit, labelled_blocks, labels_unit
from mddb.perception.layout.geometry import stacked, turned
from mddb.perception.layout.sheet import Block, Component, sheet_scale

_MEASURES = ("lines", "cells", "bold", "italic", "math", "colored", "indent")


class StoredPage(NamedTuple):
    """A page of a stored document. Its components are keyed by the id that they have in both of
    their units, and are in reading order.
    """

    segment: Segment
    components: dict[str, Component]

    def upright(self) -> dict[str, Block]:
        """The blocks that are not lines, as they were when labelled: with their text upright."""
        blocks = {name: e.block for name, e in self.components.items() if e.block.content != "line"}
        turns = (self.segment.properties or {}).get("text_rotation", 0) // 90
        boxes = (
            turned(stacked(each.box for each in blocks.values()), -turns, 1, 1).round(4).tolist()
        )
        return {
            name: block._replace(box=tuple(box))
            for (name, block), box in zip(blocks.items(), boxes, strict=True)
        }


def layers_of(
    segment: Segment, components: Sequence[Component]
) -> tuple[list[Unit], list[model.Mapping]]:
    """The structural unit of a page's blocks, and the semantic unit of their labels."""
    blocks, labels, named, scale = [], [], [], _scale(segment)
    for number, (block, label, column) in enumerate(components, 1):
        properties = {
            "content": block.content,
            "column": column,
            "font_size": round(block.size / scale, 2),
            **{name: getattr(block, name) for name in _MEASURES},
        }
        known = {name: value for name, value in properties.items() if value}
        [own] = names = _names(number)
        blocks.append(Object(own, "Block", box=block.box, properties=known))
        if label:
            labels.append(Object(own, label[0], text=block.text or None, confidence=label[1]))
            named.append(names)
    order = tuple(Relation("next", *pair) for pair in pairwise(named))
    below = Unit(blocks_unit(segment.id), "structural", segment.id, tuple(blocks))
    above = Unit(labels_unit(segment.id), "semantic", segment.id, tuple(labels), order)
    mappings = [model.Mapping(Members(below.id, each), Members(above.id, each)) for each in named]
    return [unit for unit in (below, above) if unit.objects], mappings


@cache
def _names(number: int) -> tuple[str]:
    """A block's id, made once for all the pages of a long document."""
    return (f"b{number}",)


def pages_of(document: Document) -> Iterator[StoredPage]:
    """The pages of a document, with the labels and text that they have now."""
    for segment, blocks in labelled_blocks(document):
        components = {
            each.id: _component(each.box, each.properties, label, _scale(segment))
            for each, label in blocks
            if each.box and each.properties and "content" in each.properties
        }
        yield StoredPage(segment, components)


def _component(
    box: model.Box, known: Mapping[str, Any], label: Object | None, scale: float
) -> Component:
    measures = {name: known[name] for name in _MEASURES if name in known}
    text = (label and label.text) or ""
    block = Block(box, known["content"], text, known.get("font_size", 0) * scale, **measures)
    found = (label.type, label.confidence or 1.0) if label else None
    return Component(block, found, known.get("column", 0))


def _scale(segment: Segment) -> float:
    size = segment.properties or {}
    return sheet_scale(size.get("width") or 595, size.get("height") or 842)
