"""A document's objects as the writers want them: one for each thing, with its time and box."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from mddb.model.document import Document, Object, Segment, Unit
from mddb.model.graph import Graph, graph_of


class Thing(NamedTuple):
    """A node of a segment's conceptual graph. Its object has its segment's times, if no others."""

    object: Object
    segment: Segment
    unit: Unit


class Link(NamedTuple):
    type: str
    source: int
    target: int
    degree: float


class Conceptual(NamedTuple):
    things: dict[int, Thing]
    links: list[Link]


def conceptual(document: Document) -> Conceptual:
    """The things that queries see, by number, and the stored relations between them."""
    graph = graph_of(document, speech=())
    things: dict[int, Thing] = {}
    for node, segment in _nodes(graph):
        each, place = graph.object(node), graph.segments[segment]
        if not each.doubtful:
            start = place.start if each.start is None else each.start
            end = place.end if each.end is None else each.end
            unit = document.units[graph.units[graph.members(node)[0]]]
            things[node] = Thing(replace(each, start=start, end=end), place, unit)
    # One thing may have a node in each of several segments, and an object belongs to one.
    nodes = {member: node for node in things for member in graph.members(node)}
    links = (
        Link(kind, nodes[source], nodes[target], degree)
        for kind, source, target, degree in graph.edges
        if source in nodes and target in nodes
    )
    return Conceptual(things, list(dict.fromkeys(links)))


def _nodes(graph: Graph) -> Iterator[tuple[int, int]]:
    for at, unit in enumerate(graph.units):
        if at not in graph.identities:
            yield at, graph.homes[unit]
    yield from enumerate((each.segment for each in graph.joined), len(graph.objects))


def size_of(document: Document) -> tuple[int, int] | None:
    """The width and height of a document's pictures, where they are known."""
    size = [document.properties.get(each) for each in ("width", "height")]
    pixels = [round(each) for each in size if isinstance(each, int | float) and each >= 1]
    return (pixels[0], pixels[1]) if len(pixels) == 2 else None
