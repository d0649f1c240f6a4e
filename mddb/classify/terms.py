"""Leopold's bag of words: vocabularies of buoys, and n-grams."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils.validation import check_is_fitted

Words = NDArray[np.uint64]

_CLUSTERED = 20_000
_PRIME = np.uint64(0x9E3779B97F4A7C15)


class Buoys(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Names each descriptor by the nearest of up to `size` centres of k-means."""

    def __init__(self, size: int = 100, random_state: int = 0) -> None:
        self.size, self.random_state = size, random_state

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        rows, random = np.asarray(X), np.random.default_rng(self.random_state)
        rows = rows[random.permutation(len(rows))[:_CLUSTERED]].astype(np.float32)
        size = min(self.size, len(rows) // 2)  # A word that occurs once is of no use.
        # Silence and still pictures would take many centres for one point.
        rows = np.unique(rows, axis=0)
        means = KMeans(size, init="random", n_init=1, max_iter=15, random_state=self.random_state)
        # Rows that all but coincide leave some centres unused, which does no harm.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.centres_ = means.fit(rows).cluster_centers_ if 0 < size < len(rows) else rows
        return self

    def transform(self, X: ArrayLike) -> Words:
        check_is_fitted(self)
        rows = np.asarray(X, np.float32)
        if not (len(rows) and len(self.centres_)):
            return np.zeros(0, np.uint64)
        return np.asarray(pairwise_distances_argmin(rows, self.centres_), np.uint64)


def joined(parts: Sequence[Words]) -> Words:
    """A 64-bit name for each tuple of words."""
    names = np.full(len(parts[0]), len(parts), np.uint64)
    for part in parts:
        names = (names ^ (names >> np.uint64(29)) ^ part) * _PRIME + np.uint64(1)
    return names


def collapsed(words: Words) -> Words:
    """With one word for each run of the same."""
    return np.concatenate([words[:1], words[1:][words[1:] != words[:-1]]])


class NGrams(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Counts the sequences of up to `n` words that occur at least twice in the corpus.

    A document is a list of streams of words. Streams at different positions share no term.
    """

    def __init__(self, n: int = 1) -> None:
        self.n = n

    def fit(self, X: Sequence[Sequence[Words]], y: None = None) -> Self:
        # A term that a document has twice is listed twice, and none more often than that.
        listed = np.concatenate([np.repeat(e, np.minimum(n, 2)) for e, n in map(self._terms, X)])
        listed.sort()
        self.terms_ = np.unique(listed[1:][listed[1:] == listed[:-1]])
        return self

    def transform(self, X: Sequence[Sequence[Words]]) -> sparse.csr_array:
        check_is_fitted(self)
        columns, values = [], []
        for terms, counts in map(self._terms, X):
            at = np.searchsorted(self.terms_, terms)
            known = at < np.searchsorted(self.terms_, terms, "right")
            columns.append(at[known].astype(np.int32))
            values.append(counts[known].astype(float))
        starts = np.cumsum([0, *map(len, columns)], dtype=np.int32)
        parts = np.concatenate(values), np.concatenate(columns), starts
        return sparse.csr_array(parts, (len(X), len(self.terms_)))

    def _terms(self, streams: Sequence[Words]) -> tuple[Words, NDArray[np.intp]]:
        """A document's different terms, ascending, and how often it has each."""
        terms = [np.zeros(0, np.uint64)]
        for number, words in enumerate(streams):
            for n in range(1, min(self.n, len(words)) + 1):
                count = len(words) - n + 1
                shifted = (words[at : at + count] for at in range(n))
                terms.append(joined([np.full(count, number, np.uint64), *shifted]))
        return np.unique(np.concatenate(terms), return_counts=True)
