"""`LOOKS LIKE` over made-up vectors. An example that is stored needs no model."""

import shutil

import numpy as np
import pytest

import mddb
from mddb import Asset, Document, Object, Segment, Unit
from mddb.database import shortlists
from mddb.storage import matrix

EXAMPLE = np.float32([1, 0, 0, 0])
ALL = "SELECT * WHERE LOOKS LIKE FILE 'example' >= 0 RETURN uri, likeness"


def unit_vector(random):
    vector = random.normal(size=4) + 1.5 * EXAMPLE
    return (vector / np.linalg.norm(vector)).astype("<f4")


def photo(uri, vector, *objects):
    units = (Unit("u", "semantic", "p", objects),)
    assets = (Asset("embedding", "p", vector.tobytes()),)
    return Document(uri, "image", {}, (Segment("p"),), units, assets=assets)


def things(random):
    kinds = random.choice(["Dog", "Car", "Cup"], random.integers(3), p=[0.6, 0.35, 0.05])
    return [Object(f"o{n}", str(x), confidence=random.uniform(0.3, 1)) for n, x in enumerate(kinds)]


def film(uri, random):
    shots = [Segment(f"s{n}", "shot", 6 * n, 6 * n + 6) for n in range(2)]
    units = [Unit(each.id, "semantic", each.id, things(random)) for each in shots]
    assets = [
        Asset("embedding", f"s{at // 6}", unit_vector(random).tobytes(), at, at + 2)
        for at in range(0, 12, 2)
    ]
    return Document(uri, "video", {}, shots, units, assets=assets)


@pytest.fixture(scope="module")
def mixed():
    random = np.random.default_rng(0)
    with mddb.connect(":memory:") as db:
        db.add(
            photo("example", EXAMPLE),
            *(photo(f"p{n}", unit_vector(random), *things(random)) for n in range(300)),
            *(film(f"f{n}", random) for n in range(40)),
            *(photo(f"twin{n}", np.float32([0.96, 0.28, 0, 0])) for n in range(30)),
        )
        yield db


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * WHERE LOOKS LIKE FILE 'example' >= 0",
        "SELECT * WITHIN DOCUMENT WHERE LOOKS LIKE FILE 'example' | FILE 'f1'",
        "SELECT [Dog] WHERE LOOKS LIKE FILE 'example' >= 0.1",
        "SELECT [Dog ?d] WHERE LOOKS LIKE FILE 'p7' RETURN ?d.id, start ORDER BY likeness DESC",
        "SELECT [Cup] WHERE LOOKS LIKE FILE 'example' >= 0 ORDER BY likeness DESC, uri",
        "SELECT * WHERE LOOKS LIKE FILE 'example' AND LOOKS LIKE FILE 'p3' AND uri LIKE 'f%'",
        "SELECT * WHERE LOOKS LIKE FILE 'example' ORDER BY likeness",
        "SELECT PARTIAL [Dog], [Cup] WHERE LOOKS LIKE FILE 'example'",
    ],
)
def test_a_limit_gives_the_head_of_the_whole_answer(mixed, monkeypatch, query):
    monkeypatch.setattr(shortlists, "SHORTLIST", 1)
    whole = mixed.execute(query).fetchall()
    assert len(whole) > 12
    for limit, offset in (1, 0), (5, 7):
        head = mixed.execute(f"{query} LIMIT {limit} OFFSET {offset}").fetchall()
        assert head == whole[offset : offset + limit]


@pytest.mark.parametrize(
    "query",
    [
        "[Cup] WHERE {}",
        "[Cup], [Dog] WITHIN DOCUMENT WHERE {}",
        "[Dog ?d] WHERE {} AND ?d.confidence > 0.4 AND score < 0.6",
        "[Dog] WHERE {} AND NOT EXISTS ([Car]) AND end - start < 3",
        "* WHERE uri LIKE 'f1%' AND {} AND segment = 's1'",
        "* WHERE {} AND (doc.kind = 'video' OR score > 0.99) AND {}",
        "PARTIAL [Cup], [Car] WHERE {}",
    ],
)
def test_comparing_only_the_documents_that_a_filter_allows_changes_nothing(
    mixed, monkeypatch, query
):
    query = "SELECT " + query.replace("{}", "LOOKS LIKE FILE 'example' >= 0.1")
    whole = mixed.execute(query).fetchall()
    monkeypatch.setattr(shortlists, "MANY_VECTORS", 0)
    monkeypatch.setattr(shortlists, "SELECTIVE", 1)
    monkeypatch.setattr(shortlists, "SHORTLIST", 1)
    assert len(whole) > 2
    assert mixed.execute(query).fetchall() == whole
    assert mixed.execute(f"{query} LIMIT 2").fetchall() == whole[:2]


def test_a_row_lasts_while_the_likeness_does():
    vectors = [EXAMPLE, np.float32([0.8, 0.6, 0, 0]), np.float32([0, 1, 0, 0]), EXAMPLE]
    assets = [Asset("embedding", "s", x.tobytes(), 2 * n, 2 * n + 2) for n, x in enumerate(vectors)]
    dog = Unit("u", "semantic", "s", [Object("d", "Dog", start=3, end=7)])
    with mddb.connect(":memory:") as db:
        shots = [Segment("s", "shot", 0, 8)]
        db.add(photo("example", EXAMPLE), Document("f", "video", {}, shots, [dog], assets=assets))
        for cut_off, spans in ("", [(3, 4), (6, 7)]), (">= 0.9", [(6, 7)]):
            query = f"SELECT [Dog] WHERE LOOKS LIKE FILE 'example' {cut_off} RETURN start, end"
            assert sorted(db.execute(query).fetchall()) == spans


class Twin:
    """A database that keeps a file of vectors, and the vectors that it should have."""

    def __init__(self, path, seed):
        self.db, self.file = mddb.connect(path), path.with_name(f"{path.name}.vectors")
        self.random, self.vectors = np.random.default_rng(seed), {"example": EXAMPLE}
        self.db.add(photo("example", EXAMPLE))
        self.add(*(f"p{n}" for n in range(20)))

    def add(self, *uris):
        self.vectors |= {uri: unit_vector(self.random) for uri in uris}
        self.db.add(*(photo(uri, self.vectors[uri]) for uri in uris))

    def delete(self, uri):
        self.db.execute("DELETE DOCUMENT $uri", {"uri": uri})
        return self.vectors.pop(uri).tobytes()

    def check(self):
        expected = {uri: 1 / (1 + np.exp(20 * (0.73 - x[0]))) for uri, x in self.vectors.items()}
        assert dict(self.db.execute(ALL).fetchall()) == pytest.approx(expected, abs=1e-5)


@pytest.fixture
def twin(tmp_path, monkeypatch):
    monkeypatch.setattr(matrix, "LEAST", 4)
    monkeypatch.setattr(matrix, "_BLOCK", 8)
    made = Twin(tmp_path / "a.mddb", 0)
    made.check()
    yield made
    made.db.close()


def test_the_file_outlasts_small_additions_and_edits(twin):
    before = twin.file.stat().st_ino, twin.file.stat().st_mtime_ns
    twin.add("new")
    twin.db.add(photo("p3", twin.vectors["p3"], Object("d", "Dog")))
    twin.check()
    assert (twin.file.stat().st_ino, twin.file.stat().st_mtime_ns) == before
    twin.add(*"abcdef")
    twin.check()
    assert twin.vectors["f"].tobytes() in twin.file.read_bytes()


def test_no_deleted_or_replaced_vector_stays_in_the_file(twin):
    replaced = twin.vectors["p2"].tobytes()
    assert replaced in twin.file.read_bytes()
    twin.add("p2")
    twin.check()
    assert replaced not in twin.file.read_bytes()
    deleted = twin.delete("p1")
    assert not twin.file.exists()
    twin.check()
    assert deleted not in twin.file.read_bytes()
    for uri in list(twin.vectors)[1:]:
        twin.delete(uri)
    twin.check()
    assert not twin.file.exists()


def test_what_is_rolled_back_is_neither_found_nor_saved(twin):
    vectors, saved = dict(twin.vectors), twin.file.read_bytes()
    twin.db.begin()
    twin.add(*"abcdefgh", "p4")
    twin.check()
    assert twin.file.read_bytes() == saved
    twin.delete("p5")
    twin.check()
    twin.db.rollback()
    twin.vectors = vectors
    twin.check()


def test_another_database_copied_over_it_gives_its_own_vectors(twin, tmp_path):
    other = Twin(tmp_path / "b.mddb", 1)
    for each in twin, other:
        each.db.close()
    shutil.copy(tmp_path / "b.mddb", tmp_path / "a.mddb")
    twin.db, twin.vectors = mddb.connect(tmp_path / "a.mddb"), other.vectors
    twin.check()


@pytest.mark.parametrize("harm", ["cut", "folder"])
def test_a_file_that_cannot_be_read_or_written_changes_no_answer(twin, tmp_path, harm):
    twin.db.close()
    saved = twin.file.read_bytes()
    twin.file.unlink()
    twin.file.mkdir() if harm == "folder" else twin.file.write_bytes(saved[:300])
    twin.db = mddb.connect(tmp_path / "a.mddb")
    twin.check()


def test_the_file_is_as_private_as_its_database(twin):
    twin.db.path.chmod(0o600)
    twin.delete("p1")
    twin.check()
    assert twin.file.stat().st_mode == twin.db.path.stat().st_mode


@pytest.mark.parametrize("size", [0, 3, 32])
def test_vectors_of_another_model_are_refused(size):
    with mddb.connect(":memory:") as db:
        db.add(photo("example", EXAMPLE), photo("odd", np.ones(size, np.uint8)))
        with pytest.raises(mddb.StorageError, match="not vectors of the model"):
            db.execute(ALL)
