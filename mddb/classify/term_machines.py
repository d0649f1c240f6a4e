"""Leopold's machines on counts of terms: their weights, their selection and their kernels."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.optimize import nnls
from scipy.special import xlogy
from sklearn.utils import gen_batches
from sklearn.utils.extmath import safe_sparse_dot
from sklearn.utils.validation import check_is_fitted

from mddb.classify.machines import Machines
from mddb.classify.ranking import Numbers
from mddb.model.stopping import Check, never

KERNELS: dict[str, Callable[[float, Numbers, Numbers], Numbers]] = {
    "linear": lambda _, dots, __: dots,
    "poly2": lambda _, dots, __: dots**2,
    "poly3": lambda _, dots, __: dots**3,
    "rbf": lambda gamma, _, squares: np.exp(-gamma * squares),
    "exponential": lambda gamma, _, squares: np.exp(-gamma * np.sqrt(squares.clip(0))),
    "sigmoid": lambda _, dots, __: np.tanh(dots),
}
"""From gamma, and the vectors' dot products and squared distances. The paper prints its Gaussian
without the square, which is `exponential` here."""

_ALIGNED = 1000
_CELLS = 2**22
"""So many values of a kernel are worked on at once."""
_COMMON = 0.002
"""A term that this share of all pairs of documents have in common is faster in a dense matrix."""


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
    labels = truths.astype(float)
    apart, columns = ~np.eye(len(labels), dtype=bool), []
    for kernel in labels @ labels.T, *kernels:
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

    def fit(
        self, X: Any, y: ArrayLike, groups: ArrayLike | None = None, check: Check = never
    ) -> Self:
        self.examples_ = counts = sparse.csr_array(X, dtype=float)
        truths = self._truths(np.asarray(y))
        self.edges_ = np.cumsum([0, *(self.widths or [counts.shape[1]])])
        self.importance_ = redundancy(counts) if self.weighted else np.ones(counts.shape[1])
        self.selected_ = chi_square(counts, truths) >= self.theta
        self.shares_ = np.ones(len(self.kernels))
        if self.balanced and len(self.kernels) > 1:
            some = slice(0, None, -(-len(truths) // _ALIGNED))
            everything = np.ones(counts.shape[1], bool)
            parts = self._modalities(counts[some], counts[some], check)
            kernels = [np.vstack([rows for _, rows in e.kernel(everything)]) for e in parts]
            self.shares_ = aligned(kernels, truths[some])
        self._fit(counts, truths, groups, check)
        return self

    def predict_proba(self, X: Any, check: Check = never) -> Numbers:
        check_is_fitted(self)
        return self._probabilities(sparse.csr_array(X, dtype=float), check)

    def _kernels(self, X: Any, check: Check) -> Iterator[tuple[Sequence[int], Numbers]]:
        parts = list(self._modalities(X, self.examples_, check))
        kernel = np.empty((X.shape[0], self.examples_.shape[0]))
        for label, selected in enumerate(self.selected_):
            kernel[:] = 0
            for share, part in zip(self.shares_, parts, strict=True):
                for rows, values in part.kernel(selected) if share else ():
                    kernel[rows] += share * values
            yield [label], kernel

    def _modalities(self, these: Any, those: Any, check: Check) -> Iterator[_Modality]:
        is_log = self.frequencies == "log"

        def weighted(counts: sparse.csr_array, columns: slice) -> sparse.csc_array:
            some = counts[:, columns].tocsc()
            weights = np.repeat(self.importance_[columns], np.diff(some.indptr))
            some.data = (np.log1p(some.data) if is_log else some.data) * weights
            return some

        for name, edges in zip(self.kernels, itertools.pairwise(self.edges_), strict=True):
            a = weighted(these, columns := slice(*edges))
            b = a if those is these else weighted(those, columns)
            yield _Modality((a, b), columns, partial(KERNELS[name], self.gamma), is_log, check)


class _Modality:
    """The kernels between two sets of weighted rows, on any selection from one range of columns.

    Each label selects most terms, so the products of all are found once, and those of the terms
    that a label leaves out are taken off.
    """

    def __init__(
        self,
        sides: tuple[sparse.csc_array, sparse.csc_array],
        columns: slice,
        function: Callable[[Numbers, Numbers], Numbers],
        is_euclidean: bool,
        check: Check,
    ) -> None:
        self._columns, self._function, self._is_euclidean = columns, function, is_euclidean
        self._sides, self._check = sides, check
        self._step = max(1, _CELLS // sides[1].shape[0])
        self._blocks = list(gen_batches(sides[0].shape[0], self._step))

    def kernel(self, selected: NDArray[np.bool_]) -> Iterator[tuple[slice, Numbers]]:
        """A few rows at a time. It is 0 if no term is selected."""
        chosen = selected[self._columns]
        if not chosen.any():
            width = self._sides[1].shape[0]
            yield from ((rows, np.zeros((rows.stop - rows.start, width))) for rows in self._blocks)
            return
        (scales, squares), (their_scales, their_squares) = (
            self._scaling(each, chosen) for each in self._sides
        )
        products = self._products(chosen)
        if chosen.mean() > 0.5:
            products = map(np.subtract, self._all_products, self._products(~chosen))
        for rows, dots in zip(self._blocks, products, strict=True):
            dots *= scales[rows, None] * their_scales
            yield rows, self._function(dots, squares[rows, None] + their_squares - 2 * dots)

    def _scaling(
        self, side: sparse.csc_array, chosen: NDArray[np.bool_]
    ) -> tuple[Numbers, Numbers]:
        """What gives each row the length 1 or the sum 1, and the square of its length then."""
        squares = side.power(2) @ chosen
        sizes = np.sqrt(squares) if self._is_euclidean else abs(side) @ chosen
        scales = np.divide(1, sizes, np.zeros(len(sizes)), where=sizes > 1e-9)
        return scales, squares * scales**2

    @cached_property
    def _all_products(self) -> list[Numbers]:
        return list(self._products(np.ones(self._sides[0].shape[1], bool)))

    def _products(self, chosen: NDArray[np.bool_]) -> Iterator[Numbers]:
        a, b = self._sides
        is_common = np.diff(a.indptr) / a.shape[0] * np.diff(b.indptr) / b.shape[0] > _COMMON
        rare, their_rare = a[:, chosen & ~is_common].tocsr(), b[:, chosen & ~is_common].T
        common, step = np.flatnonzero(chosen & is_common), self._step
        runs = (common[at : at + step] for at in range(0, len(common), step))
        pairs = [(a[:, each].tocsr(), b[:, each].T) for each in runs]
        for rows in self._blocks:
            self._check()
            dots = safe_sparse_dot(rare[rows], their_rare, dense_output=True)
            for these, those in pairs:
                self._check()
                dots += these[rows].toarray() @ those.toarray()
            yield dots
