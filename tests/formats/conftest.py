import pytest

import mddb


@pytest.fixture
def db():
    with mddb.connect(":memory:") as database:
        yield database


@pytest.fixture
def load(db, tmp_path):
    """Import some content from a file whose name says nothing of its format."""

    def load(content, name="labels", ok=True):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        report = db.import_files(path)
        assert report.ok == ok, report.failures
        return report

    return load


@pytest.fixture
def ask(db):
    return lambda query: [tuple(row) for row in db.execute(query)]
