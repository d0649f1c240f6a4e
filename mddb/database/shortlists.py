"""Answering `LOOKS LIKE` exactly, from only the documents that can matter."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from mddb.querylang import bound as b
from mddb.storage import schema
from mddb.storage.catalog import Catalog

MANY_VECTORS = 10_000
"""Comparing fewer takes no longer than asking which documents the rest of a query allows."""
SELECTIVE = 0.15
"""The share of the documents up to which their list is worth fetching."""
SHORTLIST = 150
"""How many moments are tried at first for each row that is asked for."""
_OF_ALLOWED = 5
"""The same, where the rest of the query is known to hold somewhere in each document."""
_ROUNDING = 1e-6

Rows = list[tuple[Any, ...]]


def narrowed(
    query: b.Query, catalog: Catalog, documents: Callable[[b.Query, int], list[int]]
) -> b.Query:
    """The query, looking only at the documents that the rest of it allows, if those are few.

    `documents` gives up to so many of those in which a query has a match.
    """
    nodes = tuple(each for each in query.pattern.nodes if not each.is_condition)
    terms = query.where.operands if isinstance(query.where, b.Operation) else ()
    terms = tuple(each for each in terms if not any(map(_follows_likeness, b.walk(each))))
    is_large = catalog.rows.get(schema.vectors.name, 0) >= MANY_VECTORS
    if query.partial or not (is_large and (nodes or terms)):
        return query
    rest = b.Query(
        replace(query.pattern, nodes=nodes),
        query.scope if nodes else "doc",
        query.homomorphic,
        where=b.Operation("boolean", "AND", terms) if terms else None,
    )
    most = int(SELECTIVE * catalog.rows[schema.documents.name])
    docs = documents(rest, most + 1)
    return query if len(docs) > most else _within(query, np.array(docs, np.int32))


def _follows_likeness(part: b.Expression) -> bool:
    """Whether a condition that has this part may turn out otherwise without `LOOKS LIKE`."""
    is_of_row = isinstance(part, b.Field) and part.owner == "row" and part.name != "uri"
    return is_of_row or isinstance(part, b.Exists | b.Tree)


def best_rows(query: b.Query, fetch: Callable[[b.Query], Rows]) -> Rows:
    """The rows of a query, from the documents that look most alike if possible.

    A row depends on its own document alone, and cannot rank above that document's best moment. So
    once the last row that is asked for beats every document left out, the answer is exact.
    """
    nodes = query.pattern.nodes
    order = query.order[0] if query.order else b.Order(b.Field("number", "row", "score"), True)
    roots = {"score": len(nodes), "likeness": 1}
    root = next((n for x, n in roots.items() if order.expression == b.Field("number", "row", x)), 0)
    is_plain = not (query.partial or query.grouped or query.gives_units)
    if not (query.limit and root and order.descending and is_plain):
        return fetch(query)
    likeness = next(e.stands_for for e in nodes if isinstance(e.stands_for, b.Likeness))
    found = likeness.moments()
    docs, scores = (
        np.concatenate([getattr(x, name) for x in found]) for name in ("docs", "scores")
    )
    ranked = replace(query, items=(*query.items, b.Item("", order.expression)))
    count = (SHORTLIST if likeness.docs is None else _OF_ALLOWED) * (query.limit + query.offset)
    while 4 * count < len(scores):
        edge = np.partition(scores, -count)[-count]
        rows = fetch(_within(ranked, docs[scores >= edge]))
        if len(rows) == query.limit and rows[-1][-1] > edge ** (1 / root) + _ROUNDING:
            return [row[:-1] for row in rows]
        # The rows that came show how rarely the rest of the query holds.
        count *= max(4, 3 * query.limit // (len(rows) + 1))
    return fetch(query)


def _within(query: b.Query, docs: NDArray[Any]) -> b.Query:
    nodes = tuple(
        replace(each, stands_for=replace(each.stands_for, docs=docs))
        if isinstance(each.stands_for, b.Likeness)
        else each
        for each in query.pattern.nodes
    )
    return replace(query, pattern=replace(query.pattern, nodes=nodes))
