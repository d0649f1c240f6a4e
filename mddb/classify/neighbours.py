"""Grimaldi's nearest-neighbour classifiers: alone, or in one of three ensembles."""

from __future__ import annotations

import itertools
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mddb.classify.ranking import Numbers, gain_ratio, information_gain
from mddb.model.stopping import Check, never

Indices = NDArray[np.intp]

_SCORES = {"gain": information_gain, "ratio": gain_ratio}
_FOLDS = 10
_SEARCHED = 400
"""The most examples that a search compares pair by pair."""


class Neighbours(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """k-NN on standardised features, with votes weighted by 1 / distance.

    `ensemble` is `knn` for a single member, `one_against_all`, `round_robin`, or `subspace` for
    so many `members`, each with `size` random features. Every member ranks its own features by
    `gain`, `ratio` or `pca` (or `none`), keeps the `top` ones (0 for all), and with `search` keeps
    of those, in turn, each that raises its cross-validated accuracy.
    """

    def __init__(
        self,
        ensemble: str = "knn",
        *,
        k: int = 5,
        ranking: str = "none",
        top: int = 0,
        search: bool = False,
        members: int = 100,
        size: int = 8,
        random_state: int = 0,
    ) -> None:
        self.ensemble, self.k, self.members, self.size = ensemble, k, members, size
        self.ranking, self.top, self.search, self.random_state = ranking, top, search, random_state

    def fit(self, X: ArrayLike, y: ArrayLike, check: Check = never) -> Self:
        features, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.classes_, self.codes_ = np.unique(labels, return_inverse=True)
        scaler = StandardScaler().fit(features)
        self.mean_, self.scale_ = scaler.mean_, scaler.scale_
        self.examples_ = scaler.transform(features)
        self.targets_ = self._targets(len(self.classes_))
        """For each member, what it calls each class: -1 for one that it leaves out."""
        random, width = np.random.default_rng(self.random_state), features.shape[1]
        size = min(self.size, width) if self.ensemble == "subspace" else width
        self.columns_ = np.sort([random.permutation(width)[:size] for _ in self.targets_])
        """The features that each member starts from."""
        self.axes_ = np.zeros((len(self.targets_), size, size * (self.ranking == "pca")))
        self.kept_ = np.zeros(self.columns_.shape, bool)
        """Which of them it keeps, or which of their principal components."""
        for member in range(len(self.targets_)):
            check()
            self._select(member, random)
        return self

    def predict_proba(self, X: ArrayLike) -> Numbers:
        check_is_fitted(self)
        queries = (validate_data(self, X, reset=False) - self.mean_) / self.scale_
        votes = np.zeros((len(queries), len(self.classes_)))
        for member, kept in enumerate(self.kept_):
            examples, targets = self._examples(member)
            voter = KNeighborsClassifier(min(self.k, len(targets)), weights="distance")
            voter.set_params(algorithm="brute").fit(self._view(member, examples)[:, kept], targets)
            shares = voter.predict_proba(self._view(member, queries)[:, kept])
            if self.ensemble == "one_against_all":
                votes[:, member] = shares[:, -1]
            elif self.ensemble == "knn":
                votes = shares
            else:  # Equation 3: a member votes for its winner, by that one's probability.
                votes[np.arange(len(votes)), voter.classes_[shares.argmax(1)]] += shares.max(1)
        votes[votes.sum(1) == 0] = 1
        return np.asarray(votes / votes.sum(1, keepdims=True))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(1)
        return np.asarray(self.classes_[best])

    def _targets(self, count: int) -> Indices:
        classes = np.arange(count)
        if self.ensemble == "one_against_all":
            return np.eye(count, dtype=np.intp)
        if self.ensemble == "round_robin" and count > 1:
            pairs = itertools.combinations(classes, 2)
            return np.array([np.where(np.isin(classes, pair), classes, -1) for pair in pairs])
        return np.tile(classes, (self.members if self.ensemble == "subspace" else 1, 1))

    def _examples(self, member: int) -> tuple[Numbers, Indices]:
        targets = self.targets_[member][self.codes_]
        return self.examples_[targets >= 0], targets[targets >= 0]

    def _view(self, member: int, rows: Numbers) -> Numbers:
        rows = rows[:, self.columns_[member]]
        return rows @ self.axes_[member] if self.axes_.size else rows

    def _select(self, member: int, random: np.random.Generator) -> None:
        examples, targets = self._examples(member)
        if self.axes_.size:
            own = examples[:, self.columns_[member]]
            own = own - own.mean(0)
            self.axes_[member] = np.linalg.eigh(own.T @ own)[1][:, ::-1]
        examples = self._view(member, examples)
        order = np.arange(examples.shape[1])
        if self.ranking in _SCORES:
            order = np.argsort(-_SCORES[self.ranking](examples, targets), kind="stable")
        order = order[: self.top or None]
        if self.search:
            some = random.permutation(len(targets))[:_SEARCHED]
            order = order[forward_search(examples[some][:, order], targets[some], self.k)]
        self.kept_[member, order] = True


def forward_search(examples: Numbers, targets: Indices, k: int) -> list[int]:
    """The columns, tried from the first, that raise the accuracy of stratified ten-fold k-NN.

    Squared distances add up over columns, so a trial costs one pass over the pairs.
    scikit-learn's `SequentialFeatureSelector` tries every column in every round instead.
    """
    folds = targets.argsort(kind="stable").argsort() % _FOLDS
    distances = np.where(folds[:, None] == folds, np.inf, 0)
    classes, k = np.eye(targets.max() + 1)[targets], min(k, len(targets))
    kept, best = [], -1
    for at, column in enumerate(examples.T):
        trial = distances + (column[:, None] - column) ** 2
        nearest = trial.argpartition(k - 1)[:, :k]
        weights = 1 / np.sqrt(np.take_along_axis(trial, nearest, 1) + 1e-24)
        right = (np.einsum("nk,nkc->nc", weights, classes[nearest]).argmax(1) == targets).sum()
        if right > best:
            kept.append(at)
            distances, best = trial, right
    return kept
