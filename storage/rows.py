"""Documents as rows of every table. Work is done a column at a time, for many at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sqlalchemy import Table

from mddb.model.batches import sliced
from mddb.model.document import Document, Object
from mddb.model.facets import COLORS, TEXTURES, facet_word
from mddb.model.graph import DOUBTFUL, IN_BOTH, IN_GRAPH, IN_UNIT, Graph
from mddb.model.presence import Presence
from mddb.model.prominence import prominence
from mddb.model.transformation import digests
from mddb.model.words import name_key
from mddb.storage import schema
from mddb.storage.arrow import Columns, from_columns, from_rows
from mddb.storage.batch import Batch, Codes, as_json, unpacked
from mddb.storage.catalog import Catalog, Signature, note_kinds
from mddb.storage.presences import timed_rows
from mddb.storage.texts import AT_ONCE, counted, padded, token_lists
from mddb.storage.trees import tree_tables

_BATCH = 3_000_000
"""How many bytes of documents are turned into columns at once."""
_BUFFER = 105_000_000
"""How many bytes of rows are sorted and stored at once."""
_MOST_WAITING = 500
CROWD = 2_000
"""How many rows with times make a segment crowded."""


def buffered(graphs: Iterable[Graph], catalog: Catalog) -> Iterator[Rows]:
    """The rows of documents, as many at a time as are stored at once.

    A uri that comes again waits for the next buffer, where it replaces the first.
    """
    rows, later = Rows(catalog), {}
    for graph in graphs:
        if graph.document.uri in rows.uris:
            later[graph.document.uri] = graph
        else:
            rows.add(graph)
        if rows.size > _BUFFER or len(later) > _MOST_WAITING:
            rows.settle()
            yield rows
            rows = Rows(catalog)
            while later:
                rows.add(later.popitem()[1])
    rows.settle()
    rows.is_last = not later
    yield rows
    if later:
        yield from buffered(later.values(), catalog)


class Rows:
    """Rows that wait to be stored. Adding them draws ids from the catalog and updates it."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.parts: dict[Table, list[pa.Table]] = {}
        self.uris: set[str] = set()
        self.digests: list[tuple[int, str]] = []
        """Document ids with hashes of their content, by which they inherit transformed trees."""
        self.types: Codes[str | Signature] = Codes()
        self.relations: Codes[str] = Codes()
        self.size = 0
        self.is_last = False
        self._batch = Batch(catalog, self.types, self.relations)

    def add(self, graph: Graph) -> None:
        self.uris.add(graph.document.uri)
        self._batch.add(graph)
        if self._batch.size > _BATCH:
            self.settle()

    def settle(self) -> None:
        """Bring `parts` and the catalog up to date with all that was added."""
        catalog, batch = self.catalog, self._batch
        for table, rows in (*batch.rows.items(), (schema.places, batch.placing.rows)):
            if rows:
                self._keep(table, from_rows(table, rows))
        self._put_trees(batch.trees)
        if batch.labels:
            self._put_nodes(batch)
        catalog.next_place = batch.placing.next
        catalog.next_key += len(batch.labels)
        self._batch = Batch(catalog, self.types, self.relations)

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
        if documents:
            tables = tree_tables(documents, self.catalog.next_element)
            self.catalog.next_element += len(tables[schema.elements])
            names = tables[schema.marks]["name"].unique().to_pylist()
            self.catalog.labels |= {name[1:] for name in names if name[0] == "#"}
            for table, part in tables.items():
                self._keep(table, part)
        if self.catalog.rows.get(schema.transformed.name):
            for doc, document in documents.items():
                self.digests += [(doc, each) for each in digests(document).values()]

    def _put_nodes(self, batch: Batch) -> None:
        count, first = len(batch.labels), self.catalog.next_key
        runs = np.array(batch.placing.runs, np.int32)
        nodes: Columns = {
            "type": np.fromiter(batch.types, np.int32, count),
            "key": np.arange(first, first + count),
            "view": np.full(count, IN_BOTH, np.uint8),
            "confidence": np.frombuffer(batch.confidences),
            "label": pa.array(batch.labels, pa.large_string()),
            **{
                name: np.repeat(runs[:, at], runs[:, 0]) for at, name in enumerate(schema.SCOPES, 1)
            },
        }
        identities = np.arange(count)
        for at, (view, identity) in batch.views.items():
            nodes["view"][at], identities[at] = view, identity
        ids = np.where(nodes["view"] == IN_UNIT, nodes["key"], nodes["key"][identities])
        nodes["view"][batch.doubtful] |= DOUBTFUL
        self.catalog.has_views |= bool(batch.views or batch.doubtful)
        boxes = unpacked(batch.boxes)
        areas = _areas(boxes)
        areas[list(batch.mean_areas)] = list(batch.mean_areas.values())
        standing_out: Any = prominence(areas)  # type: ignore[arg-type]
        certain = np.nan_to_num(nodes["confidence"], nan=1.0)
        nodes["weight"] = (certain * np.nan_to_num(standing_out, nan=1.0)).astype(np.float32)
        timed = np.zeros(count, bool)
        timed[list(batch.presences)] = True
        self._put(schema.nodes, nodes | _box_columns(boxes), np.flatnonzero(~timed))
        if batch.presences:
            self._put_presences(batch.presences, nodes | {"id": ids})
        if batch.relations:
            self._put_edges(batch, nodes, identities, timed)
        for some in sliced(list(batch.described.items()), AT_ONCE):
            self._put_details(dict(some), nodes)

    def _put_presences(self, presences: dict[int, Presence], nodes: Columns) -> None:
        ats, times, boxes = timed_rows(presences)
        columns = {name: column.take(ats) for name, column in nodes.items()} | times
        in_segments = np.unique_counts(columns["segment"]).counts
        self.catalog.has_crowds |= bool(in_segments.max() > CROWD)
        self._put(schema.timed_nodes, columns | _box_columns(boxes))

    def _put_edges(
        self, batch: Batch, nodes: Columns, identities: NDArray[Any], timed: NDArray[np.bool_]
    ) -> None:
        relation, degree = np.fromiter(batch.relations, np.int32), np.fromiter(batch.degrees, float)
        counts, firsts = zip(*batch.shifts, strict=True)
        shift = np.repeat(firsts, counts)
        source, target = (np.fromiter(e, np.int64) + shift for e in (batch.sources, batch.targets))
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

    def _put_details(self, objects: dict[int, Object], nodes: Columns) -> None:
        catalog, described, chosen = self.catalog, list(objects), list(objects.values())
        texts = [each.text for each in chosen]
        words = token_lists(texts)
        terms, owners, counts, positions = counted(words)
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
            "properties": [as_json(each.properties) for each in chosen],
            "colors": _shares([each.colors for each in chosen]),
            "textures": [None if o.textures is None else _bits(o.textures) for o in chosen],
        }
        self._put(schema.details, details)
        postings = {"key": keys[owners], "doc": docs[owners], "length": lengths[owners]}
        self._put(
            schema.postings, postings | {"term": terms, "frequency": counts, "positions": positions}
        )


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


def _shares(objects: Sequence[dict[str, float] | None]) -> pa.Array:
    """For each object whose colours were measured, the share of every colour."""
    measured = [each for each in objects if each is not None]
    words = list(chain.from_iterable(measured))
    column = {word: COLORS.index(facet_word(word)) for word in set(words)}
    firsts = np.repeat(np.arange(len(measured)) * len(COLORS), np.fromiter(map(len, measured), int))
    cells = firsts + np.fromiter(map(column.get, words), int)
    given = np.fromiter(chain.from_iterable(map(dict.values, measured)), float)
    shares = np.bincount(cells, given, len(measured) * len(COLORS)).astype(np.float32)
    missing = np.array([each is None for each in objects])
    offsets = np.append(0, np.cumsum(~missing) * len(COLORS)).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, shares, mask=pa.array(missing))


def _bits(textures: Iterable[str]) -> int:
    return sum({1 << TEXTURES.index(facet_word(word)) for word in textures})
