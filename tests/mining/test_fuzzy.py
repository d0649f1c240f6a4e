"""Dorado and Izquierdo's tables, and `TRAIN ... USING fuzzy`."""

import math
import random
import re

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

import mddb
from mddb import Document, Segment
from mddb.mining.fuzzy.classifier import FuzzyRules
from mddb.mining.fuzzy.descriptors import descriptors
from mddb.mining.fuzzy.memory import FuzzyRule, Memory

SHORTS, MIDS, LONGS, CALM, MODERATE, ACTIVE = range(6)
LOW, MID, HIGH = range(3)
TABLE_1 = [(0.2, 0.35, 0.5)] * 2 + [(0.1, 0.25, 0.4), (0.3, 0.5, 0.7)] + [(0.1, 0.25, 0.4)] * 2
TABLE_2 = [
    FuzzyRule(((SHORTS, LOW), (LONGS, HIGH)), 0),
    FuzzyRule(((LONGS, HIGH), (CALM, HIGH)), 0),
    FuzzyRule(((LONGS, HIGH), (MODERATE, LOW)), 0),
    FuzzyRule(((LONGS, LOW), (MODERATE, HIGH)), 1),
    FuzzyRule(((MIDS, HIGH), (CALM, LOW)), 1),
    FuzzyRule(((SHORTS, MID), (MODERATE, HIGH)), 1),
]
TABLES_3_TO_5 = [
    ([[0.000, 1, 0, 0], [0.382, 0, 0.788, 0.212], [0.618, 0, 0, 1],
      [0.655, 0, 0.225, 0.775], [0.153, 0.645, 0.355, 0], [0.191, 0.390, 0.610, 0]], [1, 0]),
    # The paper gives report = 0.212 here, which none of its printed rules can.
    ([[0.200, 1, 0, 0], [0.143, 1, 0, 0], [0.657, 0, 0, 1],
      [0.418, 0.410, 0.590, 0], [0.292, 0, 0.718, 0.282], [0.289, 0, 0.738, 0.262]], [1, 0]),
    ([[0.333, 0.111, 0.889, 0], [0.544, 0, 0, 1], [0.122, 0.852, 0.148, 0],
      [0.317, 0.916, 0.085, 0], [0.380, 0, 0.131, 0.869], [0.302, 0, 0.652, 0.348]], [0, 0.916]),
]  # fmt: skip


@pytest.mark.parametrize(("table", "possibilities"), TABLES_3_TO_5)
def test_the_papers_memberships_and_inferences(table, possibilities):
    memory, table = Memory(TABLE_1, TABLE_2, 2), np.array(table)
    clip = [table[:, 0]]
    assert pytest.approx(table[:, 1:], abs=0.004) == np.hstack(memory.fuzzified(clip)).T
    assert memory.infer(clip)[0][0] == pytest.approx(possibilities, abs=0.004)


def test_shots_count_once_each_and_activity_by_time():
    found = descriptors([1, 1, 3, 15], [0.5, None, 0.1, 0.0])
    assert found == pytest.approx([0.5, 0.25, 0.25, 15 / 19, 3 / 19, 1 / 19, 5, 0.8 / 19])
    assert all(map(math.isnan, descriptors([], [])))


def blobs(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=120)
    rows = rng.normal(size=(120, 5))
    rows[:, 0] += 4 * labels
    return rows, labels


@pytest.mark.parametrize("seed", range(3))
def test_each_rule_has_the_support_and_confidence_that_it_claims(seed):
    rows, labels = blobs(seed)
    fitted = FuzzyRules(membership=0, confidence=0.6).fit(rows, labels)
    assert fitted.memory_.rules
    for rule in fitted.memory_.rules:
        holds = np.ones(len(rows), bool)
        for variable, at in rule.condition:
            peaks = [-np.inf, *fitted.memory_.peaks[variable], np.inf]
            holds &= (peaks[at] < rows[:, variable]) & (rows[:, variable] < peaks[at + 2])
        right = (holds & (labels == rule.concept)).sum()
        assert (rule.support, rule.confidence) == (right / len(rows), right / holds.sum())
        assert rule.confidence >= 0.6


def test_the_neck_stops_the_growth_of_rules_but_leaves_no_concept_without():
    values = np.repeat([0, 1, 2], [80, 6, 14])
    rows, labels = np.column_stack([values] * 3), np.where(values == 1, "rare", "common")
    free, necked = (FuzzyRules(confidence=1, neck=neck).fit(rows, labels) for neck in (1e9, 3))
    first, rare = "If x is low, then common.", "If x is mid, then rare."
    assert free.sentences("xyz") == [first, "If x is high, then common.", rare]
    assert necked.sentences("xyz") == [first, rare]
    assert [step.support for step in necked.steps_ if step.is_neck] == [0.8]


def test_it_is_a_scikit_learn_estimator():
    assert cross_val_score(FuzzyRules(), *blobs(1), cv=3).mean() > 0.8


def clip(rng, name, label, known=True):
    seconds, activity = {"anchorperson": (9, 0.02), "report": (2, 0.2)}[label]
    shots, start = [], 0.0
    for at in range(rng.randint(4, 9)):
        end = start + seconds * rng.uniform(0.5, 1.5)
        properties = {"activity": activity * rng.uniform(0.5, 1.5)}
        shots.append(Segment(f"s{at}", "shot", start, end, properties=properties))
        start = end
    return Document(name, "video", {"truth": label, "known": known}, tuple(shots))


@pytest.fixture(scope="module")
def db():
    rng, labels = random.Random(0), ["anchorperson", "report"]
    with mddb.connect(":memory:") as db:
        db.add(*(clip(rng, f"c{at}", labels[at % 2], at < 20) for at in range(24)))
        db.add(Document("photo", "image", {"truth": "report", "known": True}))
        yield db


def test_clips_are_annotated_by_rules_that_read_as_sentences(db):
    result = db.execute(
        """TRAIN news USING fuzzy (words = ["small", "fair", "great"]) LABEL doc.truth
        FROM (SELECT * WITHIN DOCUMENT WHERE doc.known)"""
    )
    assert result.fetchone().accuracy == 1
    assert "have no shots" in result.notices[0]
    sentences = [row.rule for row in db.execute("INSPECT news rules")]
    assert len(sentences) == 2
    assert all(re.fullmatch("If the .* is (small|fair|great), then .*[.]", e) for e in sentences)
    rows = db.execute("APPLY news TO (SELECT * WITHIN DOCUMENT WHERE NOT doc.known)").fetchall()
    assert len(rows) == 4
    assert all(0 < row.confidence <= 1 for row in rows)
    assert db.execute("SELECT * WITHIN DOCUMENT WHERE doc.news = doc.truth").rowcount == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"words": ["one"]}, "2 to 9"),
        ({"lengths": [5, 1]}, "rising"),
        ({"confidence": 2}, "from 0 to 1"),
        ({"properties": ["loudness"]}, "no example has a number"),
        ({"support": 1}, "no rule holds"),
    ],
)
def test_errors_name_their_cause(db, options, message):
    with pytest.raises(mddb.MddbError, match=message):
        db.models.train("x", "fuzzy", label="doc.truth", **options)
