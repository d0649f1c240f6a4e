"""Masks and colours against COCO's human masks, beside the whole box and OpenCV's GrabCut.

    python benchmarks/signal_objects.py DATA [--part dev]

Photos are taken in order of id: the first, third... are `dev`, and the others `test`.
"""

from __future__ import annotations

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from mddb.ingest.source import FileSource
from mddb.model.document import Box
from mddb.model.facets import PRESENT
from mddb.perception.signal.appearance import look
from mddb.perception.signal.color import color_shares, light_of
from mddb.perception.signal.masks import Mask, Scene, Window

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

SMALLEST = 24 * 24
"""In smaller boxes, the human outlines are themselves a good part wrong."""


class Labelled(NamedTuple):
    type: str
    box: Box
    mask: Mask


def photos(folder: Path, part: str) -> Iterator[tuple[Pixels, list[Labelled]]]:
    coco = json.loads((folder / "instances.json").read_bytes())
    names = {each["id"]: each["name"] for each in coco["categories"]}
    for image in sorted(coco["images"], key=lambda each: each["id"])[part == "test" :: 2]:
        picture = next(FileSource(folder / "images" / image["file_name"]).pictures([0]))
        height, width = picture.shape[:2]
        found = []
        for each in coco["annotations"]:
            if each["image_id"] == image["id"] and not each["iscrowd"]:
                drawn = np.zeros((height, width), np.uint8)
                for outline in each["segmentation"]:
                    corners = (np.reshape(outline, (-1, 2)) - 0.5) * 8
                    cv2.fillPoly(drawn, [corners.astype(np.int32)], 1, shift=3)
                x, y, w, h = each["bbox"]
                box = x / width, y / height, min(1, (x + w) / width), min(1, (y + h) / height)
                mask = drawn[Window.of(box, picture).within()] > 0
                found.append(Labelled(names[each["category_id"]], box, mask))
        yield picture, found


def grabcut(picture: Pixels, box: Box) -> Mask:
    """GrabCut on a box and its surroundings, scaled to 160 pixels at most."""
    x, y = (box[2] - box[0]) / 5, (box[3] - box[1]) / 5
    wider = max(0, box[0] - x), max(0, box[1] - y), min(1, box[2] + x), min(1, box[3] + y)
    window, around = Window.of(box, picture), Window.of(wider, picture)
    labels = np.full(around.shape, cv2.GC_BGD, np.uint8)
    labels[window.within(around)] = cv2.GC_PR_FGD
    size = [round(side * min(1, 160 / max(around.shape))) for side in around.shape[::-1]]
    small = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    if np.count_nonzero(small == cv2.GC_BGD) >= 5:
        crop = cv2.resize(picture[around.within()], size, interpolation=cv2.INTER_AREA)
        models = np.zeros((2, 1, 65))
        cv2.setRNGSeed(0)
        cv2.grabCut(crop, small, (0, 0, 1, 1), models[0], models[1], 3, cv2.GC_INIT_WITH_MASK)
    mask = cv2.resize(small % 2, around.shape[::-1])[window.within(around)] > 0
    return mask if mask.any() else ~mask


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    rows: dict[str, list[list[float]]] = defaultdict(list)
    seconds: dict[str, float] = defaultdict(float)
    for picture, objects in photos(arguments.data / "photos-coco", arguments.part):
        scene, light = Scene(picture, [each.box for each in objects]), light_of(picture)
        for kind, box, truth in (each for each in objects if each.mask.size >= SMALLEST):
            times = [time.process_time()]
            crop, ours = scene.cut_out(box)
            times.append(time.process_time())
            look(crop, ours, light, kind == "person")
            times.append(time.process_time())
            peer = grabcut(picture, box)
            times.append(time.process_time())
            for name, spent in zip(("mddb", "facets", "GrabCut"), np.diff(times), strict=True):
                seconds[name] += spent
            right = color_shares(crop, truth, light, kind == "person") * 100
            for name, mask in ("whole box", truth | True), ("GrabCut", peer), ("mddb", ours):
                found = color_shares(crop, mask, light, kind == "person") * 100
                said, true = found >= PRESENT, right >= PRESENT
                rows[name].append([
                    (mask & truth).sum() / (mask | truth).sum(),
                    (mask & truth).sum() / mask.sum(),
                    np.abs(found - right).sum() / 2,
                    found.argmax() == right.argmax(),
                    (said & true).sum(), said.sum(), true.sum(),
                ])  # fmt: skip
    count = len(rows["mddb"])
    print(f"{count} objects\n{'':10}  IoU  own pixels  colour error  top word  words P / R    ms")
    for name, each in rows.items():
        overlap, own, error, top, both, said, true = np.mean(each, axis=0)
        print(
            f"{name:10}{overlap:5.2f}{own:12.2f}{error:14.1f}{top:10.2f}"
            f"{both / said:8.2f} /{both / true:5.2f}{1000 * seconds[name] / count:6.1f}"
        )
    print(f"masks {seconds['GrabCut'] / seconds['mddb']:.0f} times faster than GrabCut")
    print(f"colours and textures: {1000 * seconds['facets'] / count:.1f} ms an object")


if __name__ == "__main__":
    main()
