"""Fuzzy annotation as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mddb.mining.fuzzy.learning import learn
from mddb.model.stopping import Check, never


class FuzzyRules(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Each variable gets a fuzzy set for each of the `words`. A missing value is NaN.

    `y` has a label for each row, or is a matrix that says which concepts each row has.
    """

    def __init__(
        self,
        words: Sequence[str] = ("low", "mid", "high"),
        membership: float = 0.4,
        support: float = 0.02,
        confidence: float = 0.7,
        length: int = 3,
        neck: float = 100.0,
    ) -> None:
        self.words = words
        self.membership = membership
        self.support = support
        self.confidence = confidence
        self.length = length
        self.neck = neck

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, check: Check = never) -> Self:
        rows, labels = validate_data(
            self, X, y, dtype=float, ensure_all_finite="allow-nan", multi_output=True
        )
        check_classification_targets(labels)
        self.several_ = labels.ndim > 1
        self.classes_ = np.arange(labels.shape[1]) if self.several_ else np.unique(labels)
        truth = labels > 0 if self.several_ else labels[:, None] == self.classes_
        self.priors_ = truth.mean(0)
        self.memory_, self.steps_ = learn(
            rows,
            truth,
            sets=len(self.words),
            membership=self.membership,
            support=self.support,
            confidence=self.confidence,
            length=self.length,
            neck=self.neck,
            check=check,
        )
        return self

    def possibilities(self, X: ArrayLike) -> NDArray[np.float64]:
        """The degree of possibility of each class. They need not sum to 1."""
        return self._infer(X)[0]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The most possible class, or the commonest where no rule applies."""
        possibility, evidence = self._infer(X)
        if self.several_:
            return possibility >= 0.5
        priors = np.broadcast_to(self.priors_, evidence.shape)
        found: NDArray[Any] = self.classes_[np.lexsort((priors, evidence, possibility))[:, -1]]
        return found

    def sentences(self, variables: Sequence[str], concepts: Sequence[str] = ()) -> list[str]:
        """The rules in words, given the names of the variables."""
        memory, names = self.memory_, concepts or self.classes_
        return [memory.sentence(e, variables, self.words, names[e.concept]) for e in memory.rules]

    def _infer(self, X: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        return self.memory_.infer(rows)
