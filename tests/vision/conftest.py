import numpy as np
import pytest
from PIL import Image

from mddb import samples
from mddb.errors import ModelError
from mddb.ingest.source import FileSource
from mddb.ingest.structure import StructureStep
from mddb.model.document import Document
from mddb.model.validation import normalised, validate
from mddb.perception.embedding.siglip import Siglip


@pytest.fixture(scope="session")
def photos():
    found = {}
    for name, path in samples.photos().items():
        with Image.open(path) as image:
            found[name] = np.asarray(image)
    return found


@pytest.fixture(scope="session")
def siglip():
    model = Siglip()
    try:
        model.text("")
    except ModelError as error:
        if "could not be fetched" not in str(error):
            raise
        pytest.skip(str(error))
    return model


@pytest.fixture
def analyse():
    """Runs a step on a file, with these segments in place of the file's own if given."""

    def run(step, path, *segments):
        source = FileSource(path)
        document = StructureStep().run(source, Document(str(path)))
        if segments:
            document = Document(str(path), document.kind, {}, segments, document.units[:1])
        assert step.accepts(document)
        document = normalised(step.run(source, document))
        validate(document)
        return document

    return run
