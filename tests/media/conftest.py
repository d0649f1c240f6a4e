import msgspec
import pytest

from mddb.database.ingestion import ingest
from mddb.ingest.source import FileSource
from mddb.ingest.structure import StructureStep
from mddb.model.document import Document
from mddb.model.validation import validate


class Shelf:
    """A library in memory that checks what it is given."""

    def __init__(self):
        self.path = None
        self.documents = {}
        self.reads = 0

    def origins(self):
        return {uri: each.origin for uri, each in self.documents.items() if each.origin}

    def get(self, uri):
        self.reads += 1
        return self.documents.get(uri)

    def held(self, uris):
        return {uri: self.documents[uri] for uri in uris if uri in self.documents}

    def put(self, documents, are_normal=False):
        for each in documents:
            validate(msgspec.json.decode(msgspec.json.encode(each), type=Document))
        self.documents.update({each.uri: each for each in documents})

    def ingest(self, *paths, also=(), **options):
        return ingest(self, paths, available=[StructureStep(), *also], **options)

    def __getitem__(self, path):
        return self.documents[str(path)]


@pytest.fixture
def shelf():
    return Shelf()


@pytest.fixture
def outline():
    def outline(path):
        document = StructureStep().run(FileSource(path), Document(str(path)))
        validate(document)
        return document

    return outline
