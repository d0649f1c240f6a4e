"""The word of a document: the tags of its root's children, or its page labels in reading order."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from sqlalchemy import select

from mddb.database.work import Work
from mddb.model.document import Document
from mddb.model.vocabulary import key, layout_tag
from mddb.storage import schema
from mddb.storage.dialect import among
from mddb.storage.store import Store
from mddb.storage.versions import batches

_HOLDERS = ("page", "column")
_LARGER = 10
"""Only tags are read, so batches can be so many times as large as for writing."""

_Word = list[tuple[str, int | None]]
"""Symbols, each with its page."""


class Spelt(NamedTuple):
    symbols: list[str]
    pages: list[int | None]
    """The page of each symbol."""


def words(
    work: Work, uris: Collection[str], under: str, ignore: Collection[str]
) -> dict[str, Spelt]:
    """By uri, for those documents that have a structure and, if one is named, the element."""
    ignored, found = {key(each) for each in ignore}, {}
    is_kept = cache(lambda symbol: key(symbol) not in ignored)
    for batch in batches(work.versions(uris), _LARGER):
        with work.turn():
            read = list(_read(work.store, list(batch), under.lower()))
        for uri, word in read:
            kept = [each for each in word if is_kept(each[0])]
            found[uri] = Spelt([sys.intern(each[0]) for each in kept], [each[1] for each in kept])
    return found


def _read(store: Store, uris: list[str], under: str) -> Iterator[tuple[str, _Word]]:
    each = schema.documents.c
    is_treeless = (each.kind == "paged") & ~each.has_tree
    rows = store.read(select(each.doc, each.uri, is_treeless).where(among(each.uri, uris)))
    trees = _of_trees(store, [doc for doc, _, _ in rows], under)
    yield from ((uri, trees[doc]) for doc, uri, _ in rows if doc in trees)
    labels = set(store.catalog.lattices.types.subtypes("Block")[1:])
    treeless = [uri for _, uri, lacks_tree in rows if lacks_tree and not under]
    for document in store.documents(treeless, assets=False):
        yield document.uri, _of_labels(document, labels)


def _of_trees(store: Store, docs: list[int], under: str) -> dict[int, _Word]:
    each = schema.elements.c
    wanted = among(each.doc, docs) & each.doc.between(min(docs, default=0), max(docs, default=0))
    tops = select(each.doc, each.id).where(wanted, each.tag == under if under else each.parent == 0)
    firsts = dict(sorted(map(tuple, store.read(tops)), reverse=True))
    holders = select(each.id).where(wanted, each.paged, each.tag.in_(() if under else _HOLDERS))
    is_child = among(each.parent, list(firsts.values())) | each.parent.in_(holders)
    query = select(each.doc, each.tag, each.paged).where(wanted, is_child).order_by(each.id)
    found: dict[int, _Word] = {doc: [] for doc in firsts}
    pages: dict[int, int] = {}
    for doc, tag, is_paged in store.read(query):
        if under or not is_paged or tag not in _HOLDERS:
            found[doc].append((tag, pages.get(doc)))
        elif tag == "page":
            pages[doc] = pages.get(doc, 0) + 1
    return found


def _of_labels(document: Document, labels: Collection[str]) -> _Word:
    """Pages that were given without a tree are read in the order of their objects."""
    pages = {each.id: each.page for each in document.segments}
    found = [
        (layout_tag(each.type), pages.get(unit.segment or ""))
        for unit in document.units
        for each in unit.objects
        if key(each.type) in labels
    ]
    return sorted(found, key=lambda each: each[1] or 0)
