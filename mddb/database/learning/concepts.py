"""`USING concepts`: Zrigui's network, which learns from patches and finds regions like them."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
from sklearn.metrics import pairwise_distances, pairwise_distances_argmin_min

from mddb.classify.network import GrowingNetwork
from mddb.classify.ranking import Numbers
from mddb.classify.state import arrays_of, restored
from mddb.database.learning.methods import BuiltIn
from mddb.database.statements.options import check_range
from mddb.errors import MddbError
from mddb.ingest.source import FileSource
from mddb.model.document import Box, Document
from mddb.model.learned import Array, Model
from mddb.model.method import Conclusion, Item, Options, Predictor
from mddb.model.stopping import checked
from mddb.model.vocabulary import key
from mddb.perception.cores import cores
from mddb.perception.signal.color import Floats
from mddb.perception.signal.windows import cropped, describe_patch, regions, windows

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

_LONGEST = 800
_WHOLE = (0.0, 0.0, 1.0, 1.0)
_PARTS = (_WHOLE, (0, 0, 0.6, 0.6), (0.4, 0.4, 1, 1), (0.5, 0.1, 0.9, 0.5), (0.1, 0.5, 0.5, 0.9))
"""A patch is learned whole and in part, as the scan may meet it at any size."""
_KNOWN = 2000
_BACKGROUND = "background"


class Views(NamedTuple):
    """Of one patch or, if they have boxes, of the windows on a picture."""

    rows: Floats
    boxes: Sequence[Box] = ()


class ConceptsMethod(BuiltIn[Views]):
    name = "concepts"
    level = "object"
    scans = True
    options: ClassVar[Options] = {"hidden": 64, "scales": [1, 0.5, 0.25], "least": 0.5}
    lacking = "had no photo or video frame"

    def describe(
        self, document: Document, items: Sequence[Item], options: Options
    ) -> list[Views | None]:
        _validate(options)
        found: list[Views | None] = [None] * len(items)
        if document.kind in ("image", "video"):
            places = sorted((*_place(item), at) for at, item in enumerate(items))
            pictures = FileSource(document.uri).pictures([each[0] for each in places], _LONGEST)
            for (_, box, at), picture in zip(places, pictures, strict=True):
                self.check()
                scanned = () if items[at].object else windows(picture.shape, options["scales"])
                found[at] = Views(_rows(cropped(picture, box), scanned or _PARTS), scanned)
        return found

    def fit(
        self, features: Sequence[Views], labels: Sequence[tuple[str, ...]], options: Options
    ) -> Model:
        names, codes = np.unique([each[0] for each in labels], return_inverse=True)
        rows = np.concatenate([each.rows for each in features])
        # Copies of a patch count as one, or patches would seem to differ less than they do.
        patches = np.unique(rows[:: len(_PARTS)], axis=0, return_inverse=True)[1]
        owners, codes = np.repeat(patches, len(_PARTS)), np.repeat(codes, len(_PARTS))
        network = GrowingNetwork(options["hidden"], random_state=options["seed"])
        network.fit(rows, codes, owners, self.check)
        # A network is sure even of things unlike all that it has seen, so we note how far
        # examples lie from those of other patches.
        some = np.random.default_rng(options["seed"]).permutation(len(rows))[:_KNOWN]
        known, owners = network.standard(rows[some]), owners[some]
        apart = np.where(owners[:, None] == owners, np.inf, pairwise_distances(known)).min(1)
        settings = {"labels": names.tolist(), "reach": max(float(np.quantile(apart, 0.95)), 1)}
        arrays = arrays_of(network, "network") | {"known": Array.of(known.astype(np.float16))}
        return Model(self.name, settings, arrays)

    def predictor(self, model: Model) -> Predictor[Views]:
        network = restored(GrowingNetwork(), "network", model.arrays)
        names, known = model.settings["labels"], model.arrays["known"].numpy().astype(float)

        def conclude(views: Views) -> list[Conclusion]:
            beliefs: Numbers = network.predict_proba(views.rows)
            if not views.boxes:
                return [Conclusion(names[beliefs.mean(0).argmax()], beliefs.mean(0).max())]
            _, distances = pairwise_distances_argmin_min(network.standard(views.rows), known)
            beliefs *= np.interp(distances / model.settings["reach"], [1.2, 1.8], [1, 0])[:, None]
            found = regions(views.boxes, beliefs, model.options["least"])
            return [
                Conclusion(names[each.concept], each.confidence, box=each.box)
                for each in sorted(found, key=lambda each: -each.confidence)
                if key(names[each.concept]) != _BACKGROUND
            ]

        return lambda features: [conclude(each) for each in checked(features, self.check)]


def _validate(options: Options) -> None:
    check_range(options, "hidden", 1, 1024)
    check_range(options, "least", 0, 1)
    scales = options["scales"]
    if not 0 < len(scales) <= 8 or not all(
        type(e) in (int, float) and 0.05 <= e <= 1 for e in scales
    ):
        raise MddbError("scales takes up to eight sizes of window, each from 0.05 to 1")


def _place(item: Item) -> tuple[float, Box]:
    """When and where an item is seen. A segment, or an object with no box, is all the picture."""
    if item.object and item.object.track:
        time, x0, y0, x1, y1 = item.object.track[len(item.object.track) // 2]
        return time, (x0, y0, x1, y1)
    box = (item.object and item.object.box) or _WHOLE
    for each in item.object, item.segment:
        if each and each.start is not None:
            middle = (each.start + (each.end or each.start)) / 2
            return (each.properties or {}).get("keyframe", middle), box
    return 0.0, box


def _rows(picture: Pixels, boxes: Sequence[Box]) -> Floats:
    with ThreadPoolExecutor(cores()) as pool:
        return np.stack(list(pool.map(describe_patch, [cropped(picture, each) for each in boxes])))
