"""Greedy merging of states: of the merges at the fringe, the one with the most evidence first."""

from __future__ import annotations

from collections.abc import Iterator

from mddb.mining.grammar.prefixes import BOTH, Partition, PrefixTree, by_symbol
from mddb.mining.limits import Check

STEPS = 4_000_000
"""How many pairs of nodes a run may compare to weigh merges. Then it takes the first that fits."""

_Undo = list[tuple[int, str | None]]
"""Each node that gained an edge on a symbol, or with no symbol, gained its end."""


def merged(tree: PrefixTree, check: Check) -> Partition:
    """A small partition that meets the congruence constraints.

    Constraint (3) can be kept at each merge, or be met afterwards by splitting states. The second
    way pools the evidence of states that differ only in their symbol, which matters when words
    are few. Whichever leaves fewer states wins.
    """
    runs = (_Run(tree, is_strict, check).partition() for is_strict in (True, False))
    return min((by_symbol(tree, each) for each in runs), key=max)


class _Run:
    """The `kept` states are final. Below each node of their fringe hangs a tree."""

    def __init__(self, tree: PrefixTree, is_strict: bool, check: Check) -> None:
        self.tree, self.is_strict, self.check = tree, is_strict, check
        self.edges = [dict(each) for each in tree.children]
        self.ends = list(tree.ends)
        self.kept = {0: None}
        self.refused: dict[int, set[int]] = {}
        """Merging only adds constraints, so a merge that failed once need not be tried again."""
        self.steps = 0

    def partition(self) -> Partition:
        while fringe := self.fringe():
            best = None
            for node, parent, symbol in fringe if self.steps < STEPS else fringe[:1]:
                self.check()
                fits = self.fits(node, parent, symbol)
                found = max(fits, default=None) if self.steps < STEPS else next(fits, None)
                if found is None:
                    self.kept[node] = None
                    break
                if best is None or found[0] > best[0]:
                    best = found[0], -found[1], node, parent, symbol
            else:
                assert best is not None
                _, state, node, parent, symbol = best
                self.edges[parent][symbol] = state
                self.fold(state, node, [])
        states = [0]
        for above, entering in zip(self.tree.parents[1:], self.tree.symbols[1:], strict=True):
            states.append(self.edges[states[above]][entering or ""])
        return states

    def fringe(self) -> list[tuple[int, int, str]]:
        return sorted(
            (node, state, symbol)
            for state in self.kept
            for symbol, node in self.edges[state].items()
            if node not in self.kept
        )

    def fits(self, node: int, parent: int, symbol: str) -> Iterator[tuple[tuple[int, int], int]]:
        """The evidence for each kept state that a node can join, and that state, negated."""
        refused = self.refused.setdefault(node, set())
        for state in self.kept:
            if state in refused or (self.is_strict and self.tree.symbols[state] != symbol):
                continue
            undo: _Undo = []
            self.edges[parent][symbol] = state
            evidence = self.fold(state, node, undo)
            self.edges[parent][symbol] = node
            for changed, added in undo:
                if added is None:
                    self.ends[changed] = 0
                else:
                    del self.edges[changed][added]
            if evidence is None:
                refused.add(state)
            else:
                yield evidence, -state

    def fold(self, state: int, node: int, undo: _Undo) -> tuple[int, int] | None:
        """Lay a node's tree over a state: how many ends and nodes agree, unless two ends clash."""
        edges, ends = self.edges, self.ends
        pairs, agreeing, steps = [(state, node)], 0, 0
        for into, gone in pairs:
            steps += 1
            if end := ends[gone]:
                if end | ends[into] == BOTH:
                    self.steps += steps
                    return None
                if ends[into]:
                    agreeing += 1
                else:
                    ends[into] = end
                    undo.append((into, None))
            known = edges[into]
            for symbol, child in edges[gone].items():
                if symbol in known:
                    pairs.append((known[symbol], child))
                else:
                    known[symbol] = child
                    undo.append((into, symbol))
        self.steps += steps
        return agreeing, steps
