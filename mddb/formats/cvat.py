"""CVAT's XML 1.1: shapes and tags of pictures, and tracks in video."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from mddb.errors import DocumentError
from mddb.formats.labels import Keyframe, Labels, number, scalar, tracks, turned
from mddb.formats.source import ImportFile
from mddb.formats.xml import Element, Xml
from mddb.model.document import Box, Document

name = "cvat"

_SHAPES = ("box", "polygon", "polyline", "points", "ellipse", "cuboid", "mask", "skeleton", "tag")


def accepts(file: ImportFile) -> bool:
    root = file.xml.root if file.xml else None
    parts = ("version", "meta", "image", "track")
    return root is not None and root.tag == "annotations" and any(e.tag in parts for e in root)


def read(file: ImportFile) -> Iterator[Document]:
    if not (xml := file.xml):
        return
    xml.one(xml.root, "version")
    for element in xml.all(xml.root, "image"):
        with file.record(f"line {element.sourceline}"):
            image = Labels(element.get("name", ""), "image", subset=element.get("subset"))
            image.sized(element.get("width"), element.get("height"), file.known(image.uri, "image"))
            for shape in (each for each in element if each.tag in _SHAPES):
                with file.record(f"line {shape.sourceline}"):
                    box, properties = _box(file, xml, image, shape), _properties(xml, shape)
                    image.add(shape.get("label", ""), box=box, properties=properties)
            yield image.document()
    by_task: dict[str | None, list[Element]] = defaultdict(list)
    for track in xml.all(xml.root, "track"):
        by_task[track.get("task_id")].append(track)
    tasks = {each.findtext("id"): each for each in xml.root.iterfind("meta//tasks/task")}
    for task, found in by_task.items():
        with file.record(f"task {task}" if task else ""):
            if len(tasks) > 1:
                raise DocumentError("frames run on from task to task here; export each task alone")
            yield _video(file, xml, found)


def _video(file: ImportFile, xml: Xml, found: list[Element]) -> Document:
    root = xml.root
    names = [xml.text(root, path) for path in ("meta//source", "meta//task/name")]
    video = Labels(next(filter(None, names), file.stem), "video")
    known = file.known(video.uri, "video")
    size = (xml.text(root, f"meta//original_size/{side}") for side in ("width", "height"))
    video.sized(next(size), next(size), known)
    fps = file.frame_rate(video.uri)
    for track in found:
        with file.record(f"line {track.sourceline}"):
            shapes = [each for each in track if each.tag in _SHAPES]
            frames, values = [], defaultdict(list)
            for shape in shapes:
                time, properties = number(shape.get("frame")) / fps, _properties(xml, shape)
                seen = shape.get("outside") != "1"
                frames.append(Keyframe(time, _box(file, xml, video, shape) if seen else None))
                for name, value in properties.items() if seen else ():
                    values[name].append(value)
            steady = {name: all[0] for name, all in values.items() if len(set(all)) == 1}
            file.omit("attributes that change along a track", len(values) - len(steady))
            for fields in tracks(frames, max(each.time for each in frames) + 1 / fps):
                properties = steady | {"track_id": scalar(track.get("id"))}
                video.add(track.get("label", ""), properties=properties, **fields)
    return video.document()


def _properties(xml: Xml, shape: Element) -> dict[str, Any]:
    xml.mark(shape)
    found = {
        each.get("name", "attribute"): scalar(each.text) for each in xml.all(shape, "attribute")
    }
    if (occluded := shape.get("occluded")) is not None:
        found["occluded"] = occluded == "1"
    return found | {"group_id": scalar(shape.get("group_id"))}


def _box(file: ImportFile, xml: Xml, labels: Labels, shape: Element) -> Box | None:
    def numbers(*names: str) -> list[float]:
        return [number(shape.get(each)) for each in names]

    if shape.tag == "tag":
        return None
    file.omit(f"the outline of a {shape.tag!s}, beyond its box", shape.tag != "box")
    if shape.tag == "box":
        x0, y0, x1, y1 = numbers("xtl", "ytl", "xbr", "ybr")
    elif shape.tag == "ellipse":
        x, y, across, down = numbers("cx", "cy", "rx", "ry")
        x0, y0, x1, y1 = x - across, y - down, x + across, y + down
    elif shape.tag == "mask":
        x0, y0, width, height = numbers("left", "top", "width", "height")
        x1, y1 = x0 + width, y0 + height
    elif shape.tag == "cuboid":
        corners = [corner + face for corner in ("tl", "bl", "tr", "br") for face in "12"]
        return labels.box(*(numbers(*(axis + each for each in corners)) for axis in "xy"))
    else:
        parts = [each for each in xml.all(shape, "points") if each.get("outside") != "1"] or [shape]
        points = [p.split(",") for each in parts for p in each.get("points", "").split(";")]
        return labels.box((x for x, _ in points), (y for _, y in points))
    centre, angle = ((x0 + x1) / 2, (y0 + y1) / 2), number(shape.get("rotation", 0))
    return labels.box(*turned([(x0, y0), (x1, y0), (x0, y1), (x1, y1)], centre, angle))
