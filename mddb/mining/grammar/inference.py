"""From positive and negative words to a grammar."""

from __future__ import annotations

from collections.abc import Collection

from mddb.errors import LimitError, MddbError
from mddb.mining.grammar.automaton import START, Grammar, State
from mddb.mining.grammar.exact import BUDGET, fewest_states
from mddb.mining.grammar.merging import merged
from mddb.mining.grammar.prefixes import Partition, PrefixTree, Word, prefix_tree
from mddb.model.stopping import Check, never

MOST_SYMBOLS = 2_000_000
"""In all the different words of a sample. Each costs about 700 bytes."""


def infer_grammar(
    positives: Collection[Word],
    negatives: Collection[Word] = (),
    *,
    enriched: bool = False,
    budget: int = BUDGET,
    check: Check = never,
) -> Grammar:
    """The automaton with the fewest states that meets Saidi's congruence constraints.

    Greedy merging gives a first one. The solver then has `budget` conflicts to find a smaller one
    or prove that there is none.
    """
    good, bad = set(map(tuple, positives)), set(map(tuple, negatives))
    if not good:
        raise MddbError("a grammar needs at least one positive example")
    if both := good & bad:
        raise MddbError(f"an example is both positive and negative: {' '.join(min(both))!r}")
    if sum(map(len, good | bad)) > MOST_SYMBOLS:
        raise LimitError(f"the examples may have {MOST_SYMBOLS:,} symbols in all; use fewer")
    tree = prefix_tree(good, bad)
    partition = merged(tree, check)
    least, smaller = fewest_states(tree, max(partition) + 1, budget, check)
    states = _quotient(tree, smaller or partition)
    return Grammar(states, "exact" if len(states) == least else "greedy", least, enriched)


def _quotient(tree: PrefixTree, partition: Partition) -> tuple[State, ...]:
    count = max(partition) + 1
    symbols, ends = [START] * count, [0] * count
    edges: list[dict[str, tuple[int, int]]] = [{} for _ in range(count)]
    for node, state in enumerate(partition):
        ends[state] |= tree.ends[node]
        for symbol, child in tree.children[node].items():
            symbols[partition[child]] = symbol
            _, taken = edges[state].get(symbol, (0, 0))
            edges[state][symbol] = partition[child], taken | tree.passes[child]
    return tuple(map(State, symbols, ends, edges))
