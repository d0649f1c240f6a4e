"""Precision and recall of `LOOKS LIKE` at its cut-off, on COCO's captions and class names.

    python benchmarks/retrieval_likeness.py DATA

It uses the held-out photos: those at odd places in name order. A caption is right for its own
photo alone. A name is right where its boxes add up to a twentieth of the photo, wrong where it
has none, and otherwise not judged.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from mddb.perception.likeness import Likeness
from mddb.perception.siglip import Siglip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data / "photos-coco"
    coco = json.loads((folder / "instances.json").read_bytes())
    captions = json.loads((folder / "captions.json").read_bytes())["annotations"]
    photos = sorted(coco["images"], key=lambda each: each["file_name"])[1::2]
    ids = np.array([each["id"] for each in photos])
    model, likeness = Siglip(), Likeness()
    pictures = (Image.open(folder / "images" / each["file_name"]).convert("RGB") for each in photos)
    vectors = np.array([model.picture(np.asarray(each)) for each in pictures])

    areas = defaultdict(float)
    for each in coco["annotations"]:
        areas[each["category_id"], each["image_id"]] += each["bbox"][2] * each["bbox"][3]
    names = []
    for kind in coco["categories"]:
        shares = np.array([areas[kind["id"], x["id"]] / x["width"] / x["height"] for x in photos])
        names.append((kind["name"], shares > 0.05, shares == 0))
    sentences = [
        (each["caption"], ids == each["image_id"], ids != each["image_id"])
        for each in captions
        if each["image_id"] in ids
    ]
    for title, cases in ("class names", names), ("captions", sentences):
        texts, right, wrong = zip(*cases, strict=True)
        passed = np.array([likeness.to_text(text, vectors) >= 0.5 for text in texts])
        hits, false = (passed & np.array(right)).sum(), (passed & np.array(wrong)).sum()
        print(
            f"{len(texts)} {title}: precision {hits / (hits + false):.2f}, "
            f"recall {hits / np.sum(right):.2f}, {false / np.sum(wrong):.2%} of wrong photos pass"
        )


if __name__ == "__main__":
    main()
