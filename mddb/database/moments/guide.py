"""Finding a row's objects in its document, and the instant that shows them best."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cached_property, partial
from itertools import accumulate, cycle
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from mddb.database.display import is_match
from mddb.database.moments import COLORS, Mark, Moment
from mddb.errors import DocumentError, suggest
from mddb.model.document import Box, Document, Layer, Object, Origin, Segment, Unit
from mddb.model.document import Mapping as UnitMapping
from mddb.model.embedded import MARKUP, medium_of
from mddb.model.graph import Graph, graph_of
from mddb.model.presence import INSTANT, Piece, presence, span, whole
from mddb.storage import records

Values = Mapping[str, Any]
"""A row by its columns' names."""

_KINDS = {"shot": "video", "audio": "audio"}
_NONE = msgspec.Raw(b"[]")


class _UnreadUnit(msgspec.Struct, gc=False):
    id: str
    layer: Layer
    segment: str | None = None
    objects: msgspec.Raw = _NONE


class _Outline(msgspec.Struct):
    """A record without its objects decoded, which in a long film is most of the work."""

    uri: str
    kind: str = Document("?").kind
    properties: dict[str, Any] = {}
    segments: tuple[Segment, ...] = ()
    units: tuple[_UnreadUnit, ...] = ()
    mappings: msgspec.Raw = _NONE
    origin: Origin | None = None


class _Node(NamedTuple):
    object: Object
    pieces: Sequence[Piece]


class _Place:
    """The graph of one segment, with its nodes by id: joined ones first, then each as given."""

    def __init__(self, graph: Graph, segment: Segment) -> None:
        self._graph, self._segment = graph, segment
        self._numbers: dict[str, list[int]] = defaultdict(list)
        count = len(graph.objects)
        for node in (*range(count, count + len(graph.joined)), *range(count)):
            self._numbers[graph.object(node).id].append(node)

    def find(self, match: Values, unit: str | None) -> _Node | None:
        graph, count = self._graph, len(self._graph.objects)
        for at in self._numbers.get(match["id"], ()):
            if unit in (None, graph.document.units[graph.units[graph.members(at)[0]]].id):
                each, joined = graph.object(at), at >= count and graph.joined[at - count].presence
                node = _Node(each, (joined or presence(each, self._segment)).pieces)
                if _fits(match, node):
                    return node
        return None


class Guide:
    """A document by its segments. It joins objects only in those that are asked for."""

    def __init__(self, record: bytes, speech: Container[str]) -> None:
        self._record, self._speech = record, speech
        found = records.unpack_as(record, _Outline)
        self._unread_mappings = found.mappings
        self._bare = Document(
            found.uri, found.kind, found.properties, found.segments, origin=found.origin
        )
        self._segments = {each.id: each for each in found.segments}
        self._unread: dict[str, list[_UnreadUnit]] = defaultdict(list)
        for unit in found.units:
            self._unread[unit.segment or ""].append(unit)
        self._homes = {unit.id: unit.segment for unit in found.units}
        self._places: dict[str, _Place] = {}

    @cached_property
    def document(self) -> Document:
        return records.unpack(self._record)

    @cached_property
    def graph(self) -> Graph:
        return graph_of(self.document, self._speech)

    def segment(self, name: str) -> Segment:
        if name not in self._segments:
            hint = suggest(name, self._segments)
            raise DocumentError(f'"{self._bare.uri}" has no segment "{name}"{hint and "; "}{hint}')
        return self._segments[name]

    def moment(
        self, row: Values, thumbnail: Callable[[str], bytes | None], database: Path | None
    ) -> Moment:
        matches = [each for value in row.values() for each in _matches_in(value)]
        matches += [{"id": each} for each in (row.get("objects") if "unit" in row else None) or ()]
        start, end = row.get("start"), row.get("end")
        window = -inf if start is None else start, inf if end is None else end
        window = next((tuple(each["holds"]) for each in matches if each.get("holds")), window)
        candidates = self._candidates(row, window)
        home, nodes = self._locate(matches, candidates, row.get("unit"))
        time = _instant([span(home), window], nodes, _keyframe(home))
        segment = home if home.id else self._on_show(time, candidates)
        if not home.id:
            time = _instant([span(segment), window], nodes, _keyframe(segment))
        marks = [_mark(match, node, time) for match, node in zip(matches, nodes, strict=True)]
        if start is None and end is None:
            start, end = home.start, home.end
        document = self._bare
        medium = medium_of(segment.id) if document.kind == MARKUP else ""
        return Moment(
            document.uri,
            _KINDS.get(segment.kind, "image") if medium else document.kind,
            _path(document.uri, medium),
            document.origin is not None,
            segment.id or None,
            start,
            end,
            segment.page,
            time,
            _keyframe(segment),
            tuple(m._replace(color=c) for m, c in zip(dict.fromkeys(marks), cycle(COLORS))),
            partial(thumbnail, segment.id),
            database,
        )

    def _candidates(self, row: Values, window: tuple[float, float]) -> list[Segment]:
        """The segments that a row may lie in. One of a scene names only the first of them."""
        if row.get("unit") in self._homes:
            home = self._homes[row["unit"]]
            return [self.segment(home) if home else whole(self._bare)]
        start, end = window
        scene, page = None, row.get("page")
        if (named := row.get("segment")) is not None:
            first = self.segment(named)
            if (scene := first.scene) is None or not span(first)[1] < end - INSTANT < inf:
                return [first]
        ended, begun = self._bounds
        near = self._bare.segments[bisect_right(ended, start) : bisect_right(begun, max(window))]
        found = [
            s
            for s in near
            if scene in (None, s.scene) and page in (None, s.page)
            if span(s)[1] > start and (span(s)[0] < end or span(s)[0] <= start)
        ]
        if page is not None and found:
            return found
        return [whole(self._bare), *found]

    @cached_property
    def _bounds(self) -> tuple[list[float], list[float]]:
        """For each segment, the last end up to it and the first start from it on. Both ascend."""
        spans = [span(each) for each in self._bare.segments]
        starts = accumulate((start for start, _ in reversed(spans)), min)
        return list(accumulate((end for _, end in spans), max)), list(starts)[::-1]

    def _locate(
        self, matches: list[Values], candidates: list[Segment], unit: str | None
    ) -> tuple[Segment, list[_Node | None]]:
        """The first segment that shows a match or else holds one, and each match's node there."""
        best: tuple[Segment, list[_Node | None]] | None = None
        for segment in candidates if matches else ():
            nodes = [self._place(segment).find(each, unit) for each in matches]
            if any(piece.box for node in nodes if node for piece in node.pieces):
                return segment, nodes
            if best is None and any(nodes):
                best = segment, nodes
        return best or (candidates[0], [None] * len(matches))

    def _on_show(self, time: float | None, candidates: list[Segment]) -> Segment:
        """What pictures the whole document. A web page is not any of the media in it."""
        if self._bare.kind == MARKUP:
            return candidates[0]
        segments = candidates[1:] or self._bare.segments or candidates
        return next((s for s in segments if time is None or time < span(s)[1]), segments[-1])

    def _place(self, segment: Segment) -> _Place:
        if segment.id not in self._places:
            self._places[segment.id] = _Place(self._graph(segment), segment)
        return self._places[segment.id]

    def _graph(self, segment: Segment) -> Graph:
        units = [
            Unit(u.id, u.layer, u.segment, msgspec.json.decode(u.objects, type=tuple[Object, ...]))
            for u in self._unread.get(segment.id, ())
        ]
        names = {each.id for each in units}
        mappings = (m for name in names for m in self._mappings[name] if m.target.unit in names)
        part = replace(
            self._bare,
            segments=(segment,) if segment.id else (),
            units=tuple(units),
            mappings=tuple(mappings),
        )
        return graph_of(part, self._speech)

    @cached_property
    def _mappings(self) -> dict[str, list[UnitMapping]]:
        found = defaultdict(list)
        for each in msgspec.json.decode(self._unread_mappings, type=list[UnitMapping]):
            found[each.source.unit].append(each)
        return found


def _matches_in(value: Any) -> list[Values]:
    return list(filter(is_match, value if isinstance(value, list) else [value]))


def _fits(match: Values, node: _Node) -> bool:
    """An id is unique only within its unit."""
    each, box = node.object, match.get("box")
    if match.get("confidence", each.confidence) != each.confidence:
        return False
    if "box" not in match:
        return True
    boxes = [piece.box for piece in node.pieces if piece.box]
    near = (max(abs(a - b) for a, b in zip(box or (), it, strict=True)) < 1e-5 for it in boxes)
    return any(near) if box else not boxes and match.get("text") == each.text


def _keyframe(segment: Segment) -> float | None:
    time = (segment.properties or {}).get("keyframe")
    return time if segment.start is not None and isinstance(time, int | float) else None


def _instant(
    limits: list[tuple[float, float]], nodes: list[_Node | None], keyframe: float | None
) -> float | None:
    """A time within the limits at which as many nodes as may be are seen."""
    start, end = max(each[0] for each in limits), min(each[1] for each in limits)
    if start == -inf:
        return None
    seen = [[piece for piece in node.pieces if piece.box] for node in nodes if node]
    end = start if end == inf else max(start, end)
    times = [keyframe] if keyframe is not None and start <= keyframe < end else []
    times.append((start + end) / 2)
    for pieces in seen:
        during = [(max(start, p.start), min(end, p.end)) for p in pieces]
        during = [each for each in during if each[0] < each[1]]
        times += [sum(during[len(during) // 2]) / 2] if during else []
    return max(times, key=lambda time: sum(_box_at(pieces, time) is not None for pieces in seen))


def _box_at(pieces: Sequence[Piece], time: float | None) -> Box | None:
    return next((p.box for p in pieces if time is None or p.start <= time < p.end), None)


def _mark(match: Values, node: _Node | None, time: float | None) -> Mark:
    own = node.object if node else Object(match["id"], "Entity")
    about = (match.get(name, getattr(own, name)) for name in ("type", "name", "text", "confidence"))
    box = _box_at(node.pieces, time) if node else None
    return Mark._make((match["id"], *about, box, match.get("variable"), ""))


def _path(uri: str, medium: str) -> Path | None:
    if not (path := Path(uri)).is_absolute():
        return None
    if not medium:
        return path
    from mddb.ingest.markup.links import DATA, path_of

    return None if medium.startswith(DATA) else path_of(path, medium)
