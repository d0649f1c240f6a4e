"""A document's objects as nodes and edges, in the two views that queries have of them.

The unit view has each object as it was given. The graph view is each segment's conceptual graph:
objects that are one thing are joined into a node, and speech stands in every shot that it
overlaps. An object that neither changes is one node, in both views.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from math import inf
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from mddb.model.document import Document, Object, Segment
from mddb.model.embedded import MARKUP, medium_of
from mddb.model.presence import Presence, clipped, is_timed, presence, span, united, whole
from mddb.model.vocabulary import key
from mddb.model.words import name_key

IN_UNIT, IN_GRAPH, DOUBTFUL = 1, 2, 4
IN_BOTH = IN_UNIT | IN_GRAPH
WHOLE = 0
"""The position of the segment that stands for the whole document. The others follow it."""

Edge = tuple[str, int, int, float]
"""A relation's type, the numbers of the nodes at its ends, and its degree."""


class Joined(Struct, frozen=True, gc=False):
    """A node of the graph view that is not simply one of the document's objects."""

    identity: int
    """The number of its first node. One thing has a node in each segment where it stands."""
    segment: int
    members: Sequence[int]
    object: Object
    types: tuple[str, ...]
    presence: Presence | None


@dataclass(slots=True)
class Graph:
    """Nodes are numbered: first the document's objects in their order, then the joined ones."""

    document: Document
    segments: list[Segment]
    objects: list[Object] = field(default_factory=list)
    units: list[int] = field(default_factory=list)
    """For each object, the position of its unit."""
    homes: list[int] = field(default_factory=list)
    """For each unit, the position of its segment."""
    edges: list[Edge] = field(default_factory=list)
    presences: list[Presence] | None = None
    """For each object, if anything in the document has a time."""
    joined: list[Joined] = field(default_factory=list)
    identities: dict[int, int] = field(default_factory=dict)
    """For each object that a joined node stands for in the graph view, that node's identity."""

    def members(self, node: int) -> Sequence[int]:
        """The objects that a node stands for."""
        return (node,) if node < len(self.objects) else self._joined(node).members

    def types(self, node: int) -> tuple[str, ...]:
        """A node's types, its own first."""
        return (self.objects[node].type,) if node < len(self.objects) else self._joined(node).types

    def object(self, node: int) -> Object:
        """A node as one object."""
        return self.objects[node] if node < len(self.objects) else self._joined(node).object

    def _joined(self, node: int) -> Joined:
        return self.joined[node - len(self.objects)]


def graph_of(document: Document, speech: Container[str]) -> Graph:
    """The graph of a valid document. `speech` has the keys of `Speech` and its subtypes."""
    graph = Graph(document, [whole(document), *document.segments])
    positions = {each.id: position for position, each in enumerate(document.segments, 1)}
    numbers = {}
    for position, unit in enumerate(document.units):
        number = {each.id: at for at, each in enumerate(unit.objects, len(graph.objects))}
        numbers[unit.id] = number
        graph.objects += unit.objects
        graph.units += [position] * len(number)
        graph.homes.append(positions[unit.segment] if unit.segment else WHOLE)
        graph.edges += [
            (relation.type, number[source], number[target], relation.degree)
            for relation in unit.relations
            for source in relation.sources
            for target in relation.targets
        ]
    timed = is_timed(document)
    if timed:
        graph.presences = [
            presence(each, graph.segments[graph.homes[unit]])
            for each, unit in zip(graph.objects, graph.units, strict=True)
        ]
    if timed or document.mappings or [each for each in graph.objects if each.name]:
        _Joiner(graph, speech).join(numbers)
    return graph


class _Joiner:
    """Pairs mapped objects, places each pair or single in segments, then joins by name."""

    def __init__(self, graph: Graph, speech: Container[str]) -> None:
        self.graph = graph
        self.speech = speech
        self.groups: dict[int, tuple[int, ...]] = {at: (at,) for at in range(len(graph.objects))}
        self.leaders = list(range(len(graph.objects)))
        self.objects = list(graph.objects)
        self.places: dict[int, dict[int, Presence | None]] = {}
        self.guests: set[tuple[int, int]] = set()
        self.changed: set[int] = set()

    def home(self, at: int) -> int:
        return self.graph.homes[self.graph.units[at]]

    def join(self, numbers: dict[str, dict[str, int]]) -> None:
        graph = self.graph
        self.pair(numbers)
        self.adopt(numbers)
        for at, group in self.groups.items():
            found = graph.presences[at] if graph.presences else None
            if found and len(group) > 1:
                found = presence(self.objects[at], graph.segments[self.home(at)])
            self.places[at] = {self.home(at): found}
        if graph.presences:
            self.spread_speech()
        for things in self.individuals():
            if len(things) > 1 or things[0] in self.changed:
                self.add_nodes(things)

    def pair(self, numbers: dict[str, dict[str, int]]) -> None:
        """Join each structural and semantic object that are mapped only to each other."""
        layers = {unit.id: unit.layer for unit in self.graph.document.units}
        partners: dict[int, set[int]] = defaultdict(set)
        for mapping in self.graph.document.mappings:
            ends = mapping.source, mapping.target
            if {layers[end.unit] for end in ends} == {
                "structural",
                "semantic",
            } and not mapping.same:
                first, second = ({numbers[end.unit][each] for each in end.objects} for end in ends)
                for these, those in (first, second), (second, first):
                    some = list(those)[:2]  # Two partners are as bad as any more.
                    for at in these:
                        partners[at].update(some)
        for at, others in partners.items():
            other = min(others)
            if (
                len(others) == len(partners[other]) == 1
                and self.graph.document.units[self.graph.units[at]].layer == "semantic"
                and self.home(at) == self.home(other)
            ):
                self.groups[at] = (at, other)
                del self.groups[other]
                self.leaders[other] = at
                pair = _merged([self.objects[at], self.objects[other]])
                self.objects[at] = replace(pair, doubtful=self.objects[at].doubtful)
                self.changed.add(at)

    def adopt(self, numbers: dict[str, dict[str, int]]) -> None:
        """Join each object to the one that a mapping says it is the same as."""
        for mapping in self.graph.document.mappings:
            ends = (mapping.source, mapping.target) if mapping.same else ()
            found = [self.leaders[numbers[end.unit][end.objects[0]]] for end in ends]
            if len(set(found)) == 2 and (
                self.graph.presences or len(set(map(self.home, found))) == 1
            ):
                at, other = found
                self.groups[at] += self.groups.pop(other)
                for member in self.groups[at]:
                    self.leaders[member] = at
                self.objects[at] = _merged([self.objects[at], self.objects[other]])
                self.changed.add(at)

    def spread_speech(self) -> None:
        """Put speech in each segment that it overlaps, and with it whatever it is related to."""
        graph = self.graph
        spans = sorted((span(each), at) for at, each in enumerate(graph.segments) if at != WHOLE)
        spans = [(times, at) for times, at in spans if times[0] > -inf]
        starts = [times[0] for times, _ in spans]
        reached = list(accumulate((times[1] for times, _ in spans), max))
        spoken = {}
        for at in self.groups:
            each, found = self.objects[at], self.places[at][self.home(at)]
            if found and key(each.type) in self.speech and (each.start, each.end) != (None, None):
                first, last = found.pieces[0].start, found.pieces[-1].end
                nearby = spans[bisect_right(reached, first) : bisect_left(starts, last)]
                if graph.document.kind == MARKUP:  # Each of a page's recordings has its own time.
                    unit = graph.document.units[graph.units[at]]
                    own = medium_of(unit.segment or unit.id)
                    nearby = [s for s in nearby if medium_of(graph.segments[s[1]].id) == own]
                parts = {segment: clipped(found, *times) for times, segment in nearby}
                if parts := {segment: part for segment, part in parts.items() if part.pieces}:
                    spoken[at] = parts
        heard: dict[int, dict[int, list[Presence]]] = defaultdict(lambda: defaultdict(list))
        staying = set()
        for _, source, target, _ in graph.edges:
            ends = self.leaders[source], self.leaders[target]
            for this, other in ends, ends[::-1]:
                if other not in spoken:
                    staying.add(this)
                elif this not in spoken:
                    for segment, part in spoken[other].items():
                        unseen = tuple(replace(piece, box=None) for piece in part.pieces)
                        heard[this][segment].append(replace(part, pieces=unseen))
        for at, parts in spoken.items():
            self.move(at, dict(parts))
        for at, visits in heard.items():
            places: dict[int, Presence | None] = {
                segment: united(each) for segment, each in visits.items()
            }
            if self.home(at) != WHOLE or at in staying:
                places |= self.places[at]
            self.guests |= {(at, segment) for segment in places if segment != self.home(at)}
            self.move(at, places)

    def move(self, at: int, places: dict[int, Presence | None]) -> None:
        if places != self.places[at]:
            self.places[at] = places
            self.changed.add(at)

    def individuals(self) -> list[list[int]]:
        """The groups that share a type and a name in some segment, in sets."""
        sets = {at: [at] for at in self.groups}
        first: dict[tuple[int, str, str], int] = {}
        for at in self.groups:
            each = self.objects[at]
            for segment in self.places[at] if each.name else ():
                other = first.setdefault((segment, key(each.type), name_key(each.name or "")), at)
                if sets[other] is not sets[at]:
                    small, large = sorted((sets[other], sets[at]), key=len)
                    large += small
                    sets.update(dict.fromkeys(small, large))
        return [sorted(each) for at, each in sets.items() if each[0] == at]

    def add_nodes(self, things: list[int]) -> None:
        graph = self.graph
        identity = len(graph.objects) + len(graph.joined)
        present: dict[int, list[int]] = defaultdict(list)
        for at in things:
            graph.identities.update(dict.fromkeys(self.groups[at], identity))
            for segment in self.places[at]:
                present[segment].append(at)
        for segment, here in sorted(present.items()):
            here.sort(key=lambda at: ((at, segment) in self.guests, not self.is_semantic(at)))
            members = tuple(member for at in here for member in self.groups[at])
            parts = [
                _unseen(self.objects[at]) if (at, segment) in self.guests else self.objects[at]
                for at in here
            ]
            types = {key(graph.objects[at].type): graph.objects[at].type for at in members}
            presences = [found for at in here if (found := self.places[at][segment])]
            graph.joined.append(
                Joined(
                    identity,
                    segment,
                    members,
                    _merged(parts),
                    tuple(types.values()),
                    united(presences) if presences else None,
                )
            )

    def is_semantic(self, at: int) -> bool:
        return self.graph.document.units[self.graph.units[at]].layer == "semantic"


def _unseen(each: Object) -> Object:
    """A speaker in a shot that only the speech reaches."""
    return replace(each, box=None, track=None, colors=None, textures=None)


_FIRST_GIVEN = ("name", "confidence", "box", "track", "start", "end", "colors", "textures", "words")


def _merged(parts: Sequence[Object]) -> Object:
    """One object with the id and type of the first, and all that any of them says."""
    if len(parts) == 1:
        return parts[0]
    fields: dict[str, Any] = {}
    properties: dict[str, Any] = {}
    for each in reversed(parts):
        fields |= {
            name: value for name in _FIRST_GIVEN if (value := getattr(each, name)) is not None
        }
        properties |= each.properties or {}
    fields["doubtful"] = all(each.doubtful for each in parts)
    text = "\n".join(dict.fromkeys(each.text for each in parts if each.text))
    return replace(parts[0], text=text or None, properties=properties or None, **fields)
