"""All stored vectors as one matrix, which a large database keeps in a file beside its own.

The file is a cache. Its rows are found by the digests of their bytes and not by any version, so no
rollback, restored backup or copy of another database can make it give a wrong vector.
"""

from __future__ import annotations

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sqlalchemy import select

from mddb.drafts import drafted
from mddb.errors import StorageError
from mddb.storage import schema
from mddb.storage.store import Store

Vectors = NDArray[np.float32]

LEAST = 5_000
"""Fewer vectors than this are read from the database in a few milliseconds, and get no file."""
_BLOCK = 16_384
_FEW = 0.3
"""Picking out a larger share of a block takes longer than comparing all of it."""
_UNSAVED = 0.1
"""The share of the vectors that may be newer than the file before it is made again."""


class Matrix:
    """The vectors as they are now. Each has an entry in `docs`, `segments`, `starts` and `ends`."""

    def __init__(self, store: Store) -> None:
        c = schema.vectors.c
        listed = store.arrow(select(c.doc, c.place, c.start, c.end, c.digest))
        *columns, digests = listed.columns
        self.docs, self.segments, self.starts, self.ends = (each.to_numpy() for each in columns)
        file = store.vectors_file
        blocks = _mapped(file) if file else []
        # What a transaction has written may yet be rolled back, so it must not reach the file.
        if file and not store.in_transaction and self._is_due(digests, blocks):
            with suppress(OSError):  # In a folder that cannot be written, memory will do.
                blocks = _saved(store, file, len(listed))
        if (first := self._first_unsaved(digests, blocks)) is not None:
            with _read(store, first) as newer:
                blocks += newer
        self._rows = pc.index_in(digests, _digests(blocks)).to_numpy()
        self._blocks = [_floats(each["data"]) for each in blocks]
        if len({block.shape[1] for block in self._blocks}) > 1:
            raise _foreign()

    def best_cosines(self, examples: Vectors, chosen: NDArray[np.intp]) -> Vectors:
        """For each of some vectors, its greatest product with any row of `examples`."""
        if self._blocks and self._blocks[0].shape[1] != examples.shape[1]:
            raise _foreign()

        rows, starts = self._rows[chosen], np.cumsum([0, *map(len, self._blocks)])
        is_wanted, cosines = np.zeros(starts[-1], bool), np.empty(starts[-1], np.float32)
        is_wanted[rows] = True

        def compare(block: Vectors, start: int) -> None:
            wanted = np.flatnonzero(is_wanted[start : start + len(block)])
            at = wanted if len(wanted) < _FEW * len(block) else slice(None)
            # Not `@`: the threads of BLAS spin while they wait, and crawl on a busy machine.
            products = np.vecdot(block[at, None], examples)
            cosines[start : start + len(block)][at] = products.max(axis=1)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(compare, self._blocks, starts))
        return np.asarray(cosines[rows])

    def _first_unsaved(self, digests: pa.ChunkedArray, blocks: list[pa.RecordBatch]) -> int | None:
        """The first document that has a vector which the blocks lack."""
        docs = self.docs[~pc.is_in(digests, _digests(blocks)).to_numpy()]
        return int(docs.min()) if len(docs) else None

    def _is_due(self, digests: pa.ChunkedArray, blocks: list[pa.RecordBatch]) -> bool:
        """Whether the file holds a deleted vector, or lacks too many."""
        if not pc.is_in(_digests(blocks), digests).to_numpy().all():
            return True
        first = self._first_unsaved(digests, blocks)
        unsaved = 0 if first is None else np.count_nonzero(self.docs >= first)
        return bool(unsaved >= max(LEAST, _UNSAVED * len(digests)))


def _read(store: Store, first: int = 0) -> AbstractContextManager[pa.RecordBatchReader]:
    """The vectors of the documents from `first` on."""
    query = f"SELECT digest, data FROM {schema.vectors.name} WHERE doc >= {first}"
    return store.streamed(query, _BLOCK)


def _saved(store: Store, file: Path, count: int) -> list[pa.RecordBatch]:
    """Make the file again, whole or not at all, and no more readable than the database is."""
    file.unlink(missing_ok=True)
    if count < LEAST or not store.path:
        return []
    with drafted(file) as draft, _read(store) as blocks:
        with draft.open("wb") as stream, pa.ipc.new_file(stream, blocks.schema) as writer:
            for block in blocks:
                writer.write(block)
        shutil.copymode(store.path, draft)
    return _mapped(file)


def _mapped(file: Path) -> list[pa.RecordBatch]:
    """The blocks of a file, which the system reads as they are used. A damaged file has none."""
    try:
        reader = pa.ipc.open_file(pa.memory_map(str(file)))
        return [reader.get_batch(at) for at in range(reader.num_record_batches)]
    except (OSError, pa.ArrowException):
        return []


def _digests(blocks: list[pa.RecordBatch]) -> pa.ChunkedArray:
    return pa.chunked_array([each["digest"] for each in blocks], pa.int64())


def _floats(data: pa.Array) -> Vectors:
    """The bytes of a column, as they lie, in a row for each value."""
    lengths = pc.min_max(pc.binary_length(data)).as_py()
    if lengths["min"] != lengths["max"] or lengths["min"] % 4 or not lengths["min"]:
        raise _foreign()
    width = lengths["min"] // 4
    return np.frombuffer(data.buffers()[2], "<f4", len(data) * width).reshape(-1, width)


def _foreign() -> StorageError:
    return StorageError(
        "some assets of the kind `embedding` are not vectors of the model that LOOKS LIKE uses; "
        "give those another kind, or ingest their files again with the step embed"
    )
