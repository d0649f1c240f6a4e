"""Leopold's bag of words: vocabularies of buoys, n-grams, weights, selection and kernels."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.optimize import nnls
from scipy.special import xlogy
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted

from mddb.classify.machines import KERNELS, Machines
from mddb.classify.ranking import Numbers

Words = NDArray[np.uint64]

_CLUSTERED, _ALIGNED = 20_000, 1000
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
        terms, counts = np.unique(np.concatenate(list(map(self._terms, X))), return_counts=True)
        self.terms_ = terms[counts > 1]
        return self

    def transform(self, X: Sequence[Sequence[Words]]) -> sparse.csr_array:
        check_is_fitted(self)
        columns = []
        for terms in map(self._terms, X):
            at = np.searchsorted(self.terms_, terms)
            inside = at < len(self.terms_)
            columns.append(at[inside][self.terms_[at[inside]] == terms[inside]])
        rows = np.repeat(np.arange(len(X)), list(map(len, columns)))
        places = rows, np.concatenate(columns)
        return sparse.csr_array((np.ones(len(rows)), places), (len(X), len(self.terms_)))

    def _terms(self, streams: Sequence[Words]) -> Words:
        terms = [np.zeros(0, np.uint64)]
        for number, words in enumerate(streams):
            for n in range(1, min(self.n, len(words)) + 1):
                windows = np.lib.stride_tricks.sliding_window_view(words, n).T
                terms.append(joined([np.full(windows.shape[1], number, np.uint64), *windows]))
        return np.concatenate(terms)


def redundancy(counts: sparse.csr_array) -> Numbers:
    """For each term, how far its entropy over the documents falls short of the most (eq. 3)."""
    shares = counts.data / counts.sum(0)[counts.indices]
    negentropy = np.bincount(counts.indices, xlogy(shares, shares), counts.shape[1])
    return np.asarray(np.log(counts.shape[0]) + negentropy)


def chi_square(counts: sparse.csr_array, truths: NDArray[np.bool_]) -> Numbers:
    """For each label and term, the statistic of their two-by-two table of documents.

    scikit-learn's `chi2` leaves out the documents that lack the term.
    """
    present, total = (counts > 0).astype(float), len(truths)
    having, labelled = present.sum(0), truths.sum(0)[:, None].astype(float)
    excess = total * (truths.T.astype(float) @ present) - having * labelled
    margins = having * (total - having) * labelled * (total - labelled)
    return np.asarray(total * excess**2 / np.maximum(margins, 1))


def aligned(kernels: Sequence[Numbers], truths: NDArray[np.bool_]) -> Numbers:
    """The weights under which a sum of kernels is most like the agreement of the labels.

    An example's likeness to itself tells nothing, so diagonals are left out.
    """
    step = -(-len(truths) // _ALIGNED)
    labels = truths[::step].astype(float)
    apart, columns = ~np.eye(len(labels), dtype=bool), []
    for kernel in labels @ labels.T, *(each[::step, ::step] for each in kernels):
        means = (kernel * apart).sum(0) / (len(kernel) - 1)
        columns.append((kernel - means - means[:, None] + means.mean())[apart])
    weights = nnls(np.stack(columns[1:], 1), columns[0])[0]
    return np.asarray(weights / weights.max()) if weights.any() else np.ones(len(kernels))


class TermMachines(Machines):
    """On counts of terms. Each modality has `widths` of the columns and one of the `kernels`,
    and the kernel of the whole is their sum: if `balanced`, weighted to fit the labels best.

    Each label's machine sees the terms whose chi-square reaches `theta`, as `log` frequencies of
    length 1 or as `relative` ones that sum to 1, and if `weighted`, by their redundancy.
    """

    def __init__(
        self,
        kernels: Sequence[str] = ("linear",),
        widths: Sequence[int] | None = None,
        *,
        frequencies: str = "log",
        weighted: bool = True,
        balanced: bool = False,
        theta: float = 0.01,
        gamma: float = 1.0,
        c: float = 4.0,
        cost: float = 2.0,
    ) -> None:
        self.kernels, self.widths, self.frequencies = kernels, widths, frequencies
        self.balanced = balanced
        self.weighted, self.theta, self.gamma, self.c, self.cost = weighted, theta, gamma, c, cost

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        self.examples_ = counts = sparse.csr_array(X, dtype=float)
        truths = self._truths(np.asarray(y))
        self.edges_ = np.cumsum([0, *(self.widths or [counts.shape[1]])])
        self.importance_ = redundancy(counts) if self.weighted else np.ones(counts.shape[1])
        self.selected_ = chi_square(counts, truths) >= self.theta
        self.shares_ = np.ones(len(self.kernels))
        if self.balanced and len(self.kernels) > 1:
            everything = np.ones(counts.shape[1], bool)
            self.shares_ = aligned(list(self._parts(counts, everything)), truths)
        self._fit(counts, truths, groups)
        return self

    def predict_proba(self, X: Any) -> Numbers:
        check_is_fitted(self)
        return self._probabilities(sparse.csr_array(X, dtype=float))

    def _kernels(self, X: Any) -> Iterator[Numbers]:
        for selected in self.selected_:
            parts = zip(self.shares_, self._parts(X, selected), strict=True)
            yield np.asarray(sum(share * part for share, part in parts))

    def _parts(self, X: Any, selected: NDArray[np.bool_]) -> Iterator[Numbers]:
        for name, (low, high) in zip(self.kernels, itertools.pairwise(self.edges_), strict=True):
            if len(columns := low + np.flatnonzero(selected[low:high])):
                these, those = (self._vectors(each, columns) for each in (X, self.examples_))
                yield KERNELS[name](these, those, self.gamma)
            else:
                yield np.zeros((X.shape[0], self.examples_.shape[0]))

    def _vectors(self, counts: sparse.csr_array, columns: NDArray[np.intp]) -> sparse.csr_array:
        is_log = self.frequencies == "log"
        counts = counts[:, columns].log1p() if is_log else counts[:, columns]
        return normalize((counts * self.importance_[columns]).tocsr(), "l2" if is_log else "l1")
