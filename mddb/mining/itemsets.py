"""Frequent itemsets by Eclat, with Python's integers as sets of transactions."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mddb.errors import LimitError
from mddb.model.stopping import Check, never

T = TypeVar("T")

MOST_ITEMSETS = 2_000_000


def least_count(support: float, total: int) -> int:
    """The smallest count whose share of `total` reaches `support`, and never 0."""
    return max(1, math.ceil(support * total - 1e-9))


def as_bits(flags: NDArray[np.bool_]) -> int:
    """The integer whose bit n is `flags[n]`."""
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def extensions(
    prefix: tuple[T, ...],
    bits: int,
    items: Sequence[tuple[T, int]],
    least: int,
    room: int,
    count: Callable[[int], int] = int.bit_count,
) -> Iterator[tuple[tuple[T, ...], int, int]]:
    """Each frequent set of `prefix` and up to `room` of the items, with its bits and its count."""
    if room < 1:
        return
    frequent = []
    for item, others in items:
        if (found := count(both := bits & others)) >= least:
            frequent.append((item, both))
            yield (*prefix, item), both, found
    if room > 1:
        for at, (item, both) in enumerate(frequent[:-1], 1):
            yield from extensions((*prefix, item), both, frequent[at:], least, room - 1, count)


def frequent_itemsets(
    transactions: Any,
    support: float,
    *,
    longest: int | None = None,
    most: int = MOST_ITEMSETS,
    check: Check = never,
) -> dict[frozenset[int], int]:
    """The count of each set of columns that is true in at least a share `support` of the rows.

    `transactions` is a Boolean matrix, dense or sparse. More than `most` sets is an error.
    """
    rows = sparse.csr_array(transactions, dtype=bool, copy=True)
    rows.eliminate_zeros()
    least = least_count(support, rows.shape[0])
    counts = np.bincount(rows.indices, minlength=rows.shape[1])
    order = np.argsort(counts, kind="stable")
    order = order[counts[order] >= least]
    rows = rows[:, order]
    columns = rows.tocsc()
    room = (len(order) if longest is None else longest) - 1
    found: dict[frozenset[int], int] = {}
    for at, item in enumerate(order.tolist()):
        check()
        found[frozenset((item,))] = int(counts[item])
        # Each set is grown from its rarest item, among the few rows that have that item.
        having = rows[columns.indices[columns.indptr[at] : columns.indptr[at + 1]]]
        together = np.bincount(having.indices, minlength=len(order))
        partners = at + 1 + np.flatnonzero(together[at + 1 :] >= least)
        partners = partners[np.argsort(together[partners], kind="stable")]
        flags = having[:, partners].T.toarray()
        items = list(zip(order[partners].tolist(), map(as_bits, flags), strict=True))
        for itemset, _, count in extensions((item,), -1, items, least, room):
            found[frozenset(itemset)] = count
            if len(found) > most:
                raise LimitError(f"there are over {most:,} frequent itemsets; raise the support")
            if not len(found) % 4096:
                check()
    return found
