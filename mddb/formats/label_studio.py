"""Label Studio's JSON: regions of pictures, video, sound and text, with choices and relations."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from msgspec.json import decode, encode

from mddb.errors import DocumentError
from mddb.formats.labels import Keyframe, Labels, around, number, tracks, turned
from mddb.formats.source import ImportFile
from mddb.model.document import Box, Document

name = "label-studio"

_KINDS = {"image": "image", "img": "image", "ocr": "image", "video": "video", "audio": "audio"}
_UPLOADED = re.compile(r"(?:^|/upload/(?:\d+/)?)[0-9a-f]{8}-([^/]+)$")
_ADDRESS = re.compile(r"(?:[a-z0-9]+:)?/\S+|\S+\.\w{2,4}")
_ANSWERS = ("choices", "taxonomy", "rating", "number", "datetime")
_OUTLINES = ("points", "rle", "radiusX", "vertices")


def accepts(file: ImportFile) -> bool:
    fields = file.json if isinstance(file.json, dict) else file.first_record
    if {"annotation_id", "annotator"} <= {*fields}:
        raise DocumentError("this is Label Studio's JSON-MIN, which drops much; export as JSON")
    return "data" in fields and bool({"annotations", "completions", "predictions"} & {*fields})


def read(file: ImportFile) -> Iterator[Document]:
    top = file.json
    for at, raw in enumerate([encode(top)] if isinstance(top, dict) else top or (), 1):
        with file.record(f"task {at}"):
            task = decode(raw)
            results = _chosen(file, task)
            file.omit("records of who annotated a task and when", bool(results))
            file.omit('"meta" of a task', bool(task.get("meta")))
            labels = _subject(file, task, results, at)
            regions, relations = defaultdict(list), []
            for position, each in enumerate(results):
                if each["type"] == "relation":
                    relations.append(each)
                else:
                    regions[each.get("id") or f"r{position}"].append(each)
            for id, parts in regions.items():
                with file.record(f"task {at}, region {id}"):
                    _region(file, labels, id, parts)
            for each in relations:
                with file.record(f"task {at}, a relation"):
                    _relate(labels, each)
            yield labels.document()


def _chosen(file: ImportFile, task: Any) -> list[Any]:
    """One set of results, since several would show each object several times."""
    given = task.get("annotations") or task.get("completions") or []
    done = [each for each in given if not each.get("was_cancelled")]
    predictions = [each for each in task.get("predictions") or () if isinstance(each, dict)]
    file.omit("cancelled annotations", len(given) - len(done))
    file.omit("drafts", len(task.get("drafts") or ()))
    file.omit("annotations besides a task's ground truth or latest", max(0, len(done) - 1))
    file.omit("predictions", max(0, len(task.get("predictions") or ()) - (not done)))
    best = max(
        reversed(done or predictions),
        key=lambda each: (bool(each.get("ground_truth")), each.get("updated_at") or ""),
        default={},
    )
    return list(best.get("result") or ())


def _subject(file: ImportFile, task: Any, results: list[Any], at: int) -> Labels:
    """What a task is about: the data that its results point to, else its first address."""
    data = dict(task["data"])
    targets = [each.get("to_name") for each in results]
    addresses = [k for k, v in data.items() if isinstance(v, str) and _ADDRESS.fullmatch(v)]
    pointed = [each for each in targets if each in data]
    field = next((k for k in pointed or (*_KINDS, *addresses) if k in addresses), None)
    if field is None:
        labels = Labels(f"{file.path.name}#{task.get('id', at)}", "text")
        for name in pointed[:1] or ["text"]:
            if isinstance(data.get(name), str):
                labels.add("Text", "text", text=data.pop(name))
    else:
        address = data.pop(field)
        address = unquote(address.partition("/local-files/?d=")[2]) or address
        kinds = (_KINDS[each] for each in (field, *targets) if each in _KINDS)
        kind = next(kinds, "image" if any("original_width" in e for e in results) else "document")
        # An upload is renamed with eight hexadecimal digits in front.
        renamed = (_UPLOADED.search(each) for each in (address, task.get("file_upload") or ""))
        originals = (unquote(match[1]) for match in renamed if match)
        names = (each for each in (address, *originals) if file.known(each, kind))
        labels = Labels(next(names, address), kind)
    labels.properties |= data
    return labels


def _region(file: ImportFile, labels: Labels, id: str, parts: list[Any]) -> None:
    """The results that share an id describe one region, or else the whole task."""
    value = {name: each for part in parts for name, each in part["value"].items()}
    kinds = [kind for name, each in value.items() if name.endswith("labels") for kind in each]
    answers = {
        part["from_name"]: found[0] if isinstance(found, list) and len(found) == 1 else found
        for part in parts
        for found in (part["value"][name] for name in _ANSWERS if name in part["value"])
    }
    text = value.get("text")
    fields: dict[str, Any] = {"text": "\n".join(text) if isinstance(text, list) else text}
    first = parts[0]
    if first.get("original_width") and first.get("original_height"):
        labels.sized(first["original_width"], first["original_height"], {})
    stretches: list[dict[str, Any]] = [{}]
    if "sequence" in value:
        stretches = list(_tracks(file, labels, value))
    elif "ranges" in value:
        fps = file.frame_rate(labels.uri)
        spans = value["ranges"]
        stretches = [{"start": (e["start"] - 1) / fps, "end": e["end"] / fps} for e in spans]
    elif "x" in value or "points" in value:
        fields["box"] = _box(value, labels)
    elif "start" in value and labels.kind in ("audio", "video"):
        fields |= {"start": number(value["start"]), "end": number(value["end"])}
    elif not kinds:
        labels.properties |= answers
        if fields["text"]:
            labels.add("Speech" if labels.kind == "audio" else "Description", id, **fields)
        file.omit(f"results of the type {first['type']}", not answers and not fields["text"])
        return
    file.omit("outlines and masks, beyond their boxes", any(each in value for each in _OUTLINES))
    properties = answers | {"labels": kinds if len(kinds) > 1 else None}
    fields |= {"confidence": first.get("score"), "properties": properties}
    if fields["text"] and "start" in fields:
        labels.say(kinds[0] if kinds and kinds[0].casefold() != "speech" else None, **fields)
        return
    for stretch in stretches:
        kind = kinds[0] if kinds else "Text" if fields["text"] else "Region"
        labels.add(kind, id, **fields, **stretch)


def _box(value: Any, labels: Labels) -> Box:
    """Shapes are given in per cent of each side, and turn in pixels."""
    if "points" in value:
        return around((x for x, _ in value["points"]), (y for _, y in value["points"]), 100, 100)
    x, y = number(value["x"]), number(value["y"])
    if "radiusX" in value:
        across, down = number(value["radiusX"]), number(value["radiusY"])
        xs, ys = (x - across, x + across), (y - down, y + down)
    elif "height" in value:
        xs, ys = (x, x + number(value["width"])), (y, y + number(value["height"]))
    else:
        xs, ys = (x, x), (y, y)
    angle = number(value.get("rotation") or 0)
    ratio = labels.properties.get("width", 1) / labels.properties.get("height", 1) if angle else 1
    corners = [(each * ratio, other) for each in xs for other in ys]
    return around(*turned(corners, (x * ratio, y), angle), 100 * ratio, 100)


def _tracks(file: ImportFile, labels: Labels, value: Any) -> Iterator[dict[str, Any]]:
    """A keyframe that is not `enabled` is the last in which the box is seen."""
    sequence = value["sequence"]
    timed = [each for each in sequence if each.get("time") and each["frame"]]
    fps = timed[-1]["frame"] / timed[-1]["time"] if timed else file.frame_rate(labels.uri)
    ends, boxes = [], []
    for each in sequence:
        boxes.append(Keyframe(max(0, each["frame"] - 1) / fps, _box(each, labels)))
        if not each.get("enabled", True):
            ends.append(Keyframe(each["frame"] / fps, None))
    last = value.get("framesCount") or sequence[-1]["frame"]
    yield from tracks([*ends, *boxes], last / fps)


def _relate(labels: Labels, each: Any) -> None:
    ends = each["from_id"], each["to_id"]
    ways = {"right": [ends], "left": [ends[::-1]], "bi": [ends, ends[::-1]]}
    for kind in each.get("labels") or ["related_to"]:
        for source, target in ways[each.get("direction", "right")]:
            labels.relate(kind, source, target)
