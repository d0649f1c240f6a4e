"""Trees as rows. Ids follow document order, so an element's descendants are those up to `last`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Table

from mddb.model.document import Document
from mddb.model.vocabulary import key
from mddb.model.words import tokens
from mddb.storage import schema
from mddb.storage.arrow import from_columns


def tree_tables(documents: Mapping[int, Document], first: int) -> dict[Table, pa.Table]:
    """The rows of some documents' trees, by document id, with element ids from `first` on."""
    elements = [each for document in documents.values() for each in document.tree]
    sizes = np.array([len(document.tree) for document in documents.values()], np.int64)
    docs = np.repeat(np.array(list(documents), np.int32), sizes)
    local = np.array([each.parent for each in elements], np.int64)
    parents = np.where(local < 0, -1, local + np.repeat(np.cumsum(sizes) - sizes, sizes))
    positions = np.arange(len(elements))
    last = positions.copy()
    np.maximum.at(last, parents[local >= 0], positions[local >= 0])
    while not np.array_equal(deeper := last[last], last):
        last = deeper
    paged = np.array([document.kind == "paged" for document in documents.values()], bool)
    tags = pc.utf8_lower(pa.array([each.tag for each in elements], pa.large_string()))
    worded = [at for at, each in enumerate(elements) if each.text]
    marked = [at for at, each in enumerate(elements) if each.attributes for _ in each.attributes]
    attributes = [each.attributes for each in elements if each.attributes]
    labels = [(at, f"#{key(label)}") for at, each in enumerate(elements) for label in each.labels]
    owners = np.array(marked + [at for at, _ in labels], np.int64)
    columns = {
        schema.elements: {
            "tag": tags,
            "id": positions + first,
            "doc": docs,
            "parent": np.where(local < 0, 0, parents + first),
            "last": last + first,
            "children": np.bincount(parents[local >= 0], minlength=len(elements)),
            "paged": np.repeat(paged, sizes),
        },
        schema.marks: {
            "name": [_mark(name) for each in attributes for name in each] + [n for _, n in labels],
            "element": owners + first,
            "doc": docs[owners],
            "value": [value for each in attributes for value in each.values()] + [""] * len(labels),
        },
        schema.element_texts: {
            "element": positions[worded] + first,
            "doc": docs[worded],
            "tokens": [_spaced(elements[at].text) for at in worded],
        },
    }
    return {table: from_columns(table, each) for table, each in columns.items()}


@lru_cache(maxsize=4096)
def _mark(attribute: str) -> str:
    return f"@{attribute.lower()}"


@lru_cache(maxsize=16384)
def _spaced(text: str) -> str:
    return f" {' '.join(tokens(text))} "
