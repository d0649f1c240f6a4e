"""COCO: boxes, captions and panoptic segments of pictures."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import msgspec
from msgspec.json import decode

from mddb.errors import DocumentError
from mddb.formats.conceptual import conceptual, size_of
from mddb.formats.labels import Labels, given, label, number
from mddb.formats.source import ImportFile
from mddb.model.builtin import BUILTIN, TOP
from mddb.model.document import Document
from mddb.model.vocabulary import Vocabulary, key

name = "coco"
suffix = ".json"

_BUILT_IN = {key(each) for each in (TOP, *BUILTIN.types)}
_OF_IMAGE = ("id", "file_name", "width", "height")
_OF_ANNOTATION = ("id", "image_id", "category_id", "bbox", "iscrowd", "score", "attributes")


def accepts(file: ImportFile) -> bool:
    top = file.json
    if isinstance(top, list) and top and {"image_id", "category_id"} <= set(file.first_record):
        raise DocumentError(
            'these are COCO results, which name no file or class; make them the "annotations" of '
            'a file that has the "images" and "categories"'
        )
    return (
        isinstance(top, dict) and "images" in top and bool({"annotations", "categories"} & {*top})
    )


def read(file: ImportFile) -> Iterator[Document | Vocabulary]:
    top = file.json if isinstance(file.json, dict) else {}

    def records(part: str) -> Iterator[tuple[str, msgspec.Raw]]:
        raws = decode(top.get(part, b"[]"), type=list[msgspec.Raw] | None) or ()
        return ((f"{part}[{at}]", raw) for at, raw in enumerate(raws))

    for part in top.keys() - {"images", "annotations", "categories", "licenses"}:
        file.omit(f'"{part}"')
    licenses = {}
    for place, raw in records("licenses"):
        with file.record(place):
            each = decode(raw)
            licenses[each.get("id")] = each.get("name") or each.get("url")
    categories = {}
    parents: dict[str, tuple[str, ...]] = {}
    for place, raw in records("categories"):
        with file.record(place):
            each = decode(raw)
            kind = categories[each["id"]] = label(each["name"])
            parent = each.get("supercategory") or ""
            parent = "" if key(parent) in ("", "none", key(kind)) else parent
            # COCO puts a cup under "kitchen", which is a scene here.
            file.omit("supercategories of built-in types", bool(parent) and key(kind) in _BUILT_IN)
            if key(kind) not in _BUILT_IN:
                parents[kind] = (parent,) if parent else ()
            file.omit_others(each, ("id", "name", "supercategory"), "a category")
    yield Vocabulary(parents)
    images: dict[object, Labels] = {}
    for place, raw in records("images"):
        with file.record(place):
            each = decode(raw)
            if each["id"] in images:
                raise DocumentError(f"its id {each['id']} is used twice")
            rest = {name: value for name, value in each.items() if name not in _OF_IMAGE and value}
            rest["license"] = licenses.get(each.get("license"))
            image = Labels(each.get("file_name") or each.get("coco_url"), "image", **rest)
            image.sized(each.get("width"), each.get("height"), file.known(image.uri, "image"))
            images[each["id"]] = image
    for place, raw in records("annotations"):
        with file.record(place):
            each = decode(raw)
            if each["image_id"] not in images:
                raise DocumentError(f"there is no image {each['image_id']!r}")
            for part in each.get("segments_info") or [each]:
                with file.record(place):
                    _annotate(file, images[each["image_id"]], part, categories)
    yield from (image.document() for image in images.values())


def _annotate(file: ImportFile, image: Labels, each: Any, categories: dict[Any, str]) -> None:
    if "caption" in each and "category_id" not in each:
        image.add("Description", each.get("id"), "captions", text=each["caption"].strip())
        file.omit_others(each, ("id", "image_id", "caption"), "a caption")
        return
    if each["category_id"] not in categories:
        raise DocumentError(f"there is no category {each['category_id']!r}")
    box = None
    if each.get("bbox"):
        x, y, width, height = map(number, each["bbox"])
        box = image.box((x, x + width), (y, y + height))
    elif isinstance(polygons := each.get("segmentation"), list) and any(polygons):
        points = [value for polygon in polygons for value in polygon]
        box = image.box(points[::2], points[1::2])
    properties = {**(each.get("attributes") or {}), "crowd": bool(each.get("iscrowd")) or None}
    kind = categories[each["category_id"]]
    image.add(kind, each.get("id"), box=box, confidence=each.get("score"), properties=properties)
    file.omit_others(each, _OF_ANNOTATION, "an annotation")


def write(output: BinaryIO, vocabulary: Vocabulary, documents: Iterable[Document]) -> int:
    """Write the single pictures whose size is known, with the objects that have boxes."""
    images: list[dict[str, Any]] = []
    annotations: list[msgspec.Raw] = []
    categories: dict[str, dict[str, Any]] = {}
    parents = {key(name): above for name, above in BUILTIN.extended(vocabulary).types.items()}
    for document in documents:
        if document.kind != "image" or "pages" in document.properties:
            continue
        if (size := size_of(document)) is None:
            continue
        width, height = size
        images.append(
            {"id": len(images) + 1, "file_name": document.uri, "width": width, "height": height}
        )
        for each, _, _ in conceptual(document).things.values():
            if each.box is None:
                continue
            parent = next(iter(parents.get(key(each.type), ())), "")
            category = {"id": len(categories) + 1, "name": each.type, "supercategory": parent}
            x0, y0, x1, y1 = (side * of for side, of in zip(each.box, size * 2, strict=True))
            attributes = given({**(each.properties or {}), "name": each.name, "text": each.text})
            annotation = {
                "id": len(annotations) + 1,
                "image_id": len(images),
                "category_id": categories.setdefault(key(each.type), category)["id"],
                "bbox": [round(value, 3) for value in (x0, y0, x1 - x0, y1 - y0)],
                "area": round((x1 - x0) * (y1 - y0), 3),
                "iscrowd": int(bool(attributes.pop("crowd", False))),
                "segmentation": [],
            }
            annotation |= given({"score": each.confidence, "attributes": attributes})
            annotations.append(msgspec.Raw(msgspec.json.encode(annotation)))  # A quarter the size.
    whole = {"info": {}, "licenses": [], "images": images, "annotations": annotations}
    output.write(msgspec.json.encode(whole | {"categories": [*categories.values()]}) + b"\n")
    return len(images)
