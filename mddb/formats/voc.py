"""Pascal VOC: the boxes of one picture."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath

from mddb.formats.labels import Labels, scalar
from mddb.formats.source import ImportFile
from mddb.formats.xml import Element, Xml
from mddb.model.document import Document

name = "voc"


def accepts(file: ImportFile) -> bool:
    return bool(file.xml and file.xml.root.tag == "annotation")


def read(file: ImportFile) -> Iterator[Document]:
    if not (xml := file.xml):
        return
    root = xml.root
    picture = xml.text(root, "filename") or file.stem
    # Pictures are often renamed with their annotation files, which keep the old name inside.
    if PurePath(picture).stem != file.stem and not file.known(picture, "image"):
        picture = file.stem if file.known(file.stem, "image") else picture
    image = Labels(picture, "image")
    size = xml.text(root, "size/width"), xml.text(root, "size/height")
    image.sized(*size, file.known(picture, "image"))
    for each in xml.all(root, "object"):
        with file.record(f"line {each.sourceline}"):
            whole = _add(xml, image, each)
            for part in xml.all(each, "part"):
                image.relate("part_of", _add(xml, image, part), whole)
    yield image.document()


def _add(xml: Xml, image: Labels, each: Element) -> str:
    box = None
    if (sides := xml.one(each, "bndbox")) is not None:
        x0, y0, x1, y1 = (xml.text(sides, side) for side in ("xmin", "ymin", "xmax", "ymax"))
        box = image.box((x0, x1), (y0, y1))
    properties = {
        xml.text(attribute, "name") or "attribute": scalar(xml.text(attribute, "value"))
        for attribute in xml.all(each, "attributes/attribute")
    }
    for flag in "truncated", "difficult", "occluded":
        if (value := scalar(xml.text(each, flag))) is not None:
            properties[flag] = bool(value)
    for action in xml.all(each, "actions/*"):
        properties[str(action.tag)] = bool(scalar(action.text))
    if (pose := xml.text(each, "pose")) != "Unspecified":
        properties["pose"] = pose
    return image.add(xml.text(each, "name") or "", box=box, properties=properties)
