"""The parts of a pattern that `PARTIAL` also looks for."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import TypeVar

from mddb.errors import QueryError
from mddb.querylang.bound import Pattern

T = TypeVar("T")

MOST_PARTS = 300


def elements(pattern: Pattern) -> int:
    """How many nodes and edges a pattern has."""
    return sum(not node.is_condition for node in pattern.nodes) + len(pattern.edges)


def parts(pattern: Pattern) -> list[Pattern]:
    """Every choice of some of the nodes, with some of the edges between them."""
    found = list(itertools.islice(_parts(pattern), MOST_PARTS + 1))
    if len(found) > MOST_PARTS:
        hint = "move what must hold into WHERE EXISTS (...), or use fewer nodes"
        raise QueryError(f"under PARTIAL this pattern has over {MOST_PARTS} parts", hint=hint)
    return found


def _parts(pattern: Pattern) -> Iterator[Pattern]:
    required = tuple(node for node in pattern.nodes if node.is_condition)
    for nodes in _subsets([node for node in pattern.nodes if not node.is_condition]):
        numbers = {node.number for node in nodes}
        between = [edge for edge in pattern.edges if {edge.source, edge.target} <= numbers]
        if nodes:
            yield from (Pattern(nodes + required, edges) for edges in _subsets(between))


def _subsets(things: Sequence[T]) -> Iterator[tuple[T, ...]]:
    for size in range(len(things), -1, -1):
        yield from itertools.combinations(things, size)
