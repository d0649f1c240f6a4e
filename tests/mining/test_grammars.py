"""`INFER GRAMMAR`, `CONFORMS TO`, `VALIDATE` and `DRAW`."""

import io
from xml.etree import ElementTree

import pytest

import mddb
from mddb import Document, Element, Object, Segment, Unit

INFER = """INFER GRAMMAR report FROM (SELECT * WITHIN DOCUMENT WHERE doc.role = "good")
    REJECTING (SELECT * WITHIN DOCUMENT WHERE doc.role = "bad")"""


def report(uri, tags, role="new"):
    tree = [Element("report")]
    for tag in tags.split():
        tree += [Element(tag, 0), Element("p", len(tree))]
    return Document(uri, "markup", {"role": role}, tree=tuple(tree))


def conforming(db, name="report"):
    return {row.uri for row in db.execute(f"SELECT * WITHIN DOCUMENT WHERE CONFORMS TO {name}")}


@pytest.fixture(scope="module")
def db():
    with mddb.connect(":memory:") as db:
        db.add(
            report("g1", "abstract chapter index", "good"),
            report("g2", "abstract chapter chapter index", "good"),
            report("b1", "abstract index", "bad"),
            report("long", "abstract chapter chapter chapter index"),
            report("cut", "abstract chapter"),
            report("odd", "abstract chapter <advert> index"),
            Document("photo", "image"),
        )
        (summary,) = db.execute(INFER)
        assert summary[:5] == ("report", 5, "exact", 2, 1)
        yield db


def test_conforms_to_is_a_condition(db):
    assert conforming(db) == {"g1", "g2", "long"}
    rows = db.execute("SELECT * WITHIN DOCUMENT WHERE NOT CONFORMS TO $g", {"g": "Report"})
    assert {row.uri for row in rows} == {"b1", "cut", "odd", "photo"}


def test_validate_says_where_a_document_departs(db):
    found = {row.uri: row[1:] for row in db.mining.validate("report")}
    assert found.pop("photo")[-1].startswith("it has no structure")
    assert found == {
        "b1": (2, None, "abstract", "index", ["chapter"], "a rejected example has index here"),
        "cut": (3, None, "chapter", "$", ["chapter", "index"], "no example ends here"),
        "odd": (
            3,
            None,
            "chapter",
            "<advert>",
            ["chapter", "index"],
            "no example has <advert> here",
        ),
    }


def test_a_grammar_shows_as_rules_and_as_a_table(db):
    assert [row.rule for row in db.execute("INSPECT report rules")] == [
        "q0 -> abstract q1",
        "q1 -> chapter q2",
        "q2 -> chapter q2 | index q4",
        "q4 -> $",
    ]
    table = db.execute("INSPECT report predecessors").fetchall()
    assert ("chapter", ["abstract", "chapter"], ["chapter", "index"], "positive") in table
    assert ("q1", "index", "q3", "negative") in db.execute("INSPECT report edges").fetchall()


def test_the_drawing_has_the_states_and_the_departure(db):
    def texts(svg):
        return [e.text for e in ElementTree.fromstring(svg) if e.tag.endswith("text")]

    states = ["q0 start", "q1 abstract", "q2 chapter", "q4 index"]
    assert texts(db.mining.draw("report")) == states
    departure = ["found <advert> at 3", "expected chapter, index"]
    assert texts(db.mining.draw("report", "odd")) == states + departure


def test_a_grammar_survives_export_and_a_damaged_one_is_refused(db, tmp_path):
    db.export(stream := io.BytesIO())
    (file := tmp_path / "all.jsonl").write_bytes(stream.getvalue())
    with mddb.connect(":memory:") as other:
        other.import_files(file)
        assert conforming(other) == conforming(db)
        file.write_bytes(stream.getvalue().replace(b'"abstract":[1,3]', b'"abstract":[99,3]'))
        other.import_files(file)
        with pytest.raises(mddb.MddbError, match="damaged"):
            conforming(other)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("SELECT * WHERE CONFORMS TO reprot", "did you mean report"),
        ('INFER GRAMMAR g FROM (SELECT * WITHIN DOCUMENT WHERE uri = "photo")', "no structure"),
        (
            "INFER GRAMMAR g FROM (SELECT * WITHIN DOCUMENT) REJECTING (SELECT * WITHIN DOCUMENT)",
            "both a positive",
        ),
        (f'{INFER} (ignore = ["chapter"])', "same structure"),
        (f"{INFER} (enrich = TRUE)", "expected .*enriched"),
        ("MINE RULES report ABOUT [Heading]", "is a model of grammar"),
        ("DRAW report WITH (SELECT * WITHIN DOCUMENT)", "one document"),
        ("APPLY report TO (SELECT *)", "no method that labels"),
    ],
)
def test_errors_name_their_cause(db, statement, message):
    with pytest.raises(mddb.MddbError, match=message):
        db.execute(statement)


def test_web_pages_are_read_under_an_element(tmp_path):
    for name, body in ("a", "<h1>T</h1><p>x</p><p>y</p>"), ("b", "<p>x</p><h1>T</h1>"):
        (tmp_path / f"{name}.html").write_text(f"<html><head></head><body>{body}</body></html>")
    with mddb.connect(":memory:") as db:
        db.ingest(tmp_path, steps=["structure"], jobs=1)
        first = 'SELECT * WITHIN DOCUMENT WHERE doc.name = "a.html"'
        assert "under = body" in db.mining.infer("page", first).notices[0]
        db.mining.infer("page", first, under="body")
        assert conforming(db, "page") == {str(tmp_path / "a.html")}


def paged(uri, pages, has_tree):
    tree, units = [Element("document")], []
    for number, labels in enumerate(pages, 1):
        objects = tuple(Object(f"b{at}", label) for at, label in enumerate(labels))
        units.append(Unit(f"u{number}", "semantic", f"p{number}", objects))
        tree += [Element("page", 0), Element("column", len(tree))]
        tree += [Element(label, len(tree) - 1) for label in labels]
    segments = tuple(Segment(f"p{n}", "page", page=n) for n in range(1, len(pages) + 1))
    return Document(uri, "paged", {}, segments, tuple(units), tree=tuple(tree) * has_tree)


@pytest.mark.parametrize("has_tree", [True, False])
def test_pages_are_read_as_their_labels(has_tree):
    with mddb.connect(":memory:") as db:
        db.add(paged("a", [["title", "paragraph", "page_number"], ["paragraph"]], has_tree))
        db.mining.infer("paper", ignore=["PageNumber"])
        db.add(paged("b", [["title", "paragraph"], ["page_number", "table"]], has_tree))
        (row,) = db.mining.validate("paper")
        assert row[:6] == ("b", 3, 2, "paragraph", "table", ["paragraph", "$"])
