"""Cost-weighted support vector machines, one for each label against the rest."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit, softmax
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils import gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mddb.classify.evaluation import folds_of
from mddb.classify.ranking import Numbers
from mddb.model.stopping import Check, never

_Truths = NDArray[np.bool_]

_ROWS = 1000
_FOLDS = 3
_CALIBRATED = 1000
"""So many held-out examples are enough, so a large set needs only one of the folds."""
_USUAL = np.array([2.0, 0.0])
"""The slope and offset of log odds that few examples fall back on."""


class Machines(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`y` has a class for each example, or a column of truths for each label.

    An error on a positive example costs `cost` times the ratio of negatives to positives, or as
    much as any other if `cost` is 0. Probabilities are calibrated on folds that keep `groups`
    whole. Subclasses give the kernel.
    """

    c: float
    cost: float
    examples_: Any

    def _kernels(self, X: Any, check: Check) -> Iterator[tuple[Sequence[int], Numbers]]:
        """Each kernel between some rows and `examples_`, after the labels that use it."""
        raise NotImplementedError

    def _truths(self, y: NDArray[Any]) -> _Truths:
        check_classification_targets(y)
        self.several_ = np.array(y.ndim > 1)
        self.classes_ = np.arange(y.shape[1]) if self.several_ else np.unique(y)
        return y.astype(bool) if self.several_ else np.asarray(y[:, None] == self.classes_)

    def _fit(self, X: Any, truths: _Truths, groups: ArrayLike | None, check: Check) -> None:
        folds = folds_of([tuple(map(str, np.flatnonzero(e))) for e in truths], [groups], _FOLDS, 0)
        folds = folds[: math.ceil(_FOLDS * _CALIBRATED / len(truths))]
        weights, self.bias_ = np.zeros(truths.shape), np.zeros(truths.shape[1])
        held_out = np.full(truths.shape, np.nan)
        for labels, kernel in self._kernels(X, check):
            own = truths[:, labels]
            weights[:, labels], self.bias_[labels] = self._solved(kernel, own, check)
            for seen, unseen in (each for each in folds if each[0]):
                some = np.zeros(own.shape)
                some[seen], bias = self._solved(_among(kernel, seen), own[seen], check)
                is_mixed = own[seen].any(0) & ~own[seen].all(0)
                margins = (kernel @ some)[unseen] + bias
                held_out[np.ix_(unseen, labels)] = np.where(is_mixed, margins, np.nan)
            del kernel  # It may be most of all memory, and the next is made before it is replaced.
        known = ~np.isnan(held_out)
        self.odds_ = _calibration(held_out[known], truths[known])
        used = weights.any(1) | (np.arange(len(weights)) == 0)
        self.examples_, self.weights_ = self.examples_[used], weights[used]

    def _solved(self, kernel: Numbers, truths: _Truths, check: Check) -> tuple[Numbers, Numbers]:
        """For each label, the weights of the examples and a bias."""
        weights, biases = np.zeros(truths.shape), np.where(truths[0], 1.0, -1.0)
        # In units of the examples' variance under the kernel, so that `c` suits any of them.
        variance = max(kernel.diagonal().mean() - kernel.mean(), 1e-6)
        for at, truth in enumerate(truths.T):
            check()
            if 0 < (positives := truth.sum()) < len(truth):
                cost = self.cost * (len(truth) - positives) / positives or 1
                machine = SVC(C=self.c / variance, kernel="precomputed", class_weight={True: cost})
                with config_context(assume_finite=True):
                    machine.fit(kernel, truth)
                weights[machine.support_, at] = machine.dual_coef_[0]
                biases[at] = machine.intercept_[0]
        return weights, biases

    def _probabilities(self, X: Any, check: Check) -> Numbers:
        margins = np.zeros((X.shape[0], len(self.bias_)))
        for labels, kernel in self._kernels(X, check):
            margins[:, labels] = kernel @ self.weights_[:, labels] + self.bias_[labels]
        odds = margins * self.odds_[0] + self.odds_[1]
        return np.asarray(expit(odds) if self.several_ else softmax(log_expit(odds), 1))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        found = self.predict_proba(X)
        return np.asarray(found >= 0.5 if self.several_ else self.classes_[found.argmax(1)])


def _among(kernel: Numbers, examples: Sequence[int]) -> Numbers:
    """A few rows at a time, which is several times as fast as indexing both axes at once."""
    found, chosen = np.empty((len(examples), len(examples))), np.array(examples)
    for some in gen_batches(len(chosen), 64):
        kernel[chosen[some]].take(chosen, 1, found[some], "clip")
    return found


def _calibration(margins: Numbers, truths: _Truths) -> Numbers:
    """Platt's logistic curve. All labels share it, as a rare one has too few examples."""

    def loss(odds: Numbers) -> float:
        signed = np.where(truths, 1, -1) * (margins * odds[0] + odds[1])
        return float(((odds - _USUAL) ** 2).sum() / 8 - log_expit(signed).sum())

    return np.asarray(minimize(loss, _USUAL, bounds=[(0.25, None), (None, None)]).x)


class GaussianMachines(Machines):
    """On standardised features. `gamma` is for their mean squared difference."""

    def __init__(self, *, c: float = 4.0, gamma: float = 0.3, cost: float = 0.0) -> None:
        self.c, self.gamma, self.cost = c, gamma, cost

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, check: Check = never
    ) -> Self:
        features, labels = validate_data(self, X, y, multi_output=np.shape(y)[1:] > (1,))
        scaler = StandardScaler().fit(features)
        self.mean_, self.scale_ = scaler.mean_, scaler.scale_
        self.gamma_ = self.gamma / features.shape[1]
        self.examples_ = self._standard(features).astype(np.float32)
        self._fit(features, self._truths(labels), groups, check)
        return self

    def predict_proba(self, X: ArrayLike) -> Numbers:
        check_is_fitted(self)
        return self._probabilities(validate_data(self, X, reset=False), never)

    def _standard(self, X: Numbers) -> Numbers:
        """Clipped, so that one odd feature cannot put a row far from every example."""
        return np.asarray(((X - self.mean_) / self.scale_).clip(-4, 4))

    def _kernels(self, X: Any, check: Check) -> Iterator[tuple[Sequence[int], Numbers]]:
        rows, examples = self._standard(X), self.examples_.astype(float)
        kernel = np.empty((len(rows), len(examples)))
        for some in gen_batches(len(rows), _ROWS):
            check()
            kernel[some] = rbf_kernel(rows[some], examples, float(self.gamma_))
        yield range(len(self.classes_)), kernel
