"""Writing MPEG-7 that is valid in the schema of 2004.

Segments, regions, entities and relations are written in the standard's own terms. Each entity also
has a `Property` for each of its fields, which `own` reads back exactly.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote

import msgspec
from lxml import etree
from msgspec.structs import astuple

from mddb.formats.conceptual import Thing, conceptual, size_of
from mddb.formats.labels import given
from mddb.formats.mpeg7.terms import INVERSES, NAMESPACE, OURS, XSI, XSI_TYPE, duration, time_point
from mddb.formats.xml import Element, legal
from mddb.model.document import Box, Document, Object, Segment, Unit
from mddb.model.lattice import Lattices
from mddb.model.presence import presence
from mddb.model.vocabulary import Vocabulary

name = "mpeg7"
suffix = ".mp7.xml"

_PREFIXES = {None: NAMESPACE, "mpeg7": NAMESPACE, "xsi": XSI}
_STANDARD = "urn:mpeg:mpeg7:cs:SemanticRelationCS:2001:"
_ENTITIES = {"person": "AgentObject", "event": "Event", "place": "SemanticPlace"}
_CONTENTS = {
    "image": ("Image", "SpatialDecomposition", "StillRegion"),
    "video": ("Video", "TemporalDecomposition", "VideoSegment"),
    "audio": ("Audio", "TemporalDecomposition", "AudioSegment"),
}
_CORNERS = {f"{{{NAMESPACE}}}dim": "2 2"}
_OTHER = ("Multimedia", "MediaSourceDecomposition", "Segment")


def write(output: BinaryIO, vocabulary: Vocabulary, documents: Iterable[Document]) -> int:
    types, count = Lattices(vocabulary).types, 0

    @cache
    def kind_of(name: str) -> str:
        return next((_ENTITIES[x] for x in types.supertypes(name) if x in _ENTITIES), "Object")

    with etree.xmlfile(output, encoding="UTF-8") as file:
        file.write_declaration()
        with file.element(f"{{{NAMESPACE}}}Mpeg7", nsmap={None: NAMESPACE}):
            declared = _description("SemanticDescriptionType")
            fields = msgspec.to_builtins(Vocabulary(vocabulary.types, vocabulary.relations))
            _bag(declared, "vocabulary", "vocabulary", fields, tag="Semantics")
            file.write("\n", declared, pretty_print=True)
            for count, document in enumerate(documents, 1):
                file.write(_Writer(document, count, kind_of).description(), pretty_print=True)
    output.write(b"\n")
    return count


def _description(kind: str) -> Element:
    return etree.Element(f"{{{NAMESPACE}}}Description", {XSI_TYPE: kind}, _PREFIXES)


def _add(parent: Element, path: str, text: str | None = None, **attributes: str) -> Element:
    """Add a chain of elements, and give the last, which has the text and the attributes.

    Their tags are bare, which is quicker: once written, they are in the default namespace.
    """
    for tag in path.split("/"):
        parent = etree.SubElement(parent, tag)
    if text is not None:
        parent.text = legal(text)
    for attribute, value in attributes.items():
        parent.set(XSI_TYPE if attribute == "xsi" else attribute, value)
    return parent


def _bag(
    parent: Element, role: str, label: str, fields: Mapping[str, Any], tag: str = "Semantic"
) -> Element:
    bag = _add(parent, tag)
    _add(_add(bag, "Label", href=OURS + role), "Name", label)
    _properties(bag, fields)
    return bag


def _properties(element: Element, fields: Mapping[str, Any]) -> None:
    for field, value in fields.items():
        text = msgspec.json.encode(value).decode()
        # JSON escapes the ASCII that XML cannot hold, and `json` also escapes all beyond ASCII.
        held = text if text.isascii() or legal(text) == text else json.dumps(value)
        term = etree.SubElement(element, "Property", href=OURS + field)
        etree.SubElement(term, "Definition").text = held


def _without(value: object, *names: str) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(value)
    for each in names:
        fields.pop(each, None)
    return fields


def _time(parent: Element, start: float, end: float | None) -> None:
    time = _add(parent, "MediaTime")
    _add(time, "MediaTimePoint", time_point(start))
    if end is not None and end < float("inf"):
        _add(time, "MediaDuration", duration(end - start))


class _Writer:
    def __init__(self, document: Document, number: int, kind_of: Callable[[str], str]) -> None:
        self._document, self._kind_of, self._size = document, kind_of, size_of(document)
        sure = ((u.id, each.id) for u in document.units for each in u.objects if not each.doubtful)
        self._ids = {each: f"d{number}o{at}" for at, each in enumerate(sure, 1)}
        self._units: dict[str | None, list[tuple[int, Unit]]] = defaultdict(list)
        for position, unit in enumerate(document.units):
            self._units[unit.segment].append((position, unit))
        self._seen: dict[str, list[Thing]] = defaultdict(list)
        for thing in conceptual(document).things.values() if self._size else ():
            if thing.object.box or thing.object.track:
                self._seen[thing.segment.id].append(thing)

    def description(self) -> Element:
        document, description = self._document, _description("ContentEntityType")
        content, decomposition, part = _CONTENTS.get(document.kind, _OTHER)
        root = _add(_add(description, "MultimediaContent", xsi=f"{content}Type"), content)
        self._media(root)
        about = {"uri": document.uri, "kind": document.kind, "properties": document.properties}
        bag = _bag(root, "document", Path(document.uri).name, about)
        graph = _add(bag, "Graph")
        for each in document.mappings:
            source, target = (self._refer(x.unit, x.objects) for x in (each.source, each.target))
            if source and target:
                kind = OURS + ("same" if each.same else "mapping")
                _add(graph, "Relation", type=kind, source=source, target=target)
        length = document.properties.get("duration")
        has_length = isinstance(length, int | float) and length > 0
        self._segment(root, content, Segment("", start=0.0 if has_length else None, end=length))
        parts = _add(root, decomposition) if document.segments else root
        for segment in document.segments:
            element, form = _add(parts, part), part
            if part == "Segment":
                form = "StillRegion" if segment.start is None else "VideoSegment"
                element.set(XSI_TYPE, f"{form}Type")
            _bag(element, "segment", segment.id, _without(segment))
            self._segment(element, form, segment)
        return description

    def _media(self, root: Element) -> None:
        document, profile = self._document, _add(root, "MediaInformation/MediaProfile")
        if self._size:
            form = _add(profile, "MediaFormat")
            _add(form, "Content", href=OURS + quote(document.kind, safe=""))
            width, height = map(str, self._size)
            _add(form, "VisualCoding/Frame", width=width, height=height)
        instance, path = _add(profile, "MediaInstance"), Path(document.uri)
        _add(instance, "InstanceIdentifier")
        is_address = document.uri.startswith(("http://", "https://"))
        uri = quote(document.uri, safe=":/?=&%" if is_address else "/")
        _add(instance, "MediaLocator/MediaUri", path.as_uri() if path.is_absolute() else uri)
        if isinstance(title := document.properties.get("title"), str):
            _add(root, "CreationInformation/Creation/Title", title)

    def _refer(self, unit: str, objects: Iterable[str]) -> str:
        return " ".join(
            f"#{self._ids[unit, each]}" for each in objects if (unit, each) in self._ids
        )

    def _segment(self, element: Element, form: str, segment: Segment) -> None:
        for position, unit in self._units[segment.id or None]:
            self._unit(element, position, unit)
        if segment.start is not None and form.startswith(("Video", "Audio")):
            _time(element, segment.start, segment.end)
        if (things := self._seen[segment.id]) and form.startswith(("Image", "Still", "Video")):
            moving = form.startswith("Video")
            parts = _add(
                element, "SpatioTemporalDecomposition" if moving else "SpatialDecomposition"
            )
            for thing in things:
                self._region(parts, thing, moving)

    def _unit(self, parent: Element, position: int, unit: Unit) -> None:
        fields = given({"id": unit.id, "layer": unit.layer, "segment": unit.segment})
        bag = _bag(parent, "unit", unit.id, {**fields, "position": position})
        for each in unit.objects:
            if id := self._ids.get((unit.id, each.id)):
                self._entity(bag, id, each)
        graph = _add(bag, "Graph") if unit.relations else bag
        for relation in unit.relations:
            source, target = (self._refer(unit.id, x) for x in (relation.sources, relation.targets))
            is_standard = relation.type in INVERSES or relation.type in INVERSES.values()
            kind = (_STANDARD if is_standard else f"{OURS}relation:") + quote(
                relation.type, safe=""
            )
            strength = {"strength": repr(relation.degree)} if relation.degree < 1 else {}
            if source and target:
                _add(graph, "Relation", type=kind, source=source, target=target, **strength)

    def _entity(self, bag: Element, id: str, each: Object) -> None:
        kind = self._kind_of(each.type)
        entity = _add(bag, "SemanticBase", xsi=f"{kind}Type", id=id)
        for label in filter(None, (each.name, each.type)):
            _add(entity, "Label/Name", label)
        if each.text:
            _add(entity, "Definition/FreeTextAnnotation", each.text)
        is_whole = each.text and legal(each.text) == each.text
        _properties(entity, _without(each, "text" if is_whole else ""))
        if kind == "AgentObject":
            _add(_add(entity, "Agent", xsi="PersonType"), "Name/GivenName", each.name or "")

    def _region(self, parent: Element, thing: Thing, moving: bool) -> None:
        each = thing.object
        pieces = [piece for piece in presence(each, thing.segment).pieces if piece.box]
        region = _add(parent, "MovingRegion" if moving else "StillRegion")
        target = self._refer(thing.unit.id, [each.id])
        _add(region, "Relation", type=f"{_STANDARD}depicts", target=target)
        locator = region
        for at, (start, end, box) in enumerate(map(astuple, pieces if moving else pieces[:1])):
            if moving and box:
                locator = locator if at else _add(region, "SpatioTemporalLocator")
                path = _add(locator, "ParameterTrajectory", motionModel="still")
                _time(path, max(start, 0.0), end)
                self._box(_add(path, "InitialRegion"), box)
            elif box:
                self._box(_add(region, "SpatialLocator"), box)

    def _box(self, locator: Element, box: Box) -> None:
        (x0, y0, x1, y1), (width, height) = box, self._size or (0, 0)
        sides = f"{round(x0 * width)} {round(y0 * height)} {round(x1 * width)} {round(y1 * height)}"
        etree.SubElement(locator, "Box", _CORNERS).text = sides
