"""The moments of a result as clips, crops, a contact sheet or an edit list."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from mddb.database.display import timecode
from mddb.database.saving import free_path, saving
from mddb.errors import MddbError, MediaError

if TYPE_CHECKING:
    from mddb.database.moments import Moment
    from mddb.database.moments.viewer import Viewer
    from mddb.formats.edit_lists import Recording

FORMATS = ("clips", "crops", "sheet", "edl", "xml")
SUFFIXES = {".png": "sheet", ".jpg": "sheet", ".jpeg": "sheet", ".edl": "edl", ".xml": "xml"}
_MOST_TILES = 400
_LONGEST = 2**15
"""Crops are cut from the picture at its full size."""


@dataclass(slots=True)
class MomentsReport:
    """What was made of a result's rows."""

    files: list[Path] = field(default_factory=list)
    rows: int = 0
    """How many rows the files hold."""
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.failures


class Cutter:
    def __init__(self, viewer: Viewer, moments: Iterator[Moment], count: int, output: Path) -> None:
        self._viewer, self._moments, self._count, self._output = viewer, moments, count, output
        self._report = MomentsReport()

    def run(self, format: str) -> MomentsReport:
        if format == "clips":
            self._each(_plays, "are not of video or sound", self._clip)
        elif format == "crops":
            self._each(_has_boxes, "have no matched box", self._crops)
        elif format == "sheet":
            self._sheet()
        else:
            self._edit_list(format)
        return self._report

    def _each(
        self, suits: Callable[[Moment], bool], otherwise: str, make: Callable[[str, Moment], None]
    ) -> None:
        """Make something of each moment that suits. One that fails does not stop the others."""
        passed = 0
        for number, moment in enumerate(self._moments, 1):
            if not suits(moment):
                passed += 1
                continue
            try:
                make(f"{number:0{max(3, len(str(self._count)))}}", moment)
                self._report.rows += 1
            except MediaError as error:
                self._report.failures.append(f"row {number}: {error}")
        if passed:
            self._report.notes.append(f"rows that {otherwise} were left out ({passed})")

    def _new_file(self, number: str, moment: Moment, time: float | None, ending: str) -> Path:
        place = f"-p{moment.page}" if moment.page else "" if time is None else f"-{time:.2f}s"
        return free_path(self._output, f"{number}-{Path(moment.uri).stem[:30]}{place}{ending}")

    def _clip(self, number: str, moment: Moment) -> None:
        ending = ".m4a" if moment.kind == "audio" else ".mp4"
        moment.clip(path := self._new_file(number, moment, moment.start, ending))
        self._report.files.append(path)

    def _crops(self, number: str, moment: Moment) -> None:
        marks = [each for each in moment.marks if each.box]
        for mark, crop in zip(marks, moment.crops(_LONGEST), strict=True):
            path = self._new_file(number, moment, moment.time, f"-{mark.label[:20]}.png")
            with saving(path, None) as stream:
                crop.save(stream, "PNG", compress_level=3)
            self._report.files.append(path)

    def _sheet(self) -> None:
        from mddb.formats.contact_sheet import Tile, contact_sheet

        if self._count > _MOST_TILES:
            raise MddbError(f"a contact sheet holds {_MOST_TILES} rows; add LIMIT and OFFSET")
        tiles: list[Tile] = []

        def add(number: str, moment: Moment) -> None:
            title = f"{int(number)}. {Path(moment.uri).name}"
            caption = f"{_place(moment)}  {_about(moment)}"
            tiles.append(Tile(moment.thumbnail(), title, caption, _about(moment) or "no picture"))

        self._each(lambda _: True, "", add)
        if tiles:
            kind = "JPEG" if self._output.suffix.lower() in (".jpg", ".jpeg") else "PNG"
            with saving(self._checked_output(), self._viewer.library.path) as stream:
                contact_sheet(tiles).save(stream, kind, quality=90)
            self._report.files.append(self._output)

    def _edit_list(self, format: str) -> None:
        from mddb.formats.edit_lists import Cut, edl, xmeml

        cuts: list[Cut] = []
        recording_of = cache(_recording)

        def add(_: str, moment: Moment) -> None:
            if moment.path is None:
                raise MediaError(f"{moment.uri} is not a file, so it cannot be played")
            recording = recording_of(moment.path)
            start, last = moment.start or 0.0, recording.duration or math.inf
            if start >= last:
                raise MediaError(f"{moment.path} ends at {last:g} seconds, before {start:g}")
            end = recording.duration if moment.end is None else min(moment.end, last)
            cuts.append(Cut(recording, start, end, _about(moment)))

        self._each(_plays, "are not of video or sound", add)
        if cuts:
            with saving(self._checked_output(), self._viewer.library.path) as stream:
                stream.write((edl if format == "edl" else xmeml)(cuts, self._output.stem))
            self._report.files.append(self._output)

    def _checked_output(self) -> Path:
        """A sheet has the suffix of a photo, and so could be written over one by a slip."""
        stored = self._viewer.library.get(os.path.realpath(self._output))
        if stored and stored.origin:
            raise MddbError(f"{self._output} is an ingested file; write to another name")
        return self._output


def _plays(moment: Moment) -> bool:
    return moment.kind in ("video", "audio")


def _has_boxes(moment: Moment) -> bool:
    return any(each.box for each in moment.marks)


def _place(moment: Moment) -> str:
    if moment.page:
        return f"page {moment.page}"
    return " - ".join(timecode(each) for each in (moment.start, moment.end) if each is not None)


def _about(moment: Moment) -> str:
    return ", ".join(" ".join((each.text or each.label).split())[:400] for each in moment.marks)


def _recording(path: Path) -> Recording:
    """What an editor will find in a file: its own frame rate, size and timecode."""
    from mddb.formats.edit_lists import Rate, Recording
    from mddb.perception.media import container as media

    try:
        with media.open_container(path) as container:
            video, sound = media.picture_stream(container), media.sound_stream(container)
            holders: Sequence[dict[str, str]] = [
                s.metadata for s in (container, *container.streams)
            ]
            start = next((each["timecode"] for each in holders if "timecode" in each), None)
            rate = video and Rate.nearest(float(video.guessed_rate or video.average_rate or 25))
            size = video and (video.codec_context.width, video.codec_context.height)
            duration = (container.duration or 0) / 1e6
            return Recording(path, duration, rate, size, sound is not None, start)
    except (MediaError, OSError) as error:
        raise MediaError(f"cannot read {path}: {error}") from error
