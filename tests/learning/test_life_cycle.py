"""TRAIN, APPLY and the rest, with a method simple enough to see through."""

import json

import pytest
from msgspec.structs import replace
from PIL import Image
from toy_methods import APPLY, TRAIN, Nearest, connect, fill, film, rows

import mddb
from mddb import Document


@pytest.fixture
def db():
    with connect() as db:
        yield fill(db)


def test_train_gives_figures_and_a_confusion_matrix(db):
    overall, large, small = db.execute(TRAIN)
    assert (overall.label, overall.examples, overall.accuracy) == ("(all)", 10, 0.9)
    assert (large.precision, large.recall, small.recall) == (0.8333, 1, 0.8)
    assert small.predicted == {"small": 4, "large": 1}
    assert rows(db, "INSPECT size confusion") == [("large", 5, 0), ("small", 1, 4)]
    assert rows(db, "SHOW MODELS") == [("size", "nearest", ["large", "small"], 10, 0.9, None)]
    assert dict(rows(db, "INSPECT Size"))["statement"] == TRAIN


def test_a_conclusion_has_the_spelling_that_queries_read(db):
    db.add(Document("a", properties={"Size": "x"}), Document("b", properties={"size": "y"}))
    db.execute(f"{TRAIN}; {APPLY}")
    found = rows(db, "SELECT * WHERE doc.folder = 'new' RETURN doc.size ORDER BY uri")
    assert found == [("small",), ("large",)]


def test_groups_stay_on_one_side(db):
    db.models.register(method := Nearest())
    db.models.train(
        "size",
        "nearest",
        label="doc.folder",
        examples="SELECT * WHERE doc.folder <> $new -- all others",
        group="round(doc.width / 2 + 0.1)",
        parameters={"new": "new"},
        folds=3,
    )
    *folds, everything = method.fitted
    assert len(folds) == 3
    assert sorted(x for seen in folds for x in everything - seen) == sorted(everything)
    assert all((a in seen) == (a + 1 in seen) for seen in folds for a in (1, 3, 101, 103))


@pytest.mark.parametrize("name", ["from", "label", "to", "using", "true", "null", "a`b c", "2"])
def test_any_name_will_do_in_python(db, name):
    db.models.train(name, "nearest", label="doc.folder", folds=0)
    assert db.models.apply(name).rowcount == 12
    db.models.attach(name)
    db.models.detach(name)
    assert db.models.inspect(name, "scores").rowcount == 0
    assert db.models.retract(name).fetchone().retracted == 12
    db.models.drop(name)


def test_apply_stores_conclusions_with_confidence_and_source(db):
    db.execute(TRAIN)
    assert {row.uri: row.label for row in db.execute(APPLY)} == {
        "/new/5": "small",
        "/new/99": "large",
    }
    assert rows(db, "SELECT * WHERE doc.size = 'large' RETURN uri") == [("/new/99",)]
    query = "SELECT [Size: 'small' ?s] WITHIN UNIT RETURN uri, layer, ?s.confidence, ?s.source"
    assert rows(db, query) == [("/new/5", "semantic", 0.75, "size")]


def test_apply_replaces_only_its_own(db):
    db.execute(f"{TRAIN}; {APPLY}; {TRAIN.replace('size', 'other')}; APPLY other TO (SELECT *)")
    db.execute("UPDATE DOCUMENT '/new/5' SET doc.size = 'small'")
    db.execute("INSERT [Dog] INTO DOCUMENT '/new/99'")
    db.execute(TRAIN.replace("LABEL doc.folder", "LABEL doc.width < 50"))
    assert "as the user or the file gave it on 1" in db.execute(APPLY).notices[0]
    query = "SELECT [Size ?s], [Other] RETURN uri, doc.size, ?s.name ORDER BY uri"
    assert rows(db, query) == [("/new/5", "small", "true"), ("/new/99", False, "false")]
    assert rows(db, "RETRACT size") == [(2,)]
    assert rows(db, "SELECT * WHERE doc.size IS NOT NULL RETURN uri") == [("/new/5",)]
    assert rows(db, "SELECT [Dog], [Other] RETURN uri") == [("/new/99",)]


def test_a_value_changed_in_code_or_spelt_otherwise_is_the_users(db):
    db.execute(f"{TRAIN}; {APPLY}")
    db.add(replace(db.get("/new/5"), properties={"width": 5, "size": "tiny"}))
    db.add(Document("/new/6", properties={"width": 6, "SIZE": "mine"}))
    db.execute(APPLY)
    assert db.get("/new/5").properties["size"] == "tiny"
    assert db.get("/new/6").properties == {"width": 6, "SIZE": "mine"}


def test_a_corrected_conclusion_stays_until_it_is_retracted(db):
    db.execute(f"{TRAIN}; {APPLY}; UPDATE (SELECT [Size: 'small' ?s]) SET ?s.name = 'tiny'")
    db.execute("DELETE ?s FROM (SELECT [Size: 'large' ?s])")
    assert "left 2 documents as a user corrected" in db.execute(APPLY).notices[0]
    assert rows(db, "SELECT [Size ?s] RETURN ?s.name, doc.size") == [("tiny", "tiny")]
    assert "size" not in db.get("/new/99").properties
    assert db.execute(f"RETRACT size; {APPLY}").rowcount == 2


def test_a_model_does_not_learn_from_its_own_guesses(db):
    for folder in "small", "large":
        db.execute(f"UPDATE (SELECT * WHERE doc.folder = '{folder}') SET doc.size = '{folder}'")
    again = "TRAIN size USING nearest LABEL doc.size FROM (SELECT *)"
    assert db.execute(again).notices == ("left out 2 documents with no label",)
    result = db.execute(f"{APPLY}; {again}")
    assert result.fetchone().examples == 10
    assert "that size itself gave" in result.notices[0]


def test_models_are_transactional_and_survive_export(tmp_path):
    with connect(tmp_path / "a.mddb") as db:
        fill(db).execute(f"BEGIN; {TRAIN}; ROLLBACK")
        assert list(db.models) == []
        db.execute(f"{TRAIN}; {APPLY}; ATTACH size; BEGIN; DROP MODEL size; ROLLBACK")
    with connect(tmp_path / "a.mddb") as db, connect() as copy:
        db.export(tmp_path / "all.jsonl")
        assert copy.import_files(tmp_path / "all.jsonl").ok
        assert copy.models["size"] == db.models["size"]
        assert list(copy.documents()) == list(db.documents())
        assert rows(copy, APPLY) == rows(db, APPLY)
        copy.models.drop("size")
        assert rows(copy, "SHOW MODELS") == []
        assert len(rows(copy, "SELECT [Size]")) == 2


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"method": "os:getcwd"}, "no method that labels"),
        ({"method": "nearest"}, "does not suit its method"),
        ({"method": "nearest", "arrays": {"a": {"dtype": "O8", "shape": [], "data": ""}}}, "unkn"),
        ({"method": "nearest", "arrays": {"a": {"dtype": "f4", "shape": [9], "data": ""}}}, "unkn"),
    ],
)
def test_an_unsound_imported_model_is_refused(db, tmp_path, model, message):
    (tmp_path / "m.jsonl").write_text(json.dumps({"models": {"size": model}}))
    db.import_files(tmp_path / "m.jsonl")
    with pytest.raises(mddb.MddbError, match=message):
        db.execute(APPLY)


def test_an_attached_model_labels_arrivals(db, tmp_path):
    db.execute(f"{TRAIN}; ATTACH size TO (SELECT * WHERE doc.height = 8); {TRAIN}")
    photo = tmp_path / "a.png"
    Image.new("RGB", (8, 8)).save(photo)
    Image.new("RGB", (8, 9)).save(tmp_path / "b.png")
    labelled = "SELECT [Size ?s] RETURN doc.name, doc.size, ?s.name"
    db.ingest(tmp_path, steps=["structure"])
    assert rows(db, labelled) == [("a.png", "small", "small")]
    Image.new("RGB", (120, 8)).save(photo)
    db.ingest(tmp_path, steps=["structure"])
    assert rows(db, labelled) == [("a.png", "large", "large")]
    db.models.detach("size")
    Image.new("RGB", (9, 8), "red").save(photo)
    db.ingest(tmp_path, steps=["structure"])
    assert rows(db, labelled) == []
    assert "size" not in db.get(photo).properties


@pytest.mark.parametrize(("method", "examples"), [("shots", 6), ("things", 12)])
def test_segments_and_objects_are_examples_too(method, examples):
    with connect() as db:
        db.add(film("a", [1, 9]), film("b", [2, 8]), film("c", [7, 3]))
        figures = db.execute(f"TRAIN pet USING {method} LABEL ?x.type FROM (SELECT [Animal ?x])")
        assert figures.fetchone()[:3] == ("(all)", examples, 1)
        db.execute("APPLY pet TO (SELECT [Animal ?x] WHERE uri = 'c')")
        before = rows(
            db, "SELECT [* ?p] WHERE ?p.source = 'pet' RETURN segment, count(?p) ORDER BY 1"
        )
        db.execute("APPLY pet TO (SELECT [Cat ?x] WHERE uri = 'c' AND ?x.id = 'oa')")
        assert (
            rows(db, "SELECT [* ?p] WHERE ?p.source = 'pet' RETURN segment, count(?p) ORDER BY 1")
            == before
        )
        assert before == [("s0", examples // 6), ("s1", examples // 6)]
        dog = "[Pet: 'Dog' ?p]" if method == "shots" else "[Dog ?p]"
        assert rows(db, f"SELECT {dog} WHERE ?p.confidence = 0.75 RETURN start") == [(0,)]
        assert sorted(db.get("c").properties["pet"]) == ["Cat", "Dog"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (TRAIN.replace("<>", "="), 'every example has the label "new"'),
        (TRAIN.replace("LABEL doc.folder", "LABEL doc.width"), "too few examples"),
        (TRAIN.replace("<> 'new'", "= 'none'"), "gives no examples"),
        (TRAIN.replace("LABEL doc.folder", "LABEL ['a', 'b']"), "one label for each document"),
        (TRAIN.replace("nearest", "nearby"), 'unknown method "nearby"'),
        (TRAIN.replace("nearest", "nearest (size = 3)"), "expected scale, metric, folds or seed"),
        (TRAIN.replace("nearest", "nearest (scale = 'a')"), "scale takes a number"),
        (TRAIN.replace("nearest", "nearest (metric = cosine)"), "expected plain or log"),
        (TRAIN.replace("nearest", "nearest (folds = 1)"), "folds must be 2 or more"),
        (TRAIN.replace("nearest", "things"), "works on objects"),
        (TRAIN.replace("size", "uri"), "cannot set doc.uri"),
        (f"{TRAIN}; APPLY sise TO (SELECT *)", "did you mean size"),
        (f"{TRAIN}; INSPECT size colours", "expected scores or confusion"),
        (f"{TRAIN}; INSERT DOCUMENT 'x'; APPLY size TO DOCUMENT 'x'", "that have no width"),
        (f"{TRAIN}; ATTACH size TO (SELECT [Dgo])", "unknown type"),
        (f"{TRAIN}; ATTACH size TO (SELECT [$type])", "cannot have parameters"),
        ("DROP MODEL size", "unknown model"),
    ],
)
def test_messages(db, statement, message):
    with pytest.raises(mddb.MddbError, match=message):
        db.execute(statement, {"type": "Dog"})
