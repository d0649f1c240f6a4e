import itertools

import numpy as np
import pytest
from scipy import sparse

from mddb import LimitError
from mddb.mining.clusters import centres, cuts
from mddb.mining.itemsets import frequent_itemsets


@pytest.mark.parametrize("seed", range(12))
def test_itemsets_are_those_found_by_counting_every_subset(seed):
    random = np.random.default_rng(seed)
    rows = random.random((40, 7)) < random.random(7)
    support, longest = random.choice([0.05, 0.1, 0.3, 1]), random.choice([1, 2, 3, 7])
    counts = {
        frozenset(items): int(rows[:, items].all(1).sum())
        for size in range(1, longest + 1)
        for items in itertools.combinations(range(7), size)
    }
    expected = {items: count for items, count in counts.items() if count / 40 >= support}
    assert frequent_itemsets(rows, support, longest=longest) == expected
    assert frequent_itemsets(sparse.csc_array(rows), support, longest=longest) == expected


def test_no_rows_have_no_itemsets():
    assert frequent_itemsets(np.zeros((0, 3), bool), 0.5) == {}


def test_too_many_itemsets_are_refused():
    with pytest.raises(LimitError, match="raise the support"):
        frequent_itemsets(np.ones((2, 60), bool), 0.5, most=1000)


def test_centres_are_a_fixed_point_of_fuzzy_c_means():
    values = np.random.default_rng(0).normal([0, 5, 20], 1, (50, 3)).ravel()
    found = centres(values, 3)
    distances = np.abs(values - found[:, None])
    degrees = 1 / ((distances[:, None] / distances[None]) ** 2).sum(1)
    assert degrees**2 @ values / (degrees**2).sum(1) == pytest.approx(found, abs=1e-4)
    assert found == pytest.approx([0, 5, 20], abs=0.5)


def test_cuts_are_round_and_leave_a_cluster_whole():
    assert cuts([0.101, 0.102, 0.103, 0.104, 0.105, 0.106, 0.52, 0.53], 2) == [0.3]
    assert cuts([4, 4, 4], 3) == []
