"""Hard kills at random points. With `MDDB_KILLS=200` in the environment, it is the long run."""

import json
import os
import random
import time

import msgspec
import pytest
import worlds

import mddb

# Each round does one kind of write, and says what it is about to do and when that is done.
WORK = """
import itertools, json, random
from pathlib import Path
from PIL import Image
import worlds
mddb.storage.sorting.SMALL = 30
rng, folder = random.Random({seed}), db.path.parent
db.execute('INSERT DOCUMENT "warm"')
print("ready")
for round in itertools.count():
    kind = ["ingest", "import", "delete", "compact", "add"][({seed} + round) % 5]
    uris = [f"{{round}}-{{n}}" for n in range(6)]
    if kind == "ingest":
        uris = [str(folder / f"{{each}}.png") for each in uris]
        for each in uris:
            Image.frombytes("RGB", (9, 9), rng.randbytes(243)).save(each)
        assert db.ingest(uris, steps=["structure"]).ok
    elif kind == "import":
        lines = (json.dumps(worlds.document(random.Random(each), each)) for each in uris)
        (folder / "more.jsonl").write_text("\\n".join(lines))
        assert db.import_files(folder / "more.jsonl").ok
    elif kind == "add":
        db.add(*(worlds.document(random.Random(each), each) for each in uris))
    elif kind == "delete":
        uris = [row.uri for row in db.execute("SHOW DOCUMENTS")][:3]
        print(json.dumps(["deleting", uris]))
        db.execute("DELETE DOCUMENTS FROM (SELECT * WHERE uri IN $uris)", {{"uris": uris}})
    else:
        db.compact()
    print(json.dumps([kind, uris]))
"""


@pytest.mark.parametrize("seed", range(int(os.environ.get("MDDB_KILLS", 3))))
def test_a_kill_loses_nothing_that_was_acknowledged(path, spawn, seed, request):
    rng = random.Random(seed)
    before = f"sys.path.append({str(request.config.rootpath / 'tests')!r})"
    child = spawn(path, WORK.format(seed=seed), before)
    assert child.stdout.readline() == "ready\n"
    said = [child.stdout.readline() for _ in range(rng.randint(0, 3))]
    time.sleep(rng.uniform(0, 0.4))
    assert child.poll() is None
    child.kill()
    kept, gone = {"warm", "page"}, set()
    for line in (each for each in (*said, *child.stdout) if each.endswith("\n")):
        kind, uris = json.loads(line)
        if kind in ("deleting", "delete"):
            kept -= set(uris)
            gone |= set(uris) if kind == "delete" else set()
        elif kind != "compact":
            kept |= set(uris)
    with mddb.connect(path) as db:
        assert db.check() == []
        stored = {each.uri: each for each in db.documents()}
    assert kept <= stored.keys()
    assert not gone & stored.keys()
    for uri, document in stored.items():
        if uri[0].isdigit():
            assert document == msgspec.convert(
                worlds.document(random.Random(uri), uri), mddb.Document
            )
        elif uri.endswith(".png"):
            assert document.assets
