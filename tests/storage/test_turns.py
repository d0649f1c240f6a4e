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


def is_sorted(db):
    tables = [name for (name,) in db.sql("SELECT table_name FROM duckdb_tables()")]
    types = db.sql("SELECT type FROM nodes").fetchall()
    return sorted(tables) == sorted(schema.metadata.tables) and types == sorted(types)


def meanwhile(monkeypatch, turn, action):
    """Do something between two turns of a sorting."""
    give_way, turns = Store.give_way, []

    def giving_way(store, always=False):
        turns.append(store)
        give_way(store, always=always or len(turns) == turn)
        if len(turns) == turn:
            action()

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
    db.execute('INSERT DOCUMENT "next"')
    assert (db.check(), is_sorted(db)) == ([], True)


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
