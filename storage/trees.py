"""Trees as rows. Ids follow document order, so an element's descendants are those up to `last`."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Table

from mddb.model.document import Document
from mddb.model.vocabulary import key
from mddb.storage import schema
from mddb.storage.arrow import from_columns
from mddb.storage.texts import padded, token_lists

_TEXT = pa.large_string()


def tree_tables(documents: Mapping[int, Document], first: int) -> dict[Table, pa.Table]:
    """The rows of some documents' trees, by document id, with element ids from `first` on."""
    elements = list(chain.from_iterable(document.tree for document in documents.values()))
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
    words = padded(token_lists([each.text for each in elements]))
    worded = pc.indices_nonzero(words.is_valid()).to_numpy().astype(np.int64)
    attributes = [each.attributes or {} for each in elements]
    names = _lower(list(chain.from_iterable(attributes)), "@")
    values = list(chain.from_iterable(map(dict.values, attributes)))
    owners = np.repeat(positions, np.fromiter(map(len, attributes), np.int64, len(elements)))
    if labelled := [at for at, each in enumerate(elements) if each.labels for _ in each.labels]:
        labels = [key(label) for each in elements for label in each.labels]
        names = pa.concat_arrays([names, _lower(labels, "#")])
        owners, values = np.append(owners, labelled), values + [""] * len(labels)
    columns = {
        schema.elements: {
            "tag": _lower([each.tag for each in elements], ""),
            "id": positions + first,
            "doc": docs,
            "parent": np.where(local < 0, 0, parents + first),
            "last": last + first,
            "children": np.bincount(parents[local >= 0], minlength=len(elements)),
            "paged": np.repeat(paged, sizes),
        },
        schema.marks: {
            "name": names,
            "element": owners + first,
            "doc": docs[owners],
            "value": values,
        },
        schema.element_texts: {
            "element": worded + first,
            "doc": docs[worded],
            "tokens": words.take(worded),
        },
    }
    return {table: from_columns(table, each) for table, each in columns.items()}


def _lower(names: list[str], sign: str) -> pa.Array:
    coded = pa.array(names, _TEXT).dictionary_encode()
    spelt = [sign + each.lower() for each in coded.dictionary.to_pylist()]
    return pa.array(spelt, _TEXT).take(coded.indices)
