"""Statements that compute for long let others in, stop when told, and lose nothing."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image
from toy_methods import APPLY, TRAIN, Nearest, connect, fill, film, rows

import mddb
from mddb import Document, Object, Unit
from mddb.database.mining import grammars, observation, rules
from mddb.mining.grammar import inference

MINE = "MINE RULES m ABOUT [Cat] SUPPORT 0.1"
INFER = "INFER GRAMMAR m FROM (SELECT *)"


@pytest.fixture
def db(tmp_path):
    with connect(tmp_path / "a.mddb") as db:
        yield fill(db)


def before(monkeypatch, owner, name, action, times=1):
    """Run an action in another thread, as a function is about to be called."""
    function, left = getattr(owner, name), iter(range(times))

    def wrapped(*arguments, **named):
        if next(left, None) is not None:
            thread = threading.Thread(target=action, daemon=True)
            thread.start()
            thread.join(20)
            assert not thread.is_alive(), "the statement holds the database"
        return function(*arguments, **named)

    monkeypatch.setattr(owner, name, wrapped)


COMPUTING = [
    (TRAIN, Nearest, "describe"),
    (TRAIN, Nearest, "fit"),
    (APPLY, Nearest, "describe"),
    (APPLY, Nearest, "predictor"),
    (MINE, rules, "mine_rules"),
    (MINE, observation.Observer, "facts"),
    (INFER, inference, "infer_grammar"),
    (INFER, grammars, "words"),
]


def prepare(db):
    db.add(film("a", [1, 9]), Document("t", "markup", tree=(mddb.Element("p"),)))
    db.execute(TRAIN.replace("<> 'new'", "IN ('small', 'large')"))


@pytest.mark.parametrize(("statement", "owner", "name"), COMPUTING)
def test_others_write_while_a_statement_computes(db, monkeypatch, statement, owner, name):
    prepare(db)
    before(monkeypatch, owner, name, lambda: db.add(Document("meanwhile")))
    assert db.execute(statement).rowcount
    assert db.get("meanwhile")


@pytest.mark.parametrize(("statement", "owner", "name"), COMPUTING)
@pytest.mark.parametrize("message", ["cancelled", "time limit of 50 seconds"])
def test_a_statement_stops_when_told(db, monkeypatch, statement, owner, name, message):
    prepare(db)
    models, documents = {"size": db.models["size"]}, list(db.documents())
    db.timeout, clock = 50, mddb.storage.store.time.monotonic

    def wait():
        monkeypatch.setattr("time.monotonic", lambda: clock() + 60)

    before(monkeypatch, owner, name, db.interrupt if message == "cancelled" else wait)
    if statement in (TRAIN, APPLY) and message != "cancelled":
        assert db.execute(statement).rowcount
        return
    with pytest.raises(mddb.LimitError, match=message):
        db.execute(statement)
    assert {name: db.models[name] for name in db.models} == models
    assert list(db.documents()) == documents


def test_a_stopped_apply_keeps_whole_documents_and_says_so(db, monkeypatch):
    db.execute(TRAIN)
    monkeypatch.setattr("mddb.storage.versions._BATCH", 5)
    calls = iter(range(100))
    before(monkeypatch, Nearest, "describe", lambda: next(calls) == 7 and db.interrupt(), 100)
    with pytest.raises(mddb.LimitError, match="about 5 documents are stored"):
        db.execute("APPLY size TO (SELECT *)")
    assert len(rows(db, "SELECT [Size] WHERE doc.size IS NOT NULL")) == 5
    assert db.check() == []


@pytest.mark.parametrize("then", [lambda db: None, mddb.Database.compact])
def test_apply_loses_no_change_that_is_made_meanwhile(db, monkeypatch, then):
    db.execute(TRAIN)

    def change():
        db.execute("UPDATE DOCUMENT '/new/99' SET doc.width = 6; DELETE DOCUMENT '/new/5'")
        then(db)

    before(monkeypatch, Nearest, "describe", change)
    assert [(row.uri, row.label) for row in db.execute(APPLY)] == [("/new/99", "small")]
    assert db.get("/new/99").properties == {"width": 6, "size": "small"}
    assert db.get("/new/5") is None


def test_objects_are_found_again_in_a_document_that_has_changed(db, monkeypatch):
    db.add(film("a", [1, 9]), film("b", [2, 8]), film("c", [7, 3]))
    db.execute("TRAIN pet USING things LABEL ?x.type FROM (SELECT [Animal ?x])")
    before(monkeypatch, Nearest, "predictor", lambda: db.add(film("c", [9, 9, 1])))
    found = db.execute("APPLY pet TO (SELECT [Cat ?x] WHERE uri = 'c')")
    assert [(row.segment, row.label) for row in found] == [("s2", "Cat")] * 2


def test_rules_are_of_the_documents_that_stayed_as_they_were(db, monkeypatch):
    def pair(uri, other):
        return Document(uri, units=(Unit("u", "semantic", None, (Object("a", "Cat"), other)),))

    db.add(*(pair(uri, Object("b", "Dog")) for uri in "abc"))
    before(
        monkeypatch, observation.Observer, "facts", lambda: db.add(pair("a", Object("b", "Car")))
    )
    mined = db.execute(MINE)
    assert mined.notices == ("left out 1 document that changed meanwhile",)
    assert {(row.support, row.confidence) for row in mined} == {(1, 1)}


def test_closing_the_database_ends_a_statement(db, monkeypatch):
    before(monkeypatch, Nearest, "fit", db.close)
    with ThreadPoolExecutor() as pool, pytest.raises(mddb.MddbError, match="closed"):
        pool.submit(db.execute, TRAIN).result()


@pytest.fixture
def photos(db, tmp_path):
    db.execute(f"{TRAIN}; ATTACH size TO (SELECT * WHERE doc.height = 8)")
    (folder := tmp_path / "photos").mkdir()
    for name, size in {"a": (8, 8), "b": (120, 8), "c": (8, 9)}.items():
        Image.new("RGB", size).save(folder / f"{name}.png")
    return folder


LABELLED = "SELECT [* ?s] WHERE ?s.confidence = 0.75 RETURN doc.name, ?s.name ORDER BY 1"
BOTH = [("a.png", "small"), ("b.png", "large")]


def ingest(db, folder, **options):
    return db.ingest(folder, steps=["structure"], jobs=0, **options)


@pytest.mark.parametrize("during", ["analysis", "labelling"])
def test_the_next_ingest_catches_up_with_an_interrupted_one(db, photos, monkeypatch, during):
    def stop(progress):
        if during == "analysis" and progress.files_done == 3:
            raise KeyboardInterrupt

    if during == "labelling":
        before(monkeypatch, Nearest, "describe", db.interrupt)
    with pytest.raises(KeyboardInterrupt if during == "analysis" else mddb.LimitError):
        ingest(db, photos, progress=stop)
    assert rows(db, LABELLED) == []
    db.compact()
    assert ingest(db, photos).unchanged == 3
    assert rows(db, LABELLED) == BOTH
    assert not any("model size" in e.origin.pending for e in db.documents() if e.origin)


def test_a_rescan_labels_nothing_again(db, photos):
    db.timeout = 30
    ingest(db, photos)
    assert rows(db, "RETRACT size") == [(2,)]
    assert ingest(db, photos).notes == ()
    assert rows(db, LABELLED) == []


def test_a_model_that_cannot_run_waits_for_one_that_can(db, photos):
    with mddb.connect(db.path) as plain:
        (note,) = ingest(plain, photos).notes
    assert "the next ingest will try again" in note.message
    ingest(db, photos)
    assert rows(db, LABELLED) == BOTH


def test_a_detached_model_is_waited_for_no_longer(db, photos):
    with mddb.connect(db.path) as plain:
        ingest(plain, photos)
    db.models.detach("size")
    ingest(db, photos)
    db.models.attach("size")
    ingest(db, photos)
    assert rows(db, LABELLED) == []
