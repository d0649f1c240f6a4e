"""`check`, `compact` and `backup`."""

import duckdb
import pytest

import mddb

BIG = mddb.Document(
    "big",
    segments=(mddb.Segment("s"),),
    assets=(mddb.Asset("thumbnail", "s", bytes(range(256)) * 20_000),),
)


def plant(path, sql):
    with duckdb.connect(path) as connection:
        connection.execute(sql)


@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        ("UPDATE nodes SET cx = cx + 1", "the table nodes is wrong for"),
        ("UPDATE timed_edges SET source = target", "the table timed_edges is wrong for"),
        ("DELETE FROM postings WHERE term = 'zanzibar'", 'postings is wrong for "page"'),
        ("INSERT INTO marks VALUES ('@x', 1, 999, '')", "marks has rows of no document"),
        (
            "UPDATE mddb_meta SET value = replace(value, '\"texts\":', '\"texts\":9')",
            "the catalog's counts are wrong",
        ),
    ],
)
def test_check_finds_damage_and_compact_mends_it(path, damage, finding):
    plant(path, damage)
    with mddb.connect(path) as db:
        assert any(finding in each for each in db.check())
        db.compact()
        assert db.check() == []
        assert [row.uri for row in db.execute('SELECT [Text ~ "zanzibar"]')] == ["page"]


def test_a_damaged_record_is_named_and_never_dropped_in_silence(path):
    plant(path, "UPDATE documents SET record = 'junk' WHERE uri = 'd3'")
    with mddb.connect(path) as db:
        (problem,) = db.check()
        assert problem.startswith('"d3" cannot be read')
        with pytest.raises(mddb.StorageError, match="d3"):
            db.compact()
        db.execute('DELETE DOCUMENT "d3"')
        assert db.check() == []


def test_check_finds_a_flipped_byte(path):
    with mddb.connect(path) as db:
        db.add(BIG)
    data = path.read_bytes()
    at = data.index(bytes(range(256)) * 100) + 2_000_000
    path.write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
    with mddb.connect(path) as db:
        assert "checksum" in " ".join(db.check())


def test_compaction_leaves_nothing_of_a_deleted_document(path):
    traces = b"zanzibar", b"quixotic", b"THUMBNAIL", b"VECTORS!"
    with mddb.connect(path) as db:
        db.add(BIG)
    before = path.read_bytes()
    assert all(each in before for each in traces)
    path.chmod(0o600)
    with mddb.connect(path) as db:
        db.execute('DELETE DOCUMENT "page"; DELETE DOCUMENT "big"')
        rest = list(db.documents())
        db.compact()
        assert list(db.documents()) == rest
    after = path.read_bytes()
    assert not any(each in after for each in traces)
    assert len(after) < len(before) - 5_000_000
    assert list(path.parent.iterdir()) == [path]
    assert path.stat().st_mode & 0o777 == 0o600


def test_more_than_fits_in_memory_is_stored(path, monkeypatch):
    monkeypatch.setattr("mddb.storage.file.MOST_MEMORY", "40MB")
    assets = (mddb.Asset("thumbnail", "s", bytes(15_000)),)
    with mddb.connect(path) as db:
        with db.transaction():
            for batch in range(6):
                uris = (f"{batch}-{n}" for n in range(600))
                db.add(*(mddb.Document(u, segments=BIG.segments, assets=assets) for u in uris))
        assert db.get("3-3").assets == assets
    assert list(path.parent.iterdir()) == [path]


def test_a_backup_replaces_no_file(path, tmp_path):
    with mddb.connect(path) as db:
        with pytest.raises(mddb.StorageError, match="never replaces"):
            db.backup(tmp_path)
        with pytest.raises(mddb.StorageError, match="No such file"):
            db.backup(tmp_path / "missing" / "copy.mddb")


def test_a_database_in_memory_is_backed_up(tmp_path):
    with mddb.connect(":memory:") as db:
        db.execute('INSERT DOCUMENT "a"; DEFINE TYPE Pet; INSERT [Pet] INTO DOCUMENT "a"')
        saved = db.backup(tmp_path)
    with mddb.connect(saved) as copy:
        assert [row.uri for row in copy.execute("SELECT [Pet]")] == ["a"]
