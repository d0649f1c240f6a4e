"""Greedy merging of states: of the merges at the fringe, the one with the most evidence first."""

from __future__ import annotations

from collections.abc import Iterator

from mddb.mining.grammar.prefixes import BOTH, NEGATIVE, Partition, PrefixTree, by_symbol
from mddb.model.stopping import Check

STEPS = 3_000_000
"""How many pairs of nodes a run may compare to weigh merges. Then it takes the first that fits."""

_DOUBTED = 12

_Merge = tuple[int, int]
_Undo = list[tuple[int, str | None]]
"""Each node that gained an edge on a symbol, or with no symbol, gained its end."""


def merged(tree: PrefixTree, check: Check) -> Partition:
    """A small partition that meets the congruence constraints.

    Constraint (3) can be kept at each merge, or be met afterwards by splitting states. The second
    way pools the evidence of states that differ only in their symbol, which matters when words
    are few. Whichever leaves fewer states wins.
    """
    if not tree.passes[0] & NEGATIVE:  # Then nothing but the constraint keeps two nodes apart.
        return by_symbol(tree, [0] * len(tree))
    runs = (_best_run(tree, is_strict, check) for is_strict in (True, False))
    return min((by_symbol(tree, each.partition()) for each in runs), key=max)


def _best_run(tree: PrefixTree, is_strict: bool, check: Check) -> _Run:
    """One wrong merge early on spoils all that follow, so try doing without each in turn."""
    best = _Run(tree, is_strict, (), check)
    best.merge(len(tree))
    left, doubted = STEPS - best.steps, 0
    while left > best.steps and doubted < min(_DOUBTED, len(best.merges)):
        run = _Run(tree, is_strict, (*best.banned, best.merges[doubted]), check)
        run.merge(len(best.kept) - 1)
        left -= run.steps + len(tree)
        best, doubted = (run, 0) if len(run.kept) < len(best.kept) else (best, doubted + 1)
    return best


class _Run:
    """The `kept` states are final. Below each node of their fringe hangs a tree."""

    def __init__(
        self, tree: PrefixTree, is_strict: bool, banned: tuple[_Merge, ...], check: Check
    ) -> None:
        self.tree, self.is_strict, self.banned, self.check = tree, is_strict, banned, check
        self.edges = [dict(each) for each in tree.children]
        self.ends = list(tree.ends)
        self.kept = {0: None}
        self.merges: list[_Merge] = []
        self.refused: dict[int, set[int]] = {}
        """Merging only adds constraints, so a merge that failed once need not be tried again."""
        for node, state in banned:
            self.refused.setdefault(node, set()).add(state)
        self.steps = 0

    def merge(self, most: int) -> None:
        """Go on until no fringe is left, or there are more than `most` states."""
        while len(self.kept) <= most and (fringe := self.fringe()):
            may_weigh, choices = self.steps < STEPS, []
            for node, parent, symbol in fringe if may_weigh else fringe[:1]:
                self.check()
                fits = self.fits(node, parent, symbol)
                found = max(fits, default=None) if may_weigh else next(fits, None)
                if found is None:
                    self.kept[node] = None
                    break
                choices.append((found[0], -found[1], node, parent, symbol))
            else:
                _, state, node, parent, symbol = max(choices, key=lambda each: each[0])
                self.edges[parent][symbol] = state
                self.fold(state, node, [])
                self.merges.append((node, state))

    def partition(self) -> Partition:
        states = [0]
        for parent, symbol in zip(self.tree.parents[1:], self.tree.symbols[1:], strict=True):
            states.append(self.edges[states[parent]][symbol or ""])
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
