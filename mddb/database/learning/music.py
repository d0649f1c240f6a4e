"""`USING music`: Grimaldi's classifiers on wavelet features, or by default machines on timbre."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from mddb.classify.machines import GaussianMachines
from mddb.classify.neighbours import Indices, Neighbours
from mddb.classify.ranking import Numbers, gain_ratio, information_gain
from mddb.classify.state import arrays_of, restored
from mddb.database.learning.methods import BuiltIn
from mddb.database.statements.options import check_range
from mddb.errors import MddbError
from mddb.ingest.music import MUSIC
from mddb.model.document import Document
from mddb.model.learned import Model, Table
from mddb.model.method import Conclusion, Item, Options, Predictor
from mddb.perception.music.description import Music
from mddb.perception.music.wavelet import NAMES

_ROWS = 4000
"""Recordings give fewer excerpts each, so that there are about so many at most."""
_MOST_PAIRED = 30


class MusicMethod(BuiltIn[Music]):
    name = MUSIC
    options: ClassVar[Options] = {
        "classifier": ("svm", "knn", "one_against_all", "round_robin", "subspace"),
        "features": ("auto", "timbre", "wavelet", "all"),
        "ranking": ("none", "gain", "ratio", "pca"),
        "top": 0,
        "search": False,
        "k": 5,
        "members": 100,
        "size": 8,
    }
    lacking = (
        "had no description of sound; the step music makes one of a second of sound or more: "
        "run mddb ingest DB PATH --steps music"
    )

    def describe(
        self, document: Document, items: Sequence[Item], options: Options
    ) -> list[Music | None]:
        found = (Music.frombytes(each.data) for each in document.assets if each.kind == MUSIC)
        return [next(found, None)]

    def fit(
        self, features: Sequence[Music], labels: Sequence[tuple[str, ...]], options: Options
    ) -> Model:
        names, codes = np.unique([each[0] for each in labels], return_inverse=True)
        _validate(options, len(names))
        rows, owners = _rows(features, options, max(1, _ROWS // len(features)))
        estimator = _estimator(options)
        if isinstance(estimator, GaussianMachines):
            estimator.fit(rows, codes[owners], owners, self.check)
        else:
            estimator.fit(rows, codes[owners], self.check)
        wavelets = np.stack([each.wavelet for each in features])
        scores = (
            each(wavelets, codes).round(4).tolist() for each in (information_gain, gain_ratio)
        )
        ranked = sorted(zip(NAMES, *scores, strict=True), key=lambda row: -row[1])
        tables = {"features": Table(("feature", "gain", "ratio"), tuple(ranked))}
        return Model(self.name, {"labels": names.tolist()}, arrays_of(estimator, "model"), tables)

    def predictor(self, model: Model) -> Predictor[Music]:
        estimator = restored(_estimator(model.options), "model", model.arrays)
        names = model.settings["labels"]

        def predict(features: Sequence[Music]) -> list[list[Conclusion]]:
            rows, owners = _rows(features, model.options, _ROWS)
            found = estimator.predict_proba(rows)
            means = (e.mean(0) for e in np.split(found, np.flatnonzero(np.diff(owners)) + 1))
            return [[Conclusion(names[each.argmax()], each.max())] for each in means]

        return predict


def _validate(options: Options, labels: int) -> None:
    for name in "k", "members", "size":
        check_range(options, name, 1, 1000)
    selects = options["top"] or options["search"]
    if options["classifier"] == "svm" and (selects or options["ranking"] != "none"):
        raise MddbError("ranking, top and search are for nearest neighbours: add classifier = knn")
    if selects and options["ranking"] == "none":
        raise MddbError("top and search need a ranking: gain, ratio or pca")
    if options["classifier"] == "round_robin" and labels > _MOST_PAIRED:
        raise MddbError(f"round_robin takes at most {_MOST_PAIRED} labels, not {labels}")


def _estimator(options: Options) -> GaussianMachines | Neighbours:
    if options["classifier"] == "svm":
        return GaussianMachines()
    own = {name: options[name] for name in ("k", "ranking", "top", "search", "members", "size")}
    return Neighbours(options["classifier"], random_state=options["seed"], **own)


def _rows(features: Sequence[Music], options: Options, most: int) -> tuple[Numbers, Indices]:
    """Up to `most` rows for each recording, and the recording of each row."""
    is_paper, wanted = options["classifier"] != "svm", options["features"]
    parts = []
    for wavelet, excerpts in features:
        if wanted == "wavelet" or (wanted == "auto" and is_paper):
            parts.append(wavelet[None])
            continue
        runs = np.array_split(excerpts, min(most, len(excerpts)))
        rows = excerpts.mean(0)[None] if is_paper else np.stack([r[len(r) // 2] for r in runs])
        parts.append(np.c_[rows, np.tile(wavelet, (len(rows), 1))] if wanted == "all" else rows)
    owners = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    return np.concatenate(parts, dtype=float), owners
