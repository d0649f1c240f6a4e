"""Zrigui's three-layer network, whose hidden layer grows for as long as that helps."""

from __future__ import annotations

import copy
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from mddb.classify.evaluation import folds_of
from mddb.classify.ranking import Numbers
from mddb.model.stopping import Check, never

_FIRST = 4
_GAIN = 0.98


class GrowingNetwork(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Doubles its hidden nodes, keeping what it has learned, until it has the `most` or its loss
    on a held-out quarter of the `groups` stops falling. It then learns from those too.
    """

    def __init__(self, most: int = 64, alpha: float = 20.0, random_state: int = 0) -> None:
        self.most, self.alpha, self.random_state = most, alpha, random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, check: Check = never
    ) -> Self:
        features, labels = validate_data(self, X, y)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        scaler = StandardScaler().fit(features)
        self.mean_, self.scale_ = scaler.mean_, scaler.scale_
        features = self.standard(features)
        ((seen, unseen), *_) = folds_of([(str(c),) for c in codes], [groups], 4, 0)
        if len(set(codes[seen])) < len(self.classes_):
            seen = unseen = list(range(len(codes)))
        nodes = min(_FIRST, self.most)
        trial = MLPClassifier((nodes,), "tanh", solver="lbfgs", alpha=self.alpha, max_iter=60)
        trial.set_params(warm_start=True, random_state=self.random_state)
        best, least = trial, np.inf
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            while True:
                check()
                found = trial.fit(features[seen], codes[seen]).predict_proba(features[unseen])
                if (loss := log_loss(codes[unseen], found, labels=trial.classes_)) > least * _GAIN:
                    break
                best, least = trial, loss
                if 2 * len(best.intercepts_[0]) > self.most:
                    break
                trial = self._doubled(best)
            check()
            best.fit(features, codes)
        self.inputs_, self.outputs_ = best.coefs_
        self.input_bias_, self.output_bias_ = best.intercepts_
        return self

    def standard(self, X: NDArray[Any]) -> Numbers:
        return np.asarray(((X - self.mean_) / self.scale_).clip(-5, 5), float)

    def predict_proba(self, X: ArrayLike) -> Numbers:
        check_is_fitted(self)
        features = self.standard(validate_data(self, X, reset=False))
        odds = np.tanh(features @ self.inputs_ + self.input_bias_) @ self.outputs_
        odds += self.output_bias_
        return np.asarray(softmax(odds, 1) if odds.shape[1] > 1 else expit(np.c_[-odds, odds]))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(1)
        return np.asarray(self.classes_[best])

    def _doubled(self, network: MLPClassifier) -> MLPClassifier:
        """New nodes have no say at first, so that the network starts where it was."""
        (inputs, outputs), (bias, last) = network.coefs_, network.intercepts_
        random = np.random.default_rng([self.random_state, len(bias)])
        new = random.normal(0, len(inputs) ** -0.5, inputs.shape)
        grown = copy.deepcopy(network).set_params(hidden_layer_sizes=(2 * len(bias),))
        grown.coefs_ = [np.c_[inputs, new], np.r_[outputs, 0 * outputs]]
        grown.intercepts_ = [np.r_[bias, 0 * bias], last]
        return grown
