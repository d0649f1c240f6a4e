"""Reading MPEG-7 descriptions, in either namespace: segments, regions, semantics and relations."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from mddb.errors import DocumentError
from mddb.formats.labels import Labels, number
from mddb.formats.mpeg7 import own
from mddb.formats.mpeg7.terms import INVERSES, pixels, span, term, xsi_type
from mddb.formats.source import ImportFile
from mddb.formats.xml import Element, Xml
from mddb.model.document import Document, Mapping, Members, Relation, Segment
from mddb.model.vocabulary import RelationType, Vocabulary

name = "mpeg7"

_KINDS = {"Image": "image", "Video": "video", "AudioVisual": "video", "Audio": "audio"}
_REGION = re.compile("Region|VideoText|ImageText")
_SPOKEN = re.compile("caption|subtitle|transcri|speech", re.IGNORECASE)
_ANSWERS = {
    "Who": "Person",
    "WhatObject": "Object",
    "WhatAction": "Event",
    "Where": "Place",
    "When": "Time",
    "Why": "Reason",
    "How": "Manner",
}
_NESTED = {"Object": "", "Event": "", "SemanticPlace": "location", "SemanticTime": "time"}
_ABOUT = {
    "title": "Creation/Title",
    "abstract": "Creation/Abstract/FreeTextAnnotation",
    "date": "Creation/CreationCoordinates/Date/TimePoint",
    "place": "Creation/CreationCoordinates/Location/Name",
    "copyright": "Creation/CopyrightString",
    "genre": "Classification/Genre/Name",
    "language": "Classification/Language",
}


def accepts(file: ImportFile) -> bool:
    return bool(file.xml and file.xml.root.tag == "Mpeg7")


def read(file: ImportFile) -> Iterator[Document | Vocabulary]:
    if not (xml := file.xml):
        return
    if declared := own.vocabulary(xml):
        yield declared
    roots = [each for each in xml.all(xml.root, "*/MultimediaContent/*") if each.tag != "Header"]
    bags = [each for each in xml.all(xml.root, "Description/Semantics") if not own.role(each)]
    for unit in xml.all(xml.root, "DescriptionUnit"):
        (roots if re.search("Segment|Region", xsi_type(unit)) else bags).append(unit)
    graphs = xml.all(xml.root, "Description/Relationships")
    if bags and len(roots) != 1:
        roots.append(xml.root)
    for at, root in enumerate(roots, 1):
        with file.record(f"line {root.sourceline}"):
            if ours := own.document(xml, root):
                yield ours
                continue
            several = f"#{root.get('id', at)}" if len(roots) > 1 and root is not xml.root else ""
            reader = _Reader(file, xml, root, several)
            is_last = at == len(roots)
            document = reader.document(bags if is_last else [], graphs if is_last else [])
            yield reader.vocabulary
            yield document


class _Place(NamedTuple):
    """Where things that are found belong: a segment, or a time in none, and perhaps a region."""

    segment: str | None = None
    start: float | None = None
    end: float | None = None
    region: str | None = None

    def unit(self, layer: str) -> str:
        return f"{self.segment}/{layer}" if self.segment else layer


class _Reader:
    def __init__(self, file: ImportFile, xml: Xml, root: Element, several: str) -> None:
        self._file, self._xml, self._root = file, xml, root
        self.vocabulary = Vocabulary()
        self._segments: dict[str, Segment] = {}
        self._places: dict[str, _Place] = {}
        self._objects: dict[str, tuple[str, dict[str, Any]]] = {}
        self._copies: dict[tuple[str, str], str] = {}
        self._links: list[tuple[Element, str | None]] = []
        self._relations: dict[str, list[Relation]] = defaultdict(list)
        self._mappings: list[Mapping] = []
        self._units: dict[str, _Place] = {}
        self._origin = 0.0
        self._labels = self._media(several)

    def _media(self, several: str) -> Labels:
        xml, root, file = self._xml, self._root, self._file
        profiles = root.findall("MediaInformation/MediaProfile")
        profile = max(profiles, key=lambda each: each.get("master") == "true", default=root)
        kind = _KINDS.get(str(root.tag), "graph" if root is xml.root else "document")
        uri = (
            xml.text(profile, "MediaInstance/MediaLocator/MediaUri")
            or xml.text(root, "MediaLocator/MediaUri")
            or (file.uri + several if several else None)
            or xml.text(xml.root, "DescriptionMetadata/PrivateIdentifier")
            or file.subject()
        )
        about = {name: xml.text(root, f"CreationInformation/{p}") for name, p in _ABOUT.items()}
        creators = xml.all(root, "CreationInformation/Creation/Creator/Agent")
        labels = Labels(uri, kind, **about, creator=", ".join(map(self._agent, creators)))
        frame = xml.one(profile, "MediaFormat/VisualCoding/Frame")
        given = {} if frame is None else dict(frame.attrib)
        labels.sized(given.get("width"), given.get("height"), file.known(uri, kind))
        if given.get("rate"):
            labels.properties["fps"] = number(given["rate"])
        if (time := xml.one(root, "MediaTime")) is not None and (found := span(xml, time, 0, 0)):
            self._origin = found[0]
            if found[1] and found[1] > found[0]:
                labels.properties["duration"] = round(found[1] - found[0], 6)
        return labels

    def _agent(self, agent: Element) -> str:
        parts = (self._xml.text(agent, f"Name{p}") for p in ("", "/GivenName", "/FamilyName"))
        return " ".join(filter(None, parts))

    def document(self, bags: list[Element], graphs: list[Element]) -> Document:
        self._contents(self._root, _Place(), None)
        for bag in bags:
            self._bag(bag, _Place())
        self._links += [(each, None) for g in graphs for each in self._xml.all(g, "Relation")]
        nodes = {
            each.get("id"): each.get("idref") or each.get("href", "")
            for each in self._xml.all(self._root, ".//Graph/Node")
        }
        for link, owner in self._links:
            with self._file.record(f"line {link.sourceline}"):
                self._link(link, owner, nodes)
        document = self._labels.document()
        units = (
            replace(
                unit,
                layer="structural" if unit.id.endswith("regions") else "semantic",
                segment=self._units[unit.id].segment,
                relations=tuple(dict.fromkeys(self._relations[unit.id])),
            )
            for unit in document.units
        )
        segments, mappings = tuple(self._segments.values()), tuple(dict.fromkeys(self._mappings))
        return replace(document, segments=segments, units=tuple(units), mappings=mappings)

    def _add(self, kind: str, place: _Place, id: str | None, layer: str, **fields: Any) -> str:
        """Add an object under a name that is unique in the description."""
        unit = place.unit(layer)
        if not place.segment:
            fields = {"start": place.start, "end": place.end, **fields}
        while not id or id in self._objects:
            id = f"{id or 'o'}.{len(self._objects) + 1}"
        self._labels.add(kind, id, unit, **fields)
        self._units[unit], self._objects[id] = place, (unit, {"type": kind, **fields})
        if place.region and layer != "regions":
            self._map(place.region, id)
        return id

    def _map(self, source: str, target: str) -> None:
        this, that = (Members(self._objects[each][0], (each,)) for each in (source, target))
        self._mappings.append(Mapping(this, that))

    def _relate(self, kind: str, source: str, target: str, degree: float = 1.0) -> None:
        self._relations[self._objects[source][0]].append(
            Relation(kind, (source,), (target,), degree)
        )
        for forward, backward in INVERSES.items():
            if kind in (forward, backward):
                self.vocabulary.relations[forward] = RelationType(inverse=backward)

    def _contents(self, element: Element, place: _Place, scene: str | None) -> None:
        """The annotations and the parts of a segment or a region."""
        xml = self._xml
        if id := place.region or element.get("id"):
            self._places[id] = place
        for annotation in xml.all(element, "TextAnnotation"):
            self._annotation(annotation, place)
        for bag in xml.all(element, "Semantic"):
            self._bag(bag, place)
        self._links += [(each, id) for each in xml.all(element, "Relation")]
        for part in _parts(element):
            xml.mark(part)
            with self._file.record(f"line {part.sourceline}"):
                if _is_region(part):
                    self._region(part, place)
                else:
                    self._segment(part, place, scene)

    def _span(
        self, element: Element, path: str, place: _Place
    ) -> tuple[float, float | None] | None:
        time = element.find(path)
        return None if time is None else span(self._xml, time, self._origin, place.start or 0)

    def _segment(self, element: Element, place: _Place, scene: str | None) -> None:
        """The finest segments are places to jump to, and the one around them is their scene."""
        start, end = self._span(element, "MediaTime", place) or (place.start, place.end)
        id = element.get("id") or f"s{len(self._segments) + 1}"
        if any(not _is_region(each) for each in _parts(element)):
            self._contents(element, _Place(None, start, end), id)
            return
        while id in self._segments:
            id += "+"
        kind = "shot" if self._labels.kind == "video" else "segment"
        self._segments[id] = Segment(id, kind, start, end, scene=scene)
        self._contents(element, _Place(id, start, end), None)

    def _region(self, element: Element, place: _Place) -> None:
        xml, fields = self._xml, dict[str, Any]()
        text = xml.text(element, "Text")
        fields["text"] = text or "\n".join(xml.texts(element, "TextAnnotation/FreeTextAnnotation"))
        locators = [each for each in element if re.search("Spati.*(Locator|Mask)", str(each.tag))]
        moves = [each for part in locators for each in part.iter("ParameterTrajectory")]
        spans = [self._span(part, ".//MediaTime", place) for part in (*locators, *moves)]
        if timed := [each for each in (self._span(element, ".", place), *spans) if each]:
            fields["start"] = min(start for start, _ in timed)
            fields["end"] = max(start if end is None else end for start, end in timed)
        shapes = [(each, pixels(xml, each)) for each in moves or locators]
        shapes = [(each, points) for each, points in shapes if points[0]]
        if shapes and "width" not in self._labels.properties:
            self._file.omit("the box of a region, as the size of its picture is not known")
        elif len(moves) > 1:
            rows = {
                found[0]: self._labels.box(*points)
                for each, points in shapes
                if (found := self._span(each, "MediaTime", place))
            }
            fields["track"] = tuple((time, *rows[time]) for time in sorted(rows)) or None
        elif shapes:
            fields["box"] = self._labels.box(*shapes[0][1])
        outer = place._replace(region=None)
        id = self._add("Text" if text else "Region", outer, element.get("id"), "regions", **fields)
        if place.region:
            self._relate("part_of", id, place.region)
        self._contents(element, place._replace(region=id), None)

    def _annotation(self, annotation: Element, place: _Place) -> None:
        xml, given = self._xml, annotation.get("confidence")
        # Tools that have no confidence to give write 0.
        confidence = number(given) or None if given else None

        def add(kind: str, **fields: Any) -> None:
            self._add(kind, place, None, "semantics", confidence=confidence, **fields)

        names = " ".join(f"{e.get('id')} {e.get('criteria')}" for e in annotation.iterancestors())
        for text in () if place.region else xml.texts(annotation, "FreeTextAnnotation"):
            if place.start is not None and _SPOKEN.search(names):
                add("Speech", text=text, start=place.start, end=place.end)
            else:
                add("Description", text=text)
        for text in xml.texts(annotation, "KeywordAnnotation/Keyword"):
            add("Keyword", name=text, text=text)
        for tag, kind in _ANSWERS.items():
            for text in xml.texts(annotation, f"StructuredAnnotation/{tag}/Name"):
                add(kind, name=text)

    def _bag(self, bag: Element, place: _Place) -> None:
        xml = self._xml
        entities = xml.all(bag, "SemanticBase")
        if not entities and (bag.findtext("Label/Name") or "").strip():
            entities = [bag]  # A bare label, as tools put on a region.
        for each in entities:
            with self._file.record(f"line {each.sourceline}"):
                self._entity(each, place, xsi_type(each))
        self._links += [(each, None) for each in xml.all(bag, "Graph/Relation")]

    def _entity(self, element: Element, place: _Place, kind: str, whole: str | None = None) -> str:
        xml = self._xml
        if element.find("SemanticBase") is not None:
            self._bag(element, place)
        kind = kind.removeprefix("Semantic") or "Concept"
        if (agent := xml.one(element, "Agent")) is not None:
            above = xsi_type(agent) or "Agent"
            if kind in ("AgentObject", "Object"):
                kind = above
            else:
                self.vocabulary.types[kind] = (above,) if above != kind else ()
        names = [*xml.texts(element, "Label/Name"), "" if agent is None else self._agent(agent)]
        name, *others = dict.fromkeys(names)
        properties = {
            "address": ", ".join(xml.texts(element, "Place/PostalAddress/AddressLine")),
            "other_names": ", ".join(filter(None, others)),
            "time": xml.text(element, "Time/TimePoint"),
            "terms": ", ".join(xml.texts(element, "Property/Name")),
        }
        outer = self._objects[whole][1] if whole else {}
        if whole and (outer["type"], outer["name"]) == (kind, name):
            id = whole  # Caliph wraps each event in a copy of itself.
        else:
            text = "\n".join(xml.texts(element, "Definition/FreeTextAnnotation"))
            fields = {"name": name, "text": text, "properties": properties}
            id = self._add(kind, place, element.get("id"), "semantics", **fields)
        self._links += [(each, id) for each in xml.all(element, "Relation")]
        for tag, role in _NESTED.items():
            for inner in xml.all(element, tag):
                part = self._entity(inner, place._replace(region=None), xsi_type(inner) or tag, id)
                if part != id:
                    self._relate(*((role, id, part) if role else ("part_of", part, id)))
        return id

    def _link(self, link: Element, owner: str | None, nodes: dict[str | None, str]) -> None:
        def ends(attribute: str) -> list[str]:
            given = [each.rpartition("#")[2] for each in link.get(attribute, "").split()]
            return [nodes.get(each, each).rpartition("#")[2] for each in given] or [owner or ""]

        kinds = [term(each) for each in (link.get("type") or link.get("name") or "").split()]
        degree = number(link.get("strength", 1))
        if not 0 <= degree <= 1:
            raise DocumentError(f"its strength is {degree:g}, and must be from 0 to 1")
        for source, target in [(a, b) for a in ends("source") for b in ends("target")]:
            things = [each for each in (source, target) if each in self._objects]
            entities = [each for each in things if self._objects[each][0].endswith("semantics")]
            other = target if entities[:1] == [source] else source
            if len(entities) == 1 and other in self._places and degree:
                # An entity that a segment or a region shows is found there.
                shown = self._brought(entities[0], self._places[other])
                if other in self._objects:
                    self._map(other, shown)
            elif len(things) == 2 and len(entities) != 1 and kinds and degree:
                brought = self._brought(target, self._units[self._objects[source][0]])
                for kind in kinds:
                    self._relate(kind, source, brought, degree)
                    if link.get("directed") == "false":
                        self._relate(kind, brought, source, degree)
            else:
                self._file.omit("relations between segments, or to something described elsewhere")

    def _brought(self, id: str, place: _Place) -> str:
        """An object, or its copy in another segment, as a relation stays within one unit."""
        unit, fields = self._objects[id]
        layer = unit.rpartition("/")[2]
        if place.unit(layer) != unit and (id, place.unit(layer)) not in self._copies:
            rest = {name: each for name, each in fields.items() if name != "type"}
            copy = self._add(fields["type"], place._replace(region=None), id, layer, **rest)
            self._copies[id, place.unit(layer)] = copy
        return self._copies.get((id, place.unit(layer)), id)


def _parts(element: Element) -> list[Element]:
    groups = (each for each in element if str(each.tag).endswith("Decomposition"))
    return [e for group in groups for e in group if not re.search("Ref$|^Header", str(e.tag))]


def _is_region(element: Element) -> bool:
    return bool(_REGION.search(f"{element.tag!s} {xsi_type(element)}"))
