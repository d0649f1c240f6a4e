import shutil

import pytest

import mddb


@pytest.fixture
def db():
    with mddb.connect(":memory:") as db:
        yield db


@pytest.fixture
def ask(db):
    return lambda text, **parameters: [tuple(row) for row in db.execute(text, parameters)]


@pytest.fixture
def add(db, tmp_path):
    """Ingests bytes or a picture under a name, by default with the step structure alone."""

    def add(content, name="a.pdf", steps=("structure",), **options):
        path = tmp_path / name
        path.write_bytes(content) if isinstance(content, bytes) else content.save(path)
        return db.ingest([path], steps=steps, jobs=1, **options)

    return add


@pytest.fixture
def only(db):
    def only():
        (document,) = db.documents()
        return document

    return only


@pytest.fixture
def tesseract():
    if not shutil.which("tesseract"):
        pytest.skip("Tesseract is not installed")
