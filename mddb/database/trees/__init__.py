"""`TREE(...)` with transformations, which run only on documents whose answer depends on them."""

from __future__ import annotations

from collections.abc import Iterator

from mddb.database.library import Library
from mddb.database.trees.chains import Chain, Link, Registry, check_labels, check_length
from mddb.database.trees.growing import Grower
from mddb.errors import QueryError
from mddb.querylang import bound as b
from mddb.querylang import syntax as s
from mddb.querylang.compiler import compile_documents
from mddb.querylang.selection import Trees
from mddb.querylang.sql import Context
from mddb.querylang.trees import TreeCompiler, check_size, is_plain


class Forest:
    """Evaluates the formulas of queries."""

    def __init__(self, library: Library) -> None:
        self.registry = Registry()
        self._store, self._grower = library.store, Grower(library.store)
        self._chains: dict[tuple[s.Name, ...], Chain] = {}
        """What the names in the present query stand for."""

    def tests(self, query: b.Query, steps: set[str], timeout: float | None) -> Trees:
        """How to compile a query's formulas. `steps` gains those that they rely on."""
        self._grower.begin(timeout)
        self._chains = {}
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
                docs = self._grower.with_trees()
                if id(tree) in signs:
                    docs &= selected(at_best=True)
                    # Elsewhere the formula may still decide which of a document's rows appear.
                    if query.scope == "doc" and not query.pattern.nodes:
                        docs -= selected(at_best=False)
                answers[id(tree)] = sorted(self._satisfying(tree.formula, (), docs))
            return f"({doc} IN (SELECT unnest({context.values(answers[id(tree)], ['INTEGER'])})))"

        return test

    def save(self) -> None:
        """Keep the trees that the last query made."""
        self._grower.save()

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

    def _satisfying(self, formula: s.Formula, chain: Chain, docs: set[int]) -> set[int]:
        """Each operand is tried only on the documents that those before it leave undecided."""
        if not docs:
            return docs
        if isinstance(formula, s.Transformed):
            return self._satisfying(formula.operand, chain + self._chain(formula), docs)
        if isinstance(formula, s.Some):
            return self._grower.having(formula.element, chain, docs)
        assert isinstance(formula, s.Connective)
        undecided = set(docs)
        for each in sorted(formula.operands, key=lambda each: not is_plain(each)):
            holding = self._satisfying(each, chain, undecided)
            undecided = holding if formula.operator == "AND" else undecided - holding
        return docs - undecided if formula.operator == "OR" else undecided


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
