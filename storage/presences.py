"""The presences of many nodes at once, as the rows that `timed_nodes` has for them."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from mddb.model.presence import Presence
from mddb.storage.arrow import Columns
from mddb.storage.batch import packed, unpacked
from mddb.storage.schema import HEAD, PIECE, STRETCH


def timed_rows(
    presences: Mapping[int, Presence],
) -> tuple[NDArray[np.int64], Columns, NDArray[np.float64]]:
    """Each row's node, its role and times, and its box.

    A node has a row for each unbroken stretch, with its first box, and then one for each piece.
    A node of one piece has one row in all roles.
    """
    found = presences.values()
    pieces = [piece for each in found for piece in each.pieces]
    counts = np.array([len(each.pieces) for each in found])
    owners = np.repeat(np.arange(len(found)), counts)
    t0, t1 = np.array([[each.start for each in pieces], [each.end for each in pieces]])
    boxes = unpacked(packed([each.box for each in pieces]))

    is_head, is_alone = np.diff(owners, prepend=-1) > 0, counts[owners] == 1
    opens = is_head | (t0 != np.roll(t1, 1))
    firsts, lasts = (np.flatnonzero(each & ~is_alone) for each in (opens, np.roll(opens, -1)))
    # Within each node, the pieces that have a box come first.
    boxed = np.lexsort((np.isnan(boxes[:, 0]), owners))[np.searchsorted(owners, owners[firsts])]

    every = np.arange(len(pieces))
    order = np.argsort(np.append(owners[firsts], owners), kind="stable")
    firsts, lasts, boxed = (np.append(each, every)[order] for each in (firsts, lasts, boxed))
    is_stretch = (order < len(order) - len(pieces)) | is_alone[firsts]
    is_piece = ~is_stretch | is_alone[firsts]
    role = HEAD * (is_stretch & is_head[firsts]) | STRETCH * is_stretch | PIECE * is_piece
    spans = np.array([[each.start for each in found], [each.end for each in found]])
    start, end = spans[:, owners[firsts]]
    times = {"role": role, "t0": t0[firsts], "t1": t1[lasts], "start": start, "end": end}
    return np.array(list(presences))[owners[firsts]], times, boxes[boxed]
