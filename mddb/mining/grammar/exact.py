"""The fewest states under Saidi's congruence constraints, by a SAT solver."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from pysat.solvers import Glucose42

from mddb.mining.grammar.prefixes import BOTH, POSITIVE, Partition, PrefixTree, by_symbol
from mddb.model.stopping import Check

BUDGET = 50_000
"""The solver's conflicts. Counting them, not seconds, gives one result on every machine."""

_CLAUSES_A_CONFLICT = 10
_SLICE = 1_000
_CANDIDATES = 400
_SUFFIXES = 200
_WORDS_A_ROUND = 8


class Search(NamedTuple):
    least: int
    """No automaton has fewer states."""
    partition: Partition | None
    """One with that many, if the search found it."""


def fewest_states(tree: PrefixTree, known: int, budget: int, check: Check) -> Search:
    """Try each number of states below `known`, upwards, until one fits or the budget is spent."""
    distinct = _distinct(tree, check)
    nodes: list[int] = []
    for size in range(len(distinct), known):
        with Glucose42() as solver:
            problem = _Problem(tree, distinct, size, solver, budget, check)
            try:
                partition = problem.solve(nodes)
            except _Spent:
                return Search(size, None)
            if partition is not None:
                return Search(size, by_symbol(tree, partition))
            budget, nodes = problem.left(), list(problem.states)
    return Search(known, None)


def _clash(tree: PrefixTree, one: int, other: int) -> bool:
    """Whether two nodes have different symbols, or one of their first suffixes tells them apart."""
    if tree.symbols[one] != tree.symbols[other]:
        return True
    pairs = [(one, other)]
    for a, z in itertools.islice(pairs, _SUFFIXES):
        if tree.ends[a] | tree.ends[z] == BOTH:
            return True
        theirs = tree.children[z]
        pairs += [(child, theirs[s]) for s, child in tree.children[a].items() if s in theirs]
    return False


def _distinct(tree: PrefixTree, check: Check) -> list[int]:
    """Nodes of which no two can share a state: the root, one for each symbol, and some more."""
    heaviest = sorted(range(len(tree)), key=lambda node: -tree.weights[node])
    groups: dict[str | None, list[int]] = {}
    for rank, node in enumerate(heaviest):
        group = groups.setdefault(tree.symbols[node], [])
        if not group or rank < _CANDIDATES:
            check()
            if all(_clash(tree, node, other) for other in group):
                group.append(node)
    return sorted(itertools.chain(*groups.values()))


class _Spent(Exception):
    """The budget ran out."""


class _Problem:
    """Whether so many states suffice. Words join the formula only once a solution fails them."""

    def __init__(
        self,
        tree: PrefixTree,
        distinct: list[int],
        size: int,
        solver: Any,
        budget: int,
        check: Check,
    ) -> None:
        self.tree, self.distinct, self.solver = tree, distinct, solver
        self.budget, self.check = budget, check
        self.spare = range(len(distinct), size)
        self.variables: dict[Hashable, int] = {}
        self.states: dict[int, dict[int, int]] = {}
        """For each node in the formula, the variable that puts it in each state it may have."""
        self.edges: dict[tuple[int, str | None], dict[int, int]] = {}
        self.clauses = 0
        symbols = list(dict.fromkeys(tree.symbols[1:]))
        for state in self.spare:
            self.at_most_one(self.variable("entered", state, each) for each in symbols)

    def left(self) -> int:
        conflicts: int = self.solver.accum_stats()["conflicts"]
        return self.budget - conflicts - self.clauses // _CLAUSES_A_CONFLICT

    def spend(self) -> None:
        self.check()
        if self.left() <= 0:
            raise _Spent

    def variable(self, *name: Hashable) -> int:
        return self.variables.setdefault(name, len(self.variables) + 1)

    def require(self, *literals: int) -> None:
        self.clauses += 1
        self.solver.add_clause(literals)

    def at_most_one(self, variables: Iterable[int]) -> None:
        for one, other in itertools.combinations(variables, 2):
            self.require(-one, -other)

    def solve(self, nodes: list[int]) -> Partition | None:
        nodes = self.distinct + nodes
        while True:
            for node in nodes:
                self.add_path(node)
            answer = None
            while answer is None:
                self.spend()
                self.solver.conf_budget(min(_SLICE, self.left()))
                answer = self.solver.solve_limited(expect_interrupt=True)
            if not answer:
                return None
            partition, nodes = self.tried(set(self.solver.get_model()))
            if not nodes:
                return partition

    def add_path(self, node: int) -> None:
        path = []
        while node >= 0 and node not in self.states:
            path.append(node)
            node = self.tree.parents[node]
        for each in reversed(path):
            self.spend()
            self.add(each)

    def add(self, node: int) -> None:
        tree, variable = self.tree, self.variable
        symbol, rank = tree.symbols[node], len(self.states)
        if node in self.distinct:
            allowed = [self.distinct.index(node)]
        else:
            fixed = enumerate(self.distinct)
            allowed = [*(at for at, other in fixed if not _clash(tree, node, other)), *self.spare]
        mine = self.states[node] = {state: variable("is", node, state) for state in allowed}
        self.require(*mine.values())
        for state in self.spare:
            # Spare states are taken in order, or each proof would be repeated for every order.
            earlier = [variable("taken", rank - 1, state)] if rank else []
            now = [mine[state]] if state in mine else []
            self.require(-variable("taken", rank, state), *earlier, *now)
            if now:
                self.require(-mine[state], variable("entered", state, symbol))  # Constraint (3)
                if state - 1 in self.spare:
                    self.require(-mine[state], variable("taken", rank - 1, state - 1))
        if tree.ends[node]:
            sign = 1 if tree.ends[node] == POSITIVE else -1
            for state, is_in in mine.items():
                self.require(-is_in, sign * variable("accepts", state))  # Constraint (1)
        for source, from_it in self.states[tree.parents[node]].items() if node else ():
            for target, edge in self.edges_from(source, symbol).items():  # Constraint (2)
                if target in mine:
                    self.require(-from_it, -mine[target], edge)
                    self.require(-from_it, -edge, mine[target])
                else:
                    self.require(-from_it, -edge)

    def edges_from(self, source: int, symbol: str | None) -> dict[int, int]:
        if (source, symbol) not in self.edges:
            symbols = self.tree.symbols
            targets = [at for at, node in enumerate(self.distinct) if symbols[node] == symbol]
            edges = {t: self.variable("edge", source, symbol, t) for t in (*targets, *self.spare)}
            self.at_most_one(edges.values())
            self.edges[source, symbol] = edges
        return self.edges[source, symbol]

    def tried(self, true: set[int]) -> tuple[Partition, list[int]]:
        """Run the whole sample through a solution: the states, and the first nodes that fail."""
        tree = self.tree
        self.clauses += len(tree) // 4
        edges: dict[tuple[int, str | None], int] = {}
        states, failed = [0] * len(tree), []
        ending: dict[int, int] = {}
        entered = {tree.symbols[node]: at for at, node in enumerate(self.distinct)}
        # The formula's own nodes go first, so that each failure is of a node that it lacks.
        others = (node for node in range(len(tree)) if node not in self.states)
        for node in itertools.chain(list(self.states)[1:], others):
            step = states[tree.parents[node]], tree.symbols[node]
            if step not in edges:
                chosen = self.states.get(node, {}).items()
                edges[step] = next((s for s, is_in in chosen if is_in in true), entered[step[1]])
            state = states[node] = edges[step]
            if tree.ends[node] and tree.ends[ending.setdefault(state, node)] != tree.ends[node]:
                failed += [node, ending[state]]
                if len(failed) >= 2 * _WORDS_A_ROUND:
                    break
        return states, failed
