"""Several processes on one file. Nothing is timed: a process that held on would hang these."""

import os

import pytest

import mddb
from mddb.storage import access

COUNTING = """
for n in range({}):
    with db.transaction():
        count = db.get("d0").properties["year"]
        db.execute('UPDATE DOCUMENT "d0" SET doc.year = $n', {{"n": count + 1}})
        db.execute('UPDATE DOCUMENT "d1" SET doc.year = $n', {{"n": count + 1}})
    print(n)
"""


def years(db):
    text = 'SELECT * WITHIN DOCUMENT WHERE uri IN ("d0", "d1") RETURN doc.year'
    return [year for (year,) in db.execute(text)]


def test_an_idle_connection_lets_a_writer_in_and_sees_its_work(path, spawn, monkeypatch):
    monkeypatch.setattr(access, "IDLE", 1000)
    with mddb.connect(path) as db:
        db.execute('INSERT DOCUMENT "mine"')
        assert (
            spawn(
                path, """db.execute('DEFINE TYPE New; INSERT [New] INTO DOCUMENT "mine"')"""
            ).wait()
            == 0
        )
        assert [row.uri for row in db.execute("SELECT [New]")] == ["mine"]
    assert list(path.parent.iterdir()) == [path]


def test_writers_take_turns_while_a_reader_and_a_backup_see_whole_states(path, spawn):
    with mddb.connect(path) as db:
        start = years(db)[0]
        writers = [spawn(path, COUNTING.format(3)) for _ in range(2)]
        writers[0].stdout.readline()
        copy = db.backup(path.with_name("copy.mddb"))
        while any(each.poll() is None for each in writers):
            assert len(set(years(db))) == 1
        assert [each.returncode for each in writers] == [0, 0]
        assert years(db) == [start + 6] * 2
    with mddb.connect(copy) as db:
        assert len(set(years(db))) == 1
        assert db.check() == []


def test_reading_the_file_plainly_does_not_let_a_second_writer_in(path, spawn, monkeypatch):
    monkeypatch.setitem(access.PATIENCE, False, 0.2)
    holder = spawn(path, "db.begin(); open(db.path, 'rb').close(); print(); input()")
    holder.stdout.readline()
    with pytest.raises(mddb.StorageError, match="in use by another process"):
        mddb.connect(path)


def test_queries_in_quick_succession_share_one_opening(path, monkeypatch):
    monkeypatch.setattr(access, "IDLE", 1000)
    with mddb.connect(path) as db:
        monkeypatch.setattr(access.file, "open_file", None)
        assert years(db) == years(db)


def test_a_database_on_read_only_storage_is_queried(path, spawn):
    path.chmod(0o444)
    path.parent.chmod(0o555)
    # Root may write anywhere, unless it gives up the capability to.
    humble = """
import ctypes
if os.getuid() == 0:
    header, rights = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert ctypes.CDLL(None).capset(header, rights) == 0
"""
    lines = """
print(db.execute('SELECT [Text ~ "zanzibar"]').fetchone().uri)
try:
    db.execute("DEFINE TYPE New")
except mddb.StorageError as error:
    print("Permission denied" in str(error), len(db.execute("SHOW DOCUMENTS").fetchall()))
"""
    try:
        assert spawn(path, lines, humble).stdout.read().split() == ["page", "True", "8"]
    finally:
        path.parent.chmod(0o755)


@pytest.mark.skipif(os.name != "posix", reason="it limits the size of files")
def test_a_full_disk_gives_an_error_and_the_earlier_state(path, spawn):
    lines = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(db.path) + 1_000_000, -1))
asset = mddb.Asset("thumbnail", "s", os.urandom(9_000_000))
try:
    db.add(mddb.Document("d0", segments=(mddb.Segment("s"),), assets=(asset,)))
except mddb.StorageError as error:
    print("File too large" in str(error), len(db.get("d0").assets))
"""
    assert spawn(path, lines).stdout.read().split() == ["True", "0"]
    with mddb.connect(path) as db:
        assert db.get("d0").units
        assert db.check() == []
