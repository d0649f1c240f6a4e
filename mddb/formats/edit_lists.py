"""Edit lists that play some stretches of recordings in a row: CMX 3600, and Final Cut's XML."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from mddb.errors import MddbError
from mddb.formats.xml import Element, legal

_MOST_EVENTS = 999
_USE_XML = "write the edit list as .xml"


class Rate(NamedTuple):
    """Frames are numbered at `base` a second. In NTSC they play a thousandth slower."""

    base: int = 25
    is_ntsc: bool = False

    @classmethod
    def nearest(cls, fps: float) -> Rate:
        base = max(1, round(fps))
        return cls(base, base in (24, 30, 60) and abs(fps - base / 1.001) < abs(fps - base))

    def frames(self, seconds: float) -> int:
        return round(seconds * self.base / (1.001 if self.is_ntsc else 1))

    def timecode(self, frames: int) -> str:
        seconds, frame = divmod(frames, self.base)
        return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{frame:02}"


class Recording(NamedTuple):
    path: Path
    duration: float
    rate: Rate | None
    """`None` for sound alone."""
    size: tuple[int, int] | None
    has_sound: bool
    timecode: str | None
    """That of its first frame, where the camera stored one."""


class Cut(NamedTuple):
    recording: Recording
    start: float
    end: float
    comment: str


def _rate(cuts: Sequence[Cut]) -> Rate:
    return next((each.recording.rate for each in cuts if each.recording.rate), Rate())


def _laid(cuts: Sequence[Cut], rate: Rate) -> Iterator[tuple[Cut, int, int, int]]:
    """Each cut with its first frame in its recording, its length, and its first in the list."""
    at = 0
    for cut in cuts:
        first = rate.frames(cut.start)
        length = max(1, rate.frames(cut.end) - first)
        yield cut, first, length, at
        at += length


def edl(cuts: Sequence[Cut], title: str) -> bytes:
    rate = _rate(cuts)
    if any(each.recording.rate not in (None, rate) for each in cuts):
        raise MddbError(f"an EDL has one frame rate, and these videos have several; {_USE_XML}")
    if len(cuts) > _MOST_EVENTS:
        raise MddbError(f"an EDL holds {_MOST_EVENTS} cuts; add LIMIT, or {_USE_XML}")
    lines = [f"TITLE: {title}", "FCM: NON-DROP FRAME"]
    for number, (cut, first, length, at) in enumerate(_laid(cuts, rate), 1):
        recording = cut.recording
        first += _first_frame(recording, rate)
        at += 3600 * rate.base  # Programmes start at one hour.
        tracks = "AA" if recording.rate is None else "AA/V" if recording.has_sound else "V"
        times = " ".join(map(rate.timecode, (first, first + length, at, at + length)))
        lines += [
            "",
            f"{number:03}  AX       {tracks:<5} C        {times}",
            f"* FROM CLIP NAME: {recording.path.name}",
            f"* FROM FILE: {recording.path}",
            *[f"* COMMENT: {cut.comment}"] * bool(cut.comment),
        ]
    return "".join(" ".join(line.splitlines()) + "\r\n" for line in lines).encode()


def _first_frame(recording: Recording, rate: Rate) -> int:
    """An EDL goes by the recording's own timecode."""
    if not (match := re.fullmatch(r"(\d+):(\d+):(\d+)(\D)(\d+)", recording.timecode or "")):
        return 0
    if match[4] != ":":
        raise MddbError(f"{recording.path} has drop-frame timecode; {_USE_XML}")
    hours, minutes, seconds, frame = map(int, match.group(1, 2, 3, 5))
    return ((hours * 60 + minutes) * 60 + seconds) * rate.base + frame


def _add(parent: Element, fields: Mapping[str, object]) -> Element:
    for tag, value in fields.items():
        child = etree.SubElement(parent, tag)
        if isinstance(value, Rate):
            value = {"timebase": value.base, "ntsc": str(value.is_ntsc).upper()}
        if isinstance(value, Mapping):
            _add(child, value)
        else:
            child.text = legal(str(value))
    return parent


def _picture(rate: Rate, size: tuple[int, int]) -> dict[str, object]:
    return {"samplecharacteristics": {"rate": rate, "width": size[0], "height": size[1]}}


def xmeml(cuts: Sequence[Cut], title: str) -> bytes:
    """Final Cut Pro 7's XML, which Premiere Pro and DaVinci Resolve import."""
    rate, root = _rate(cuts), etree.Element("xmeml", version="4")
    laid = list(_laid(cuts, rate))
    about = {"name": title, "duration": sum(each[2] for each in laid), "rate": rate}
    media = etree.SubElement(_add(etree.SubElement(root, "sequence"), about), "media")
    size = next((each.recording.size for each in cuts if each.recording.size), (1920, 1080))
    tracks = {
        "video": _add(etree.SubElement(media, "video"), {"format": _picture(rate, size)}),
        "audio": etree.SubElement(media, "audio"),
    }
    files: dict[Path, str] = {}
    for kind, parent in tracks.items():
        track = etree.SubElement(parent, "track")
        for number, (cut, first, length, at) in enumerate(laid, 1):
            recording = cut.recording
            if not (recording.rate if kind == "video" else recording.has_sound):
                continue
            item = etree.SubElement(track, "clipitem", id=f"{kind}-{number}")
            whole = rate.frames(recording.duration)
            _add(item, {"name": recording.path.name, "duration": whole, "rate": rate})
            _add(item, {"start": at, "end": at + length, "in": first, "out": first + length})
            is_new = recording.path not in files
            id = files.setdefault(recording.path, f"file-{len(files) + 1}")
            _add(etree.SubElement(item, "file", id=id), _file(recording, rate) if is_new else {})
            if kind == "audio":
                _add(item, {"sourcetrack": {"mediatype": "audio", "trackindex": 1}})
            for each in tracks if recording.rate and recording.has_sound else ():
                _add(item, {"link": {"linkclipref": f"{each}-{number}"}})
            _add(item, {"comments": {"mastercomment1": cut.comment}})
    return etree.tostring(
        root, encoding="UTF-8", xml_declaration=True, pretty_print=True, doctype="<!DOCTYPE xmeml>"
    )


def _file(recording: Recording, default: Rate) -> dict[str, object]:
    rate, media = recording.rate or default, dict[str, object]()
    if recording.rate and recording.size:
        media["video"] = _picture(rate, recording.size)
    if recording.has_sound:
        media["audio"] = {}
    return {
        "name": recording.path.name,
        "pathurl": recording.path.as_uri().replace("file:///", "file://localhost/"),
        "rate": rate,
        "duration": rate.frames(recording.duration),
        "media": media,
    }
