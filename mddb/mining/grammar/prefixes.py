"""The prefix tree of a sample, whose quotients are the automata that inference chooses among."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Word = Sequence[str]
Partition = list[int]
"""A state for each node of a prefix tree."""

POSITIVE, NEGATIVE = 1, 2
BOTH = POSITIVE | NEGATIVE


@dataclass(frozen=True, slots=True)
class PrefixTree:
    """Nodes are numbered breadth first, so the order of the words makes no difference."""

    parents: list[int]
    symbols: list[str | None]
    """The symbol that enters each node. None enters the root."""
    children: list[dict[str, int]]
    ends: list[int]
    """`POSITIVE` or `NEGATIVE` where a word ends, or else 0."""
    passes: list[int]
    """The kinds of the words that reach each node."""
    weights: list[int]
    """How many words reach each node."""

    def __len__(self) -> int:
        return len(self.parents)


def prefix_tree(positives: Iterable[Word], negatives: Iterable[Word]) -> PrefixTree:
    words = [(word, POSITIVE) for word in set(map(tuple, positives))]
    words += [(word, NEGATIVE) for word in set(map(tuple, negatives))]
    tree = PrefixTree([-1], [None], [], [], [], [])
    level, depth = [words], 0
    while level:
        deeper = []
        for here in level:
            node, ends, passes = len(tree.children), 0, 0
            onward: dict[str, list[tuple[tuple[str, ...], int]]] = {}
            for word, kind in here:
                passes |= kind
                if len(word) == depth:
                    ends |= kind
                else:
                    onward.setdefault(word[depth], []).append((word, kind))
            tree.children.append({})
            tree.ends.append(ends)
            tree.passes.append(passes)
            tree.weights.append(len(here))
            for symbol in sorted(onward):
                tree.children[node][symbol] = len(tree)
                tree.parents.append(node)
                tree.symbols.append(symbol)
                deeper.append(onward[symbol])
        level, depth = deeper, depth + 1
    return tree


def by_symbol(tree: PrefixTree, partition: Partition) -> Partition:
    """Split states by the symbols that enter them, as Saidi's constraint (3) demands.

    The result numbers its states from 0, in the order in which the tree reaches them.
    """
    states: dict[tuple[int, str | None], int] = {}
    pairs = zip(partition, tree.symbols, strict=True)
    return [states.setdefault(each, len(states)) for each in pairs]
