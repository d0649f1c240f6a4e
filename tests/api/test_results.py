import csv
import io
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest
from pyarrow import parquet
from shelf import HOSTILE, LEFT_OF

import mddb


def saved(result, format):
    result.save(stream := io.BytesIO(), format)
    return stream.getvalue()


def test_rows_are_fetched_once_and_go_by_name(db):
    result = db.execute("SELECT [Car ?c] RETURN doc.name, ?c.id AS id ORDER BY doc.name")
    assert [each[0] for each in result.description] == ["doc.name", "id"]
    first = result.fetchone()
    assert (first[0], first["doc.name"], first.id) == ("new.mp4", "new.mp4", "o2")
    assert dict(pickle.loads(pickle.dumps(first))) == {"doc.name": "new.mp4", "id": "o2"}
    assert result.fetchmany() == [("old.avi", "o2")]
    assert result.fetchall() == [("street.png", "o2")]
    assert result.fetchone() is None
    assert len(result.rows) == result.rowcount == len(result.df()) == len(result.arrow()) == 3


def test_a_cursor_holds_its_last_statement_alone(db):
    with db.cursor() as cursor:
        assert cursor.execute("SELECT [$what] RETURN count(*)", {"what": "Car"}).fetchone() == (3,)
        cursor.execute("SELECT [Car]")
        with pytest.raises(mddb.QueryError):
            cursor.execute("SELECT [Carr]")
        assert (cursor.fetchall(), cursor.description) == ([], None)
        assert cursor.execute(LEFT_OF).fetchone().crops()


def test_executemany_keeps_all_or_none(db):
    with pytest.raises(mddb.QueryError):
        db.executemany("INSERT DOCUMENT $uri", [{"uri": "a"}, {"uri": "a"}])
    assert db.get("a") is None
    db.executemany("INSERT DOCUMENT $uri", [{"uri": "a"}, {"uri": "b"}])
    assert db.get("a") and db.get("b")


def test_arrow_has_one_schema_whatever_the_rows(db):
    queries = "SELECT [Cat]", "SELECT [Speech]", "SELECT [Dog]", "SELECT [Table]"
    first, *others = (db.execute(each).arrow().schema for each in queries)
    assert others == [first] * 3


def test_every_format_keeps_every_value(db):
    result = db.execute("SELECT [Dog ?d] RETURN ?d.name, ?d.name, ?d.box, -1.5 AS x, TRUE AS y")
    box = [0.625, 0.5, 0.875, 0.75]
    row = {"?d.name": HOSTILE, "?d.name_2": HOSTILE, "?d.box": box, "x": -1.5, "y": True}
    assert json.loads(saved(result, "json")) == [row] == [json.loads(saved(result, "jsonl"))]
    assert parquet.read_table(io.BytesIO(saved(result, "parquet"))).to_pylist() == [row]
    _, cells = csv.reader(io.StringIO(saved(result, "csv").decode()))
    assert cells == [HOSTILE, HOSTILE, "[0.625,0.5,0.875,0.75]", "-1.5", "true"]


def test_values_of_mixed_kinds_become_json_in_parquet():
    result = mddb.Result(["mixed", "empty", "huge"], [(1, {}, 2**70), ("a", {}, None)])
    table = parquet.read_table(io.BytesIO(saved(result, "parquet")))
    assert table.to_pydict() == {
        "mixed": ["1", '"a"'],
        "empty": ["{}"] * 2,
        "huge": [str(2**70), None],
    }


@pytest.mark.parametrize("text", ["=1+1", "+1", "-A1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"])
def test_a_formula_stays_text_in_csv(text):
    data = saved(mddb.Result([text], [(text,)]), "csv").decode()
    assert list(csv.reader(io.StringIO(data, newline=""))) == [[f"'{text}"]] * 2


def test_saving_never_harms_another_file(db, tmp_path):
    result = db.execute(LEFT_OF)
    with pytest.raises(mddb.MddbError, match="is the database itself"):
        result.save(db.path, "csv")
    with pytest.raises(mddb.MddbError, match="is the database's log"):
        result.save(f"{db.path}.wal", "csv")
    with pytest.raises(mddb.MddbError, match="name the format"):
        result.save(tmp_path / "rows.txt")
    with pytest.raises(mddb.MddbError, match="No such file"):
        result.save(tmp_path / "missing" / "rows.csv")
    (path := tmp_path / "rows.json").touch(0o600)
    result.save(path)
    assert (len(json.loads(path.read_text())), path.stat().st_mode & 0o777) == (3, 0o600)


def test_a_notebook_shows_thumbnails_and_escapes_text(db):
    assert db.execute(LEFT_OF)._repr_html_().count('<img src="data:image/jpeg;base64,') == 3
    page = db.execute("SELECT [Dog ?d] RETURN ?d.name AS `<b>`")._repr_html_()
    assert "<img" not in page and "<b>" not in page and "&lt;img src=x" in page


def test_threads_share_a_database(db):
    def work(number):
        with db.transaction():
            db.execute("INSERT DOCUMENT $uri SET doc.kind = 'note'", {"uri": f"note{number}"})
        return [len(row.crops()) for row in db.execute(LEFT_OF)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(6))) == [[2, 2, 2]] * 6
    assert db.execute("SELECT * WHERE doc.kind = 'note' RETURN count(*)").fetchone() == (6,)


@pytest.mark.parametrize(
    ("seconds", "text"), [(0, "0:00.00"), (59.999, "1:00.00"), (3723.5, "1:02:03.50")]
)
def test_timecodes(seconds, text):
    assert mddb.timecode(seconds) == text


def test_the_views_hold_what_the_documents_do(db):
    documents = list(db.documents())
    units = [(each.uri, unit) for each in documents for unit in each.units]
    wanted = {
        "SELECT uri, kind FROM mddb_documents": [(each.uri, each.kind) for each in documents],
        "SELECT uri, segment, start, page FROM mddb_segments": [
            (each.uri, s.id, s.start, s.page) for each in documents for s in each.segments
        ],
        "SELECT uri, segment, unit, layer, id, type, name, text FROM mddb_objects": [
            (uri, u.segment, u.id, u.layer, x.id, x.type, x.name, x.text)
            for uri, u in units
            for x in u.objects
        ],
        "SELECT uri, unit, source, relation, target FROM mddb_relations": [
            (uri, u.id, a, r.type, b)
            for uri, u in units
            for r in u.relations
            for a in r.sources
            for b in r.targets
        ],
        "SELECT uri, segment, id, type FROM mddb_nodes": [
            tuple(row) for row in db.execute("SELECT [?x] RETURN uri, segment, ?x.id, ?x.type")
        ],
    }
    with mddb.connect(":memory:") as memory:
        memory.add(*documents)
        for query, rows in wanted.items():
            for each in db, memory:
                assert sorted(map(tuple, each.sql(query)), key=repr) == sorted(rows, key=repr) != []
    db.close()
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as other:
        other.execute(f"ATTACH '{db.path}' AS library (READ_ONLY)")
        dog = "SELECT x0, y0, x1, y1 FROM library.mddb_objects WHERE type = 'Dog'"
        assert other.execute(dog).fetchall() == [(0.625, 0.5, 0.875, 0.75)]


def test_sql_only_reads_the_database(db, tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    assert db.sql("SELECT $n + 1 AS n", {"n": 1}).fetchone().n == 2
    db.execute("DEFINE TYPE Puppy < Dog")
    for text in (
        "DELETE FROM documents",
        "SELECT 1; DELETE FROM documents",
        f"SELECT * FROM read_text('{tmp_path}/secret.txt')",
        "SELECT * FROM nothing",
        "SELEC",
    ):
        with pytest.raises(mddb.QueryError):
            db.sql(text)
    assert db.sql("SELECT count(*) FROM mddb_documents").fetchone() == (6,)
