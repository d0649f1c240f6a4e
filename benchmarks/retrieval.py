"""Finding photos by relations and by likeness, judged by COCO's human boxes and captions.

    python benchmarks/retrieval.py DATA [--library DB]

Settings were chosen on the photos at even places in name order; the others are held out.
"""

import argparse
import itertools
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import mddb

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


def relations(db: mddb.Database, coco: dict[str, Any], parts: dict[str, set[str]]) -> None:
    relevant = judgements(coco)
    rankings: dict[str, dict[Query, list[str]]] = defaultdict(dict)
    for query in relevant:
        a, relation, b = query
        for mode in "SELECT PARTIAL", "SELECT":
            rankings[mode][query] = found(db, f"{mode} [$a]->({relation})->[$b]", a=a, b=b)
        words = f"a {a} {relation.replace('_', ' ')} a {b}"
        rankings["SigLIP alone"][query] = found(db, "SELECT * WHERE LOOKS LIKE $x >= 0", x=words)
    for (part, photos), least in itertools.product(parts.items(), (1, 2)):
        queries = [each for each in relevant if len(relevant[each] & photos) >= least]
        print(f"{len(photos)} photos ({part}), {len(queries)} queries true of {least} or more:")
        for method, ranked in rankings.items():
            scores = [
                average_precision([x for x in ranked[q] if x in photos], relevant[q] & photos)
                for q in queries
            ]
            print(f"  {method:15} mAP {np.mean(scores):.3f}")


def likeness(db: mddb.Database, coco: dict[str, Any], captions: Any, photos: set[str]) -> None:
    """A caption is right for its own photo alone. A name is right where its boxes add up to a
    twentieth of the photo, wrong where it has none, and otherwise not judged.
    """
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
    for title, cases in ("class names", names), ("captions", sentences):
        counts = np.zeros(4)
        for text, right, wrong in cases:
            passed = set(found(db, "SELECT * WHERE LOOKS LIKE $text", text=text))
            counts += len(passed & right), len(passed & wrong), len(right), len(wrong)
        hits, false, right, wrong = counts
        print(
            f"LOOKS LIKE, {len(cases)} {title} (held out): precision {hits / (hits + false):.2f}, "
            f"recall {hits / right:.2f}, {false / wrong:.2%} of wrong photos pass"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--library", default=":memory:", help="a database to keep between runs")
    arguments = parser.parse_args()
    folder = arguments.data / "photos-coco"
    coco, captions = (
        json.loads((folder / f"{name}.json").read_bytes()) for name in ("instances", "captions")
    )
    photos = sorted(each["file_name"] for each in coco["images"])
    with mddb.connect(arguments.library) as db:
        db.ingest([folder / "images"], steps=["objects", "embed"])
        relations(db, coco, {"all": set(photos), "held out": set(photos[1::2])})
        likeness(db, coco, captions, set(photos[1::2]))


if __name__ == "__main__":
    main()
