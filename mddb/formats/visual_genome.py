"""Visual Genome's objects, attributes, relationships, regions and scene graphs, and GQA's."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from msgspec.json import decode

from mddb.formats.labels import Labels, around, number
from mddb.formats.source import ImportFile
from mddb.model.document import Box, Document

name = "visual-genome"

_PARTS = ("objects", "attributes", "relationships", "regions")
_SIDES = (500, 800, 1024, 1280)
"""The usual lengths of a picture's longer side in this data set."""
_OF_IMAGE = ("image_url", "url", "coco_id", "flickr_id", "location", "weather")
_OF_OBJECT = ("object_id", "name", "names", "synsets", "attributes", "relations", *"xywh")
_OF_RELATION = ("predicate", "subject", "object", "subject_id", "object_id", "relationship_id")
_OF_REGION = (*_PARTS, "region_id", "image_id", "id", "phrase", "x", "y", "width", "height")


def accepts(file: ImportFile) -> bool:
    if isinstance(file.json, dict):
        first = decode(next(iter(file.json.values()), b"0"))
        return isinstance(first, dict) and isinstance(first.get("objects"), dict)
    fields = {*file.first_record}
    listed = fields & {*_PARTS} or {"url", "width", "height"} <= fields
    return bool(fields & {"image_id", "id"} and listed)


def read(file: ImportFile) -> Iterator[Document]:
    top = file.json or []
    for at, raw in top.items() if isinstance(top, dict) else enumerate(top, 1):
        with file.record(f"record {at}"):
            record = decode(raw)
            if isinstance(top, dict):
                record = _from_gqa(at, record)
            yield _Image(file, record).labels.document()


def _from_gqa(image: object, record: Any) -> dict[str, Any]:
    objects = [{**each, "object_id": id} for id, each in record["objects"].items()]
    relationships = [
        {"subject_id": each["object_id"], "predicate": link["name"], "object_id": link["object"]}
        for each in objects
        for link in each.get("relations", ())
    ]
    return {**record, "image_id": image, "objects": objects, "relationships": relationships}


class _Image:
    def __init__(self, file: ImportFile, record: Any) -> None:
        self._file = file
        picture = f"{record['image_id'] if 'image_id' in record else record['id']}.jpg"
        self.labels = Labels(picture, "image", **{name: record.get(name) for name in _OF_IMAGE})
        file.omit_others(
            record, (*_PARTS, *_OF_IMAGE, "id", "image_id", "width", "height"), "an image"
        )
        regions = record.get("regions", [])
        holders = [record, *regions]
        links = [each for holder in holders for each in holder.get("relationships", ())]
        objects: dict[Any, dict[str, Any]] = {}
        for each in itertools.chain(
            (each for holder in holders for part in _PARTS[:2] for each in holder.get(part, ())),
            (link[end] for link in links for end in ("subject", "object") if end in link),
        ):
            objects[each["object_id"]] = each | objects.get(each["object_id"], {})
        self._frame(record, [*objects.values(), *regions])
        for id, each in objects.items():
            with file.record(f"{picture}, object {id}"):
                self._object(id, each)
        for link in links:
            with file.record(f"{picture}, relationship {link.get('relationship_id', '')}"):
                ends = [
                    link[end]["object_id"] if end in link else link[f"{end}_id"]
                    for end in ("subject", "object")
                ]
                self.labels.relate(link["predicate"].lower(), ends[0], ends[1])
                file.omit_others(link, _OF_RELATION, "a relationship")
        for each in regions:
            with file.record(f"{picture}, region {each.get('region_id', '')}"):
                fields = {"text": each["phrase"].strip(), "box": self._box(each)}
                self.labels.add("Description", each.get("region_id"), "regions", **fields)
                file.omit_others(each, _OF_REGION, "a region")

    def _frame(self, record: Any, boxed: list[Any]) -> None:
        """Most of these files give pixels and no size. Any frame keeps directions and contact."""
        known, properties = self._file.known(self.labels.uri, "image"), self.labels.properties
        self.labels.sized(record.get("width"), record.get("height"), known)
        if "width" in properties:
            self._size = properties["width"], properties["height"]
            return
        reach = max((max(*xs, *ys) for xs, ys in map(_pixels, boxed)), default=0)
        sides = [known.get("assumed_side") or 0, *_SIDES]
        side = next((each for each in sides if each and reach <= each * 1.02), reach)
        self._size = side, side
        properties["assumed_side"] = side
        self._file.note(
            "a picture's size is unknown, so its boxes are placed in a square frame and near and "
            "far are rough; for exact boxes, ingest the pictures or import image_data.json first"
        )

    def _box(self, each: Any) -> Box:
        return around(*_pixels(each), *self._size)

    def _object(self, id: object, each: Any) -> None:
        kind, *others = each.get("names") or [each.get("name")]
        properties = {
            "synset": " ".join(each.get("synsets") or ()),
            "attributes": ", ".join(word.strip() for word in each.get("attributes") or ()),
            "other_names": ", ".join(others),
        }
        self.labels.add(kind, id, box=self._box(each), properties=properties)
        self._file.omit_others(each, _OF_OBJECT, "an object")


def _pixels(each: Any) -> tuple[tuple[float, float], tuple[float, float]]:
    x, y = number(each["x"]), number(each["y"])
    width, height = (number(each.get(side[0], each.get(side))) for side in ("width", "height"))
    return (x, x + width), (y, y + height)
