"""Genres by `USING music` and by Grimaldi's configurations.

Every figure is TRAIN's own, from the same folds. Each file is from a different track.
"""

from collections.abc import Sequence
from statistics import mean
from typing import Any

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import mddb
from benchmarks.harness.command import Setting
from benchmarks.harness.remote import Remote
from benchmarks.harness.tables import Table, verdict
from benchmarks.inputs.sound import decoded

SEEDS = range(3)
CONFIGURATIONS: list[dict[str, Any]] = [
    {"features": "all"},
    {"features": "wavelet"},
    {"classifier": "knn"},
    *(
        {"classifier": classifier, "ranking": ranking, **selection}
        for classifier in ("knn", "one_against_all", "round_robin")
        for ranking in ("gain", "ratio", "pca")
        for selection in ({"top": 12 if ranking == "pca" else 20}, {"search": True})
    ),
    {"classifier": "subspace", "k": 11, "size": 4},
    {"classifier": "subspace", "k": 11, "size": 8, "ranking": "ratio", "search": True},
]


class Cepstra(mddb.Method[list[float]]):
    """The usual baseline: an SVM on the means and deviations of librosa's MFCCs."""

    name = "cepstra"

    def __init__(self, rows: dict[str, list[float]]) -> None:
        self.rows = rows

    def describe(self, document: mddb.Document, items: Any, options: Any) -> list[list[float]]:
        return [self.rows[document.uri]]

    def fit(self, features: Any, labels: Sequence[tuple[str, ...]], options: Any) -> mddb.Model:
        self.machine = make_pipeline(StandardScaler(), SVC(C=10))
        self.machine.fit(features, [each[0] for each in labels])
        return mddb.Model(self.name)

    def predictor(self, model: mddb.Model) -> Any:
        return lambda rows: [[mddb.Conclusion(str(e), 1)] for e in self.machine.predict(rows)]


def accuracy(db: mddb.Database, method: str, **options: Any) -> float:
    runs = (
        db.models.train("genre", method, label="doc.folder", folds=10, seed=seed, **options)
        for seed in SEEDS
    )
    return float(mean(each.fetchall()[0].accuracy for each in runs))


def genres(setting: Setting) -> None:
    designed = [each.name for each in setting.data.glob("music-gtzan-30s/*/*.ogg")]
    for name in "music-gtzan-3s", "music-gtzan-30s":
        files = sorted(setting.data.glob(f"{name}/*/*.ogg"))
        with Remote(setting.peers, "peers.librosa") as peer:
            cepstra = Cepstra({str(each): peer.call("features", decoded(each)) for each in files})
        title = f"`{name}`, {len(files)} files: the mean of three ten-fold runs."
        table = Table(title, "Options", "Accuracy", "At least 0.8")
        with mddb.connect(":memory:") as db:
            db.ingest(files, steps=["music"])
            db.models.register(cepstra)
            table.add("The default", default := accuracy(db, "music"), verdict(default >= 0.8))
            if others := [each.name for each in files if each.name not in designed]:
                only = {"examples": "SELECT * WHERE doc.name IN $n", "parameters": {"n": others}}
                about = f"The default, on the {len(others)} tracks that it was not designed on"
                table.add(about, accuracy(db, "music", **only))
            table.add("librosa's MFCCs with an SVM", accuracy(db, "cepstra"))
            for options in CONFIGURATIONS:
                table.add(options, accuracy(db, "music", **options))
