"""Parts of a pattern are thinned out before they are combined. That must change no row."""

import os
import random

import pytest
import worlds

import mddb
from mddb import Document, Object, Segment, Unit
from mddb.querylang import selection

TYPES = ["A", "B", "C", "Sub", "*"]


def document(rng, uri):
    """Named things come back in other shots, and a region may give one a second type."""
    segments, units, mappings, is_timed = [], [], [], rng.random() < 0.7
    for n in range(4):
        when = {"start": 5 * n, "end": 5 * n + 5} if is_timed else {"page": n + 1}
        segments.append(segment := {"id": f"s{n}", "scene": f"c{n // 2}", **when})
        objects = [worlds.thing(rng, f"o{at}", segment, True) for at in range(rng.randint(1, 4))]
        for each in objects:
            each |= {"type": rng.choice(TYPES[:4]), "confidence": rng.uniform(0.2, 1)}
        where = {"segment": segment["id"]}
        units.append({"id": f"m{n}", "layer": "semantic", "objects": objects, **where})
        region = {"id": "r", "type": rng.choice(TYPES[:3])}
        units.append({"id": f"g{n}", "layer": "structural", "objects": [region], **where})
        ends = {"unit": f"g{n}", "objects": ["r"]}, {"unit": f"m{n}", "objects": ["o0"]}
        mappings.append(dict(zip(("from", "to"), ends, strict=True)))
    return {"uri": uri, "segments": segments, "units": units, "mappings": mappings}


def pattern(rng, most):
    def part():
        first, second = (f"[{rng.choice(TYPES)}]" for _ in range(2))
        relation = rng.choice(["left_of", "before", "same_time"])
        return first if rng.random() < 0.75 else f"{first}->({relation})->{second}"

    return ", ".join(part() for _ in range(rng.randint(1, most)))


def query(rng):
    where = rng.choice(
        ["TRUE", "TRUE", "score < 0.5", "end < 15", "EXISTS ({})", "NOT EXISTS ({})"]
    )
    return (
        f"SELECT {pattern(rng, 3)} WITHIN {rng.choice(['SCENE', 'DOCUMENT'])} "
        f"WHERE {where.format(pattern(rng, 2))} RETURN uri, start, end, round(score, 5)"
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("MDDB_SEEDS", 2))))
def test_rows_equal_those_of_all_combinations(seed, monkeypatch):
    rng = random.Random(seed)
    queries = [query(rng) for _ in range(25)]
    with mddb.connect(":memory:") as db:
        db.execute("DEFINE TYPE A; DEFINE TYPE B; DEFINE TYPE C; DEFINE TYPE Sub < A")
        db.add(*(document(rng, f"d{n}") for n in range(6)))
        thinned = [sorted(db.execute(each), key=repr) for each in queries]
        monkeypatch.setattr(selection, "_is_impartial", lambda *_: False)
        for text, rows in zip(queries, thinned, strict=True):
            assert rows == sorted(db.execute(text), key=repr), text
    assert sum(map(bool, thinned)) > 10


@pytest.mark.parametrize("is_timed", [False, True])
def test_a_long_document_does_not_try_every_combination(is_timed):
    """There would be 10**13 of them."""
    when = [{"start": n, "end": n + 1} if is_timed else {"page": n + 1} for n in range(2000)]
    segments = [Segment(f"s{n}", **each) for n, each in enumerate(when)]
    things = [Object(each, each) for each in ("Person", "Car", "Dog")]
    units = [Unit(each.id, "semantic", each.id, things) for each in segments]
    with mddb.connect(":memory:") as db:
        db.add(Document("long", segments=segments, units=units))
        text = "SELECT [Person], [Person], [Car], [Dog] WITHIN DOCUMENT WHERE NOT EXISTS ([Cat])"
        assert db.execute(f"{text} RETURN start, end").fetchall() == [
            (0, 2000) if is_timed else (None, None)
        ]


def test_a_shot_of_hours_does_not_try_every_combination():
    """There would be 10**14 of them."""
    things = [
        Object(f"{kind}{at}", kind, start=10 * at, end=10 * at + 5, box=(x, 0, x + 0.1, 1))
        for at in range(3000)
        for kind, x in (("Person", 0.1), ("Car", 0.5), ("Dog", 0.2), ("Cat", 0.3))
    ]
    shot = Segment("s", "shot", 0, 30_000)
    with mddb.connect(":memory:") as db:
        db.add(Document("cctv", segments=[shot], units=[Unit("u", "semantic", "s", things)]))
        text = "SELECT [Person]->(left_of)->[Car], [Dog], [Cat] RETURN start, end ORDER BY start"
        assert db.execute(text).fetchall() == [(10 * at, 10 * at + 5) for at in range(3000)]


def test_things_that_stay_for_hours_match_once_and_not_in_every_slot(monkeypatch):
    monkeypatch.setattr("mddb.storage.rows.CROWD", 0)
    things = [Object(f"{kind}{at}", kind) for at in range(12) for kind in ("Dog", "Car", "Cup")]
    shot = Segment("s", "shot", 0, 30_000)
    with mddb.connect(":memory:") as db:
        db.add(Document("cctv", segments=[shot], units=[Unit("u", "semantic", "s", things)]))
        assert db.execute("SELECT [Dog], [Car], [Cup] RETURN start, end").rows == [(0, 30_000)]
