"""What may and may not be opened, and what survives a trip through `jsonl`."""

import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

import mddb
from mddb.storage import migrations

FORMATS = Path(__file__).with_name("formats")


def change(path, sql):
    with duckdb.connect(path) as connection:
        connection.execute(sql)


def make_sqlite(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE t (x)")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("a,b\n1,2\n"), "not an mddb database"),
        (make_sqlite, "not an mddb database"),
        (lambda path: change(path, "CREATE TABLE t (x INT)"), "DuckDB file, but not an mddb"),
    ],
)
def test_a_foreign_file_is_refused_untouched(tmp_path, make, message):
    make(path := tmp_path / "theirs.db")
    before = path.read_bytes()
    with pytest.raises(mddb.StorageError, match=message):
        mddb.connect(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_newer_format_is_refused_untouched(path):
    change(path, "UPDATE mddb_meta SET value = '99' WHERE name = 'format'")
    before = path.read_bytes()
    with pytest.raises(mddb.StorageError, match="format 99, from a newer mddb"):
        mddb.connect(path)
    assert path.read_bytes() == before


def test_a_log_that_was_left_behind_is_named_and_kept(tmp_path):
    (log := tmp_path / "moved.mddb.wal").write_text("writes")
    with pytest.raises(mddb.StorageError, match="move it to where that database went"):
        mddb.connect(tmp_path / "moved.mddb")
    assert list(tmp_path.iterdir()) == [log]


def test_a_view_in_a_strangers_database_reads_no_file(path, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("1")
    view = f"SELECT 'format' AS name, content AS value FROM read_text('{secret}')"
    change(path, f"DROP TABLE mddb_meta; CREATE VIEW mddb_meta AS {view}")
    with pytest.raises(mddb.StorageError, match="disabled"):
        mddb.connect(path)


@pytest.mark.parametrize("number", range(1, migrations.current() + 1))
def test_a_database_of_each_released_format_opens_whole(tmp_path, number):
    path = tmp_path / "old.mddb"
    path.write_bytes(lzma.decompress((FORMATS / f"{number}.mddb.xz").read_bytes()))
    with mddb.connect(path) as db, mddb.connect(":memory:") as expected:
        assert expected.import_files(FORMATS / f"{number}.jsonl").ok
        assert list(db.documents()) == list(expected.documents())
        assert db.check() == []
        for listing in "SHOW CONCEPTS", "SHOW MODELS":
            assert db.execute(listing).fetchall() == expected.execute(listing).fetchall() != []
        assert [row.segment for row in db.execute("SELECT [Dog]->(left_of)->[Person]")] == ["s3"]
        db.execute('INSERT [Cat] INTO DOCUMENT "garden"')


def test_migrations_run_in_order_and_all_or_none(path, monkeypatch):
    steps = ["CREATE TABLE added (x INT)", "INSERT INTO added VALUES ('not a number')"]
    more = [lambda connection, at=at: connection.execute(steps[at]) for at in (0, 1)]
    released = migrations.current()
    monkeypatch.setattr(migrations, "MIGRATIONS", migrations.MIGRATIONS + more)
    with pytest.raises(mddb.StorageError, match=f"keeps format {released}"):
        mddb.connect(path)
    steps[1] = "INSERT INTO added VALUES (7)"
    for _ in range(2):
        with mddb.connect(path) as db:
            assert db.sql("SELECT x FROM added").fetchall() == [(7,)]
            assert db.get("d0")


def test_export_then_import_gives_an_equal_database(path, tmp_path):
    first, second = tmp_path / "first.jsonl", tmp_path / "second.jsonl"
    with mddb.connect(path) as db, mddb.connect(":memory:") as copy:
        db.export(first)
        assert copy.import_files(first).ok
        copy.export(second)
        assert list(copy.documents()) == list(db.documents())
        assert copy.execute("SELECT [T0]").fetchall() == db.execute("SELECT [T0]").fetchall()
    assert first.read_bytes() == second.read_bytes()


def line(uri, box=(0, 0, 1, 1), target="b", kind="Dog"):
    objects = [{"id": "a", "type": kind, "box": box}, {"id": "b", "type": "Cat"}]
    relations = [{"type": "near", "from": ["a"], "to": [target]}]
    unit = {"id": "u", "layer": "semantic", "objects": objects, "relations": relations}
    return json.dumps({"uri": uri, "units": [unit]})


def test_a_bad_line_is_named_and_nothing_of_it_is_stored(tmp_path):
    lines = [
        line("good"),
        line("x", target="nobody"),
        line("y", box=(0, 0, 640, 480)),
        "{",
        line("z"),
    ]
    (source := tmp_path / "some.jsonl").write_text("\n".join(lines))
    with mddb.connect(":memory:") as db:
        dangling, box, broken = db.import_files(source).failures
        assert [row.uri for row in db.execute("SELECT [Dog]")] == ["good", "z"]
    assert "line 2" in dangling and 'missing object "nobody"' in dangling
    assert "line 3" in box and "bad box" in box
    assert "line 4" in broken


def test_the_last_line_with_a_uri_counts_across_buffers(tmp_path, monkeypatch):
    monkeypatch.setattr("mddb.storage.rows._MOST_WAITING", 2)
    lines = [line(f"d{n % 5}", kind="Dog" if n < 17 else "Car") for n in range(20)]
    (source := tmp_path / "some.jsonl").write_text("\n".join(lines))
    with mddb.connect(":memory:") as db:
        assert db.import_files(source).ok
        assert sorted(row.uri for row in db.execute("SELECT [Car]")) == ["d2", "d3", "d4"]
        assert sorted(row.uri for row in db.execute("SELECT [Dog]")) == ["d0", "d1"]
        assert db.check() == []
