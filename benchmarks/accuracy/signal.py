"""Masks and colours against COCO's human masks, and texture words against DTD's categories.

Of each set in order, the first, third... files are for tuning, and the others are held out.
"""

from __future__ import annotations

import csv
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from PIL import Image
from sklearn.metrics import roc_auc_score

from benchmarks.harness.command import Setting
from benchmarks.harness.tables import Table
from mddb.ingest.source import FileSource
from mddb.model.document import Box
from mddb.model.facets import PRESENT, TEXTURES
from mddb.perception.signal.color import color_shares, light_of
from mddb.perception.signal.masks import Mask, Scene, Window
from mddb.perception.signal.texture import LIKELY, texture_probabilities

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

SMALLEST = 24 * 24
"""In smaller boxes, the human outlines are themselves a good part wrong."""


class Labelled(NamedTuple):
    type: str
    box: Box
    mask: Mask


def photos(folder: Path, dev: bool) -> Iterator[tuple[Pixels, list[Labelled]]]:
    coco = json.loads((folder / "instances.json").read_bytes())
    names = {each["id"]: each["name"] for each in coco["categories"]}
    for image in sorted(coco["images"], key=lambda each: each["id"])[not dev :: 2]:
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


def masks(setting: Setting) -> None:
    rows: dict[str, list[list[float]]] = defaultdict(list)
    for picture, objects in photos(setting.data / "photos-coco", setting.dev):
        scene, light = Scene(picture, [each.box for each in objects]), light_of(picture)
        for kind, box, truth in (each for each in objects if each.mask.size >= SMALLEST):
            crop, ours = scene.cut_out(box)
            right = color_shares(crop, truth, light, kind == "person") * 100
            rivals = {"mddb": ours, "GrabCut": grabcut(picture, box), "The whole box": truth | True}
            for name, mask in rivals.items():
                found = color_shares(crop, mask, light, kind == "person") * 100
                said, true = found >= PRESENT, right >= PRESENT
                overlap = (mask & truth).sum() / (mask | truth).sum()
                counts = (said & true).sum(), said.sum(), true.sum()
                rows[name].append([overlap, found.argmax() == right.argmax(), *counts])
    columns = "Overlap", "Same commonest colour", "Precision of colour words", "Recall"
    table = Table(f"{len(rows['mddb'])} objects, beside their human outlines.", "Mask", *columns)
    for name, each in rows.items():
        overlap, top, both, said, true = np.mean(each, axis=0)
        table.add(name, overlap, top, both / said, both / true)


def textures(setting: Setting) -> None:
    folder = setting.data / "textures-dtd"
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["file"])
    rows = rows[not setting.dev :: 2]
    pictures = (np.asarray(Image.open(folder / row["file"]).convert("RGB")) for row in rows)
    chances = np.array([texture_probabilities(x, np.ones(x.shape[:2], bool)) for x in pictures])
    truth = np.array([[x in row["nearest_word"].split("/") for x in TEXTURES] for row in rows])

    said, named = chances >= LIKELY, truth.any(1)
    first = truth[np.arange(len(truth)), chances.argmax(1)][named].mean()
    title = f"Of {len(rows)} photographs, the likeliest word is right for {first:.0%}."
    table = Table(title, "Word", "Area under the ROC curve", "Precision", "Recall")
    about = f"All, at a mean probability of {chances[said].mean():.2f}"
    table.add(about, "", truth[said].mean(), (said & truth).any(1)[named].mean())
    for word, chance, true, given in zip(TEXTURES, chances.T, truth.T, said.T, strict=True):
        if true.any():
            both = (given & true).sum()
            area = roc_auc_score(true, chance)
            table.add(f"`{word}`", area, both / max(1, given.sum()), both / true.sum())
