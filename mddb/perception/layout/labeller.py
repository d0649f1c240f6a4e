"""The learned classifier of blocks: gradient-boosted trees, held as plain arrays."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from mddb.errors import ModelError
from mddb.perception.layout.features import VERSION, Features, features_of
from mddb.perception.layout.sheet import Block, Label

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

    @classmethod
    def from_bytes(cls, data: bytes) -> Labeller:
        try:
            with np.load(io.BytesIO(data), allow_pickle=False) as saved:
                if saved["version"] != VERSION:
                    raise ModelError("this page labeller is of another version: train it again")
                labels, leaves = tuple(saved["labels"].tolist()), saved["leaves"].astype(np.float32)
                return cls(labels, saved["features"], saved["thresholds"], leaves)
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise ModelError("these bytes are not a page labeller") from error

    def to_bytes(self) -> bytes:
        """The arrays, in NumPy's `npz` format."""
        data = io.BytesIO()
        np.savez_compressed(
            data,
            version=VERSION,
            labels=self.labels,
            features=self.features,
            thresholds=self.thresholds,
            leaves=self.leaves.astype(np.float16),
        )
        return data.getvalue()

    def label(self, blocks: Sequence[Block], first: bool) -> list[Label | None]:
        """The label of each of a page's blocks. Lines have none."""
        labelled = [block for block in blocks if block.content != "line"]
        if not labelled:
            return [None] * len(blocks)
        chances = _softmax(self.scores(features_of(labelled, first)))
        found = ((self.labels[row.argmax()], round(float(row.max()), 2)) for row in chances)
        return [None if block.content == "line" else next(found) for block in blocks]

    def scores(self, rows: Features) -> NDArray[np.float32]:
        scores = np.zeros((len(rows), len(self.labels)), np.float32)
        trees = np.arange(len(self.features))
        for start in range(0, len(rows), 512):
            reached = _leaves_reached(rows[start : start + 512], self.features, self.thresholds)
            scores[start : start + 512] = self.leaves[trees, reached].sum(axis=1)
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
            ).fit(rows, errors, sample_weight=weight)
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
    """The labeller that `benchmarks/layout_train.py` makes."""
    return Labeller.from_bytes(files(__package__).joinpath("labeller.npz").read_bytes())


def _array(leaves: list[NDArray[np.float32]], labels: Sequence[str]) -> NDArray[np.float32]:
    return np.array(leaves, np.float32).reshape(len(leaves), _SPLITS + 1, len(labels))


def _leaves_reached(
    rows: Features, features: NDArray[np.int16], thresholds: NDArray[np.float32]
) -> NDArray[np.intp]:
    row, tree = np.arange(len(rows))[:, None], np.arange(len(features))
    node = np.zeros((len(rows), len(features)), np.intp)
    for _ in range(_DEPTH):
        node = 2 * node + 1 + (rows[row, features[tree, node]] > thresholds[tree, node])
    return np.asarray(node - _SPLITS)


def _softmax(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=1, keepdims=True))
