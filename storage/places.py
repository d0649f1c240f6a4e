"""Numbering the places of documents: the document, its scenes, its segments and its units."""

from __future__ import annotations

from typing import Any

from mddb.model.document import Segment
from mddb.model.graph import WHOLE, Graph
from mddb.model.presence import covering

_DOC, _SCENE, _SEGMENT, _UNIT = range(4)


class Placing:
    """The rows of `places` for some documents, and where each of their nodes lies."""

    def __init__(self, first: int) -> None:
        self.next = first
        self.rows: list[tuple[Any, ...]] = []
        self.docs: list[int] = []
        self.segments: dict[tuple[int, str], int] = {}
        self.runs: list[tuple[int, ...]] = []
        """A number of consecutive nodes, and their document, scene, segment and unit."""

    def add(self, graph: Graph) -> None:
        """A document shares its id with its whole segment, and a scene with its first segment."""
        document, doc = graph.document, self.next
        timed = graph.presences is not None
        self.docs.append(doc)
        scenes: dict[str | int, list[int]] = {}
        for position, segment in enumerate(graph.segments):
            scenes.setdefault(segment.scene or position, []).append(position)
            self.segments[doc, segment.id] = doc + position
        ids = {at: (doc, doc + each[0], doc + at) for each in scenes.values() for at in each}

        def put(scope: int, at: int, times: Segment, listed: bool, *unit: Any) -> None:
            number, name, layer = unit or (None, None, None)
            segment = graph.segments[at]
            where = scope, number or ids[at][scope], *ids[at], number, timed, listed, document.uri
            names = segment.scene, segment.id or None, name, layer
            self.rows.append((*where, *names, times.start, times.end, segment.page))

        put(_DOC, WHOLE, graph.segments[WHOLE], True)
        for positions in scenes.values():
            listed = positions != [WHOLE] or _whole_is_listed(graph)
            if listed or WHOLE in graph.homes:
                shots = [graph.segments[at] for at in positions]
                put(_SCENE, positions[0], covering(shots) if shots[1:] else shots[0], listed)
                for at, shot in zip(positions, shots, strict=True):
                    put(_SEGMENT, at, shot, listed)
        first = doc + len(graph.segments)
        for number, (unit, home) in enumerate(zip(document.units, graph.homes, strict=True), first):
            put(_UNIT, home, graph.segments[home], True, number, unit.id, unit.layer)
            self.runs.append((len(unit.objects), *ids[home], number))
        for node in graph.joined:
            self.runs.append((1, *ids[node.segment], first + graph.units[node.members[0]]))
        self.next = first + len(document.units)


def _whole_is_listed(graph: Graph) -> bool:
    """Whether `SELECT *` gives the whole segment: not beside shots, if only the file is in it."""
    if len(graph.segments) == 1:
        return True
    units = graph.document.units
    staying = [node.members[0] for node in graph.joined if node.segment == WHOLE]
    staying += [at for at in range(len(graph.objects)) if at not in graph.identities]
    homed = {graph.units[at] for at in staying}
    return any(graph.homes[at] == WHOLE and units[at].layer != "physical" for at in homed)
