"""Documents are read a few at a time, however large they are and whatever is written meanwhile."""

import random
import tracemalloc

import pytest

import mddb
from mddb import Asset, Document, Segment


def version(chance, uri):
    properties = {"noise": chance.randbytes(chance.choice([1, 1, 200])).hex()}
    assets = (Asset("thumbnail", "s", chance.randbytes(4)),) * chance.randrange(3)
    return Document(uri, properties=properties, segments=(Segment("s"),), assets=assets)


@pytest.mark.parametrize("seed", range(3))
def test_each_document_comes_whole_and_in_order_while_others_are_written(monkeypatch, seed):
    for name, limit in {"LOOKED_UP": 21, "_MOST": 6, "_BYTES": 400}.items():
        monkeypatch.setattr(f"mddb.storage.fetching.{name}", limit)
    chance = random.Random(seed)
    versions = {str(n): [version(chance, str(n))] for n in range(30)}
    asked = [str(chance.randrange(35)) for _ in range(43)]
    with mddb.connect(":memory:") as db:
        db.add(*(each[0] for each in versions.values()))
        found = []
        for document in db._library.store.documents(asked):
            found.append(document.uri)
            assert document in versions[document.uri]
            if chance.random() < 0.2:
                uri = chance.choice([each for each in asked if each in versions])
                versions[uri].append(version(chance, uri))
                db.add(versions[uri][-1])
    assert found == [each for each in asked if each in versions]


def test_going_through_large_documents_holds_only_a_few(monkeypatch):
    monkeypatch.setattr("mddb.storage.fetching._BYTES", 5_000)
    chance, picture = random.Random(0), bytes(500_000)
    with mddb.connect(":memory:") as db:
        segments, assets = (Segment("s"),), (Asset("thumbnail", "s", picture),)
        noises = ({"noise": chance.randbytes(2_000).hex()} for _ in range(40))
        db.add(
            *(Document(str(n), "video", e, segments, assets=assets) for n, e in enumerate(noises))
        )
        tracemalloc.start()
        try:
            assert sum(len(each.assets[0].data) for each in db.documents()) == 40 * len(picture)
            assert tracemalloc.get_traced_memory()[1] < 10 * len(picture)
        finally:
            tracemalloc.stop()
