"""Trees as rows. Ids follow document order, so an element's descendants are those up to `last`."""

from __future__ import annotations

from collections.abc import Collection, Container, Mapping
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Table

from mddb.model.batches import sliced
from mddb.model.document import Document, Tree
from mddb.model.vocabulary import key
from mddb.storage import schema
from mddb.storage.arrow import from_columns
from mddb.storage.texts import AT_ONCE, padded, token_lists

_TEXT = pa.large_string()
_NONE: dict[str, str] = {}
ALL_TABLES = frozenset({schema.elements, schema.marks, schema.element_texts})


class _Fields:
    """Elements as columns, gathered a tree at a time so that it is in the processor's cache."""

    def __init__(self, wanted: Container[Table]) -> None:
        self._wanted = wanted
        self.tags: list[str] = []
        self.parents: list[int] = []
        self.texts: list[str] = []
        self.counts: list[int] = []
        """How many attributes each element has."""
        self.names: list[str] = []
        self.values: list[str] = []
        self.labelled: list[int] = []
        self.labels: list[str] = []

    def add(self, tree: Tree) -> None:
        if schema.marks in self._wanted:
            self._add_marks(tree)
        if schema.element_texts in self._wanted:
            self.texts += [each.text for each in tree]
        self.tags += [each.tag for each in tree]
        self.parents += [each.parent for each in tree]

    def _add_marks(self, tree: Tree) -> None:
        if labels := [each.labels for each in tree if each.labels]:
            start = len(self.tags)
            self.labelled += [at for at, each in enumerate(tree, start) for _ in each.labels]
            self.labels += map(key, chain.from_iterable(labels))
        attributes = [each.attributes or _NONE for each in tree]
        self.counts += map(len, attributes)
        self.names += chain.from_iterable(attributes)
        self.values += chain.from_iterable(map(dict.values, attributes))


def tree_tables(
    documents: Mapping[int, Document], first: int, wanted: Collection[Table] = ALL_TABLES
) -> dict[Table, pa.Table]:
    """The rows of some documents' trees, by document id, with element ids from `first` on."""
    fields = _Fields(wanted)
    for document in documents.values():
        fields.add(document.tree)
    sizes = np.array([len(document.tree) for document in documents.values()], np.int64)
    docs = np.repeat(np.array(list(documents), np.int32), sizes)
    local = np.fromiter(fields.parents, np.int64, len(docs))
    parents = np.where(local < 0, -1, local + np.repeat(np.cumsum(sizes) - sizes, sizes))
    positions = np.arange(len(docs))
    last = positions.copy()
    np.maximum.at(last, parents[local >= 0], positions[local >= 0])
    while not np.array_equal(deeper := last[last], last):
        last = deeper
    paged = np.array([document.kind == "paged" for document in documents.values()], bool)
    slices = [padded(token_lists(each)) for each in sliced(fields.texts, AT_ONCE)]
    words = pa.chunked_array(slices, _TEXT).combine_chunks()
    worded = pc.indices_nonzero(words.is_valid()).to_numpy().astype(np.int64)
    owners = np.repeat(positions[: len(fields.counts)], np.fromiter(fields.counts, np.int64))
    owners = np.append(owners, np.array(fields.labelled, np.int64))
    names = pa.concat_arrays([_lower(fields.names, "@"), _lower(fields.labels, "#")])
    columns = {
        schema.elements: {
            "tag": _lower(fields.tags, ""),
            "id": positions + first,
            "doc": docs,
            "parent": np.where(local < 0, 0, parents + first),
            "last": last + first,
            "children": np.bincount(parents[local >= 0], minlength=len(docs)),
            "paged": np.repeat(paged, sizes),
        },
        schema.marks: {
            "name": names,
            "element": owners + first,
            "doc": docs[owners],
            "value": fields.values + [""] * len(fields.labels),
        },
        schema.element_texts: {
            "element": worded + first,
            "doc": docs[worded],
            "tokens": words.take(worded),
        },
    }
    return {table: from_columns(table, columns[table]) for table in columns if table in wanted}


def _lower(names: list[str], sign: str) -> pa.Array:
    coded = pa.array(names, _TEXT).dictionary_encode()
    spelt = [sign + each.lower() for each in coded.dictionary.to_pylist()]
    return pa.array(spelt, _TEXT).take(coded.indices)
