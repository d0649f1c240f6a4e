"""Documents taken apart into flat lists, for `rows` to turn into columns.

Each is taken apart as it arrives, while it is still in the processor's cache, and can then be
freed. That halves the time of a large import.
"""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from hashlib import sha256
from itertools import chain, starmap
from math import nan
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Table

from mddb.model.document import Document, Object
from mddb.model.graph import IN_GRAPH, IN_UNIT, Graph
from mddb.model.presence import Presence
from mddb.storage import records, schema
from mddb.storage.catalog import Catalog, Signature, note_kinds
from mddb.storage.places import Placing

H = TypeVar("H", bound=Hashable)

_NO_BOX = (nan,) * 4
_BOX = struct.Struct("4d")
_ROW = 100
"""Roughly how many bytes a node, edge or element has in the tables."""


class Codes(dict[H, int], Generic[H]):
    """Numbers things as they are met. The catalog's codes replace these when rows are stored."""

    def __missing__(self, thing: H) -> int:
        self[thing] = len(self)
        return len(self) - 1


class Batch:
    """Nodes are numbered from 0, in the order of their documents' graphs."""

    def __init__(self, catalog: Catalog, types: Codes[str | Signature], relations: Codes[str]):
        self._catalog = catalog
        self._type, self._relation = types.__getitem__, relations.__getitem__
        self._pack = records.packer()
        self.placing = Placing(catalog.next_place)
        self.rows: dict[Table, list[tuple[Any, ...]]] = defaultdict(list)
        self.trees: dict[int, Document] = {}
        self.size = 0
        """Roughly how many bytes it holds."""
        # Of every node:
        self.labels: list[str] = []
        self.types: list[int] = []
        self.confidences = bytearray()
        self.boxes = bytearray()
        # Of some nodes, by their numbers:
        self.views: dict[int, tuple[int, int]] = {}
        """The one view that it is in, and the number of its identity."""
        self.presences: dict[int, Presence] = {}
        self.doubtful: list[int] = []
        self.mean_areas: dict[int, float] = {}
        """Of the boxes of its track."""
        self.described: dict[int, Object] = {}
        """Those that get a row in `details`."""
        # Of every edge:
        self.relations: list[int] = []
        self.sources: list[int] = []
        self.targets: list[int] = []
        self.degrees: list[float] = []
        self.shifts: list[tuple[int, int]] = []
        """A number of consecutive edges, and what to add to the numbers of their ends."""

    def add(self, graph: Graph) -> None:
        first = len(self.labels)
        self.placing.add(graph)
        self._add_record(graph, self.placing.docs[-1], self._catalog.next_key + first)
        objects = graph.objects
        self.types += map(self._type, [each.type for each in objects])
        if graph.joined:
            objects = objects + [node.object for node in graph.joined]
            self.types += [self._type(node.types) for node in graph.joined]
            for at, identity in graph.identities.items():
                self.views[first + at] = IN_UNIT, first + identity
            for at, node in enumerate(graph.joined, first + len(graph.objects)):
                self.views[at] = IN_GRAPH, first + node.identity
        if graph.presences:
            joined = (node.presence for node in graph.joined if node.presence)
            self.presences.update(enumerate(chain(graph.presences, joined), first))
        self._add_objects(objects, first)
        if graph.edges:
            names, sources, targets, degrees = zip(*graph.edges, strict=True)
            self.relations += map(self._relation, names)
            self.sources += sources
            self.targets += targets
            self.degrees += degrees
            self.shifts.append((len(names), first))
        self.size += _ROW * (len(objects) + len(graph.edges) + len(graph.document.tree))

    def _add_objects(self, objects: Sequence[Object], first: int) -> None:
        self.labels += [each.id for each in objects]
        known = [nan if each.confidence is None else each.confidence for each in objects]
        self.confidences += struct.pack(f"{len(known)}d", *known)
        self.boxes += packed([e.box or (e.track[0][1:] if e.track else None) for e in objects])
        for at, each in enumerate(objects, first):
            if each.doubtful:
                self.doubtful.append(at)
            if each.track:
                areas = [(x1 - x0) * (y1 - y0) for _, x0, y0, x1, y1 in each.track]
                self.mean_areas[at] = sum(areas) / len(areas)
            if (
                each.name is not None
                or each.text is not None
                or each.properties
                or each.colors is not None
                or each.textures is not None
            ):
                self.described[at] = each

    def _add_record(self, graph: Graph, doc: int, first_key: int) -> None:
        catalog, each, timed = self._catalog, graph.document, graph.presences is not None
        about = each.uri, each.kind, as_json(each.properties), as_json(each.origin), timed
        record = self._pack(each)
        self.rows[schema.documents].append((doc, *about, first_key, bool(each.tree), record))
        self.size += len(record)
        for position, asset in enumerate(each.assets):
            where = doc, position, asset.segment, self.placing.segments[doc, asset.segment]
            row = *where, asset.kind, asset.start, asset.end, asset.step, asset.data
            if asset.kind == "embedding":
                digest = int.from_bytes(sha256(asset.data).digest()[:8], signed=True)
                self.rows[schema.vectors].append((*row, digest))
            else:
                self.rows[schema.assets].append(row)
            self.size += len(asset.data)
        if each.tree:
            self.trees[doc] = each
        note_kinds(catalog.document_properties, each.properties)
        catalog.timed_documents += timed
        for step in each.origin.pending if each.origin else ():
            catalog.pending[step] = catalog.pending.get(step, 0) + 1


def packed(boxes: Iterable[Sequence[float] | None]) -> bytes:
    """Four doubles for each box, which are NaN where there is none."""
    return b"".join(starmap(_BOX.pack, [box or _NO_BOX for box in boxes]))


def unpacked(doubles: bytes | bytearray) -> NDArray[np.float64]:
    return np.frombuffer(doubles).reshape(-1, 4)


def as_json(value: object) -> str | None:
    return msgspec.json.encode(value).decode() if value else None
