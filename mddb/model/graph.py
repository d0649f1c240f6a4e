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
from msgspec.structs import astuple, replace

from mddb.model.document import Document, Object, Segment
from mddb.model.embedded import MARKUP, medium_of
from mddb.model.presence import Presence, clipped, is_timed, presence, span, united, whole
from mddb.model.vocabulary import key
from mddb.model.words import name_key

IN_UNIT, IN_GRAPH, DOUBTFUL = 1, 2, 4
IN_BOTH = IN_UNIT | IN_GRAPH
WHOLE = 0
"""The position of the segment that stands for the whole document. The others follow it."""

_PAIRED = {("structural", "semantic"), ("semantic", "structural")}
_SEVERAL = -1
"""The partner of an object that is mapped to more than one."""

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
        self.homes = [graph.homes[unit] for unit in graph.units]
        self.moved: dict[int, dict[int, Presence | None]] = {}
        """The places of the groups that speech has taken to other segments or times."""
        self.guests: set[tuple[int, int]] = set()

    def join(self, numbers: dict[str, dict[str, int]]) -> None:
        self.pair(numbers)
        self.adopt(numbers)
        if self.graph.presences:
            self.spread_speech()
        individuals = self.individuals()
        for at, group in self.groups.items():
            things = individuals.get(at, (at,))
            if len(things) > 1 or at in self.moved:
                if things[0] == at:
                    self.add_individual(sorted(things))
            elif len(group) > 1:
                found = self.homes[at], group, self.objects[at], self.at_home(at)
                self.add_node(self.identify(things), *found)

    def at_home(self, at: int) -> Presence | None:
        """A group's presence in the segment of its unit."""
        graph = self.graph
        if graph.presences and len(self.groups[at]) > 1:
            return presence(self.objects[at], graph.segments[self.homes[at]])
        return graph.presences[at] if graph.presences else None

    def places(self, at: int) -> dict[int, Presence | None]:
        return self.moved.get(at) or {self.homes[at]: self.at_home(at)}

    def pair(self, numbers: dict[str, dict[str, int]]) -> None:
        """Join each structural and semantic object that are mapped only to each other."""
        layers = {unit.id: unit.layer for unit in self.graph.document.units}
        partners: dict[str, dict[int, int]] = {"semantic": {}, "structural": {}}
        for mapping in self.graph.document.mappings:
            ends = mapping.source, mapping.target
            if not mapping.same and (layers[ends[0].unit], layers[ends[1].unit]) in _PAIRED:
                for these, those in ends, ends[::-1]:
                    known, number = partners[layers[these.unit]], numbers[these.unit]
                    is_one = len(set(those.objects)) == 1
                    partner = numbers[those.unit][those.objects[0]] if is_one else _SEVERAL
                    for each in these.objects:
                        if known.setdefault(number[each], partner) != partner:
                            known[number[each]] = _SEVERAL
        for at, other in partners["semantic"].items():
            if partners["structural"].get(other) == at and self.homes[at] == self.homes[other]:
                self.groups[at] = (at, other)
                del self.groups[other]
                self.leaders[other] = at
                both = _merged([meaning := self.objects[at], self.objects[other]])
                self.objects[at] = replace(both, doubtful=True) if meaning.doubtful else both

    def adopt(self, numbers: dict[str, dict[str, int]]) -> None:
        """Join each object to the one that a mapping says it is the same as."""
        for mapping in self.graph.document.mappings:
            ends = (mapping.source, mapping.target) if mapping.same else ()
            found = [self.leaders[numbers[end.unit][end.objects[0]]] for end in ends]
            if len(set(found)) == 2 and (
                self.graph.presences or self.homes[found[0]] == self.homes[found[1]]
            ):
                at, other = found
                self.groups[at] += self.groups.pop(other)
                for member in self.groups[at]:
                    self.leaders[member] = at
                self.objects[at] = _merged([self.objects[at], self.objects[other]])

    def spread_speech(self) -> None:
        """Put speech in each segment that it overlaps, and with it whatever it is related to."""
        graph = self.graph
        spans = sorted((span(each), at) for at, each in enumerate(graph.segments) if at != WHOLE)
        spans = [(times, at) for times, at in spans if times[0] > -inf]
        starts = [times[0] for times, _ in spans]
        reached = list(accumulate((times[1] for times, _ in spans), max))
        spoken = {}
        for at in self.groups:
            each = self.objects[at]
            is_speech = key(each.type) in self.speech and (each.start, each.end) != (None, None)
            if is_speech and (found := self.at_home(at)):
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
            if self.homes[at] != WHOLE or at in staying:
                places |= self.places(at)
            self.guests |= {(at, segment) for segment in places if segment != self.homes[at]}
            self.move(at, places)

    def move(self, at: int, places: dict[int, Presence | None]) -> None:
        if places != self.places(at):
            self.moved[at] = places

    def individuals(self) -> dict[int, list[int]]:
        """For each group with a name, those that share its type and name in some segment."""
        sets = {at: [at] for at in self.groups if self.objects[at].name}
        first: dict[tuple[int, str, str], int] = {}
        for at in sets:
            each = self.objects[at]
            for segment in self.moved.get(at) or [self.homes[at]]:
                other = first.setdefault((segment, key(each.type), name_key(each.name or "")), at)
                if sets[other] is not sets[at]:
                    small, large = sorted((sets[other], sets[at]), key=len)
                    large += small
                    sets.update(dict.fromkeys(small, large))
        return sets

    def identify(self, things: Sequence[int]) -> int:
        """Make some groups one thing, whose first node comes next."""
        graph = self.graph
        identity = len(graph.objects) + len(graph.joined)
        for at in things:
            for member in self.groups[at]:
                graph.identities[member] = identity
        return identity

    def add_individual(self, things: list[int]) -> None:
        identity, places = self.identify(things), {at: self.places(at) for at in things}
        present: dict[int, list[int]] = defaultdict(list)
        for at in things:
            for segment in places[at]:
                present[segment].append(at)
        for segment, here in sorted(present.items()):
            here.sort(key=lambda at: ((at, segment) in self.guests, not self.is_semantic(at)))
            members = tuple(member for at in here for member in self.groups[at])
            parts = [
                _unseen(self.objects[at]) if (at, segment) in self.guests else self.objects[at]
                for at in here
            ]
            presences = [found for at in here if (found := places[at][segment])]
            when = united(presences) if presences else None
            self.add_node(identity, segment, members, _merged(parts), when)

    def add_node(
        self, identity: int, segment: int, members: Sequence[int], of: Object, when: Presence | None
    ) -> None:
        objects = self.graph.objects
        types = {key(objects[at].type): objects[at].type for at in members}
        self.graph.joined.append(Joined(identity, segment, members, of, (*types.values(),), when))

    def is_semantic(self, at: int) -> bool:
        return self.graph.document.units[self.graph.units[at]].layer == "semantic"


def _unseen(each: Object) -> Object:
    """A speaker in a shot that only the speech reaches."""
    return replace(each, box=None, track=None, colors=None, textures=None)


def _merged(parts: Sequence[Object]) -> Object:
    """One object with all that any of some say. Where they differ, the first holds."""
    if len(parts) == 1:
        return parts[0]
    fields: Sequence[Any] = astuple(parts[0])
    for each in parts[1:]:
        fields = [b if a is None else a for a, b in zip(fields, astuple(each), strict=True)]
    one = Object(*fields)
    if one.text is not None:
        text = "\n".join(dict.fromkeys(each.text for each in parts if each.text))
        one = replace(one, text=text or None)
    if one.properties is not None:
        given = {k: value for each in parts[::-1] for k, value in (each.properties or {}).items()}
        one = replace(one, properties=given or None)
    if one.doubtful:
        one = replace(one, doubtful=all(each.doubtful for each in parts))
    return one
