"""Folds that keep groups whole, and figures for one label an example or several."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import DisjointSet

Labels = Sequence[tuple[str, ...]]
Tabled = tuple[tuple[str, ...], tuple[tuple[Any, ...], ...]]

ALL, NONE = "(all)", "(none)"


def folds_of(
    labels: Labels, groupings: Sequence[ArrayLike | None], count: int, seed: int
) -> list[tuple[list[int], list[int]]]:
    """The training and test examples of up to `count` folds. Examples that share a group in any
    of the groupings stay together.

    Each group goes to the fold that has least of its labels. scikit-learn's `StratifiedGroupKFold`
    takes neither several labels nor labels that are rarer than the folds.
    """
    joined = DisjointSet(range(len(labels)))
    for grouping in (np.asarray(each, object) for each in groupings if each is not None):
        first: dict[object, int] = {}
        for at, name in enumerate(grouping):
            joined.merge(first.setdefault(name, at), at)
    groups = sorted(sorted(each) for each in joined.subsets())
    np.random.default_rng(seed).shuffle(groups)
    totals = Counter(name for each in labels for name in each)
    held: list[Counter[str]] = [Counter() for _ in range(min(count, len(groups)))]
    folds: list[list[int]] = [[] for _ in held]
    for group in sorted(groups, key=len, reverse=True):
        own = Counter(name for at in group for name in labels[at])
        loads = [
            (sum(has[name] * n / totals[name] ** 2 for name, n in own.items()), len(fold))
            for has, fold in zip(held, folds, strict=True)
        ]
        lightest = loads.index(min(loads))
        held[lightest] += own
        folds[lightest] += group
    return [(sorted(set(range(len(labels))) - set(fold)), sorted(fold)) for fold in folds]


def scores(truth: Labels, given: Labels) -> Tabled:
    """A row for all examples, with means over the labels, and then one for each label.

    Accuracy is the share of the row's examples that got exactly their labels.
    """
    columns = ("label", "examples", "accuracy", "precision", "recall", "f1", "predicted")
    if not truth:
        return columns, ()
    exact = [set(a) == set(b) for a, b in zip(truth, given, strict=True)]
    claims = Counter(name for each in given for name in each)
    rows: list[tuple[Any, ...]] = []
    for name, (examples, predicted) in _tally(truth, given).items():
        right, count = predicted[name], len(examples)
        figures = right / max(claims[name], 1), right / count, 2 * right / (claims[name] + count)
        accuracy = np.mean([exact[at] for at in examples])
        rows.append((name, count, accuracy, *figures, dict(predicted.most_common())))
    means = np.mean([row[3:6] for row in rows], axis=0)
    rows.insert(0, (ALL, len(truth), np.mean(exact), *means, None))
    return columns, tuple(
        (*row[:2], *(round(float(each), 4) for each in row[2:6]), row[6]) for row in rows
    )


def confusion(truth: Labels, given: Labels) -> Tabled:
    """For each true label, how many of its examples were given each label."""
    tally = _tally(truth, given)
    names = [*sorted({*tally, *(n for each in given for n in each)}), *[NONE] * (() in given)]
    rows = ((name, *(predicted[each] for each in names)) for name, (_, predicted) in tally.items())
    return ("(true)", *names), tuple(rows)


def _tally(truth: Labels, given: Labels) -> dict[str, tuple[list[int], Counter[str]]]:
    tally: dict[str, tuple[list[int], Counter[str]]] = {}
    for at, (names, guesses) in enumerate(zip(truth, given, strict=True)):
        for name in names:
            examples, predicted = tally.setdefault(name, ([], Counter()))
            examples.append(at)
            predicted.update(guesses or (NONE,))
    return dict(sorted(tally.items()))
