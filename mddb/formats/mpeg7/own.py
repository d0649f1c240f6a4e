"""Reading back the MPEG-7 that mddb wrote, whose terms keep what the standard would round off."""

from __future__ import annotations

from typing import Any

import msgspec

from mddb.formats.labels import number
from mddb.formats.mpeg7.terms import OURS, term
from mddb.formats.xml import Element, Xml
from mddb.model.document import Document
from mddb.model.vocabulary import Vocabulary


def role(bag: Element) -> str | None:
    """What a semantic bag of ours stands for: the vocabulary, a document, a segment or a unit."""
    label = bag.find("Label")
    href = "" if label is None else label.get("href", "")
    return href.removeprefix(OURS) if href.startswith(OURS) else None


def vocabulary(xml: Xml) -> Vocabulary | None:
    for bag in xml.root.iterfind("Description/Semantics"):
        if role(bag) == "vocabulary":
            xml.mark_whole(bag)
            return msgspec.convert(_fields(bag), Vocabulary)
    return None


def document(xml: Xml, root: Element) -> Document | None:
    about = root.find("Semantic")
    if about is None or role(about) != "document":
        return None
    xml.mark_whole(root)
    segments, units = [], []
    ids: dict[str, tuple[str, str]] = {}

    def ends(link: Element, attribute: str) -> list[tuple[str, str]]:
        return [ids[each] for each in link.get(attribute, "").split()]

    for bag in root.iter("Semantic"):
        if role(bag) == "segment":
            segments.append(_fields(bag))
        elif role(bag) == "unit":
            units.append(unit := {**_fields(bag), "objects": [], "relations": []})
            for entity in bag.iterfind("SemanticBase"):
                fields = {
                    "text": entity.findtext("Definition/FreeTextAnnotation"),
                    **_fields(entity),
                }
                ids[f"#{entity.get('id')}"] = unit["id"], fields["id"]
                unit["objects"].append(fields)
            for link in bag.iterfind("Graph/Relation"):
                unit["relations"].append(
                    {
                        "type": term(link.get("type", "")),
                        "from": [id for _, id in ends(link, "source")],
                        "to": [id for _, id in ends(link, "target")],
                        "degree": number(link.get("strength", 1)),
                    }
                )
    mappings = [
        {
            **{
                field: {"unit": found[0][0], "objects": [id for _, id in found]}
                for field, found in (("from", ends(link, "source")), ("to", ends(link, "target")))
            },
            "same": link.get("type") == f"{OURS}same",
        }
        for link in about.iterfind("Graph/Relation")
    ]
    units.sort(key=lambda unit: unit.pop("position"))
    parts = {"segments": segments, "units": units, "mappings": mappings}
    return msgspec.convert(_fields(about) | parts, Document)


def _fields(element: Element) -> dict[str, Any]:
    return {
        term(each.get("href", "")): msgspec.json.decode(each.findtext("Definition", ""))
        for each in element.iterfind("Property")
        if each.get("href", "").startswith(OURS)
    }
