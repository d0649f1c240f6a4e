"""`MINE RULES`: planted rules are found, and every figure recounts under `SELECT`."""

import itertools
import random
import threading

import pytest

import mddb
from mddb import Document, Object, Relation, Segment, Unit
from mddb.mining.spatial import rules as spatial_rules
from mddb.mining.spatial.counting import Counter
from mddb.mining.spatial.patterns import Atom, Fact, Level, Pattern, Scenes
from mddb.mining.spatial.search import Space
from mddb.model.stopping import never

TYPES = ["Person", "Person", "Dog", "Cat", "Car"]


def page(number, under, *, wide=True):
    objects = (
        Object("h", "SectionTitle", box=(0.1, 0.1, 0.5 if wide else 0.2, 0.15)),
        Object("x", under, box=(0.15, 0.2, 0.9, 0.6)),
    )
    segment = Segment("p1", "page", page=1)
    return Document(
        f"d{number}", "paged", {"n": number}, (segment,), (Unit("u", "semantic", "p1", objects),)
    )


@pytest.fixture(scope="module")
def pages():
    with mddb.connect(":memory:") as db:
        unders = ["Paragraph"] * 6 + ["List"] * 2 + ["Table"] * 2
        db.add(*(page(at, under, wide=under != "Table") for at, under in enumerate(unders)))
        yield db


def count(db, pattern):
    return db.execute(f"SELECT {pattern} RETURN count(?a)").fetchone()[0]


def test_rules_are_found_at_each_level(pages):
    result = pages.execute("MINE RULES ABOUT [Heading] SUPPORT 0.3 CONFIDENCE 0.5")
    assert result.columns == ("rule", "pattern", "support", "confidence", "level")
    found = {row.rule: row[2:] for row in result}
    general = "[Heading ?a] => [?a]->(on_top)->[TextBlock ?b"
    assert [found[rule] for rule in found if rule.startswith(general)] == [(0.8, 0.8, 1)]
    assert found["[Heading ?a] => [?a]->(on_top)->[Paragraph ?b]"] == (0.6, 0.6, 2)
    wide = "[Heading ?a WHERE ?a.box_width = 0.4] => [?a]->(on_top)->[TextBlock ?b"
    assert [found[rule] for rule in found if rule.startswith(wide)] == [(0.8, 1.0, 1)]


def test_each_level_has_its_own_thresholds(pages):
    rows = pages.mining.rules(
        "[Heading]", support=[0.9, 0.2], confidence=0.2, attributes=[], length=1
    )
    assert {(row.pattern.split("[")[-1], row.level) for row in rows} == {
        ("Paragraph ?b]", 2),
        ("List ?b]", 2),
        ("Table ?b]", 2),
    }


def test_redundant_rules_are_left_out(pages):
    rules = [row.rule for row in pages.mining.rules("[Heading]", support=0.3, confidence=0.5)]
    assert len(rules) == len(set(rules))
    assert "[Heading ?a] => [Paragraph ?b]" not in rules  # It is always under the heading.
    assert not [rule for rule in rules if "page = 1" in rule.split("=>")[0]]  # That always holds.


def test_the_search_can_be_narrowed(pages):
    among = "SELECT * WHERE doc.n >= $n"
    rows = pages.mining.rules(
        "[Heading]", relevant=["Table"], among=among, parameters={"n": 6}, confidence=0.5,
        relations=["above"], attributes=[], length=1,
    )  # fmt: skip
    assert [(row.rule, row.support, row.confidence) for row in rows] == [
        ("[Heading ?a] => [?a]->(above)->[Table ?b]", 0.5, 0.5),
        ("[Heading ?a], [Table ?b] => [?a]->(above)->[?b]", 0.5, 1.0),
    ]
    (row,) = pages.execute("MINE RULES ABOUT [Heading ?a WHERE doc.n < 2 OR doc.n > 8] LIMIT 1")
    assert count(pages, row.pattern) == 3 * row.support
    assert "no object matches" in pages.execute("MINE RULES ABOUT [Dog]").notices[0]


def test_rules_find_the_documents_that_break_them(pages):
    pages.execute("MINE RULES layout ABOUT [Heading] SUPPORT 0.8 (attributes = [], length = 1)")
    rows = pages.execute("VALIDATE (SELECT *) AGAINST layout").fetchall()
    assert [(row.uri, row.page, row.object) for row in rows] == [("d8", 1, "h"), ("d9", 1, "h")]
    assert [row.uri for row in pages.execute("SELECT * WHERE NOT CONFORMS TO layout")] == [
        "d8",
        "d9",
    ]
    assert not pages.execute('VALIDATE DOCUMENT "d1" AGAINST layout').rowcount
    assert pages.execute("INSPECT layout rules").fetchone().rule == rows[0].rule


def test_a_node_may_hold_its_own_condition(pages):
    assert count(pages, "[Heading ?a WHERE ?a.box_width > 0.3 OR doc.n = 9] WHERE doc.n > 6") == 2
    assert count(pages, "[Heading ?a] WHERE EXISTS ([* ?b WHERE ?b.type = 'List'])") == 2
    rows = pages.execute("SELECT [Table ?t] RETURN ?t.box_x, ?t.box_y, ?t.box_width, ?t.box_height")
    assert rows.fetchone() == (0.525, 0.4, 0.75, 0.4)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("MINE RULES ABOUT [Headng]", "did you mean Heading"),
        ("MINE RULES ABOUT [Heading] WITH [Tabel]", "did you mean Table"),
        ("MINE RULES ABOUT [Heading] SUPPORT 30", "from 0 to 1"),
        ('MINE RULES ABOUT [Heading] (relations = ["on_tpo"])', "did you mean on_top"),
        ('MINE RULES ABOUT [Heading] (attributes = ["wide"])', "expected box_x"),
        ("MINE RULES ABOUT [Heading] (length = 40)", "from 1 to 6"),
        ("MINE RULES ABOUT [Heading ?h WHERE ?h.box_x > 0]", "called [?]a"),
        ("MINE RULES ABOUT [Heading ?a WHERE doc.n > $n]", "cannot have parameters"),
        ('INSERT [Dog ?d WHERE doc.n = 1] INTO DOCUMENT "d1"', "cannot stand here"),
    ],
)
def test_errors_name_their_cause(pages, statement, message):
    with pytest.raises(mddb.MddbError, match=message):
        pages.execute(statement, {"n": 1})


def box(rng):
    x, y = rng.randrange(7) / 10, rng.randrange(7) / 10
    return x, y, x + rng.choice([0.1, 0.3]), y + rng.choice([0.1, 0.3])


def scene(rng, number, is_timed):
    """Shots have moving objects, and a named speaker whose speech crosses the cut."""
    segments, units = [], []
    for at in range(2):
        start = at * 6.0
        segments.append(
            Segment(f"s{at}", "shot", start, start + 6) if is_timed else Segment(f"s{at}")
        )
        objects = []
        for name in "abcde"[: rng.randint(2, 5)]:
            fields = {"box": box(rng)}
            if is_timed:
                first, last = sorted(rng.sample(range(7), 2))
                track = tuple((start + time, *box(rng)) for time in range(first, last))
                fields = {"track": track, "start": start + first, "end": start + last}
            properties = {"odd {key}": rng.choice(['say "{0}"', "b"]), "size": rng.uniform(-5, 5)}
            colors = {"red": rng.choice([0, 15, 60])}
            objects.append(
                Object(name, rng.choice(TYPES), properties=properties, colors=colors, **fields)
            )
        pairs = [rng.sample([each.id for each in objects], 2) for _ in range(3)]
        relations = [Relation(rng.choice(["looks at", "near"]), (a,), (z,)) for a, z in pairs]
        if is_timed and not at:
            objects += [Object("v", "Person", "Ann"), Object("w", "Speech", start=4, end=9)]
            relations.append(Relation("says", ("v",), ("w",)))
        units.append(Unit(f"u{at}", "semantic", f"s{at}", tuple(objects), tuple(relations)))
    return Document(
        f"d{number}", "video" if is_timed else "image", {}, tuple(segments), tuple(units)
    )


@pytest.mark.parametrize("kinds", [[False], [True, True, False]])
def test_supports_and_confidences_recount(kinds):
    rng = random.Random(len(kinds) + kinds[0])
    with mddb.connect(":memory:") as db:
        db.add(*(scene(rng, at, kinds[at % len(kinds)]) for at in range(6)))
        total = count(db, "[Person ?a]")
        rows = db.mining.rules("[Person]", support=0.3, confidence=0.3, depth=2).fetchall()
        assert len(rows) > 100
        for row in rng.sample(rows, 12):
            assert count(db, row.pattern) == pytest.approx(row.support * total), row.pattern
            body = count(db, row.rule.split(" => ")[0])
            assert body * row.confidence == pytest.approx(row.support * total), row.rule
            assert row.support >= 0.3
            assert row.confidence >= 0.3


def slow_holds(scenes, reference, arms):
    facts = scenes.facts[reference]

    def fits(arm, other, instant):
        now = {f.relation for f in facts if f.target == other and f.start <= instant < f.end}
        return all(
            a.name in now if a.kind == "link" else other in scenes.types[a.name] for a in arm
        )

    return any(
        all(fits(arm, other, instant) for arm, other in zip(arms, others, strict=True))
        for others in itertools.permutations({fact.target for fact in facts}, len(arms))
        for instant in range(3)
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_frequent_patterns_are_those_found_by_trying_all(seed):
    rng = random.Random(seed)
    facts = {
        at: [
            Fact(rng.randrange(10, 14), rng.choice("rs"), *sorted(rng.sample(range(4), 2)))
            for _ in range(rng.randrange(12))
        ]
        for at in range(8)
    }
    scenes = Scenes(
        {at: at // 2 for at in facts}, facts, {"A": {10, 11, 12}, "B": {12, 13}}, {}, {}
    )
    every_arm = [
        frozenset({Atom(1, "type", name), *(Atom(1, "link", each) for each in links)})
        for name in "AB"
        for links in ("r", "s", "rs")
    ]
    expected = {}
    for size in 1, 2, 3:
        for arms in itertools.combinations_with_replacement(every_arm, size):
            things = {at // 2 for at in facts if slow_holds(scenes, at, arms)}
            if len(things) >= 2 and sum(len(arm) - 1 for arm in arms) <= 3:
                expected[tuple(sorted(arms, key=sorted))] = len(things)
    counter = Counter(scenes, 1, never)
    found = list(Space(counter, Level(1, "AB", (), 0, 0), 2, 3).patterns())
    assert len(found) == len(expected)
    for arms in (tuple(sorted(each.arms, key=sorted)) for each in found):
        assert counter.count(Pattern(arms=arms)) == expected[arms]


def test_mining_stops_when_it_is_told_to_or_has_too_much_to_do(monkeypatch):
    rng, endless = random.Random(0), "MINE RULES big ABOUT [*] SUPPORT 0 (length = 6)"
    with mddb.connect(":memory:") as db:
        db.add(*(scene(rng, at, False) for at in range(10)))
        consider = spatial_rules._Finder.consider

        def interrupting(*arguments):
            thread = threading.Thread(target=db.interrupt)
            thread.start()
            thread.join()
            consider(*arguments)

        with monkeypatch.context() as patch, pytest.raises(mddb.LimitError, match="cancelled"):
            patch.setattr(spatial_rules._Finder, "consider", interrupting)
            db.execute(endless)
        db.timeout = 0.3
        with pytest.raises(mddb.LimitError, match="time limit"):
            db.execute(endless)
        db.timeout = None
        monkeypatch.setattr(spatial_rules, "MOST_PATTERNS", 50)
        with pytest.raises(mddb.LimitError, match="raise the support"):
            db.execute(endless)
        assert not list(db.models)
        assert count(db, "[Person ?a]")
