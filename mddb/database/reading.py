"""Running a `SELECT`: bind, compile, fetch."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import msgspec

from mddb.database.analyses import Analyses
from mddb.database.display import counted
from mddb.database.library import Library
from mddb.database.result import Result
from mddb.database.trees import Forest
from mddb.errors import Span
from mddb.model.graph import Graph
from mddb.model.layers import shrink
from mddb.model.words import snippet
from mddb.querylang import bound, syntax
from mddb.querylang.binder import Binder
from mddb.querylang.compiler import compile_documents, compile_matched, compile_query, compile_units
from mddb.querylang.parser import parse
from mddb.querylang.selection import Trees
from mddb.querylang.sql import Sql
from mddb.storage.store import Fetched


class Reader:
    """Answers queries. The caller holds the store's lock."""

    def __init__(self, library: Library, timeout: float | None) -> None:
        self.library = library
        self.timeout = timeout
        self.analyses = Analyses(self)
        self.forest = Forest(library)

    def binder(self) -> Binder:
        return Binder(self.library.store.catalog, self.analyses)

    def select(self, select: syntax.Select, text: str) -> Result:
        binder = self.binder()
        query = binder.bind(select, text)
        rows = self.rows(query, binder.steps)
        return Result((item.name for item in query.items), rows, self.notices(binder.steps))

    def ask(self, text: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
        """The rows of a `SELECT` of our own."""
        select = parse(text, Span(0, len(text)), parameters)
        assert isinstance(select, syntax.Select)
        return self.rows(self.binder().bind(select, text), set())

    def rows(self, query: bound.Query, steps: set[str]) -> list[tuple[Any, ...]]:
        """`steps` gains those that the query's transformations rely on."""
        catalog = self.library.store.catalog
        trees = self.forest.tests(query, steps, self.timeout)

        check = self.library.store.limit(self.timeout)

        def fetch(query: bound.Query) -> list[tuple[Any, ...]]:
            check()
            if query.gives_units:
                sql = compile_units(query, catalog, list(self._units(query, trees)))
            else:
                sql = compile_query(query, catalog, trees)
            return _decoded(query, self._run(sql))

        def documents(query: bound.Query, most: int) -> list[int]:
            text, parameters = compile_documents(query, catalog, trees)
            return [doc for (doc,) in self._run(Sql(f"{text} LIMIT {most}", parameters)).rows]

        if any(node.is_condition for node in query.pattern.nodes):
            from mddb.database.shortlists import best_rows, narrowed

            rows = best_rows(narrowed(query, catalog, documents), fetch)
        else:
            rows = fetch(query)
        self.forest.save()
        return rows

    def explain(self, select: syntax.Select, text: str) -> Result:
        binder, catalog = self.binder(), self.library.store.catalog
        query = binder.bind(select, text)
        trees = self.forest.tests(query, binder.steps, self.timeout)
        sql = (compile_matched if query.gives_units else compile_query)(query, catalog, trees)
        plan = self._run(Sql(f"EXPLAIN {sql.text}", sql.parameters)).rows[-1][-1]
        values = (f"${name} = {value!r:.200}" for name, value in sql.parameters.items())
        rows = [("sql", sql.text), ("parameters", "\n".join(values)), ("plan", plan)]
        return Result(("stage", "detail"), rows, self.notices(binder.steps))

    def notices(self, steps: Iterable[str]) -> Iterator[str]:
        pending, path = self.library.store.catalog.pending, self.library.path
        for step in sorted(steps):
            if count := pending.get(step):
                how = f"mddb ingest {path} PATH --steps {step}" if path else "db.ingest"
                yield (
                    f"the step {step} has not run on {counted(count, 'document')}, so "
                    f"answers may be missing; run it with {how}"
                )

    def _run(self, sql: Sql) -> Fetched:
        return self.library.store.run(*sql, self.timeout)

    def _units(self, query: bound.Query, trees: Trees) -> Iterator[tuple[str, str, list[str]]]:
        """Shrink and project each selected document."""
        selected = self._run(compile_matched(query, self.library.store.catalog, trees)).rows
        graphs = self.library.graphs([uri for uri, _, _ in selected])
        for (uri, nodes, units), graph in zip(selected, graphs, strict=True):
            matched = _by_unit(graph, nodes) if nodes else {name: [] for name in units or ()}
            kept = shrink(graph.document, matched)
            for unit in graph.document.units:
                if (unit.id in kept or not query.shrink) and query.project in (None, unit.layer):
                    yield uri, unit.id, kept.get(unit.id, [])


def _by_unit(graph: Graph, nodes: Iterable[int]) -> dict[str, list[str]]:
    matched = defaultdict(list)
    for at in (at for node in nodes for at in graph.members(node)):
        matched[graph.document.units[graph.units[at]].id].append(graph.objects[at].id)
    return matched


def _decoded(query: bound.Query, fetched: Fetched) -> list[tuple[Any, ...]]:
    decoders: dict[int, Callable[[Any], Any]] = {}
    for at, (item, kind) in enumerate(zip(query.items, fetched.types, strict=True)):
        if item.snippet is not None:
            decoders[at] = partial(snippet, wanted=item.snippet)
        elif kind == "JSON":
            decoders[at] = msgspec.json.decode
        elif kind == "JSON[]":
            decoders[at] = lambda values: [each and msgspec.json.decode(each) for each in values]
    if not decoders:
        return fetched.rows
    return [
        tuple(
            decoders[at](v) if v is not None and at in decoders else v for at, v in enumerate(row)
        )
        for row in fetched.rows
    ]
