"""The answers that a query needs from outside SQL."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from mddb.database.library import Library
from mddb.errors import StorageError
from mddb.model.document import Document
from mddb.querylang.bound import Moments
from mddb.storage import schema

if TYPE_CHECKING:
    from mddb.perception.likeness import Likeness


class Analyses:
    """Keeps the embeddings in one matrix for as long as the database stays the same."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._loaded: tuple[int, Any, Any] | None = None

    def containing(self, example: str | Document) -> Sequence[int]:
        from mddb.database.examples import containing

        return containing(self._library, example)

    def looks_like(self, example: str, is_file: bool, least: float) -> Moments:
        from mddb.ingest.source import FileSource

        picture = next(FileSource(Path(example).expanduser()).pictures([0.0])) if is_file else None
        if not self._library.store.catalog.rows.get(schema.vectors.name):
            return Moments([], [], [], [])
        places, matrix = self._embeddings()
        try:
            if picture is None:
                scores = self._likeness.to_text(example, matrix)
            else:
                scores = self._likeness.to_picture(picture, matrix)
        except ValueError as error:
            raise StorageError("the stored embeddings are from another model") from error
        found = places.filter(scores >= least).to_pydict()
        return Moments(
            found["place"], found["start"], found["end"], scores[scores >= least].tolist()
        )

    @cached_property
    def _likeness(self) -> Likeness:
        from mddb.perception.likeness import Likeness

        return Likeness()

    def _embeddings(self) -> tuple[Any, Any]:
        import numpy as np

        store, vectors = self._library.store, schema.vectors.c
        if self._loaded is None or self._loaded[0] != store.changes:
            table = store.arrow(select(vectors.place, vectors.start, vectors.end, vectors.data))
            data = table["data"].to_pylist()
            if len({len(each) for each in data}) > 1 or len(data[0]) % 4:
                raise StorageError("the stored embeddings are from several models")
            matrix = np.frombuffer(b"".join(data), "<f4").reshape(len(data), -1)
            self._loaded = store.changes, table.drop_columns("data"), matrix
        return self._loaded[1:]
