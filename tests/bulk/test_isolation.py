"""Files and databases that others made reach no other file, run no code and call no server."""

import json
import pickle
import socket
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import zstandard
from hazards import picture

import mddb


@pytest.fixture
def server():
    """The address of a listener of our own, which must have had no caller when the test ends."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


# The hook sees what Python does. The server sees FFmpeg, libxml2 and DuckDB as well.
PROGRAM = """
import sys
calls = []
sys.addaudithook(lambda name, _: name.startswith(("socket.", "urllib.")) and calls.append(name))
import mddb
with mddb.connect("a.mddb") as db:
    report = db.ingest("media", steps=["structure"], jobs=0)
    imported = db.import_files("media")
    rows = db.execute('SELECT * WITHIN DOCUMENT WHERE TREE(<<clean; analyze_images>> {img})')
    for to in "jsonl", "mpeg7", "coco":
        db.export(to, to)
    try:
        db.sql(f"FROM read_csv('{sys.argv[1]}/a.csv')")
    except mddb.MddbError:
        pass
    db.compact()
print(report.ingested, imported.documents, rows.rowcount, sorted(set(calls) - {"socket.__new__"}))
"""


def test_no_address_in_a_file_is_called(tmp_path, media, server):
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{server}/a.ts\n#EXT-X-ENDLIST\n"
    image = {"id": 1, "coco_url": f"{server}/a.jpg"}
    files = {
        "a.html": f'<img src="{server}/a.png"><video src="{server}/a.mp4"></video><img src=a.bmp>',
        "a.xml": f'<!DOCTYPE a SYSTEM "{server}/a.dtd" [<!ENTITY e SYSTEM "{server}">]><a>&e;</a>',
        "voc.xml": f'<!DOCTYPE annotation SYSTEM "{server}/a.dtd"><annotation/>',
        "playlist.mp4": playlist,
        "list.mov": f"ffconcat version 1.0\nfile {server}/a.mp4\n",
        "coco.json": json.dumps({"images": [image], "annotations": []}),
    }
    for name, text in files.items():
        (media / name).write_text(text)
    picture(media / "a.bmp")
    command = [sys.executable, "-c", PROGRAM, server]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "4 2 1 []\n"


class Touch:
    """Makes a file when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def use(path):
    """All that a user might see of a database, and all that it refuses with."""
    said = []
    uses = [
        lambda db: list(db.documents()),
        lambda db: db.execute("SELECT * RETURN uri, doc.note").fetchall(),
        lambda db: db.execute("SHOW FAILURES").fetchall(),
        lambda db: db.execute("INSPECT genre").fetchall(),
        lambda db: db.sql("FROM mddb_objects").fetchall(),
        lambda db: db.execute('INSERT DOCUMENT "mine"'),
        mddb.Database.check,
    ]
    for each in uses:
        try:
            with mddb.connect(path) as db:
                said.append(each(db))
        except mddb.MddbError as error:
            said.append(error)
    return str(said)


@pytest.fixture
def theirs(tmp_path):
    with mddb.connect(path := tmp_path / "theirs.mddb") as db:
        db.add({"uri": "a", "properties": {"note": "harmless"}})
        model = {"method": "music"}
        (tmp_path / "model.jsonl").write_text(json.dumps({"models": {"genre": model}}))
        assert db.import_files(tmp_path / "model.jsonl").ok
    assert "harmless" in use(path)
    return path


@pytest.mark.parametrize("table", ["documents", "models"])
def test_a_record_is_never_unpickled(theirs, tmp_path, table):
    pickled = pickle.dumps(Touch(marker := tmp_path / "ran"))
    for record in pickled, zstandard.compress(pickled):
        with duckdb.connect(theirs) as connection:
            connection.execute(f"UPDATE {table} SET record = ?", [record])
        assert "damaged" in use(theirs)
    assert not marker.exists()


@pytest.mark.parametrize(
    "change",
    [
        "DROP TABLE failures; CREATE VIEW failures AS "
        "SELECT content AS path, '' AS step, '' AS cause, '' AS stamp, '' AS time FROM {read}",
        "CREATE OR REPLACE VIEW mddb_objects AS FROM {read}",
        "CREATE MACRO json_extract(a, b) AS (SELECT content FROM {read});"
        "CREATE MACRO json_extract_string(a, b) AS (SELECT content FROM {read});"
        "CREATE OR REPLACE VIEW mddb_objects AS SELECT json_extract_string('', '')",
    ],
    ids=["table", "view", "macro"],
)
def test_planted_sql_reads_no_file(theirs, tmp_path, change):
    (secret := tmp_path / "secret.txt").write_text("swordfish")
    with duckdb.connect(theirs) as connection:
        connection.execute(change.format(read=f"read_text('{secret}')"))
    said = use(theirs)
    assert "swordfish" not in said and "disabled" in said


def test_an_attached_model_cannot_bring_a_statement_that_writes(tmp_path, media):
    model = {"method": "music", "attached": 'DELETE DOCUMENTS FROM (SELECT * WHERE uri = "a")'}
    (tmp_path / "a.jsonl").write_text(json.dumps({"models": {"genre": model}}) + '\n{"uri": "a"}')
    with mddb.connect(":memory:") as db:
        assert db.import_files(tmp_path / "a.jsonl").ok
        report = db.ingest(picture(media / "a.bmp"), steps=["structure"], jobs=0)
        assert db.get("a") and "was not applied" in report.notes[0].message
