"""`TREE(...)` with transformations, which run only on documents whose answer depends on them."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec.structs import replace
from sqlalchemy import select

from mddb.database.library import Library
from mddb.database.transformations import Chain, Link, Registry, check_labels, check_length
from mddb.errors import LimitError, MddbError, QueryError, StorageError
from mddb.model import trees as edits
from mddb.model.document import Document, Tree
from mddb.model.validation import normalised, validate
from mddb.querylang import bound as b
from mddb.querylang import syntax as s
from mddb.querylang.compiler import compile_documents
from mddb.querylang.selection import Trees
from mddb.querylang.sql import Context
from mddb.querylang.trees import TreeCompiler, check_size, is_plain
from mddb.storage import records, schema
from mddb.storage.writer import among

_BATCH = 100
_CHAINS_IN_MEMORY = 4
_EDITS = {"REMOVE": edits.removed, "UNWRAP": edits.unwrapped, "KEEP": edits.kept}


class _Grove:
    """What one chain made of some documents' trees, as tables in memory."""

    def __init__(self) -> None:
        self.docs: set[int] = set()
        self.size = 0
        self._parts: dict[str, list[Any]] = {}

    def add(self, documents: dict[int, Document]) -> None:
        from mddb.storage.trees import tree_tables

        for table, part in tree_tables(documents, self.size + 1).items():
            self._parts.setdefault(f"grown_{table.name}", []).append(part)
        self.docs |= documents.keys()
        self.size += sum(len(each.tree) for each in documents.values())

    def tables(self) -> dict[str, Any]:
        import pyarrow as pa

        return {name: pa.concat_tables(parts) for name, parts in self._parts.items()}


class Forest:
    """Evaluates formulas, and keeps transformed trees: in the database, and a few in memory."""

    def __init__(self, library: Library) -> None:
        self.registry = Registry()
        self._library, self._store = library, library.store
        self._groves: dict[str, _Grove] = {}
        self._unsaved: dict[tuple[int, str], bytes] = {}
        self._chains: dict[tuple[s.Name, ...], Chain] = {}
        """What the names in the present query stand for."""
        self._changes = -1
        self._timeout: float | None = None

    def tests(self, query: b.Query, steps: set[str], timeout: float | None) -> Trees:
        """How to compile a query's formulas. `steps` gains those that they rely on."""
        if self._changes != self._store.changes:
            self._groves, self._unsaved, self._changes = {}, {}, self._store.changes
        self._timeout, self._chains = timeout, {}
        signs = dict(_signs(query.where, positive=True))
        answers: dict[int, list[int]] = {}

        def selected(at_best: bool) -> set[int]:
            """The documents that match, if each open formula turns out for the best or worst."""

            def guess(tree: b.Tree, context: Context, doc: str) -> str:
                if id(tree) not in signs or id(tree) in answers or is_plain(tree.formula):
                    return test(tree, context, doc)
                return str(signs[id(tree)] == at_best)

            sql = compile_documents(query, self._store.catalog, guess)
            return {each for (each,) in self._store.run(*sql, timeout).rows}

        def test(tree: b.Tree, context: Context, doc: str) -> str:
            check_size(tree.formula)
            steps.update(self._checked(tree.formula, ()))
            if is_plain(tree.formula):
                holds = TreeCompiler(context).holds(tree.formula, doc)
                if isinstance(tree.formula, s.Some):
                    return holds
                return f"({doc} IN (SELECT doc FROM documents WHERE has_tree) AND {holds})"
            if id(tree) not in answers:
                docs = self._with_trees()
                if id(tree) in signs:
                    docs &= selected(at_best=True)
                    # Elsewhere the formula may still decide which of a document's rows appear.
                    if query.scope == "doc" and not query.pattern.nodes:
                        docs -= selected(at_best=False)
                answers[id(tree)] = sorted(self._satisfying(tree.formula, (), docs))
            return f"({doc} IN (SELECT unnest({context.values(answers[id(tree)], ['INTEGER'])})))"

        return test

    def save(self) -> None:
        """Store the new trees if the file can be written just now. They can be made again."""
        store = self._store
        if not self._unsaved or self._changes != store.changes or store.in_transaction:
            return
        with suppress(StorageError):
            store.make_writable(patience=0)
            with store.atomic(), store.writer() as writer:
                # Another process may have had its turn while the file was opened again.
                current = self._with_trees()
                writer.cache(
                    [(*at, tree) for at, tree in self._unsaved.items() if at[0] in current]
                )
            self._unsaved = {}
        self._changes = store.changes

    def _checked(self, formula: s.Formula, chain: Chain) -> Iterator[str]:
        """Refuse unknown names, and give the steps that the transformations rely on."""
        catalog = self._store.catalog
        if isinstance(formula, s.Some):
            check_labels(catalog, formula, chain)
        elif isinstance(formula, s.Connective):
            for each in formula.operands:
                yield from self._checked(each, chain)
        elif isinstance(formula, s.Transformed):
            for link in self._chain(formula):
                if isinstance(link.how, s.Action):
                    self._check_action(link, link.how, chain)
                else:
                    yield from link.how.needs
                chain += (link,)
                check_length(chain)
            yield from self._checked(formula.operand, chain)

    def _check_action(self, link: Link, action: s.Action, chain: Chain) -> None:
        try:
            if action.element:
                check_size(action.element)
                check_labels(self._store.catalog, action.element, chain)
        except QueryError as error:
            message = f"in the transformation {link.name}: {error.message}"
            raise QueryError(message, hint=error.hint) from error

    def _chain(self, formula: s.Transformed) -> Chain:
        names, catalog = formula.transformations, self._store.catalog
        if names not in self._chains:
            chains = [self.registry.chain(catalog, name) for name in names]
            self._chains[names] = tuple(link for each in chains for link in each)
        return self._chains[names]

    def _with_trees(self) -> set[int]:
        documents = schema.documents.c
        return {doc for (doc,) in self._store.read(select(documents.doc).where(documents.has_tree))}

    def _satisfying(self, formula: s.Formula, chain: Chain, docs: set[int]) -> set[int]:
        """Each operand is tried only on the documents that those before it leave undecided."""
        if not docs:
            return docs
        if isinstance(formula, s.Transformed):
            return self._satisfying(formula.operand, chain + self._chain(formula), docs)
        if isinstance(formula, s.Some):
            grove = self._grove(chain, docs) if chain else None
            return docs & set(self._found(formula.element, "DISTINCT doc", grove))
        assert isinstance(formula, s.Connective)
        undecided = set(docs)
        for each in sorted(formula.operands, key=lambda each: not is_plain(each)):
            holding = self._satisfying(each, chain, undecided)
            undecided = holding if formula.operator == "AND" else undecided - holding
        return docs - undecided if formula.operator == "OR" else undecided

    def _found(self, element: s.Formula, column: str, grove: _Grove | None) -> list[int]:
        context = Context(self._store.catalog)
        rows = TreeCompiler(context, "grown_" if grove else "").rows(element)
        with self._store.lent(grove.tables() if grove else {}):
            found = self._store.run(*context.finish(f"SELECT {column} FROM {rows}"), self._timeout)
        return [each for (each,) in found.rows]

    def _grove(self, chain: Chain, docs: set[int]) -> _Grove:
        grove = self._groves.pop(_digest(chain), None) or _Grove()
        self._groves = dict(list(self._groves.items())[1 - _CHAINS_IN_MEMORY :])
        self._groves[_digest(chain)] = grove
        missing, documents = sorted(docs - grove.docs), schema.documents.c
        began = time.monotonic()
        for start in range(0, len(missing), _BATCH):
            if self._timeout and time.monotonic() - began > self._timeout:
                self.save()
                raise LimitError(
                    f"the query was stopped at its time limit of {self._timeout:g} seconds; the "
                    "documents that it has transformed are kept, so running it again goes further"
                )
            query = select(documents.doc, documents.uri, documents.kind)
            rows = self._store.read(
                query.where(among(documents.doc, missing[start : start + _BATCH]))
            )
            trees = self._trees(chain, {doc: uri for doc, uri, _ in rows}, {})
            grove.add({doc: Document(uri, kind, tree=trees[doc]) for doc, uri, kind in rows})
        return grove

    def _trees(
        self, chain: Chain, uris: dict[int, str], read: dict[int, Document]
    ) -> dict[int, Tree]:
        """What a chain makes of some documents. `read` holds those that have been read."""
        digest, cache = _digest(chain), schema.transformed.c
        query = select(cache.doc, cache.tree).where(
            cache.chain == digest, among(cache.doc, list(uris))
        )
        packed = {doc: tree for doc, tree in self._store.read(query)}  # noqa: C416
        packed |= {
            doc: self._unsaved[doc, digest] for doc in uris if (doc, digest) in self._unsaved
        }
        trees = {doc: records.unpack_tree(tree) for doc, tree in packed.items()}
        if missing := {doc: uri for doc, uri in uris.items() if doc not in trees}:
            unread = [doc for doc in missing if doc not in read]
            read.update(
                zip(unread, self._store.documents([uris[doc] for doc in unread]), strict=True)
            )
            before = self._trees(chain[:-1], missing, read) if chain[1:] else {}
            given = {
                doc: replace(read[doc], tree=before.get(doc, read[doc].tree)) for doc in missing
            }
            for doc, tree in self._applied(chain[-1], given):
                self._unsaved[doc, digest] = records.pack_tree(tree)
                trees[doc] = tree
        return trees

    def _applied(self, link: Link, documents: dict[int, Document]) -> Iterator[tuple[int, Tree]]:
        how = link.how
        if not isinstance(how, s.Action):
            for doc, each in documents.items():
                try:
                    if not (tree := tuple(how.apply(each) or ())):
                        raise MddbError("it returned no tree")
                    made = normalised(Document(each.uri, segments=each.segments, tree=tree))
                    validate(made)
                except Exception as error:
                    raise MddbError(
                        f"the transformation {link.name} failed on {each.uri}: {error}"
                    ) from error
                yield doc, made.tree
            return
        assert how.element is not None
        grove = _Grove()
        grove.add(documents)
        chosen, first = set(self._found(how.element, "id", grove)), 1
        for doc, each in documents.items():
            positions = [at for at in range(len(each.tree)) if at + first in chosen]
            first += len(each.tree)
            if how.name:
                yield doc, edits.labelled(each.tree, positions, how.name.text)
            else:
                yield doc, _EDITS[how.verb](each.tree, positions)


def _digest(chain: Chain) -> str:
    return hashlib.sha256(repr([link[:2] for link in chain]).encode()).hexdigest()[:32]


def _signs(condition: b.Expression | None, positive: bool) -> Iterator[tuple[int, bool]]:
    """For each formula of a condition, the truth value that can only help the condition hold."""
    match condition:
        case b.Tree():
            yield id(condition), positive
        case b.Exists(_, _, where):
            yield from _signs(where, positive)
        case b.Operation(_, "AND" | "OR" | "NOT" as operator, operands):
            for each in operands:
                yield from _signs(each, positive != (operator == "NOT"))
