"""The shipped texture machines on unseen generated pictures, and on photographs from DTD.

    python benchmarks/signal_textures.py DATA [--part dev] [--energies]

In each of DTD's categories, the first, third... files are `dev`, and the others `test`.
`--energies` also trains and scores machines on the 49 energies alone, as the paper has them.
"""

from __future__ import annotations

import argparse
import csv
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from signal_train import CALIBRATION, HELD_OUT, TRAINING, Examples, examples, train
from sklearn.metrics import roc_auc_score

from mddb.ingest.source import FileSource
from mddb.model.facets import TEXTURES
from mddb.perception.color import Floats
from mddb.perception.gabor import ENERGIES, describe
from mddb.perception.texture import LIKELY, shipped


def photographs(folder: Path, part: str) -> Examples:
    """Features, and the nearest words for each picture's category, joined by slashes."""
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["file"])[part == "test" :: 2]
    pictures = (next(FileSource(folder / row["file"]).pictures([0])) for row in rows)
    features = [describe(each, np.ones(each.shape[:2], bool)) for each in pictures]
    return np.array(features), np.array([row["nearest_word"] for row in rows])


def report(title: str, chances: Floats, labels: NDArray[np.str_]) -> None:
    truth = np.array([[word in label.split("/") for word in TEXTURES] for label in labels])
    said, named = chances >= LIKELY, truth.any(1)
    first = truth[np.arange(len(truth)), chances.argmax(1)][named].mean()
    bins = np.minimum(chances * 10, 9).astype(int).ravel()
    gaps = np.bincount(bins, (chances - truth).ravel())
    print(f"\n{title}: {len(labels)} pictures, likeliest word right {first:.2f}")
    print(f"  words given: precision {truth[said].mean():.2f}, mean probability ", end="")
    print(f"{chances[said].mean():.2f}, recall {(said & truth).any(1)[named].mean():.2f}")
    print(f"  calibration error {np.abs(gaps).sum() / chances.size:.3f}")
    for word, chance, true, given in zip(TEXTURES, chances.T, truth.T, said.T, strict=True):
        if true.any():
            both = (given & true).sum()
            print(
                f"  {word:11} AUC {roc_auc_score(true, chance):.2f}"
                f"  precision {both / max(1, given.sum()):.2f}  recall {both / true.sum():.2f}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    parser.add_argument("--energies", action="store_true")
    arguments = parser.parse_args()
    sets = {
        "generated": examples(HELD_OUT),
        "DTD": photographs(arguments.data / "textures-dtd", arguments.part),
    }
    for name, (features, labels) in sets.items():
        report(name, shipped().probabilities(features), labels)
    if arguments.energies:
        own = np.s_[:, : ENERGIES + 1]  # The energies about their mean, and that mean.
        training, calibration = ((x[own], y) for x, y in map(examples, (TRAINING, CALIBRATION)))
        machines = train(training, calibration)
        for name, (features, labels) in sets.items():
            report(f"{name}, energies alone", machines.probabilities(features[own]), labels)


if __name__ == "__main__":
    main()
