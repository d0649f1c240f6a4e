"""Small sites on disk, and a library in memory to ingest them into."""

import base64
import io

import numpy as np
from msgspec.structs import replace
from PIL import Image

import mddb
from mddb import samples
from mddb.ingest.objects import ObjectsStep
from mddb.ingest.structure import StructureStep
from mddb.model.document import Object, Unit
from mddb.model.steps import Detection


def write(folder, files):
    """Text, bytes or pictures under their relative paths."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Image.Image):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def photo(name):
    with Image.open(samples.photos()[name]) as picture:
        return picture.convert("RGB")


def patch(colour, size=(200, 100)):
    return Image.new("RGB", size, colour)


def data_uri(picture):
    data = io.BytesIO()
    picture.save(data, "PNG")
    return "data:image/png;base64," + base64.b64encode(data.getvalue()).decode()


def melody(seconds, rate=16_000):
    time = np.arange(seconds * rate) / rate
    hertz = 220 * 2 ** (np.array([0, 4, 7, 12, 9, 5, 2, 11])[(time * 2).astype(int) % 8] / 12)
    return sum(0.2 / n * np.sin(2 * np.pi * n * hertz * time) for n in (1, 2, 3)).astype("float32")


class RedIsDog:
    """A detector that sees a dog in a red picture and a cat in any other."""

    version = "1"

    def __init__(self):
        self.runs = 0

    def detect(self, picture):
        self.runs += 1
        red = picture[..., 0].mean() > 200 > picture[..., 2].mean()
        return [Detection("Dog" if red else "Cat", 0.95, (0.1, 0.1, 0.5, 0.5))]


class NameIsSpoken:
    """A speech step that hears each recording's name in its first second."""

    name, version, needs = "speech", "1", ("structure",)

    def accepts(self, document):
        return document.kind == "audio"

    def run(self, source, document):
        said = Object("u1", "Speech", text=source.path.stem, start=0.0, end=1.0)
        return replace(document, units=(*document.units, Unit("speech", "semantic", None, (said,))))


class Library:
    """A database in memory whose models are stand-ins, so that pages cost next to nothing."""

    def __init__(self):
        self.detector = RedIsDog()
        self.db = mddb.connect(":memory:")
        self.db._steps = {"structure": StructureStep(), "objects": ObjectsStep(self.detector)}

    def ingest(self, *paths, also=(), **options):
        for step in also:
            self.db.register_step(step)
        return self.db.ingest(paths, **options)

    def documents(self):
        return {each.uri: each for each in self.db.documents()}

    def page(self, name="page.html"):
        (found,) = [each for uri, each in self.documents().items() if uri.endswith(f"/{name}")]
        return found

    def names(self, query, **parameters):
        rows = self.db.execute(f"{query} RETURN doc.name", parameters).fetchall()
        return sorted(name for (name,) in rows)

    def holds(self, formula):
        return self.names(f"SELECT * WITHIN DOCUMENT WHERE TREE({formula})")
