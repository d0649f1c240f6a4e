"""The labelled page sets, and how each is split. Boxes are in fractions of the page."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pypdfium2
from lxml import etree

from mddb.model.document import Box
from mddb.perception.layout.geometry import hull


class Labelled(NamedTuple):
    path: Path
    page: int
    regions: list[tuple[Box, str]]
    dev: bool
    """Whether it may be used for training and tuning. Figures are reported on the others."""


def dp_bench(data: Path) -> Iterator[Labelled]:
    """Every other publication is for development, so that none has pages on both sides.

    The set does not name publications. Their pages are numbered in a row and share a size.
    """
    folder = data / "layout" / "dp-bench"
    last, dev = (0, [0, 0]), False
    for name, page in sorted(json.loads((folder / "reference.json").read_bytes()).items()):
        path = folder / "pdfs" / name
        with pypdfium2.PdfDocument(path) as file:
            this = int(path.stem), sorted(round(side) for side in file.get_page_size(0))
        dev ^= this[0] > last[0] + 3 or this[1] != last[1]
        last = this
        regions = [
            (hull((at["x"], at["y"]) * 2 for at in each["coordinates"]), each["category"])
            for each in page["elements"]
        ]
        yield Labelled(path, 1, regions, dev)


def icdar(data: Path) -> Iterator[Labelled]:
    """Every third file is for development. Only tables are labelled."""
    for at, path in enumerate(sorted((data / "layout" / "icdar2013-tables").glob("*.pdf"))):
        labels = etree.parse(path.with_name(f"{path.stem}-reg.xml"))
        with pypdfium2.PdfDocument(path) as file:
            sizes = [file.get_page_size(page) for page in range(len(file))]
        for page, (width, height) in enumerate(sizes, 1):
            regions = []
            for box in labels.iterfind(f".//region[@page='{page}']/bounding-box"):
                x0, y0, x1, y1 = (float(box.attrib[key]) for key in ("x1", "y1", "x2", "y2"))
                corners = (x0 / width, 1 - y0 / height) * 2, (x1 / width, 1 - y1 / height) * 2
                regions.append((hull(corners), "Table"))
            yield Labelled(path, page, regions, at % 3 == 0)


def publaynet(data: Path) -> Iterator[Labelled]:
    """Pictures of pages, none of them for development."""
    folder = data / "layout" / "publaynet"
    coco = json.loads((folder / "samples.json").read_bytes())
    names = {each["id"]: each["name"] for each in coco["categories"]}
    for image in coco["images"]:
        width, height = image["width"], image["height"]
        regions = [
            ((x / width, y / height, (x + w) / width, (y + h) / height), names[each["category_id"]])
            for each in coco["annotations"]
            if each["image_id"] == image["id"]
            for x, y, w, h in [each["bbox"]]
        ]
        yield Labelled(folder / image["file_name"], 1, regions, False)
