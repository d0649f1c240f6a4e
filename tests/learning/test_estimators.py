"""The estimators and descriptors, against slow and obvious twins."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import chi2_contingency, entropy
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.metrics import f1_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from mddb.classify import term_machines
from mddb.classify.evaluation import folds_of, scores
from mddb.classify.machines import GaussianMachines
from mddb.classify.neighbours import Neighbours, forward_search
from mddb.classify.network import GrowingNetwork
from mddb.classify.ranking import gain_ratio, information_gain
from mddb.classify.state import arrays_of, restored
from mddb.classify.term_machines import TermMachines, chi_square, redundancy
from mddb.classify.terms import Buoys, NGrams, collapsed
from mddb.errors import LimitError
from mddb.mining.fuzzy.classifier import FuzzyRules


def blobs(classes=3, each=12, noise=4, seed=0):
    random = np.random.default_rng(seed)
    y = np.repeat(np.arange(classes), each)
    return np.c_[np.eye(classes)[y] * 5, np.zeros((len(y), noise))] + random.normal(
        size=(len(y), classes + noise)
    ), y


@pytest.mark.parametrize(
    "estimator",
    [
        Neighbours(ranking="pca", top=4),
        Neighbours("one_against_all", ranking="gain", top=1),
        Neighbours("round_robin", ranking="ratio", search=True),
        Neighbours("subspace", members=9, size=4, ranking="pca"),
        GaussianMachines(),
        GrowingNetwork(alpha=1),
    ],
    ids=repr,
)
def test_an_estimator_learns_and_comes_back_from_its_arrays(estimator):
    X, y = blobs()
    assert cross_val_score(estimator, X, np.array(["a", "b", "c"])[y], cv=2).mean() > 0.85
    fitted = clone(estimator).fit(X, y)
    again = restored(clone(estimator), "m", arrays_of(fitted, "m"))
    np.testing.assert_allclose(again.predict_proba(X + 1), fitted.predict_proba(X + 1))
    np.testing.assert_allclose(again.predict_proba(X + 1).sum(1), 1)


@pytest.mark.parametrize(
    "estimator", [Neighbours(), GaussianMachines(), GrowingNetwork(), TermMachines(), FuzzyRules()]
)
def test_a_fit_stops_when_its_check_raises(estimator):
    def stop():
        raise LimitError("stopped")

    X, y = blobs()
    with pytest.raises(LimitError):
        estimator.fit(abs(X), y, check=stop)


def test_gain_and_ratio_are_those_of_the_best_threshold():
    random = np.random.default_rng(0)
    X, y = np.c_[random.integers(9, size=(40, 8)), np.ones(40)], random.integers(3, size=40)

    def bits(values):
        return entropy(list(Counter(values).values()), base=2)

    for column, gain, ratio in zip(X.T, information_gain(X, y), gain_ratio(X, y), strict=True):
        splits = [
            (bits(y) - sum(side.mean() * bits(y[side]) for side in (low, ~low)), bits(low))
            for low in (column <= each for each in np.unique(column)[:-1])
        ]
        best, split = max(splits, default=(0, 1))
        assert (gain, ratio) == pytest.approx((best, best / split))


def test_five_genres_have_the_papers_members():
    X, y = blobs(5)
    sizes = [
        len(Neighbours(e).fit(X, y).kept_) for e in ("one_against_all", "round_robin", "subspace")
    ]
    assert sizes == [5, 10, 100]


def test_ranking_by_pca_is_the_usual_pipeline_alone_or_against_all():
    X, y = blobs(noise=9)
    usual = make_pipeline(StandardScaler(), PCA(4), KNeighborsClassifier(weights="distance"))
    for ensemble in "knn", "one_against_all":  # The paper remarks that these two are equal.
        found = Neighbours(ensemble, ranking="pca", top=4).fit(X, y).predict_proba(X / 9)
        np.testing.assert_allclose(found, usual.fit(X, y).predict_proba(X / 9))


def test_forward_search_keeps_what_raises_cross_validated_accuracy():
    X, y = blobs(each=10)
    X = X + np.random.default_rng(1).normal(0, 2, X.shape)
    kept, best, folds = [], -1, PredefinedSplit(np.arange(len(y)) % 10)
    for at in range(X.shape[1]):
        voter = KNeighborsClassifier(3, weights="distance")
        if (right := (cross_val_predict(voter, X[:, [*kept, at]], y, cv=folds) == y).sum()) > best:
            kept, best = [*kept, at], right
    assert 1 < len(kept) < X.shape[1]
    assert forward_search(X, y, 3) == kept


def test_the_network_grows_when_it_must():
    X = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    y = (np.floor((X + 1) * 1.5) @ [3, 1]).astype(int) * 4 % 9
    small, grown = (GrowingNetwork(most, alpha=0.01).fit(X, y) for most in (2, 16))
    assert (len(small.input_bias_), len(grown.input_bias_) > 4) == (2, True)
    assert grown.score(X, y) > 0.95


def test_buoys_of_nearly_equal_rows_give_no_warning():
    rows = np.random.default_rng(0).normal(1000, 1e-4, (200, 8))
    rows[:100] *= -1
    assert len(set(Buoys(50).fit(rows).transform(rows))) > 1


def test_ngrams_count_what_occurs_twice():
    random = np.random.default_rng(0)
    documents = [
        [collapsed(random.integers(4, size=size, dtype=np.uint64)) for size in (length, 5)]
        for length in (0, 1, 9, 30)
    ]
    assert all(a != b for each in documents for a, b in itertools.pairwise(each[0]))
    counts = [
        Counter(
            (number, *words[at : at + n])
            for number, words in enumerate(each)
            for n in (1, 2, 3)
            for at in range(len(words) - n + 1)
        )
        for each in documents
    ]
    expected = [[c[term] for c in counts] for term, n in sum(counts, Counter()).items() if n > 1]
    assert sorted(NGrams(3).fit_transform(documents).toarray().T.tolist()) == sorted(expected)


@pytest.fixture
def corpus():
    random = np.random.default_rng(0)
    truths = random.random((30, 2)) < 0.3
    return random.poisson(0.5 + np.tile(truths, 4)).astype(float), truths


def test_redundancy_and_chi_square(corpus):
    counts, truths = corpus
    expected = [math.log(len(counts)) - entropy(each) for each in counts.T]
    np.testing.assert_allclose(redundancy(sparse.csr_array(counts)), expected)
    for label, term in itertools.product(range(2), range(8)):
        table = np.histogram2d(truths[:, label] * 1, (counts[:, term] > 0) * 1, 2)[0]
        found = chi_square(sparse.csr_array(counts), truths)[label, term]
        assert found == pytest.approx(chi2_contingency(table, correction=False).statistic)


@pytest.mark.parametrize(("theta", "common"), [(1, 0.002), (0.3, 0.2), (6, 1)])
def test_a_composite_kernel_is_a_sum_and_positives_cost_more(corpus, monkeypatch, theta, common):
    counts, truths = corpus
    monkeypatch.setattr(term_machines, "_COMMON", common)
    monkeypatch.setattr(term_machines, "_CELLS", 200)
    machines = TermMachines(["poly2", "exponential"], [3, 5], frequencies="relative", theta=theta)
    machines.fit(counts, truths)
    truth, table = truths[:, 0], sparse.csr_array(counts)
    weighted = counts * redundancy(table) * (chi_square(table, truths)[0] >= theta)
    a, b = (e / np.maximum(e.sum(1, keepdims=True), 1e-12) for e in np.split(weighted, [3], 1))
    kernel = (a @ a.T) ** 2 + np.exp(-np.linalg.norm(b[:, None] - b, axis=2))
    c, cost = 4 / (kernel.diagonal().mean() - kernel.mean()), 2 * (~truth).sum() / truth.sum()
    twin = SVC(C=c, kernel="precomputed", class_weight={True: cost}).fit(kernel, truth)
    found = machines.predict_proba(counts)[:, 0]
    margins = (np.log(found / (1 - found)) - machines.odds_[1]) / machines.odds_[0]
    np.testing.assert_allclose(margins, twin.decision_function(kernel), atol=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_folds_keep_groups_whole_and_figures_match(seed):
    random = np.random.default_rng(seed)
    truth, given = (random.integers(3, size=60).astype(str) for _ in range(2))
    labels = [(each,) for each in truth]
    groups = [str(n // 2) for n in range(60)], [str(min(n, 57)) for n in range(60)]
    folds = folds_of(labels, groups, 4, seed)
    assert sorted(at for _, unseen in folds for at in unseen) == list(range(60))
    for (seen, unseen), names in itertools.product(folds, groups):
        assert {names[at] for at in seen}.isdisjoint(names[at] for at in unseen)
        assert len(set(truth[unseen])) == 3
    overall = scores(labels, [(each,) for each in given])[1][0]
    expected = (truth == given).mean(), f1_score(truth, given, average="macro")
    assert (overall[2], overall[5]) == pytest.approx(expected, abs=1e-4)
