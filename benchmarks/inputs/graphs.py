"""Scene graphs as `jsonl`: generated ones, and those of the VRD data set."""

import gzip
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import mddb
from benchmarks.harness.command import Setting

Json = dict[str, Any]

PHOTOS = 100_000
OBJECTS, RELATIONS = 35, 20
LEAVES, GROUPS, PREDICATES = 150, 15, 50

# Types and relations are numbered from the commonest. Each group has every fifteenth type.
GENERATED_TYPES = {f"t{n}": [f"g{n % GROUPS}"] for n in range(LEAVES)}
VRD_TYPES = {
    "wear-able": "shirt hat pants jacket glasses shoes helmet jeans shorts coat sunglasses tie",
    "wheeled": "car bus truck train motorcycle bike van",
}


def generated(first: int, count: int) -> Iterator[Json]:
    """Photos whose types and relations follow Zipf's law, as people's labels do."""
    rng = np.random.default_rng(first)

    def zipf(size: int, draws: int) -> np.ndarray:
        weights = 1 / np.arange(1, size + 1)
        return rng.choice(size, (count, draws), p=weights / weights.sum())

    types, predicates = zipf(LEAVES, OBJECTS), zipf(PREDICATES, RELATIONS)
    # A few objects of each photo take part in most of its relations.
    sources = zipf(OBJECTS, RELATIONS)
    targets = (sources + 1 + zipf(OBJECTS - 1, RELATIONS)) % OBJECTS
    for at in range(count):
        corners = np.sort(rng.integers(0, 1000, (OBJECTS, 2, 2)), axis=1).reshape(-1, 4) / 1000
        confidences = rng.integers(500, 1000, OBJECTS) / 1000
        about = zip(types[at].tolist(), confidences.tolist(), corners.tolist(), strict=True)
        objects = [
            {"id": f"o{n}", "type": f"t{kind}", "confidence": confidence, "box": box}
            for n, (kind, confidence, box) in enumerate(about)
        ]
        triples = zip(*(each[at].tolist() for each in (predicates, sources, targets)), strict=True)
        relations = [{"type": f"r{r}", "from": [f"o{a}"], "to": [f"o{z}"]} for r, a, z in triples]
        yield _photo(f"photos/{first + at}.jpg", objects, relations)


def vrd(folder: Path) -> Iterator[Json]:
    """Objects have no ids there, so a category and a box make one. Pictures' sizes are unknown."""
    names, predicates = (
        json.loads((folder / f"{n}.json").read_text()) for n in ("objects", "predicates")
    )
    for part in "train", "test":
        labels = json.loads(gzip.decompress((folder / f"annotations_{part}.json.gz").read_bytes()))
        for image, triples in labels.items():
            ids: dict[tuple, str] = {}
            relations = []
            for triple in triples:
                ends = [(triple[e]["category"], *triple[e]["bbox"]) for e in ("subject", "object")]
                a, z = (ids.setdefault(end, f"o{len(ids)}") for end in ends)
                if a != z:
                    kind = f"vrd_{predicates[triple['predicate']].replace(' ', '_')}"
                    relations.append({"type": kind, "from": [a], "to": [z]})
            side = max((max(each[1:]) for each in ids), default=1)
            objects = [
                {"id": name, "type": names[kind], "box": [v / side for v in (x0, y0, x1, y1)]}
                for (kind, y0, y1, x0, x1), name in ids.items()
            ]
            yield _photo(f"{part}/{image}", objects, relations)


def _photo(uri: str, objects: list[Json], relations: list[Json]) -> Json:
    unit = {"id": "scene", "layer": "semantic", "objects": objects, "relations": relations}
    return {"uri": uri, "kind": "image", "units": [unit]}


def write(path: Path, types: dict[str, list[str]], photos: Iterable[Json]) -> Path:
    with path.open("w") as file:
        print(json.dumps({"types": types}), file=file)
        file.writelines(f"{json.dumps(each)}\n" for each in photos)
    return path


def lines(setting: Setting, first: int, count: int) -> Path:
    """A file of generated photos."""
    name = f"photos-{first}-{count}.jsonl"
    return setting.kept(name, lambda path: write(path, GENERATED_TYPES, generated(first, count)))


def imported(setting: Setting, files: int = 1) -> Path:
    """A database of some files of 100,000 generated photos."""
    count = setting.sized(PHOTOS, 500)

    def make(path: Path) -> None:
        with mddb.connect(path) as db:
            assert db.import_files(*(lines(setting, at * count, count) for at in range(files))).ok

    return setting.kept(f"photos-{files * count}.mddb", make)
