"""Texture words for photographs from DTD.

    python benchmarks/signal_textures.py DATA [--part dev]

In each of DTD's categories, the first, third... files are `dev`, and the others `test`.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.metrics import roc_auc_score

from mddb.model.facets import TEXTURES
from mddb.perception.signal.texture import LIKELY, texture_probabilities


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    arguments = parser.parse_args()
    folder = arguments.data / "textures-dtd"
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["file"])
    rows = rows[arguments.part == "test" :: 2]
    pictures = (np.asarray(Image.open(folder / row["file"]).convert("RGB")) for row in rows)
    chances = np.array([texture_probabilities(x, np.ones(x.shape[:2], bool)) for x in pictures])
    truth = np.array([[x in row["nearest_word"].split("/") for x in TEXTURES] for row in rows])

    said, named = chances >= LIKELY, truth.any(1)
    first = truth[np.arange(len(truth)), chances.argmax(1)][named].mean()
    bins = np.minimum(chances * 10, 9).astype(int).ravel()
    gaps = np.bincount(bins, (chances - truth).ravel())
    print(
        f"{len(rows)} pictures, likeliest word right {first:.2f}\n"
        f"words given: precision {truth[said].mean():.2f}, mean probability "
        f"{chances[said].mean():.2f}, recall {(said & truth).any(1)[named].mean():.2f}\n"
        f"calibration error {np.abs(gaps).sum() / chances.size:.3f}"
    )
    for word, chance, true, given in zip(TEXTURES, chances.T, truth.T, said.T, strict=True):
        if true.any():
            both = (given & true).sum()
            print(
                f"  {word:11} AUC {roc_auc_score(true, chance):.2f}"
                f"  precision {both / max(1, given.sum()):.2f}  recall {both / true.sum():.2f}"
            )


if __name__ == "__main__":
    main()
