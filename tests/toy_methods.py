"""Methods that are simple enough to see through, and documents for them."""

import numpy as np

import mddb
from mddb import Array, Conclusion, Document, Model, Object, Segment, Unit


class Nearest(mddb.Method):
    """Labels by the nearest mean of a number: the document's width, or the item's `x`."""

    name = "nearest"
    options = {"scale": 1.0, "metric": ("plain", "log")}  # noqa: RUF012
    lacking = "have no width"

    def __init__(self):
        self.fitted = []

    def describe(self, document, items, options):
        owners = (item.object or item.segment for item in items)
        return [o.properties["x"] if o else document.properties.get("width") for o in owners]

    def fit(self, features, labels, options):
        self.fitted.append(set(features))
        names = sorted({each[0] for each in labels})
        pairs = list(zip(features, labels, strict=True))
        means = [np.mean([x for x, own in pairs if name in own]) for name in names]
        return Model(self.name, {"names": names}, {"means": Array.of(means)})

    def predictor(self, model):
        names, means = model.settings["names"], model.arrays["means"].numpy()
        return lambda xs: [[Conclusion(names[abs(means - x).argmin()], 0.75)] for x in xs]


class Shots(Nearest):
    name, level = "shots", "segment"


class Things(Nearest):
    name, level = "things", "object"


TRAIN = "TRAIN size USING nearest LABEL doc.folder FROM (SELECT * WHERE doc.folder <> 'new')"
APPLY = "APPLY size TO (SELECT * WHERE doc.folder = 'new')"


def connect(path=":memory:"):
    db = mddb.connect(path)
    for method in Nearest(), Shots(), Things():
        db.models.register(method)
    return db


def fill(db):
    widths = {"small": [1, 2, 3, 4, 90], "large": [101, 102, 103, 104, 105], "new": [5, 99]}
    db.add(
        *(
            Document(f"/{folder}/{width}", properties={"width": width}, segments=(Segment("s"),))
            for folder, some in widths.items()
            for width in some
        )
    )
    return db


def rows(db, text):
    return [tuple(row) for row in db.execute(text)]


def film(uri, xs):
    segments = [Segment(f"s{n}", "shot", n, n + 1, properties={"x": x}) for n, x in enumerate(xs)]
    units = [
        Unit(f"u{n}", "semantic", f"s{n}", tuple(objects))
        for n, x in enumerate(xs)
        for objects in [
            [Object(f"o{k}", "Cat" if x < 5 else "Dog", properties={"x": x}) for k in "ab"]
        ]
    ]
    return Document(uri, "video", segments=tuple(segments), units=tuple(units))
