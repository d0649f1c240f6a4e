"""The learning stage: sets by fuzzy c-means, then rules down to the neck."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mddb.errors import LimitError
from mddb.mining.clusters import centres
from mddb.mining.fuzzy.memory import Condition, FuzzyRule, Memory
from mddb.mining.itemsets import as_bits, extensions, least_count
from mddb.model.stopping import Check

MOST_CANDIDATES = 1_000_000
_STEPS = 100


class Step(NamedTuple):
    """A least support at which some rule covers a new example."""

    support: float
    generated: int
    """The strong rules since the step before."""
    usable: int
    """Those of them that inference needs."""
    is_neck: bool


class _Strong(NamedTuple):
    rule: FuzzyRule
    right: int
    covered: int


def learn(
    rows: NDArray[np.float64],
    truth: NDArray[np.bool_],
    *,
    sets: int,
    membership: float,
    support: float,
    confidence: float,
    length: int,
    neck: float,
    check: Check,
) -> tuple[Memory, list[Step]]:
    """Learn from rows of variables, and for each row whether it has each concept.

    An example's transaction has its concepts, and the sets in which it is over `membership`.
    The least support falls from 1 by 0.01 until it reaches `support` or the neck: the step at
    which over `neck` rules are generated for each that covers a new example. There is no neck for
    a concept that has no rule yet, as a rare one gets its first rules late.
    """
    peaks = [centres(column[~np.isnan(column)], sets).tolist() for column in rows.T]
    memory = Memory(peaks, (), truth.shape[1])
    items = [
        ((variable, at), as_bits(degree > membership))
        for variable, degrees in enumerate(memory.fuzzified(rows))
        for at, degree in enumerate(degrees if len(degrees) > 1 else ())
    ]
    least = max(2, least_count(support, len(rows)))
    strong = sorted(_strong(items, truth, least, confidence, length, check), key=_priority)
    rules: list[FuzzyRule] = []
    steps: list[Step] = []
    covered, generated, is_past = [0] * truth.shape[1], 0, False
    for level, found in itertools.groupby(strong, lambda each: each.right * _STEPS // len(rows)):
        usable = []
        for rule, _, examples in found:
            generated += 1
            if examples & ~covered[rule.concept]:
                covered[rule.concept] |= examples
                usable.append(rule)
        if usable:
            is_neck = not is_past and generated > neck * len(usable)
            steps.append(Step(level / _STEPS, generated, len(usable), is_neck))
            generated, is_past = 0, is_past or is_neck
        for rule in usable:
            if not is_past or all(each.concept != rule.concept for each in rules):
                rules.append(rule)
    return memory._replace(rules=rules), steps


def _priority(strong: _Strong) -> tuple[int, float, int, Condition]:
    rule = strong.rule
    return -strong.right, -rule.confidence, len(rule.condition), rule.condition


def _strong(
    items: list[tuple[tuple[int, int], int]],
    truth: NDArray[np.bool_],
    least: int,
    confidence: float,
    length: int,
    check: Check,
) -> Iterator[_Strong]:
    holders, tried = dict(items), itertools.count()
    for concept, column in enumerate(truth.T):
        for condition, covered, count in extensions((), as_bits(column), items, least, length):
            check()
            if next(tried) > MOST_CANDIDATES:
                raise LimitError("there are too many rules to try; raise support or lower length")
            if len(dict(condition)) < len(condition):
                continue
            holding = holders[condition[0]]
            for item in condition[1:]:
                holding &= holders[item]
            if (found := count / holding.bit_count()) >= confidence - 1e-9:
                yield _Strong(
                    FuzzyRule(condition, concept, count / len(truth), found), count, covered
                )
