"""Video and sound files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from PIL import Image

from mddb.errors import MediaError
from mddb.ingest.outline import THUMBNAIL_SIDE, jpeg, outlined
from mddb.ingest.readers import RECORDING_SUFFIXES
from mddb.ingest.subtitles import with_subtitles
from mddb.model.document import Document, Segment
from mddb.perception.media.container import open_container, picture_stream, sound_stream
from mddb.perception.media.sound import check_sound, read_sound, sound_span
from mddb.perception.media.tags import read_tags
from mddb.perception.media.video import Video
from mddb.perception.shots.finder import find_shots
from mddb.perception.shots.scenes import scene_numbers

if TYPE_CHECKING:
    from mddb.ingest.source import FileSource
    from mddb.model.steps import Pixels, Samples

# These would load in the midst of the first video. A worker imports this while it is idle.
Image.preinit()
import_module("numpy.ma")

_MERE_GUESS = 25
"""FFmpeg finds a little of some format in most binary files, and scores it no higher."""


def recognise(path: Path) -> Film | Audio | None:
    try:
        container = open_container(path)
    except MediaError:
        return None
    with container:
        if container.probe_score <= _MERE_GUESS and path.suffix.lower() not in RECORDING_SUFFIXES:
            return None
        if picture_stream(container) is not None:
            return Film(path)
        return None if sound_stream(container) is None else Audio(path)


class Film:
    def __init__(self, path: Path) -> None:
        self._path = path

    @cached_property
    def video(self) -> Video:
        return Video(self._path)

    def outline(self, source: FileSource, document: Document) -> Document:
        video = self.video
        try:
            has_sound = check_sound(self._path)
        except MediaError as error:
            source.note(str(error))
            has_sound = False
        properties: dict[str, Any] = {
            "width": video.display.width,
            "height": video.display.height,
            "duration": video.timeline.duration,
            "fps": round(video.timeline.rate, 3),
            "has_sound": has_sound,
            **read_tags(self._path),
        }
        shots, thumbnails = _shots(video, source)
        document = outlined(document, "video", properties, shots, thumbnails)
        return with_subtitles(source, document, video.timeline.origin)

    def pictures(self, times: Iterable[float], longest: int) -> Iterator[Pixels]:
        return self.video.pictures(times, longest)

    def sound(self, source: FileSource) -> Iterator[Samples]:
        return read_sound(self._path, self.video.timeline.origin, source.note)


def _shots(video: Video, source: FileSource) -> tuple[list[Segment], list[bytes]]:
    segments: list[Segment] = []
    thumbnails, palettes = [], []
    for shot in find_shots(video, THUMBNAIL_SIDE, source.reached, source.note):
        properties = {"keyframe": shot.keyframe, "activity": shot.activity}
        name = f"s{len(segments) + 1}"
        segments.append(Segment(name, "shot", shot.start, shot.end, properties=properties))
        thumbnails.append(jpeg(shot.thumbnail))
        palettes.append(shot.palette)
    scenes = zip(segments, scene_numbers(palettes), strict=True)
    return [replace(each, scene=f"scene{number}") for each, number in scenes], thumbnails


class Audio:
    def __init__(self, path: Path) -> None:
        self._path = path

    def outline(self, source: FileSource, document: Document) -> Document:
        origin, duration = sound_span(self._path)
        properties = {
            "duration": duration,
            "has_sound": check_sound(self._path),
            **read_tags(self._path),
        }
        segment = Segment("audio", "audio", 0.0, duration)
        return with_subtitles(source, outlined(document, "audio", properties, [segment]), origin)

    def pictures(self, times: Iterable[float], longest: int) -> Iterator[Pixels]:
        raise MediaError("a sound file has no pictures")

    def sound(self, source: FileSource) -> Iterator[Samples]:
        return read_sound(self._path, None, source.note)
