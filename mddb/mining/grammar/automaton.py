"""An inferred grammar: its automaton, its rules, and where a word departs from it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

from mddb.mining.grammar.prefixes import NEGATIVE, POSITIVE, Word

START, END = "^", "$"
"""What stands before a word's first symbol and after its last. No tag is spelt so."""


class State(Struct, frozen=True):
    symbol: str
    """The one symbol that enters it."""
    end: int
    """`POSITIVE` or `NEGATIVE` if such a word ends here, or else 0."""
    edges: dict[str, tuple[int, int]]
    """For a symbol, the next state and the kinds of word that go there: the paper's s and f."""


class Departure(NamedTuple):
    position: int
    """How many symbols of the word fit."""
    state: int
    found: str
    expected: tuple[str, ...]
    is_refuted: bool
    """Whether a negative word did the same there. If not, no word of the sample did."""


class Neighbours(NamedTuple):
    predecessors: tuple[str, ...]
    successors: tuple[str, ...]


class Grammar(Struct, frozen=True):
    """A deterministic automaton that starts at state 0."""

    states: tuple[State, ...]
    method: Literal["exact", "greedy"]
    """`exact` if no automaton has fewer states, and `greedy` if that is unproved."""
    least: int
    """No automaton for the sample has fewer states."""
    enriched: bool = False
    """Whether a word may follow edges that only negative words took."""

    def __post_init__(self) -> None:
        targets = (to for state in self.states for to, _ in state.edges.values())
        if not self.states or not all(0 <= to < len(self.states) for to in targets):
            raise ValueError("an edge leads to no state")

    def usable(self) -> list[dict[str, int]]:
        """For each state, the edges that lie on a way to acceptance."""
        kinds = POSITIVE | NEGATIVE * self.enriched
        edges = [
            {symbol: to for symbol, (to, taken) in state.edges.items() if taken & kinds}
            for state in self.states
        ]
        sources: list[list[int]] = [[] for _ in edges]
        for at, each in enumerate(edges):
            for to in each.values():
                sources[to].append(at)
        alive = [at for at, state in enumerate(self.states) if state.end == POSITIVE]
        seen = set(alive)
        for at in alive:
            alive += set(sources[at]) - seen
            seen.update(sources[at])
        return [{symbol: to for symbol, to in each.items() if to in seen} for each in edges]

    def departures(self, words: Iterable[Word]) -> list[Departure | None]:
        """For each word, the first place where it leaves the language, if it does."""
        usable = self.usable()
        return [self._departure(word, usable) for word in words]

    def accepts(self, word: Word) -> bool:
        return self.departures([word]) == [None]

    def _departure(self, word: Word, usable: list[dict[str, int]]) -> Departure | None:
        at = position = 0
        while position < len(word) and word[position] in usable[at]:
            at, position = usable[at][word[position]], position + 1
        state = self.states[at]
        if position < len(word):
            found, is_refuted = word[position], word[position] in state.edges
        elif state.end == POSITIVE:
            return None
        else:
            found, is_refuted = END, state.end == NEGATIVE
        expected = (*sorted(usable[at]), *[END] * (state.end == POSITIVE))
        return Departure(position, at, found, expected, is_refuted)

    def rules(self) -> list[str]:
        """The productions of each state that an accepted word can reach."""
        rules = []
        for at, (state, edges) in enumerate(zip(self.states, self.usable(), strict=True)):
            ways = [f"{symbol} q{to}" for symbol, to in sorted(edges.items())]
            if ways := ways + [END] * (state.end == POSITIVE):
                rules.append(f"q{at} -> {' | '.join(ways)}")
        return rules

    def table(self, kind: int = POSITIVE) -> dict[str, Neighbours]:
        """Saidi's table: what came just before and just after each symbol in words of a kind."""
        pairs = {(state.symbol, END) for state in self.states if state.end == kind}
        for state in self.states:
            pairs |= {(state.symbol, s) for s, (_, taken) in state.edges.items() if taken & kind}
        return {
            symbol: Neighbours(
                tuple(sorted(first for first, second in pairs if second == symbol)),
                tuple(sorted(second for first, second in pairs if first == symbol)),
            )
            for symbol in sorted({second for _, second in pairs} - {END})
        }
