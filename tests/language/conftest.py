from pathlib import Path

import pytest

import mddb

CASES = Path(__file__).with_name("cases")


@pytest.fixture
def db():
    """The documents of `cases/`, in a database that a test may change."""
    with mddb.connect(":memory:") as database:
        assert database.import_files(CASES / "documents.jsonl").ok
        yield database


@pytest.fixture(scope="session")
def library():
    """The same with the web page, for tests that only read."""
    with mddb.connect(":memory:") as database:
        assert database.import_files(CASES / "documents.jsonl").ok
        assert database.ingest(CASES / "memo.html", steps=["structure"]).ingested == 1
        yield database
