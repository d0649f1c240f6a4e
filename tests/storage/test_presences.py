"""The rows of many presences at once, beside a loop over each."""

import math
import random

from mddb.model.presence import Piece, Presence
from mddb.storage.presences import timed_rows
from mddb.storage.schema import HEAD, PIECE, STRETCH


def random_presence(chance):
    starts = sorted(chance.sample(range(6), chance.randint(1, 4)))
    boxes = [None, (0, 0, chance.random(), 1), (0, chance.random(), 1, 1)]
    return Presence(-1, 9, tuple(Piece(at, at + 1, chance.choice(boxes)) for at in starts))


def rows_of(pieces):
    if len(pieces) == 1:
        return [(HEAD | STRETCH | PIECE, pieces[0].start, pieces[0].end, pieces[0].box)]
    starts, ends = {each.start for each in pieces}, {each.end for each in pieces}
    box = next((each.box for each in pieces if each.box), None)
    stretches = zip(sorted(starts - ends), sorted(ends - starts), strict=True)
    rows = [(STRETCH | HEAD * (not at), *each, box) for at, each in enumerate(stretches)]
    return rows + [(PIECE, each.start, each.end, each.box) for each in pieces]


def test_a_node_has_a_row_for_each_stretch_and_each_piece():
    chance = random.Random(0)
    for count in 1, 1, 1, 2, 300:
        presences = {3 * at: random_presence(chance) for at in range(count)}
        nodes, times, boxes = timed_rows(presences)
        boxes = [None if math.isnan(each[0]) else tuple(each) for each in boxes]
        found = zip(nodes, times["role"], times["t0"], times["t1"], boxes, strict=True)
        assert list(found) == [(at, *e) for at, x in presences.items() for e in rows_of(x.pieces)]
        assert {*times["start"], *times["end"]} == {-1, 9}
