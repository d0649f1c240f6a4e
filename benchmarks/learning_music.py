"""Genres by `USING music` and by Grimaldi's configurations, and the speed of extraction.

    python benchmarks/learning_music.py DATA --peer-python PATH [--speed]

Every figure is TRAIN's own, from the same folds. Each file is from a different track. Set
OMP_NUM_THREADS=1 for `--speed`, which stops after the timings.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
import timeit
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import mddb
from mddb.ingest.source import FileSource
from mddb.model.steps import SAMPLE_RATE
from mddb.perception.music.description import describe_music

SEEDS = range(3)
CONFIGURATIONS: list[dict[str, Any]] = [
    {},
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


def extraction(files: list[Path], peer: str) -> dict[str, list[float]]:
    sounds = [np.concatenate(list(FileSource(each).sound())) for each in files]
    calls = (partial(describe_music, [each], len(each) / SAMPLE_RATE) for each in sounds)
    own = sum(min(timeit.repeat(each, number=1, repeat=3)) for each in calls)
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(clips := Path(scratch, "clips.npz"), *sounds)
        script = Path(__file__).with_name("learning_peer.py")
        theirs = json.loads(subprocess.check_output([peer, script, clips]))
    ours, librosa = (1000 * each / len(files) for each in (own, theirs["seconds"]))
    print(f"  {ours:.1f} ms a file, librosa {librosa:.1f} ms: {librosa / ours:.2f} times")
    return dict(zip(map(str, files), theirs["rows"], strict=True))


def accuracy(db: mddb.Database, method: str, **options: Any) -> float:
    runs = (
        db.models.train("genre", method, label="doc.folder", folds=10, seed=seed, **options)
        for seed in SEEDS
    )
    return float(mean(each.fetchall()[0].accuracy for each in runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    data = arguments.data.resolve()
    designed = [each.name for each in data.glob("music-gtzan-30s/*/*.ogg")]
    for folder in data / "music-gtzan-3s", data / "music-gtzan-30s":
        files = sorted(folder.glob("*/*.ogg"))
        print(f"{folder.name}, {len(files)} files")
        cepstra = Cepstra(extraction(files, arguments.peer_python))
        if arguments.speed:
            continue
        with mddb.connect(":memory:") as db:
            db.ingest(files, steps=["music"])
            db.models.register(cepstra)
            print(f"  {accuracy(db, 'cepstra'):.3f} MFCCs with an SVM")
            if others := [each.name for each in files if each.name not in designed]:
                only = {"examples": "SELECT * WHERE doc.name IN $n", "parameters": {"n": others}}
                figure = accuracy(db, "music", **only)
                print(f"  {figure:.3f} default, on the {len(others)} tracks of this set alone")
            for options in CONFIGURATIONS:
                print(
                    f"  {accuracy(db, 'music', **options):.3f} {options or 'default'}", flush=True
                )


if __name__ == "__main__":
    main()
