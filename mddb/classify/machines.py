"""Cost-weighted support vector machines, one for each label against the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import pairwise
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mddb.classify.evaluation import folds_of
from mddb.classify.ranking import Numbers

KERNELS: dict[str, Callable[[Any, Any, float], Numbers]] = {
    "linear": lambda a, b, _: pairwise.linear_kernel(a, b),
    "poly2": lambda a, b, _: pairwise.linear_kernel(a, b) ** 2,
    "poly3": lambda a, b, _: pairwise.linear_kernel(a, b) ** 3,
    "rbf": pairwise.rbf_kernel,
    "exponential": lambda a, b, gamma: np.exp(-gamma * pairwise.euclidean_distances(a, b)),
    "sigmoid": lambda a, b, _: np.tanh(pairwise.linear_kernel(a, b)),
}
"""Leopold's. The paper prints its Gaussian without the square, which is `exponential` here."""

_FOLDS = 3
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

    def _kernels(self, X: Any) -> Iterator[Numbers]:
        """For each label, the kernel between some rows and `examples_`."""
        raise NotImplementedError

    def _truths(self, y: NDArray[Any]) -> NDArray[np.bool_]:
        check_classification_targets(y)
        self.several_ = np.array(y.ndim > 1)
        self.classes_ = np.arange(y.shape[1]) if self.several_ else np.unique(y)
        return y.astype(bool) if self.several_ else np.asarray(y[:, None] == self.classes_)

    def _fit(self, X: Any, truths: NDArray[np.bool_], groups: ArrayLike | None) -> None:
        names = np.arange(len(truths)) if groups is None else np.asarray(groups)
        labels = [tuple(map(str, np.flatnonzero(each))) for each in truths]
        folds = folds_of(labels, [list(map(str, names))], _FOLDS, 0)
        weights, self.bias_ = np.zeros(truths.shape), np.zeros(truths.shape[1])
        held_out = np.full(truths.shape, np.nan)
        for at, (kernel, truth) in enumerate(zip(self._kernels(X), truths.T, strict=False)):
            weights[:, at], self.bias_[at] = self._solved(kernel, truth)
            for seen, unseen in folds:
                if 0 < truth[seen].sum() < len(seen):
                    some, bias = self._solved(kernel[np.ix_(seen, seen)], truth[seen])
                    held_out[unseen, at] = kernel[np.ix_(unseen, seen)] @ some + bias
        known = ~np.isnan(held_out)
        self.odds_ = _calibration(held_out[known], truths[known])
        used = weights.any(1) | (np.arange(len(weights)) == 0)
        self.examples_, self.weights_ = self.examples_[used], weights[used]

    def _solved(self, kernel: Numbers, truth: NDArray[np.bool_]) -> tuple[Numbers, float]:
        weights, positives = np.zeros(len(truth)), truth.sum()
        if positives in (0, len(truth)):
            return weights, 1.0 if positives else -1.0
        # In units of the examples' variance under the kernel, so that `c` suits any of them.
        variance = max(kernel.diagonal().mean() - kernel.mean(), 1e-6)
        cost = self.cost * (len(truth) - positives) / positives or 1
        machine = SVC(C=self.c / variance, kernel="precomputed", class_weight={True: cost})
        machine.fit(kernel, truth)
        weights[machine.support_] = machine.dual_coef_[0]
        return weights, float(machine.intercept_[0])

    def _probabilities(self, X: Any) -> Numbers:
        pairs = zip(self._kernels(X), self.weights_.T, strict=False)
        margins = np.stack([kernel @ weights for kernel, weights in pairs], 1) + self.bias_
        odds = margins * self.odds_[0] + self.odds_[1]
        return np.asarray(expit(odds) if self.several_ else softmax(log_expit(odds), 1))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        found = self.predict_proba(X)
        return np.asarray(found >= 0.5 if self.several_ else self.classes_[found.argmax(1)])


def _calibration(margins: Numbers, truths: NDArray[np.bool_]) -> Numbers:
    """Platt's logistic curve. All labels share it, as a rare one has too few examples."""

    def loss(odds: Numbers) -> float:
        signed = np.where(truths, 1, -1) * (margins * odds[0] + odds[1])
        return float(((odds - _USUAL) ** 2).sum() / 8 - log_expit(signed).sum())

    return np.asarray(minimize(loss, _USUAL, bounds=[(0.25, None), (None, None)]).x)


class GaussianMachines(Machines):
    """On standardised features. `gamma` is for their mean squared difference."""

    def __init__(self, *, c: float = 4.0, gamma: float = 0.3, cost: float = 0.0) -> None:
        self.c, self.gamma, self.cost = c, gamma, cost

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        features, labels = validate_data(self, X, y, multi_output=np.shape(y)[1:] > (1,))
        scaler = StandardScaler().fit(features)
        self.mean_, self.scale_ = scaler.mean_, scaler.scale_
        self.gamma_ = self.gamma / features.shape[1]
        self.examples_ = self._standard(features).astype(np.float32)
        self._fit(features, self._truths(labels), groups)
        return self

    def predict_proba(self, X: ArrayLike) -> Numbers:
        check_is_fitted(self)
        return self._probabilities(validate_data(self, X, reset=False))

    def _standard(self, X: Numbers) -> Numbers:
        """Clipped, so that one odd feature cannot put a row far from every example."""
        return np.asarray(((X - self.mean_) / self.scale_).clip(-4, 4))

    def _kernels(self, X: Any) -> Iterator[Numbers]:
        kernel = pairwise.rbf_kernel(self._standard(X), self.examples_, float(self.gamma_))
        return (kernel for _ in self.classes_)
