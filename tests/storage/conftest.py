import random
import subprocess
import sys

import pytest
import worlds

import mddb
from mddb import Asset, Document, Element, Object, Segment, Unit


@pytest.fixture
def path(tmp_path):
    """A database with rows in every table."""
    rng = random.Random(0)
    words = (Object("t", "Text", text="zanzibar"),)
    page = Document(
        "page",
        segments=(Segment("p", page=1),),
        units=(Unit("u", "semantic", "p", words),),
        tree=(Element("html"), Element("p", 0, "quixotic", {"id": "x"})),
        assets=(
            Asset("thumbnail", "p", b"THUMBNAIL" * 9),
            Asset("embedding", "p", b"VECTORS!" * 9),
        ),
    )
    with mddb.connect(tmp_path / "library.mddb") as db:
        db.add(*(worlds.document(rng, f"d{n}") for n in range(8)), page)
        db.execute('DELETE DOCUMENT "d2"; DEFINE TYPE T1 < T0')
        return db.path


@pytest.fixture
def spawn():
    """Starts Python on some lines, with `db` open. They may `print` and `input`."""
    children = []

    def start(path, lines, before=""):
        code = f"import mddb, sys, os\n{before}\ndb = mddb.connect(sys.argv[1])\n{lines}"
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        children.append(subprocess.Popen([sys.executable, "-uc", code, path], text=True, **pipes))
        return children[-1]

    yield start
    for child in children:
        child.kill()
        child.communicate()
