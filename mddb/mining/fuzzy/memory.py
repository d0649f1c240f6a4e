"""The fuzzy associative memory: sets over some variables, and rules from sets to concepts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Condition = tuple[tuple[int, int], ...]
"""Pairs of a variable and one of its sets, all of which must hold."""


class FuzzyRule(NamedTuple):
    condition: Condition
    concept: int
    support: float = 1.0
    confidence: float = 1.0


def memberships(values: ArrayLike, peaks: Sequence[float]) -> NDArray[np.float64]:
    """For each peak, how far each value is in its set. A value that is NaN is in none.

    A set is a triangle between the peaks beside its own; the outer two are shoulders.
    """
    points = np.asarray(values, float)
    degrees = [np.interp(points, peaks, heights) for heights in np.eye(len(peaks))]
    return np.where(np.isnan(points), 0, np.reshape(degrees, (len(peaks), len(points))))


class Memory(NamedTuple):
    peaks: Sequence[Sequence[float]]
    """Of each variable's sets: the paper's boundaries."""
    rules: Sequence[FuzzyRule]
    concepts: int

    def fuzzified(self, rows: ArrayLike) -> list[NDArray[np.float64]]:
        columns = np.asarray(rows, float).T
        return [memberships(*each) for each in zip(columns, self.peaks, strict=True)]

    def infer(self, rows: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For each row and concept, the degree of possibility, and the evidence that breaks ties.

        A rule is as true as its weakest condition, and a concept as possible as its truest rule.
        """
        degrees = self.fuzzified(rows)
        possibility, evidence = np.zeros((2, self.concepts, degrees[0].shape[1]))
        for rule in self.rules:
            truth = np.min([degrees[variable][chosen] for variable, chosen in rule.condition], 0)
            possibility[rule.concept] = np.maximum(possibility[rule.concept], truth)
            evidence[rule.concept] += truth * rule.confidence * rule.support
        return possibility.T, evidence.T

    def words(self, variable: int, lexicon: Sequence[str]) -> list[str]:
        """The name of each of a variable's sets. Fewer sets than words keep the outer words."""
        spread = np.linspace(0, len(lexicon) - 1, len(self.peaks[variable])).round()
        return [lexicon[int(at)] for at in spread]

    def sentence(
        self, rule: FuzzyRule, variables: Sequence[str], lexicon: Sequence[str], concept: str
    ) -> str:
        parts = (f"{variables[v]} is {self.words(v, lexicon)[at]}" for v, at in rule.condition)
        return f"If {' and '.join(parts)}, then {concept}."
