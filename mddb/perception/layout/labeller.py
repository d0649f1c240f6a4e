"""The learned classifier of blocks: gradient-boosted trees, held as plain arrays."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mddb.model.vocabulary import key
from mddb.perception.layout.features import Features, features_of
from mddb.perception.layout.sheet import Block, Label

_SHIPPED = Path(__file__).with_suffix(".npz")
_DEPTH = 5
_RATE = 0.25
_SPLITS = 2**_DEPTH - 1


@dataclass(frozen=True, slots=True)
class Labeller:
    """Complete binary trees, each stored level by level, whose leaves add to labels' scores."""

    labels: tuple[str, ...]
    features: NDArray[np.int16]
    thresholds: NDArray[np.float32]
    leaves: NDArray[np.float32]

    @classmethod
    def untrained(cls) -> Labeller:
        splits = np.zeros((0, _SPLITS), np.float32)
        return cls((), splits.astype(np.int16), splits, np.zeros((0, _SPLITS + 1, 0), np.float32))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """What to store, beside the labels."""
        leaves = self.leaves.astype(np.float16)
        return {"features": self.features, "thresholds": self.thresholds, "leaves": leaves}

    @classmethod
    def of(cls, labels: Iterable[str], arrays: Mapping[str, NDArray[Any]]) -> Labeller:
        leaves = arrays["leaves"].astype(np.float32)
        return cls(tuple(labels), arrays["features"], arrays["thresholds"], leaves)

    def label(self, blocks: Sequence[Block], first: bool) -> list[Label | None]:
        """The label of each of a page's blocks. Lines have none."""
        labelled = [block for block in blocks if block.content != "line"]
        if not labelled:
            return [None] * len(blocks)
        found = iter(self.predict(features_of(labelled, first)))
        return [None if block.content == "line" else next(found) for block in blocks]

    def predict(self, rows: Features) -> list[Label]:
        chances = _softmax(self.scores(rows))
        best = zip(chances.argmax(axis=1).tolist(), chances.max(axis=1).tolist(), strict=True)
        return [(self.labels[at], round(chance, 2)) for at, chance in best]

    def scores(self, rows: Features) -> NDArray[np.float32]:
        scores = np.zeros((len(rows), len(self.labels)), np.float32)
        trees = np.arange(len(self.features))[:, None] * (_SPLITS + 1)
        leaves = self.leaves.reshape(len(trees) * (_SPLITS + 1), len(self.labels))
        for start in range(0, len(rows), 512):
            reached = _leaves_reached(rows[start : start + 512], self.features, self.thresholds)
            scores[start : start + 512] = leaves.take(trees + reached.T, axis=0).sum(axis=0)
        return scores

    def boosted(
        self,
        rows: Features,
        answers: Sequence[Sequence[str]],
        weights: Sequence[float],
        rounds: int,
        least: int,
        seed: int,
    ) -> Labeller:
        """This labeller with a tree added in each round, to mend what it gets wrong of the rows.

        Each row's answer lists the labels that may be right. A leaf has at `least` so many rows.
        """
        from sklearn.tree import DecisionTreeRegressor

        labels = (*self.labels, *sorted({e for answer in answers for e in answer} - {*self.labels}))
        allowed = np.array([[label in answer for label in labels] for answer in answers])
        new = len(labels) - len(self.labels)
        features, thresholds = list(self.features), list(self.thresholds)
        leaves = list(np.pad(self.leaves, ((0, 0), (0, 0), (0, new))))
        if self.labels and new:
            # A new label starts as unlikely everywhere, not only on the rows given.
            leaves[0][:, -new:] = np.median(self.scores(rows))
        scores = Labeller(labels, self.features, self.thresholds, _array(leaves, labels)).scores(
            rows
        )
        weight, random = np.array(weights), np.random.RandomState(seed)
        for _ in range(rounds):
            chances = _softmax(scores)
            errors = _softmax(np.where(allowed, scores, -np.inf)) - chances
            tree = DecisionTreeRegressor(
                max_depth=_DEPTH, min_samples_leaf=least, max_features=0.3, random_state=random
            )
            # Scaled, or the commonest labels would choose every split.
            targets = errors / (errors.std(axis=0) + 1e-4) ** 0.5
            # Rows that are already right say little about where to split, so few are looked at.
            odds = (abs(errors).max(axis=1) * 10).clip(min(1, 4000 / len(rows)), 1)
            some = random.random(len(rows)) < odds
            tree.fit(rows[some], targets[some], sample_weight=(weight / odds)[some])
            feature, threshold = np.zeros(_SPLITS, np.int16), np.full(_SPLITS, np.inf, np.float32)
            nodes = {0: 0}
            for place in range(_SPLITS):
                if place in nodes and tree.tree_.children_left[node := nodes[place]] >= 0:
                    feature[place] = tree.tree_.feature[node]
                    threshold[place] = tree.tree_.threshold[node]
                    nodes[2 * place + 1] = tree.tree_.children_left[node]
                    nodes[2 * place + 2] = tree.tree_.children_right[node]
            reached = _leaves_reached(rows, feature[None], threshold[None])[:, 0]
            members = (reached == np.arange(_SPLITS + 1)[:, None]) * weight
            step = members @ errors / (members @ (chances * (1 - chances)) + 2)
            leaf = (_RATE * step.clip(-3, 3)).astype(np.float16).astype(np.float32)
            scores += leaf[reached]
            features.append(feature)
            thresholds.append(threshold)
            leaves.append(leaf)
        return Labeller(labels, np.array(features), np.array(thresholds), _array(leaves, labels))


@cache
def shipped() -> Labeller:
    """The labeller that `benchmarks/training/page_labels.py` makes."""
    with np.load(_SHIPPED) as saved:
        return Labeller.of(saved["labels"].tolist(), saved)


def retrained(
    rows: Features, labels: Sequence[str], corrected: Sequence[bool], seed: int
) -> Labeller:
    """The shipped labeller, taught some more blocks, whose labels may be new types.

    It rehearses a sample of the blocks that it first learned from, so that it forgets none of that.
    """
    base, random = shipped(), np.random.default_rng(seed)
    with np.load(_SHIPPED) as saved:
        typical = saved["typical"].astype(np.float32)
    # A few corrections differ from all else by accident too, such as by their height on the page.
    # Copies that borrow some features from other blocks keep any one feature from deciding.
    copied = np.repeat(np.flatnonzero(corrected), max(1, min(30, 2000 // max(1, sum(corrected)))))
    others = typical[random.integers(len(typical), size=len(copied))]
    copies = np.where(random.random(others.shape) < 0.25, others, rows[copied])
    known = [label for label, _ in base.predict(typical)]
    spellings = {key(label): label for label in base.labels}
    answers = [
        [spellings.get(key(e), e)]
        for e in (*labels, *(labels[at] for at in copied.tolist()), *known)
    ]
    weights = [*(10 if each else 2 for each in corrected), *[1] * (len(copied) + len(known))]
    return base.boosted(np.vstack([rows, copies, typical]), answers, weights, 50, 2, seed)


def _array(leaves: list[NDArray[np.float32]], labels: Sequence[str]) -> NDArray[np.float32]:
    return np.array(leaves, np.float32).reshape(len(leaves), _SPLITS + 1, len(labels))


def _leaves_reached(
    rows: Features, features: NDArray[np.int16], thresholds: NDArray[np.float32]
) -> NDArray[np.intp]:
    row, tree = np.arange(len(rows))[:, None] * rows.shape[1], np.arange(len(features)) * _SPLITS
    values, node = rows.ravel(), np.zeros((len(rows), len(features)), np.intp)
    for _ in range(_DEPTH):
        split = tree + node
        node = 2 * node + 1 + (values.take(row + features.take(split)) > thresholds.take(split))
    return np.asarray(node - _SPLITS)


def _softmax(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=1, keepdims=True))
