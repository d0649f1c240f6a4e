"""Generated databases, laid out as ingest leaves them: films and photos, and vectors."""

import io
import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import mddb
from benchmarks.harness.command import Setting
from mddb import Asset, Document, Mapping, Members, Object, Segment, Unit, samples

TYPES = ["Person"] * 6 + ["Car", "Car", "Bus", "Dog", "Cat", "Chair", "Cup", "Bicycle"]
COLORS = ("red", "green", "blue", "black", "white", "yellow")
SHOTS = 1000
WIDTH = 768
SHARES = {"Person": 0.5, "Car": 0.39, "Dog": 0.1, "Zebra": 0.01}
"""Of the photos that have vectors, the share that shows each type."""


def stored(setting: Setting, name: str, documents: Iterable[Document]) -> Path:
    """A database that is kept between runs. Pass a generator, which is only run to make it."""

    def make(path: Path) -> None:
        with mddb.connect(path) as db:
            batch, segments = [], 0
            for document in documents:
                batch.append(document)
                if (segments := segments + len(document.segments)) >= 5000:
                    db.add(*batch)
                    batch, segments = [], 0
            db.add(*batch)

    return setting.kept(f"{name}.mddb", make)


def library(setting: Setting, segments: int, *, thumbnails: bool = False) -> Path:
    """Half of its segments are shots with speech, in films of 1,000, and half are photos."""

    def documents() -> Iterator[Document]:
        chance, pictures = random.Random(setting.seed), list(_thumbnails()) if thumbnails else []
        for number, first in enumerate(range(0, segments // 2, SHOTS)):
            starts = [4.0 * at for at in range(min(SHOTS, segments // 2 - first))]
            shots = [
                Segment(f"s{at}", "shot", start, start + 4, properties={"keyframe": start + 2})
                for at, start in enumerate(starts)
            ]
            yield _document(chance, f"film{number}.mp4", shots, pictures)
        for number in range(segments // 2):
            yield _document(chance, f"photo{number}.jpg", [Segment("photo", "photo")], pictures)

    name = f"{'pictured' if thumbnails else 'library'}-{segments}-{setting.seed}"
    return stored(setting, name, documents())


def _thumbnails() -> Iterator[bytes]:
    for path in samples.photos().values():
        with Image.open(path) as photo:
            photo.resize((320, 180)).save(data := io.BytesIO(), "JPEG", quality=80)
        yield data.getvalue()


def _document(
    chance: random.Random, uri: str, segments: list[Segment], pictures: Sequence[bytes]
) -> Document:
    """Each segment has four things, each as a region and its meaning. In shots they move."""

    def box() -> tuple[float, float, float, float]:
        x, y, width = (chance.randrange(*each) for each in ((600,), (600,), (100, 400)))
        return x / 1000, y / 1000, (x + width) / 1000, (y + 300) / 1000

    units, mappings, lines = [], [], []
    for each in segments:
        regions, things, start, end = [], [], each.start, each.end
        ids = f"{each.id}/regions", f"{each.id}/objects"
        for number in range(4):
            track = None if start is None else tuple((start + at, *box()) for at in range(4))
            colors = {chance.choice(COLORS): float(chance.randrange(20, 100))}
            where = {"box": None if track else box(), "track": track, "start": start, "end": end}
            regions.append(Object(f"r{number}", "Region", colors=colors, **where))
            kind, sure = chance.choice(TYPES), chance.randrange(900, 1000) / 1000
            things.append(Object(f"o{number}", kind, confidence=sure, start=start, end=end))
            ends = Members(ids[0], (f"r{number}",)), Members(ids[1], (f"o{number}",))
            mappings.append(Mapping(*ends))
        units.append(Unit(ids[0], "structural", each.id, tuple(regions)))
        units.append(Unit(ids[1], "semantic", each.id, tuple(things)))
        if start is not None:
            words = " ".join(f"word{int(chance.paretovariate(0.5))}" for _ in range(8))
            lines.append(Object(each.id, "Speech", text=words, start=start, end=end))
    if lines:
        units.append(Unit("speech", "semantic", objects=tuple(lines)))
    shown = segments if pictures else []
    return Document(
        uri,
        "video" if lines else "image",
        {"year": chance.randrange(1950, 2025), "width": 1280, "height": 720},
        tuple(segments),
        tuple(units),
        tuple(mappings),
        assets=tuple(Asset("thumbnail", each.id, chance.choice(pictures)) for each in shown),
    )


def vectors(seed: int, count: int) -> tuple[NDArray[np.float32], list[str]]:
    """For some photos, a random unit vector of SigLIP's width and the type that it shows."""
    chance = np.random.default_rng(seed)
    rows = chance.standard_normal((count, WIDTH), np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows, chance.choice(list(SHARES), count, p=list(SHARES.values())).tolist()


def embedded(setting: Setting, count: int) -> Path:
    """A database of the photos of `vectors`. Their uris are their numbers."""

    def documents() -> Iterator[Document]:
        for number, vector, kind in zip(itertools.count(), *vectors(setting.seed, count)):
            yield Document(
                str(number),
                segments=(Segment("photo"),),
                units=(Unit("objects", "semantic", "photo", (Object("o1", kind),)),),
                assets=(Asset("embedding", "photo", vector.tobytes()),),
            )

    return stored(setting, f"vectors-{count}-{setting.seed}", documents())
