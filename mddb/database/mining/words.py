"""The word of a document: the tags of its root's children, or its page labels in reading order."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import select

from mddb.database.mining.work import Documents, Work
from mddb.model.document import Document
from mddb.model.vocabulary import key, layout_tag
from mddb.storage import schema
from mddb.storage.writer import among

_HOLDERS = ("page", "column")


class Spelt(NamedTuple):
    symbols: list[str]
    pages: list[int | None]
    """The page of each symbol."""


def words(
    work: Work, documents: Documents, under: str, ignore: Collection[str]
) -> dict[int, Spelt]:
    """By id, for those documents that have a structure and, if one is named, the element."""
    found = dict(_of_trees(work, documents, under.lower()))
    columns = schema.documents.c
    query = select(columns.doc).where(columns.kind == "paged", ~columns.has_tree)
    treeless = [doc for (doc,) in work.store.read(query) if doc in documents and not under]
    read = work.store.documents([documents[doc] for doc in treeless], assets=False)
    labels = set(work.store.catalog.lattices.types.subtypes("Block")[1:])
    found |= {doc: _of_labels(each, labels) for doc, each in zip(treeless, read, strict=True)}
    ignored = {key(each) for each in ignore}
    kept = {doc: [e for e in word if key(e[0]) not in ignored] for doc, word in found.items()}
    return {doc: Spelt([e[0] for e in word], [e[1] for e in word]) for doc, word in kept.items()}


def _of_trees(
    work: Work, documents: Documents, under: str
) -> Iterator[tuple[int, list[tuple[str, int | None]]]]:
    each = schema.elements.c
    wanted = among(each.doc, list(documents))
    tops = select(each.doc, each.id).where(wanted, each.tag == under if under else each.parent == 0)
    firsts = dict(sorted(map(tuple, work.store.read(tops)), reverse=True))
    holders = select(each.id).where(wanted, each.paged, each.tag.in_(() if under else _HOLDERS))
    is_child = among(each.parent, list(firsts.values())) | each.parent.in_(holders)
    query = select(each.doc, each.tag, each.paged).where(wanted, is_child).order_by(each.id)
    found: dict[int, list[tuple[str, int | None]]] = {doc: [] for doc in firsts}
    pages: dict[int, int] = {}
    for doc, tag, is_paged in work.store.read(query):
        if under or not is_paged or tag not in _HOLDERS:
            found[doc].append((tag, pages.get(doc)))
        elif tag == "page":
            pages[doc] = pages.get(doc, 0) + 1
    work.check()
    return iter(found.items())


def _of_labels(document: Document, labels: Collection[str]) -> list[tuple[str, int | None]]:
    """Pages that were given without a tree are read in the order of their objects."""
    pages = {each.id: each.page for each in document.segments}
    found = [
        (layout_tag(each.type), pages.get(unit.segment or ""))
        for unit in document.units
        for each in unit.objects
        if key(each.type) in labels
    ]
    return sorted(found, key=lambda each: each[1] or 0)
