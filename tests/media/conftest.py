import pytest

import mddb
from mddb.ingest.source import FileSource
from mddb.ingest.structure import StructureStep
from mddb.model.document import Document
from mddb.model.validation import validate


class Shelf:
    """A database whose only steps are `structure` and a test's own, run in this process."""

    def __init__(self, db):
        self.db = db

    @property
    def documents(self):
        return {each.uri: each for each in self.db.documents()}

    def put(self, documents):
        self.db.add(*documents)

    def ingest(self, *paths, also=(), jobs=0, **options):
        self.db._steps = {each.name: each for each in (StructureStep(), *also)}
        return self.db.ingest(paths, jobs=jobs, **options)

    def __getitem__(self, path):
        return self.documents[str(path)]


@pytest.fixture
def shelf():
    with mddb.connect(":memory:") as db:
        yield Shelf(db)


@pytest.fixture
def outline():
    def outline(path):
        document = StructureStep().run(FileSource(path), Document(str(path)))
        validate(document)
        return document

    return outline
