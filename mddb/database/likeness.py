"""`LOOKS LIKE`: scoring the stored embeddings, and finding the best rows without sorting all."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from mddb.database.library import Library
from mddb.errors import LimitError, MediaError
from mddb.ingest.embed import EmbedStep
from mddb.ingest.walk import stamp
from mddb.model.document import Document
from mddb.perception.embedding import likeness
from mddb.perception.embedding.siglip import Siglip
from mddb.querylang import bound as b
from mddb.storage.matrix import Matrix, Vectors

LONGEST_EXAMPLE = 60
"""The most seconds of video that a query analyses, for an example that is not in the database."""
SHORTLIST = 150
"""How many moments are tried at first for each row that is asked for."""
_ROUNDING = 1e-6

Rows = list[tuple[Any, ...]]


class Likeness:
    """Keeps the matrix for as long as the database stays the same, and recent examples."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._matrix: tuple[int, Matrix] | None = None
        self._of_text = lru_cache(256)(Siglip().concept)
        self._analysed = lru_cache(32)(self._analyse)
        self._step = EmbedStep()

    def moments(self, example: str, is_file: bool, least: float) -> b.Moments:
        store = self._library.store
        if self._matrix is None or self._matrix[0] != store.changes:
            self._matrix = store.changes, Matrix(store)
        matrix = self._matrix[1]
        if is_file:
            scores = likeness.to_picture(matrix.best_cosines(self._of_file(example)))
        elif len(matrix.docs):
            scores = likeness.to_text(matrix.best_cosines(self._of_text(example)[None]), example)
        else:  # No answer is worth fetching a model for.
            scores = np.zeros(0)
        found = b.Moments(matrix.docs, matrix.segments, matrix.starts, matrix.ends, scores)
        return _chosen(found, scores >= least)

    def _of_file(self, name: str) -> Vectors:
        """The vectors of an example: those that are stored, unless the file has changed since."""
        if found := self._of_segment(name):
            return np.array([np.frombuffer(each, "<f4") for each in found])
        path = os.path.abspath(os.path.expanduser(name))  # noqa: PTH100, PTH111 (as uris are made)
        now = stamp(path, ()) if os.path.isfile(path) else None  # noqa: PTH113
        document = self._library.get(name) or self._library.get(path)
        then = document and document.origin and document.origin.stamp.partition(",")[0]
        if not (document and _embeddings(document) and now in (None, then)):
            try:
                document = self._analysed(path, now)
            except MediaError as error:
                raise MediaError(f"cannot use {path} as an example: {error}") from error
        return np.array([np.frombuffer(each, "<f4") for each in _embeddings(document)])

    def _of_segment(self, name: str) -> list[bytes]:
        """The stored vectors of `uri#segment`. Either part may have a `#` of its own."""
        for at in (at for at, each in enumerate(name[:4096]) if each == "#"):
            document = self._library.get(name[:at])
            assets = document.assets if document else ()
            found = [x.data for x in assets if (x.kind, x.segment) == ("embedding", name[at + 1 :])]
            if found:
                return found
        return []

    def _analyse(self, path: str, _stamp: str | None) -> Document:
        from mddb.ingest.source import FileSource
        from mddb.ingest.structure import StructureStep
        from mddb.perception.media.container import declared_duration

        source = FileSource(path, ())
        if source.reader and (declared_duration(Path(path)) or 0) > LONGEST_EXAMPLE:
            raise LimitError(
                f"{path} plays for over {LONGEST_EXAMPLE} seconds; "
                "ingest it first, or give a still as the example"
            )
        document = StructureStep().run(source, Document(path))
        if not self._step.accepts(document):
            raise MediaError("it is neither a picture nor a video")
        return self._step.run(source, document)


def best_rows(query: b.Query, fetch: Callable[[b.Query], Rows]) -> Rows:
    """The rows of a query with `LOOKS LIKE`, from the documents that look most alike if possible.

    A row depends on its own document alone, and cannot rank above that document's best moment. So
    once the last row that is asked for beats every document left out, the answer is exact.
    """
    nodes = query.pattern.nodes
    node = next(each for each in nodes if each.is_condition)
    order = query.order[0] if query.order else b.Order(b.Field("number", "row", "score"), True)
    roots = {"score": len(nodes), "likeness": 1}
    root = next((n for x, n in roots.items() if order.expression == b.Field("number", "row", x)), 0)
    is_plain = not (query.partial or query.grouped or query.gives_units)
    if not (query.limit and root and order.descending and is_plain):
        return fetch(query)
    assert isinstance(node.stands_for, b.Likeness)
    found = node.stands_for.found
    docs, scores = (
        np.concatenate([getattr(x, name) for x in found]) for name in ("docs", "scores")
    )
    count = SHORTLIST * (query.limit + query.offset)
    while 4 * count < len(scores):
        edge = np.partition(scores, -count)[-count]
        kept = tuple(_chosen(each, np.isin(each.docs, docs[scores >= edge])) for each in found)
        fewer = (replace(x, stands_for=b.Likeness(kept)) if x is node else x for x in nodes)
        pattern = replace(query.pattern, nodes=tuple(fewer))
        items = (*query.items, b.Item("", order.expression))
        rows = fetch(replace(query, pattern=pattern, items=items))
        if len(rows) == query.limit and rows[-1][-1] > edge ** (1 / root) + _ROUNDING:
            return [row[:-1] for row in rows]
        # The rows that came show how rarely the rest of the query holds.
        count *= max(4, 3 * query.limit // (len(rows) + 1))
    return fetch(query)


def _chosen(moments: b.Moments, mask: Any) -> b.Moments:
    at = np.flatnonzero(mask)
    return moments if len(at) == len(mask) else b.Moments(*(column[at] for column in moments))


def _embeddings(document: Document) -> list[bytes]:
    return [each.data for each in document.assets if each.kind == "embedding"]
