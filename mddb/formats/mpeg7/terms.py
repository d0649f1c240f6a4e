"""MPEG-7's ways of writing times, boxes and relations, and the terms that mddb adds to it."""

from __future__ import annotations

import itertools
import re
from urllib.parse import unquote

from mddb.errors import DocumentError
from mddb.formats.labels import label, number
from mddb.formats.xml import Element, Xml

NAMESPACE = "urn:mpeg:mpeg7:schema:2004"
XSI = "http://www.w3.org/2001/XMLSchema-instance"
XSI_TYPE = f"{{{XSI}}}type"
OURS = "urn:mddb:"

_ROLES = (
    "agent patient experiencer stimulus causer goal beneficiary theme result instrument "
    "accompanier state location source destination path time property user component "
    "substance manner quality member"
)
INVERSES = {each: f"{each}Of" for each in _ROLES.split()} | {
    "key": "keyFor",
    "context": "contextFor",
    "annotates": "annotatedBy",
    "depicts": "depictedBy",
    "references": "referencedBy",
    "represents": "representedBy",
    "shows": "appearsIn",
    "specializes": "generalizes",
    "symbolizes": "symbolizedBy",
}

_POINT = re.compile(r"[-\d]*T(\d+)(?::(\d+)(?::(\d+)(?:[:,](\d+))?)?)?(?:F(\d+))?(?:[-+][\d:]+)?")
_LENGTH = re.compile(r"P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?(?:(\d+)N)?(?:(\d+)F)?")


def seconds(text: str) -> float:
    """A time of day such as `T00:01:02:12F25`, or a duration such as `PT1M2S12N25F`."""
    if match := _LENGTH.fullmatch(text):
        days, hours, minutes, whole, parts, rate = map(number, match.groups("0"))
    elif match := _POINT.fullmatch(text):
        days, (hours, minutes, whole, parts, rate) = 0, map(number, match.groups("0"))
    else:
        raise DocumentError(f'"{text}" is not an MPEG-7 time')
    if parts and not rate:
        raise DocumentError(f'the time "{text}" does not say how many fractions make a second')
    return ((days * 24 + hours) * 60 + minutes) * 60 + whole + (parts / rate if parts else 0)


def time_point(time: float) -> str:
    whole, parts = divmod(round(time * 1000), 1000)
    return f"T{whole // 3600 % 100:02}:{whole // 60 % 60:02}:{whole % 60:02}:{parts}F1000"


def duration(time: float) -> str:
    return "PT{}S{}N1000F".format(*divmod(round(time * 1000), 1000))


def span(
    xml: Xml, time: Element, origin: float, parent: float
) -> tuple[float, float | None] | None:
    """A `MediaTime` in seconds from `origin`. A relative one may count from `parent`."""

    def read(tag: str) -> float | None:
        if (element := xml.one(time, tag)) is None:
            return None
        text = (element.text or "").strip()
        if "Incr" not in tag:
            return seconds(text)
        units = (each.get("mediaTimeUnit") for each in (element, *element.iterancestors()))
        if (unit := next(filter(None, units), None)) is None:
            raise DocumentError(f"its <{tag}> has no mediaTimeUnit")
        return number(text) * seconds(unit)

    if (start := read("MediaTimePoint")) is not None:
        start = start - origin if start >= origin else start
    else:
        offsets = (read(tag) for tag in ("MediaRelTimePoint", "MediaRelIncrTimePoint"))
        if (start := next((each for each in offsets if each is not None), None)) is None:
            return None
        start += parent if start < parent else 0
    lengths = (read(tag) for tag in ("MediaDuration", "MediaIncrDuration"))
    length = next((each for each in lengths if each is not None), None)
    return round(start, 6), None if length is None else round(start + length, 6)


def pixels(xml: Xml, locator: Element) -> tuple[list[float], list[float]]:
    """The xs and ys of the corners of a region's boxes and polygons."""
    xs: list[float] = []
    ys: list[float] = []
    for text in xml.texts(locator, ".//Box"):
        values = [number(each) for each in text.split()]
        xs += values[::2]
        ys += values[1::2]
    for text in xml.texts(locator, ".//Polygon/Coords"):
        values = [number(each) for each in text.split()]
        # The standard gives steps from corner to corner, and some tools give the corners.
        corners = itertools.accumulate if min(values) < 0 else iter
        xs += corners(values[: len(values) // 2])
        ys += corners(values[len(values) // 2 :])
    return xs, ys


def term(reference: str) -> str:
    """The last part of a term's URI: `agent` for `urn:mpeg:mpeg7:cs:...:2001:agent`."""
    return label(unquote(re.split("[:#/]", reference)[-1]))


def xsi_type(element: Element | None) -> str:
    """An element's declared type, without its prefix and its ending "Type"."""
    given = "" if element is None else element.get(XSI_TYPE, "")
    return given.rpartition(":")[2].removesuffix("Type")
