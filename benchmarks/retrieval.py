"""Mean average precision of "a left of b" and "a above b", judged by COCO's human boxes.

    python benchmarks/retrieval.py DATA

The queries are all those, over two different classes, that the human boxes make true of some
photo. A photo that a method does not return counts as never found. Settings were chosen on the
photos at even places in name order; the others are held out.
"""

import argparse
import itertools
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

import mddb
from mddb.perception.siglip import Siglip

Query = tuple[str, str, str]


def judgements(instances: Path) -> dict[Query, set[str]]:
    """For each query, the photos of which it is true. Boxes around whole crowds are left out."""
    coco = json.loads(instances.read_bytes())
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
    ranks = [rank for rank, photo in enumerate(ranking, 1) if photo in relevant]
    return sum(hits / rank for hits, rank in enumerate(ranks, 1)) / len(relevant)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--library", default=":memory:", help="a database to keep between runs")
    arguments = parser.parse_args()
    folder = arguments.data / "photos-coco"
    relevant = judgements(folder / "instances.json")
    paths = sorted((folder / "images").iterdir())
    photos = [path.name for path in paths]

    rankings: dict[str, dict[Query, list[str]]] = defaultdict(dict)
    with mddb.connect(arguments.library) as db:
        db.ingest([folder / "images"], steps=["objects"])
        for (a, relation, b), mode in itertools.product(relevant, ("SELECT PARTIAL", "SELECT")):
            rows = db.execute(f"{mode} [$a]->({relation})->[$b]", {"a": a, "b": b}).fetchall()
            rankings[mode][a, relation, b] = [Path(row.uri).name for row in rows]

    model = Siglip()
    vectors = np.array([model.picture(np.asarray(Image.open(x).convert("RGB"))) for x in paths])
    for a, relation, b in relevant:
        cosines = vectors @ model.text(f"a {a} {relation.replace('_', ' ')} a {b}")
        rankings["SigLIP alone"][a, relation, b] = [photos[at] for at in np.argsort(-cosines)]

    for part, chosen in ("all", set(photos)), ("held-out", set(photos[1::2])):
        for least in 1, 2:
            queries = [each for each in relevant if len(relevant[each] & chosen) >= least]
            print(f"{len(chosen)} photos ({part}), {len(queries)} queries true of {least} or more:")
            scores = {
                method: np.mean(
                    [
                        average_precision(
                            [x for x in found[q] if x in chosen], relevant[q] & chosen
                        )
                        for q in queries
                    ]
                )
                for method, found in rankings.items()
            }
            for method, score in scores.items():
                print(f"  {method:15} {score:.3f}  ({score / scores['SigLIP alone']:.2f} x SigLIP)")


if __name__ == "__main__":
    main()
