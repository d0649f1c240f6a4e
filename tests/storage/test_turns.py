"""Long writes let other processes in, and lose nothing that those write meanwhile."""

import random

import pytest
import worlds

import mddb
from mddb.storage import schema, sorting
from mddb.storage.store import Store

EVERYTHING = "SELECT [* ?x] RETURN uri, ?x.id, ?x.type ORDER BY 1, 2, 3"
LATE = """db.execute('INSERT DOCUMENT "late"; DEFINE TYPE Aa; INSERT [Aa] INTO DOCUMENT "late"')"""


@pytest.fixture
def db(path, monkeypatch):
    monkeypatch.setattr(sorting, "SMALL", 0)
    monkeypatch.setattr(schema, "ROW_GROUP", 50)
    with mddb.connect(path) as db:
        yield db


def more():
    return [worlds.document(random.Random(n), f"more{n}") for n in range(8)]


def tables(db):
    return sorted(name for (name,) in db.sql("SELECT table_name FROM duckdb_tables()"))


def is_sorted(db):
    types = db.sql("SELECT type FROM nodes").fetchall()
    return tables(db) == sorted(schema.metadata.tables) and types == sorted(types)


def meanwhile(monkeypatch, turn, action):
    """Do something between two turns of a sorting."""
    give_way, turns = Store.give_way, []

    def giving_way(store, **options):
        turns.append(store)
        if len(turns) == turn:
            store.lock.close()
            action()
        give_way(store, **options)

    monkeypatch.setattr(Store, "give_way", giving_way)
    return turns


@pytest.mark.parametrize("turn", [2, 9])
def test_another_process_reads_and_writes_during_a_sorting(db, spawn, monkeypatch, turn):
    seen = []
    lines = f"print(db.execute({EVERYTHING!r}).fetchall()); {LATE}"
    meanwhile(monkeypatch, turn, lambda: seen.append(spawn(db.path, lines).stdout.read()))
    db.add(*more())
    rows = db.execute(EVERYTHING).fetchall()
    assert seen == [f"{[row for row in rows if row.uri != 'late']}\n"]
    assert [row.uri for row in db.execute("SELECT [Aa]")] == ["late"]
    assert (db.check(), is_sorted(db)) == ([], True)


def test_a_sorting_that_fails_keeps_the_write_and_is_tried_again(db, monkeypatch):
    def fill_the_disk():
        raise OSError(28, "No space left on device")

    meanwhile(monkeypatch, 5, fill_the_disk)
    db.add(*more())
    assert (db.get("more7") is not None, is_sorted(db), db.check()) == (True, False, [])
    assert tables(db) == sorted(schema.metadata.tables)
    db.execute('INSERT DOCUMENT "next"')
    assert (db.check(), is_sorted(db)) == ([], True)


def test_a_write_does_not_wait_for_long_to_sort(db, spawn, monkeypatch):
    monkeypatch.setattr(sorting, "_PATIENCE", 0.1)
    meanwhile(
        monkeypatch, 3, lambda: spawn(db.path, "db.begin(); print(); input()").stdout.readline()
    )
    db.add(*more())
    assert db._store.catalog.disorder["nodes"] > 0


def test_no_process_writes_between_an_imports_reading_and_its_writing(db, tmp_path, monkeypatch):
    (table := tmp_path / "notes.csv").write_text("file,keywords\npage,harbour\n")
    documents, modes = Store.documents, []

    def reading(store, *arguments, **options):
        modes.append(store.lock.is_writable)
        return documents(store, *arguments, **options)

    monkeypatch.setattr(Store, "documents", reading)
    assert db.import_files(table).ok
    assert set(modes) == {True}


def test_rows_are_made_again_if_another_process_writes_meanwhile(db, spawn):
    library, calls = db._library, []

    def graphs():
        calls.append(library.store.in_transaction)
        if len(calls) == 1:
            assert spawn(db.path, LATE).wait() == 0
        return [library.checked(mddb.Document("mine"))]

    library.store.put_briefly(graphs)
    assert calls == [False, True]
    assert (bool(db.get("mine")), db.execute("SELECT [Aa]").rowcount, db.check()) == (True, 1, [])
