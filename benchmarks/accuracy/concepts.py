"""`USING concepts` on DTD's textures as patches, and on mosaics of patches that it has not seen.

In each category the first, third... files are those that the method was designed on, and the others
are held out. A mosaic has four tiles of different categories, from the last quarter of the half.
"""

import random
from pathlib import Path

from PIL import Image, ImageOps

import mddb
from benchmarks.harness.command import Setting
from benchmarks.harness.tables import Table
from mddb.perception.boxes import overlap

TRAIN = {"label": "doc.folder", "examples": "SELECT [Photo ?p] WHERE uri IN $uris"}
MOSAICS, SIDE = 40, 200
TILES = [(x / 2, y / 2, x / 2 + 0.5, y / 2 + 0.5) for y in (0, 1) for x in (0, 1)]


def mosaic(files: list[Path], path: Path) -> None:
    picture = Image.new("RGB", (2 * SIDE, 2 * SIDE))
    for file, (x, y, _, _) in zip(files, TILES, strict=True):
        with Image.open(file) as tile:
            picture.paste(ImageOps.fit(tile, (SIDE, SIDE)), (int(2 * SIDE * x), int(2 * SIDE * y)))
    picture.save(path)


def concepts(setting: Setting) -> None:
    chance = random.Random(0)
    folders = sorted(e for e in (setting.data / "textures-dtd").iterdir() if e.is_dir())
    parts = [sorted(each.iterdir())[not setting.dev :: 2] for each in folders]
    everything = [str(each) for part in parts for each in part]
    with mddb.connect(":memory:") as db:
        db.ingest(everything, steps=["structure"])
        row = db.models.train("m", "concepts", parameters={"uris": everything}, **TRAIN).rows[0]
        title = (
            f"On {row.examples} patches of {len(parts)} concepts, accuracy is {row.accuracy:.3f}."
        )
        table = Table(title, f"Regions in {MOSAICS} mosaics", "Precision", "Recall")
        seen = [str(each) for part in parts for each in part[: len(part) * 3 // 4]]
        db.models.train("m", "concepts", parameters={"uris": seen}, folds=0, **TRAIN)
        truth = {}
        for number in range(MOSAICS):
            tiles = [chance.choice(part[len(part) * 3 // 4 :]) for part in chance.sample(parts, 4)]
            mosaic(tiles, path := setting.scratch / f"{number}.png")
            truth[path.name] = dict(zip((each.parent.name for each in tiles), TILES, strict=True))
        db.ingest(setting.scratch, steps=["structure"])
        db.models.apply("m", "SELECT * WHERE doc.name IN $names", {"names": list(truth)})
        found = db.execute("SELECT [* ?r] WHERE ?r.source = 'm' RETURN doc.name, ?r.type, ?r.box")
        named = [(name, kind, box) for name, kind, box in found if kind in truth[name]]
        placed = [each for each in named if overlap(each[2], truth[each[0]][each[1]]) >= 0.5]
        for title, right in ("Name one of its tiles", named), ("And overlap it by half", placed):
            recall = len({each[:2] for each in right}) / 4 / MOSAICS
            table.add(title, len(right) / found.rowcount, recall)
