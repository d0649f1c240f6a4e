"""The engine beside its slow twin, with writes, deletes and new definitions in between."""

import os
import random

import oracle
import pytest
import worlds

import mddb
from mddb.storage import sorting

# The two odd seeds meet same_time beside a spatial relation. MDDB_SEEDS=500 searches longer.
SEEDS = [*range(int(os.environ.get("MDDB_SEEDS", 4))), 43, 129]


def define(db, vocabulary):
    for name, parents in vocabulary["types"].items():
        db.execute(f"DEFINE TYPE {name} < {', '.join(parents) or 'Entity'}")
    for name, traits in vocabulary["relations"].items():
        words = [f"< {each}" for each in traits["parents"]]
        words += [each for each in ("transitive", "symmetric") if traits[each]]
        words += [f"INVERSE {traits['inverse']}"] if "inverse" in traits else []
        db.execute(f"DEFINE RELATION {name} {' '.join(words)}")


def check(db, vocabulary, documents, query):
    expected = oracle.answer(vocabulary, documents.values(), query)
    rows = db.execute(str(query)).fetchall()
    assert sorted((row[:-1] for row in rows), key=repr) == sorted(
        (tuple(float(e) if type(e) is int else e for e in row) for row in expected), key=repr
    ), str(query)
    scores = [row[-1] for row in rows]
    assert scores == sorted(scores, reverse=True), str(query)
    if not any(node.word for node in query.pattern.nodes):
        for row in rows:
            if (score := expected[row[:-1]]) is not None:
                assert row[-1] == pytest.approx(score, abs=1e-5), str(query)
    return bool(rows)


@pytest.mark.parametrize("seed", SEEDS)
def test_answers_equal_the_oracles(seed, monkeypatch):
    monkeypatch.setattr(sorting, "SMALL", 20)
    if seed % 2:  # Every segment counts as crowded, and is cut into slots of a second.
        monkeypatch.setattr("mddb.storage.rows.CROWD", 0)
        monkeypatch.setattr("mddb.querylang.timed_parts._SLOT", 1)
    rng = random.Random(seed)
    vocabulary, documents, answered = worlds.vocabulary(rng), {}, 0
    with mddb.connect(":memory:") as db:
        define(db, vocabulary)
        for _ in range(3):
            batch = [worlds.document(rng, f"d{n}") for n in rng.sample(range(9), 5)]
            db.add(*batch)
            documents |= {each["uri"]: each for each in batch}
            gone = documents.pop(rng.choice(sorted(documents)))
            db.execute("DELETE DOCUMENT $uri", {"uri": gone["uri"]})
            answered += sum(check(db, vocabulary, documents, worlds.query(rng)) for _ in range(12))
            parent, child = sorted(rng.sample(worlds.TYPES, 2))
            vocabulary["types"][child].append(parent)
            db.execute(f"DEFINE TYPE {child} < {parent}")
    assert answered > 2
