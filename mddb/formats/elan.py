"""ELAN's annotation files (EAF): tiers of timed text."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

from mddb.errors import DocumentError
from mddb.formats.labels import Labels, number
from mddb.formats.source import ImportFile
from mddb.formats.xml import Element, Xml
from mddb.model.document import Document
from mddb.model.presence import Interval

name = "elan"

_SPOKEN = re.compile(r"speech|utter|transcri|orthogr|\b(text|tx)\b", re.IGNORECASE)
_SEEN = re.compile(r"gest|gaze|gloss|glos\b|sign|hand|head|comment|note", re.IGNORECASE)


def accepts(file: ImportFile) -> bool:
    return bool(file.xml and file.xml.root.tag == "ANNOTATION_DOCUMENT")


def read(file: ImportFile) -> Iterator[Document]:
    if not (xml := file.xml):
        return
    labels, origin = _recording(file, xml)
    times = _Times(xml, origin)
    types = {each.get("LINGUISTIC_TYPE_ID"): each for each in xml.all(xml.root, "LINGUISTIC_TYPE")}
    for tier in xml.all(xml.root, "TIER"):
        called, speaker = tier.get("TIER_ID", "tier"), tier.get("PARTICIPANT")
        spoken = _is_speech(tier, types.get(tier.get("LINGUISTIC_TYPE_REF"), tier))
        for each in xml.all(tier, "ANNOTATION/*"):
            with file.record(f"line {each.sourceline}"):
                text, id = xml.text(each, "ANNOTATION_VALUE"), each.get("ANNOTATION_ID")
                start, end = times.of(id)
                properties = {
                    "tier": called,
                    "participant": speaker,
                    "language": each.get("LANG_REF") or tier.get("LANG_REF"),
                    "parent": each.get("ANNOTATION_REF"),
                }
                fields = {"text": text, "start": start, "end": end, "properties": properties}
                if spoken:
                    labels.say(speaker, id=id, **fields)
                else:
                    labels.add("Annotation", id, f"tier {called}", **fields)
    yield labels.document()


def _recording(file: ImportFile, xml: Xml) -> tuple[Labels, float]:
    """The first of the linked media that the database has, and when in it the annotations start."""
    linked = []
    for each in xml.all(xml.root, "HEADER/MEDIA_DESCRIPTOR"):
        kind = "audio" if each.get("MIME_TYPE", "").startswith("audio") else "video"
        origin = number(each.get("TIME_ORIGIN") or 0) / 1000
        for address in filter(None, (each.get("RELATIVE_MEDIA_URL"), each.get("MEDIA_URL"))):
            linked.append((re.sub(r"^file:(?=\.)", "", address), kind, origin))
    file.omit("other linked media", max(0, len(xml.root.findall("HEADER/MEDIA_DESCRIPTOR")) - 1))
    known = (each for each in linked if file.known(*each[:2]))
    absolute = (each for each in linked if not each[0].startswith("."))
    address, kind, origin = next(itertools.chain(known, absolute, linked), (file.stem, "audio", 0))
    return Labels(address, kind), origin


def _is_speech(tier: Element, kind: Element) -> bool:
    """EAF does not say which tiers are speech, so this goes by how transcripts are set up."""
    names = f"{tier.get('TIER_ID')} {tier.get('LINGUISTIC_TYPE_REF')}"
    if kind.get("CONTROLLED_VOCABULARY_REF") or _SEEN.search(names):
        return False
    if tier.get("PARENT_REF"):
        return kind.get("CONSTRAINTS") == "Symbolic_Association" and bool(_SPOKEN.search(names))
    return bool(_SPOKEN.search(names) or (tier.get("PARTICIPANT") and not names.startswith("ref")))


class _Times:
    """Annotations without times of their own share their parent's evenly, as ELAN shows them."""

    def __init__(self, xml: Xml, origin: float) -> None:
        self._slots = {
            each.get("TIME_SLOT_ID"): number(value) / 1000 + origin
            for each in xml.all(xml.root, "TIME_ORDER/TIME_SLOT")
            if (value := each.get("TIME_VALUE"))
        }
        self._aligned: dict[str | None, tuple[str | None, str | None]] = {}
        self._shares: dict[str | None, tuple[str | None, int, int]] = {}
        for tier in xml.root.iterfind("TIER"):
            following, children = {}, defaultdict(list)
            for each in tier.iterfind("ANNOTATION/*"):
                if each.tag == "REF_ANNOTATION":
                    children[each.get("ANNOTATION_REF")].append(each)
                else:
                    ends = each.get("TIME_SLOT_REF1"), each.get("TIME_SLOT_REF2")
                    self._aligned[each.get("ANNOTATION_ID")] = ends
                    following[ends[0]] = ends[1]
            self._spread(following)
            for parent, siblings in children.items():
                ids = _in_order(siblings)
                self._shares |= {id: (parent, at, len(ids)) for at, id in enumerate(ids)}

    def _spread(self, following: dict[str | None, str | None]) -> None:
        for first in [each for each in following if each in self._slots]:
            chain = [first, following.pop(first)]
            while chain[-1] not in self._slots and chain[-1] in following:
                chain.append(following.pop(chain[-1]))
            if chain[-1] in self._slots:
                start = self._slots[first]
                step = (self._slots[chain[-1]] - start) / (len(chain) - 1)
                self._slots |= {each: start + step * at for at, each in enumerate(chain[1:-1], 1)}

    def of(self, id: str | None) -> Interval:
        if id in self._shares:
            parent, at, count = self._shares[id]
            start, end = self.of(parent)
            start, end = (start + (end - start) * each / count for each in (at, at + 1))
        elif id in self._aligned and {*self._aligned[id]} <= self._slots.keys():
            start, end = (self._slots[each] for each in self._aligned[id])
        else:
            raise DocumentError(f"the annotation {id} has no time")
        return round(start, 6), round(end, 6)


def _in_order(siblings: list[Element]) -> list[str | None]:
    after = {each.get("PREVIOUS_ANNOTATION"): each.get("ANNOTATION_ID") for each in siblings}
    chain: list[str | None] = [None]
    while chain[-1] in after:
        chain.append(after.pop(chain[-1]))
    return list(dict.fromkeys([*chain[1:], *(each.get("ANNOTATION_ID") for each in siblings)]))
