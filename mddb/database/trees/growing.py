"""Running chains of transformations, and keeping their trees: in the database, a few in memory."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec.structs import replace
from sqlalchemy import Table, func, select

from mddb.database.trees.chains import Chain, Link, readable, reads_of
from mddb.errors import LimitError, MddbError, StorageError
from mddb.model import trees as edits
from mddb.model.document import Document, Tree
from mddb.model.transformation import Transformation, digests
from mddb.model.validation import normalised, validate
from mddb.querylang import syntax as s
from mddb.querylang.sql import Context
from mddb.querylang.trees import TreeCompiler, tables_read
from mddb.storage import records, schema
from mddb.storage.dialect import among
from mddb.storage.store import Store
from mddb.storage.versions import batches, numbered

_LARGER = 10
"""Documents are only read, so batches can be so many times as large as for writing."""
_CHAINS_IN_MEMORY = 4
_EDITS = {"REMOVE": edits.removed, "UNWRAP": edits.unwrapped, "KEEP": edits.kept}


class _Tables:
    """Some documents' trees as tables in memory, laid out as the stored ones are."""

    def __init__(self, kinds: set[Table]) -> None:
        self.kinds = kinds
        """Those of the stored tables that it has."""
        self.docs: set[int] = set()
        self._size = 0
        self._parts: dict[str, list[Any]] = {}

    def add(self, documents: dict[int, Document]) -> None:
        from mddb.storage.trees import tree_tables

        for table, part in tree_tables(documents, self._size + 1, self.kinds).items():
            self._parts.setdefault(f"grown_{table.name}", []).append(part)
        self.docs |= documents.keys()
        self._size += sum(len(each.tree) for each in documents.values())

    def by_name(self) -> dict[str, Any]:
        import pyarrow as pa

        return {name: pa.concat_tables(parts) for name, parts in self._parts.items()}


class Grower:
    """Searches the trees that chains make of documents, and makes those that are not cached."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._tables: dict[str, _Tables] = {}
        self._unsaved: dict[tuple[int, str], tuple[int, str, bytes]] = {}
        """Rows for the cache, by document and chain."""
        self._changes = -1
        self.begin(None)

    def begin(self, timeout: float | None) -> None:
        """Start on a query. Any write since the last makes what is in memory stale."""
        if self._changes != self._store.changes:
            self._tables, self._unsaved, self._changes = {}, {}, self._store.changes
        self._timeout, self._check = timeout, self._store.limit(timeout)

    def save(self) -> None:
        """Store the new trees if the file can be written just now. They can be made again."""
        store = self._store
        if not self._unsaved or self._changes != store.changes or store.in_transaction:
            return
        with suppress(StorageError):
            store.make_writable(patience=0)
            with store.atomic(), store.writer() as writer:
                # Another process may have had its turn while the file was opened again.
                current = self.with_trees()
                writer.cache([row for row in self._unsaved.values() if row[0] in current])
            self._unsaved = {}
        self._changes = store.changes

    def with_trees(self) -> set[int]:
        documents = schema.documents.c
        return {doc for (doc,) in self._store.read(select(documents.doc).where(documents.has_tree))}

    def having(self, element: s.Formula, chain: Chain, docs: set[int]) -> set[int]:
        """Those of some documents that have such an element once the chain has run."""
        try:
            tables = self._grown(chain, docs, tables_read(element)) if chain else None
        except LimitError as error:
            self.save()
            raise LimitError(
                f"{error}; the documents that it has transformed are kept, so running it again "
                "goes further"
            ) from error
        return docs & self._found(element, "DISTINCT doc", tables)

    def _found(self, element: s.Formula, column: str, tables: _Tables | None) -> set[int]:
        context = Context(self._store.catalog)
        rows = TreeCompiler(context, "grown_" if tables else "").rows(element)
        with self._store.lent(tables.by_name() if tables else {}):
            found = self._store.run(*context.finish(f"SELECT {column} FROM {rows}"), self._timeout)
        return {each for (each,) in found.rows}

    def _grown(self, chain: Chain, docs: set[int], kinds: set[Table]) -> _Tables:
        tables = self._tables.pop(_digest(chain), None) or _Tables(kinds)
        if not kinds <= tables.kinds:
            tables = _Tables(kinds | tables.kinds)
        self._tables = dict(list(self._tables.items())[1 - _CHAINS_IN_MEMORY :])
        self._tables[_digest(chain)] = tables
        missing, documents = sorted(docs - tables.docs), schema.documents.c
        query = select(documents.doc, documents.uri, documents.kind)
        for batch in batches(numbered(self._store, missing), _LARGER) if missing else ():
            self._check()
            numbers = [each.doc for each in batch.values()]
            rows = self._store.read(query.where(among(documents.doc, numbers)))
            trees = self._trees(chain, {doc: uri for doc, uri, _ in rows}, {})
            tables.add({doc: Document(uri, kind, tree=trees[doc]) for doc, uri, kind in rows})
        return tables

    def _trees(
        self, chain: Chain, uris: dict[int, str], read: dict[int, Document]
    ) -> dict[int, Tree]:
        """What a chain makes of some documents. `read` holds those that have been read."""
        digest, reads = _digest(chain), reads_of(chain)
        trees = self._cached(digest, list(uris))
        if not (missing := {doc: uri for doc, uri in uris.items() if doc not in trees}):
            return trees
        unread = {doc: uri for doc, uri in missing.items() if doc not in read}
        read.update(zip(unread, self._store.documents(list(unread.values())), strict=True))
        before = self._trees(chain[:-1], missing, read) if chain[1:] else {}
        given = {doc: replace(read[doc], tree=before.get(doc, read[doc].tree)) for doc in missing}
        for doc, tree in self._applied(chain[-1], given):
            # By this key, a document that is stored later with the same content inherits the tree.
            key = f"{digest} {digests(read[doc])[reads]}"
            self._unsaved[doc, digest] = doc, key, records.pack_tree(tree)
            trees[doc] = tree
            self._check()
        return trees

    def _cached(self, digest: str, docs: list[int]) -> dict[int, Tree]:
        cache = schema.transformed.c
        wanted = func.starts_with(cache.chain, digest), among(cache.doc, docs)
        saved = self._store.read(select(schema.transformed).where(*wanted))
        unsaved = filter(None, (self._unsaved.get((doc, digest)) for doc in docs))
        return {doc: records.unpack_tree(tree) for doc, _, tree in (*saved, *unsaved)}

    def _applied(self, link: Link, documents: dict[int, Document]) -> Iterator[tuple[int, Tree]]:
        if isinstance(link.how, s.Action):
            return self._edited(link.how, documents)
        return ((doc, _called(link.how, each)) for doc, each in documents.items())

    def _edited(
        self, action: s.Action, documents: dict[int, Document]
    ) -> Iterator[tuple[int, Tree]]:
        assert action.element is not None
        tables = _Tables(tables_read(action.element))
        tables.add(documents)
        chosen, first = self._found(action.element, "id", tables), 1
        for doc, each in documents.items():
            positions = [at for at in range(len(each.tree)) if at + first in chosen]
            first += len(each.tree)
            if action.name:
                yield doc, edits.labelled(each.tree, positions, action.name.text)
            else:
                yield doc, _EDITS[action.verb](each.tree, positions)


def _called(transformation: Transformation, document: Document) -> Tree:
    """The tree that a function gives, checked, as the function may be a user's."""
    try:
        if not (
            tree := tuple(transformation.apply(readable(document, transformation.reads)) or ())
        ):
            raise MddbError("it returned no tree")
        made = normalised(Document(document.uri, segments=document.segments, tree=tree))
        validate(made)
    except Exception as error:
        raise MddbError(
            f"the transformation {transformation.name} failed on {document.uri}: {error}"
        ) from error
    return made.tree


def _digest(chain: Chain) -> str:
    return hashlib.sha256(repr([link[:2] for link in chain]).encode()).hexdigest()[:32]
