"""`LOOKS LIKE`: scoring the stored embeddings against a text or a picture."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mddb.database.library import Library
from mddb.errors import LimitError, MediaError
from mddb.ingest.embed import EmbedStep
from mddb.ingest.stamps import lone_stamp, stamp
from mddb.model.document import Document
from mddb.perception.embedding import likeness
from mddb.perception.embedding.siglip import Siglip
from mddb.querylang import bound as b
from mddb.storage.matrix import Matrix, Vectors

LONGEST_EXAMPLE = 60
"""The most seconds of video that a query analyses, for an example that is not in the database."""


class Example:
    """Compares each stored vector with its own at most once, when that is first needed."""

    def __init__(
        self, matrix: Matrix, vectors: Vectors, scale: Callable[[Vectors], Any], least: float
    ) -> None:
        self._matrix, self._vectors, self._scale, self._least = matrix, vectors, scale, least
        self._scores = np.full(len(matrix.docs), np.nan)

    def moments(self, docs: NDArray[Any] | None) -> b.Moments:
        matrix, scores = self._matrix, self._scores
        is_asked = np.ones(len(scores), bool) if docs is None else np.isin(matrix.docs, docs)
        if len(new := np.flatnonzero(is_asked & np.isnan(scores))):
            scores[new] = self._scale(matrix.best_cosines(self._vectors, new))
        at = np.flatnonzero(is_asked & (scores >= self._least))
        columns = matrix.docs, matrix.segments, matrix.starts, matrix.ends, scores
        return b.Moments(*(each[at] for each in columns))


class Likeness:
    """Keeps the matrix for as long as the database stays the same, and recent examples."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._matrix: tuple[int, Matrix] | None = None
        self._of_text = lru_cache(256)(Siglip().concept)
        self._analysed = lru_cache(32)(self._analyse)
        self._step = EmbedStep()

    def example(self, example: str, is_file: bool, least: float) -> Example:
        store = self._library.store
        if self._matrix is None or self._matrix[0] != store.changes:
            self._matrix = store.changes, Matrix(store)
        matrix = self._matrix[1]
        if is_file:
            return Example(matrix, self._of_file(example), likeness.to_picture, least)
        # No answer is worth fetching a model for, where nothing is stored.
        vectors = self._of_text(example)[None] if len(matrix.docs) else np.zeros((0, 0), np.float32)
        return Example(matrix, vectors, partial(likeness.to_text, text=example), least)

    def _of_file(self, name: str) -> Vectors:
        """The vectors of an example: those that are stored, unless the file has changed since."""
        if found := self._of_segment(name):
            return np.array([np.frombuffer(each, "<f4") for each in found])
        path = os.path.abspath(os.path.expanduser(name))  # noqa: PTH100, PTH111 (as uris are made)
        now = stamp(path) if os.path.isfile(path) else None  # noqa: PTH113
        document = self._library.get(name) or self._library.get(path)
        then = document and document.origin and lone_stamp(document.origin.stamp)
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


def _embeddings(document: Document) -> list[bytes]:
    return [each.data for each in document.assets if each.kind == "embedding"]
