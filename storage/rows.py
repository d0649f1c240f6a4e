"""Documents as rows of every table. Work is done a column at a time, for many at once."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from hashlib import sha256
from itertools import chain
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sqlalchemy import Table

from mddb.model.document import Document, Object
from mddb.model.facets import COLORS, TEXTURES, facet_word
from mddb.model.graph import DOUBTFUL, IN_BOTH, IN_GRAPH, IN_UNIT, Graph
from mddb.model.presence import Presence
from mddb.model.prominence import prominence
from mddb.model.words import name_key
from mddb.storage import records, schema
from mddb.storage.arrow import Columns, from_columns, from_rows
from mddb.storage.catalog import Catalog, Signature, note_kinds
from mddb.storage.places import Placing
from mddb.storage.texts import counted, padded, token_lists
from mddb.storage.trees import tree_tables

H = TypeVar("H", bound=Hashable)

_NO_BOX = (np.nan,) * 4


class Codes(dict[H, int], Generic[H]):
    """Numbers things as they are met. The catalog's codes replace these when rows are stored."""

    def __missing__(self, thing: H) -> int:
        self[thing] = len(self)
        return len(self) - 1

    def of(self, things: Sequence[H]) -> NDArray[np.int32]:
        return np.fromiter(map(self.__getitem__, things), np.int32, len(things))


class Rows:
    """Rows that wait to be stored. Adding them draws ids from the catalog and updates it."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.parts: dict[Table, list[pa.Table]] = {}
        self.uris: set[str] = set()
        self.types: Codes[str | Signature] = Codes()
        self.relations: Codes[str] = Codes()
        self.size = 0

    def add(self, graphs: Sequence[Graph]) -> None:
        catalog = self.catalog
        placing = Placing(catalog.next_place)
        objects: list[Object] = []
        types: list[str | Signature] = []
        offsets = []
        for graph in graphs:
            offsets.append(len(objects))
            placing.add(graph)
            objects += graph.objects
            types += [each.type for each in graph.objects]
            for node in graph.joined:
                objects.append(node.object)
                types.append(node.types)
        self._put_records(graphs, placing, offsets)
        self._put_rows(schema.places, placing.rows)
        self._put_trees(
            {doc: each.document for doc, each in zip(placing.docs, graphs, strict=True)}
        )
        runs = np.array(placing.runs, np.int32).reshape(-1, 1 + len(schema.SCOPES))
        nodes: Columns = {
            "type": self.types.of(types),
            "key": np.arange(catalog.next_key, catalog.next_key + len(objects)),
            "view": np.full(len(objects), IN_BOTH, np.uint8),
            "confidence": np.array([each.confidence for each in objects], np.float64),
            "label": pa.array([each.id for each in objects], pa.large_string()),
        }
        for position, scope in enumerate(schema.SCOPES, 1):
            nodes[scope] = np.repeat(runs[:, position], runs[:, 0])
        self._put_graphs(graphs, offsets, objects, nodes)
        self._put_details(objects, nodes)
        catalog.next_place = placing.next
        catalog.next_key += len(objects)

    def _put(self, table: Table, columns: Columns, chosen: NDArray[Any] | None = None) -> None:
        if chosen is None or len(chosen):
            part = from_columns(table, columns)
            self._keep(
                table, part if chosen is None or len(chosen) == len(part) else part.take(chosen)
            )

    def _keep(self, table: Table, part: pa.Table) -> None:
        if len(part):
            self.parts.setdefault(table, []).append(part)
            self.size += part.nbytes

    def _put_trees(self, documents: dict[int, Document]) -> None:
        if documents := {doc: each for doc, each in documents.items() if each.tree}:
            tables = tree_tables(documents, self.catalog.next_element)
            self.catalog.next_element += len(tables[schema.elements])
            names = tables[schema.marks]["name"].unique().to_pylist()
            self.catalog.labels |= {name[1:] for name in names if name[0] == "#"}
            for table, part in tables.items():
                self._keep(table, part)

    def _put_rows(self, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        if rows:
            self._keep(table, from_rows(table, rows))

    def _put_records(self, graphs: Sequence[Graph], placing: Placing, offsets: list[int]) -> None:
        catalog = self.catalog
        packed = records.pack(graph.document for graph in graphs)
        rows: dict[Table, list[tuple[Any, ...]]] = {
            table: [] for table in (schema.documents, schema.assets, schema.vectors)
        }
        for graph, doc, offset, record in zip(graphs, placing.docs, offsets, packed, strict=True):
            each, timed = graph.document, graph.presences is not None
            about = each.uri, each.kind, _json(each.properties), _json(each.origin), timed
            first = catalog.next_key + offset
            rows[schema.documents].append((doc, *about, first, bool(each.tree), record))
            for position, asset in enumerate(each.assets):
                where = doc, position, asset.segment, placing.segments[doc, asset.segment]
                row = *where, asset.kind, asset.start, asset.end, asset.step, asset.data
                if asset.kind == "embedding":
                    digest = int.from_bytes(sha256(asset.data).digest()[:8], signed=True)
                    rows[schema.vectors].append((*row, digest))
                else:
                    rows[schema.assets].append(row)
            self.uris.add(each.uri)
            note_kinds(catalog.document_properties, each.properties)
            catalog.timed_documents += timed
            for step in each.origin.pending if each.origin else ():
                catalog.pending[step] = catalog.pending.get(step, 0) + 1
        for table, found in rows.items():
            self._put_rows(table, found)

    def _put_graphs(
        self, graphs: Sequence[Graph], offsets: list[int], objects: list[Object], nodes: Columns
    ) -> None:
        boxes = _boxes([each.box or _first_box(each) for each in objects])
        areas = _areas(boxes)
        identities = np.arange(len(objects))
        timed = np.zeros(len(objects), bool)
        presences: dict[int, Presence] = {}
        for graph, offset in zip(graphs, offsets, strict=True):
            for at, identity in graph.identities.items():
                identities[offset + at] = offset + identity
                nodes["view"][offset + at] = IN_UNIT
            for at, node in enumerate(graph.joined, offset + len(graph.objects)):
                identities[at] = offset + node.identity
                nodes["view"][at] = IN_GRAPH
            if graph.presences:
                joined = (node.presence for node in graph.joined if node.presence)
                presences.update(enumerate(chain(graph.presences, joined), offset))
        ids = np.where(nodes["view"] == IN_UNIT, nodes["key"], nodes["key"][identities])
        nodes["view"][[at for at, each in enumerate(objects) if each.doubtful]] |= DOUBTFUL
        self.catalog.has_views |= bool((nodes["view"] != IN_BOTH).any())
        for at in presences:
            timed[at] = True
            if track := objects[at].track:
                areas[at] = _areas(_boxes([row[1:] for row in track])).mean()
        standing_out: Any = prominence(areas)  # type: ignore[arg-type]
        certain = np.nan_to_num(nodes["confidence"], nan=1.0)
        nodes["weight"] = (certain * np.nan_to_num(standing_out, nan=1.0)).astype(np.float32)
        self._put(schema.nodes, nodes | _box_columns(boxes), np.flatnonzero(~timed))
        if presences:
            self._put_presences(presences, nodes | {"id": ids})
        self._put_edges(graphs, offsets, nodes, identities, timed)

    def _put_presences(self, presences: dict[int, Presence], nodes: Columns) -> None:
        rows: list[tuple[Any, ...]] = []
        for at, found in presences.items():
            whole = found.start, found.end
            if len(found.pieces) == 1:
                every = schema.HEAD | schema.STRETCH | schema.PIECE
                rows.append((at, every, *found.pieces[0], *whole))
                continue
            box = next((piece.box for piece in found.pieces if piece.box), None)
            for position, stretch in enumerate(found.stretches()):
                role = schema.STRETCH | (0 if position else schema.HEAD)
                rows.append((at, role, *stretch, box, *whole))
            rows += [(at, schema.PIECE, *piece, *whole) for piece in found.pieces]
        ats, roles, t0, t1, boxes, start, end = zip(*rows, strict=True)
        chosen = np.array(ats)
        columns = {name: column.take(chosen) for name, column in nodes.items()}
        columns |= {"role": roles, "t0": t0, "t1": t1, "start": start, "end": end}
        self._put(schema.timed_nodes, columns | _box_columns(_boxes([b or _NO_BOX for b in boxes])))

    def _put_edges(
        self,
        graphs: Sequence[Graph],
        offsets: list[int],
        nodes: Columns,
        identities: NDArray[Any],
        timed: NDArray[np.bool_],
    ) -> None:
        edges = list(chain.from_iterable(graph.edges for graph in graphs))
        if not edges:
            return
        flat: list[Any] = list(chain.from_iterable(edges))
        relation, degree = self.relations.of(flat[0::4]), np.array(flat[3::4], np.float64)
        shift = np.repeat(offsets, [len(graph.edges) for graph in graphs])
        source, target = (np.fromiter(flat[end::4], np.int64) + shift for end in (1, 2))
        moved = (identities[source] != source) | (identities[target] != target)
        view = np.where(moved, IN_UNIT, IN_BOTH)
        source, target = (np.append(end, identities[end[moved]]) for end in (source, target))
        doubt = (nodes["view"][source] | nodes["view"][target]) & DOUBTFUL
        columns = {
            "relation": np.append(relation, relation[moved]),
            "degree": np.append(degree, degree[moved]),
            "view": np.append(view, np.full(moved.sum(), IN_GRAPH)) | doubt,
            **{scope: nodes[scope][source] for scope in schema.SCOPES},
        }
        for name, end in ("source", source), ("target", target):
            columns[name] = nodes["key"][end]
            columns[f"{name}_type"] = nodes["type"][end]
            columns[f"{name}_weight"] = nodes["weight"][end]
        self._put(schema.edges, columns, np.flatnonzero(~timed[source]))
        self._put(schema.timed_edges, columns, np.flatnonzero(timed[source]))

    def _put_details(self, objects: list[Object], nodes: Columns) -> None:
        catalog = self.catalog
        described = [
            at
            for at, each in enumerate(objects)
            if each.name is not None
            or each.text is not None
            or each.properties
            or each.colors is not None
            or each.textures is not None
        ]
        if not described:
            return
        chosen = [objects[at] for at in described]
        texts = [each.text for each in chosen]
        words = token_lists(texts)
        terms, owners, counts = counted(words)
        lengths = np.bincount(owners, counts, len(chosen)).astype(np.int32)
        catalog.texts += int(np.count_nonzero(lengths))
        catalog.tokens += int(lengths.sum())
        for each in chosen:
            if each.properties:
                note_kinds(catalog.object_properties, each.properties)
        keys, docs = nodes["key"][described], nodes["doc"][described]
        details = {
            "key": keys,
            "doc": docs,
            "name": [each.name for each in chosen],
            "name_key": [each.name and name_key(each.name) for each in chosen],
            "text": texts,
            "tokens": padded(words),
            "length": pa.array(lengths, mask=lengths == 0),
            "properties": [_json(each.properties) for each in chosen],
            "colors": [None if each.colors is None else _shares(each.colors) for each in chosen],
            "textures": [None if o.textures is None else _bits(o.textures) for o in chosen],
        }
        self._put(schema.details, details)
        postings = {"key": keys[owners], "doc": docs[owners], "length": lengths[owners]}
        self._put(schema.postings, postings | {"term": terms, "frequency": counts})


def _json(value: object) -> str | None:
    return msgspec.json.encode(value).decode() if value else None


def _first_box(each: Object) -> tuple[float, ...]:
    return each.track[0][1:] if each.track else _NO_BOX


def _boxes(boxes: Sequence[Iterable[float]]) -> NDArray[np.float64]:
    return np.fromiter(chain.from_iterable(boxes), np.float64, 4 * len(boxes)).reshape(-1, 4)


def _areas(boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def _box_columns(boxes: NDArray[np.float64]) -> Columns:
    x0, y0, x1, y1 = np.nan_to_num(boxes).T * schema.GRID
    missing = np.isnan(boxes[:, 0])
    sides = {"x0": x0, "y0": y0, "x1": x1, "y1": y1, "cx": (x0 + x1) / 2, "cy": (y0 + y1) / 2}
    return {
        name: pa.array(np.rint(side).astype(np.int32), mask=missing if missing.any() else None)
        for name, side in sides.items()
    }


def _shares(colors: dict[str, float]) -> list[float]:
    shares = [0.0] * len(COLORS)
    for word, share in colors.items():
        shares[COLORS.index(facet_word(word))] += share
    return shares


def _bits(textures: Iterable[str]) -> int:
    return sum({1 << TEXTURES.index(facet_word(word)) for word in textures})
