"""What an annotation file says of one piece of media, gathered into a document."""

from __future__ import annotations

import itertools
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from mddb.errors import DocumentError
from mddb.model.document import Box, Document, Object, Relation, TrackRow, Unit
from mddb.model.vocabulary import key

_TRACK_STEP = 0.2
"""Seconds between the boxes that are filled in where a tool moves a box between two keyframes."""
_MOST_STEPS = 500
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+][0-9]{1,2})?")


class Labels:
    """Objects and relations in semantic units. `uri` is the name that the file gives the media."""

    def __init__(self, uri: str, kind: str, **properties: Any) -> None:
        if not isinstance(uri, str) or not uri.strip():
            raise DocumentError("it does not name the file that it describes")
        self.uri, self.kind = uri.strip(), kind
        self.properties = given(properties)
        self._objects: dict[str, dict[str, Object]] = defaultdict(dict)
        self._relations: dict[str, dict[Relation, None]] = defaultdict(dict)

    def sized(self, width: Any, height: Any, known: Mapping[str, Any]) -> None:
        """Set the size that pixels are counted in: as the file says, else as the media has it."""
        size = [number(each or 0) for each in (width, height)]
        if min(size) <= 0:
            size = [known.get("width") or 0, known.get("height") or 0]
        if min(size) > 0:
            self.properties |= {"width": round(size[0]), "height": round(size[1])}

    def box(self, xs: Iterable[Any], ys: Iterable[Any]) -> Box:
        """The box around some pixels."""
        if "width" not in self.properties or "height" not in self.properties:
            raise DocumentError(f"the size of {self.uri} is not given; ingest it first")
        return around(xs, ys, self.properties["width"], self.properties["height"])

    def add(self, type: str, id: object = None, unit: str = "labels", **fields: Any) -> str:
        """Add an object, and give its id: `id` where that is free."""
        objects = self._objects[unit]
        spare = (f"o{each}" for each in itertools.count(len(objects) + 1))
        wanted = itertools.chain([] if id in (None, "") else [str(id)], spare)
        free = next(each for each in wanted if each not in objects)
        properties = given(fields.pop("properties", {}))
        for field in "name", "text":
            if not fields.get(field) and isinstance(properties.get(field), str):
                fields[field] = properties.pop(field)
        each = Object(free, label(type), properties=properties or None, **given(fields))
        if (each.start or 0) < 0 or (each.end is not None and each.end < (each.start or 0)):
            raise DocumentError(f"it runs from {each.start} to {each.end} seconds")
        if each.confidence is not None and not 0 <= each.confidence <= 1:
            raise DocumentError(f"its confidence is {each.confidence}, and must be from 0 to 1")
        objects[free] = each
        return free

    def has(self, id: object, unit: str = "labels") -> bool:
        return str(id) in self._objects[unit]

    def relate(self, type: str, source: object, target: object, unit: str = "labels") -> None:
        for end in source, target:
            if not self.has(end, unit):
                raise DocumentError(f'it relates the missing object "{end}"')
        self._relations[unit][Relation(label(type), (str(source),), (str(target),))] = None

    def say(self, speaker: str | None, **fields: Any) -> None:
        """Add speech, in the form that subtitles have."""
        speech = self.add("Speech", unit="speech", **fields)
        if speaker:
            if not self.has(person := f"speaker {speaker}", "speech"):
                self.add("Person", person, "speech", name=speaker)
            self.relate("says", person, speech, "speech")

    def document(self) -> Document:
        units = [
            Unit(name, "semantic", None, tuple(objects.values()), tuple(self._relations[name]))
            for name, objects in self._objects.items()
            if objects
        ]
        return Document(self.uri, self.kind, self.properties, units=tuple(units))


def given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: each for name, each in fields.items() if each not in (None, "", [], {})}


def label(name: object) -> str:
    if not isinstance(name, str) or not key(name):
        raise DocumentError("it has no label")
    return unicodedata.normalize("NFC", name.strip())


def number(value: Any) -> float:
    try:
        if math.isfinite(found := float(value)):
            return found
    except (TypeError, ValueError):
        pass
    raise DocumentError("a number is missing" if value is None else f"{value!r} is not a number")


def scalar(text: str | None) -> str | float | bool | None:
    """Text as the number or truth value that it plainly spells. `007` stays text."""
    text = (text or "").strip()
    if match := _NUMBER.fullmatch(text):
        return float(text) if match[2] or match[3] else int(text)
    return {"true": True, "false": False, "": None}.get(text.casefold(), text)


def around(xs: Iterable[Any], ys: Iterable[Any], width: float, height: float) -> Box:
    """The part of a picture that holds some points, as fractions."""
    across, down = [number(x) / width for x in xs], [number(y) / height for y in ys]
    if not across or not down:
        raise DocumentError("its shape has no points")
    if min(across) > 1 or min(down) > 1 or max(across) < 0 or max(down) < 0:
        raise DocumentError(f"its box lies outside the picture of {width:g} x {height:g}")
    return max(0.0, min(across)), max(0.0, min(down)), min(1.0, max(across)), min(1.0, max(down))


def turned(
    points: Iterable[tuple[float, float]], pivot: tuple[float, float], degrees: float
) -> tuple[list[float], list[float]]:
    """The xs and ys of some points, turned clockwise."""
    centre, angle = complex(*pivot), math.radians(degrees)
    moved = [complex(*each) for each in points]
    if degrees:
        moved = [
            centre + (each - centre) * complex(math.cos(angle), math.sin(angle)) for each in moved
        ]
    return [each.real for each in moved], [each.imag for each in moved]


class Keyframe(NamedTuple):
    time: float
    box: Box | None
    """`None` from when the object is gone."""


def tracks(keyframes: Sequence[Keyframe], end: float) -> Iterable[dict[str, Any]]:
    """The fields of an object for each stretch in which it is seen, moving between keyframes."""
    frames = [*sorted({each.time: each for each in keyframes}.values()), Keyframe(end, None)]
    rows: list[TrackRow] = []
    for (time, box), (then, later) in itertools.pairwise(frames):
        if box is None:
            continue
        moves = later is not None and later != box
        steps = min(max(1, round((then - time) / _TRACK_STEP)), _MOST_STEPS) if moves else 1
        for share in (step / steps for step in range(steps)):
            x0, y0, x1, y1 = (
                round(a + (b - a) * share, 6) for a, b in zip(box, later or box, strict=True)
            )
            if not rows or rows[-1][1:] != (x0, y0, x1, y1):
                rows.append((time + (then - time) * share, x0, y0, x1, y1))
        if later is None:
            yield {"start": rows[0][0], "end": max(then, time), "track": tuple(rows)}
            rows = []
