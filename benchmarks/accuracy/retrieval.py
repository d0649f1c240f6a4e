"""Finding photos by relations and by likeness, judged by COCO's human boxes and captions.

Settings were chosen on the photos at even places in name order; the others are held out.
"""

import itertools
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

import mddb
from benchmarks.harness.command import Setting
from benchmarks.harness.tables import Table, verdict

Query = tuple[str, str, str]


def found(db: mddb.Database, query: str, **parameters: str) -> list[str]:
    return [Path(row.uri).name for row in db.execute(query, parameters).fetchall()]


def judgements(coco: dict[str, Any]) -> dict[Query, set[str]]:
    """The photos of which each query over two classes is true. Crowds' boxes are left out."""
    names = {each["id"]: each["name"] for each in coco["categories"]}
    files = {each["id"]: each["file_name"] for each in coco["images"]}
    centres = defaultdict(list)
    for each in coco["annotations"]:
        if not each["iscrowd"]:
            x, y, width, height = each["bbox"]
            centre = x + width / 2, y + height / 2
            centres[files[each["image_id"]]].append((names[each["category_id"]], centre))
    relevant = defaultdict(set)
    for photo, objects in centres.items():
        for (a, first), (b, second) in itertools.permutations(objects, 2):
            for axis, relation in enumerate(("left_of", "above")):
                if a != b and first[axis] < second[axis]:
                    relevant[a, relation, b].add(photo)
    return relevant


def average_precision(ranking: Sequence[str], relevant: set[str]) -> float:
    """A photo that is not in the ranking counts as never found."""
    ranks = [rank for rank, photo in enumerate(ranking, 1) if photo in relevant]
    return sum(hits / rank for hits, rank in enumerate(ranks, 1)) / len(relevant)


def indexed(setting: Setting) -> tuple[mddb.Database, Any, set[str]]:
    """The photos' database, their human labels, and the names of those that are held out."""
    coco = json.loads((setting.data / "photos-coco" / "instances.json").read_bytes())
    db = mddb.connect(":memory:")
    assert db.ingest(setting.data / "photos-coco" / "images", steps=["objects", "embed"]).ok
    return db, coco, set(sorted(each["file_name"] for each in coco["images"])[not setting.dev :: 2])


def relations(setting: Setting) -> None:
    db, coco, held_out = indexed(setting)
    relevant = judgements(coco)
    rankings: dict[str, dict[Query, list[str]]] = defaultdict(dict)
    for query in relevant:
        a, relation, b = query
        for mode in "SELECT PARTIAL", "SELECT":
            rankings[mode][query] = found(db, f"{mode} [$a]->({relation})->[$b]", a=a, b=b)
        words = f"a {a} {relation.replace('_', ' ')} a {b}"
        rankings["SigLIP alone"][query] = found(db, "SELECT * WHERE LOOKS LIKE $x >= 0", x=words)
    title = 'Mean average precision of "a left of b" and "a above b". The target is for `PARTIAL`.'
    table = Table(title, "Photos", "Queries", *rankings, "At least 0.75")
    for photos in {each["file_name"] for each in coco["images"]}, held_out:
        queries = [each for each in relevant if relevant[each] & photos]
        means = [
            mean(
                average_precision([x for x in ranked[q] if x in photos], relevant[q] & photos)
                for q in queries
            )
            for ranked in rankings.values()
        ]
        table.add(len(photos), len(queries), *means, verdict(means[0] >= 0.75))


def likeness(setting: Setting) -> None:
    """A caption is right for its own photo alone. A name is right where its boxes add up to a
    twentieth of the photo, wrong where it has none, and otherwise not judged.
    """
    db, coco, photos = indexed(setting)
    captions = json.loads((setting.data / "photos-coco" / "captions.json").read_bytes())
    images = {each["id"]: each for each in coco["images"] if each["file_name"] in photos}
    shares: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for each in coco["annotations"]:
        if image := images.get(each["image_id"]):
            share = each["bbox"][2] * each["bbox"][3] / image["width"] / image["height"]
            shares[each["category_id"]][image["file_name"]] += share
    names = [
        (kind["name"], {x for x in there if there[x] > 0.05}, photos - there.keys())
        for kind in coco["categories"]
        for there in [shares[kind["id"]]]
    ]
    sentences = [
        (each["caption"], {image["file_name"]}, photos - {image["file_name"]})
        for each in captions["annotations"]
        if (image := images.get(each["image_id"]))
    ]
    columns = "Precision", "Recall", "Wrong photos that pass"
    table = Table(f"`LOOKS LIKE` at its default cut-off, on {len(photos)} photos.", "Of", *columns)
    for title, cases in ("class names", names), ("captions", sentences):
        counts = np.zeros(4)
        for text, right, wrong in cases:
            passed = set(found(db, "SELECT * WHERE LOOKS LIKE $text", text=text))
            counts += len(passed & right), len(passed & wrong), len(right), len(wrong)
        hits, false, right, wrong = counts
        table.add(f"{len(cases)} {title}", hits / (hits + false), hits / right, false / wrong)
