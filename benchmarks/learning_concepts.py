"""`USING concepts` on DTD's textures as patches, and on mosaics of patches that it has not seen.

    python benchmarks/learning_concepts.py DATA [--part dev]

In each category the first, third... files are `dev`, on which the method was designed, and the
others `test`. A mosaic has four tiles of different categories, from the last quarter of the part.
"""

from __future__ import annotations

import argparse
import random
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import mddb

TRAIN = {"label": "doc.folder", "examples": "SELECT [Photo ?p] WHERE uri IN $uris"}
MOSAICS, SIDE = 40, 200
TILES = [(x / 2, y / 2, x / 2 + 0.5, y / 2 + 0.5) for y in (0, 1) for x in (0, 1)]


def overlap(a: list[float], b: tuple[float, ...]) -> float:
    shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return float(shared / (sum((e[2] - e[0]) * (e[3] - e[1]) for e in (a, b)) - shared))


def mosaic(files: list[Path], path: Path) -> None:
    picture = Image.new("RGB", (2 * SIDE, 2 * SIDE))
    for file, (x, y, _, _) in zip(files, TILES, strict=True):
        with Image.open(file) as tile:
            picture.paste(ImageOps.fit(tile, (SIDE, SIDE)), (int(2 * SIDE * x), int(2 * SIDE * y)))
    picture.save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=("dev", "test"), default="test")
    arguments, chance = parser.parse_args(), random.Random(0)
    folders = sorted(e for e in (arguments.data.resolve() / "textures-dtd").iterdir() if e.is_dir())
    parts = [sorted(each.iterdir())[arguments.part == "test" :: 2] for each in folders]
    everything = [str(each) for part in parts for each in part]
    with mddb.connect(":memory:") as db, tempfile.TemporaryDirectory() as scratch:
        db.ingest(everything, steps=["structure"])
        row = db.models.train("m", "concepts", parameters={"uris": everything}, **TRAIN).fetchall()[
            0
        ]
        print(f"{row.examples} patches of {len(parts)} concepts: accuracy {row.accuracy:.3f}")
        seen = [str(each) for part in parts for each in part[: len(part) * 3 // 4]]
        db.models.train("m", "concepts", parameters={"uris": seen}, folds=0, **TRAIN)
        truth = {}
        for number in range(MOSAICS):
            tiles = [chance.choice(part[len(part) * 3 // 4 :]) for part in chance.sample(parts, 4)]
            mosaic(tiles, path := Path(scratch, f"{number}.png"))
            truth[path.name] = dict(zip((each.parent.name for each in tiles), TILES, strict=True))
        db.ingest(scratch, steps=["structure"])
        db.models.apply("m", "SELECT * WHERE doc.name IN $names", {"names": list(truth)})
        found = db.execute("SELECT [* ?r] WHERE ?r.source = 'm' RETURN doc.name, ?r.type, ?r.box")
        named = [(name, kind, box) for name, kind, box in found if kind in truth[name]]
        placed = [each for each in named if overlap(each[2], truth[each[0]][each[1]]) >= 0.5]
        for title, right in ("right concept", named), ("and box", placed):
            recall = len({each[:2] for each in right}) / 4 / MOSAICS
            print(f"{title}: precision {len(right) / found.rowcount:.3f}, recall {recall:.3f}")


if __name__ == "__main__":
    main()
