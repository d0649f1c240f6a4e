"""Video and sound files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mddb.errors import MediaError
from mddb.ingest.outline import THUMBNAIL_SIDE, jpeg, outlined
from mddb.model.document import Document, Segment
from mddb.perception.container import open_container, picture_stream, sound_stream, survey
from mddb.perception.sound import decoded, read_sound
from mddb.perception.video import Video

if TYPE_CHECKING:
    from mddb.ingest.source import FileSource
    from mddb.model.steps import Pixels, Samples


def recognise(path: Path) -> Film | Audio | None:
    try:
        container = open_container(path)
    except MediaError:
        return None
    with container:
        if picture_stream(container) is not None:
            return Film(path)
        return None if sound_stream(container) is None else Audio(path)


class Film:
    def __init__(self, path: Path) -> None:
        self._path = path

    @cached_property
    def _video(self) -> Video:
        return Video(self._path)

    def outline(self, source: FileSource, document: Document) -> Document:
        video = self._video
        duration = video.timeline.duration
        with open_container(self._path) as container:
            has_sound = sound_stream(container) is not None
        properties: dict[str, Any] = {
            "width": video.display.width,
            "height": video.display.height,
            "duration": duration,
            "fps": round(len(video.timeline.times) / duration, 3),
            "has_sound": has_sound,
        }
        middle = {"keyframe": duration / 2, "activity": 0.0}
        shot = Segment("s1", "shot", 0.0, duration, scene="scene1", properties=middle)
        thumbnails = [jpeg(each) for each in video.pictures([duration / 2], THUMBNAIL_SIDE)]
        return outlined(document, "video", properties, [shot], thumbnails)

    def pictures(self, times: Iterable[float], longest: int) -> Iterator[Pixels]:
        return self._video.pictures(times, longest)

    def sound(self, source: FileSource) -> Iterator[Samples]:
        return read_sound(self._path, self._video.timeline.origin, source.note)


class Audio:
    def __init__(self, path: Path) -> None:
        self._path = path

    def outline(self, source: FileSource, document: Document) -> Document:
        with open_container(self._path) as container:
            stream = container.streams.audio[0]
            ticks = sum(packet.duration or 0 for packet in survey(container, stream))
            duration = round(ticks * float(stream.time_base), 6)
        with open_container(self._path) as container:
            next(decoded(container, container.streams.audio[0], source.note))
        segment = Segment("audio", "audio", 0.0, duration)
        return outlined(document, "audio", {"duration": duration, "has_sound": True}, [segment])

    def pictures(self, times: Iterable[float], longest: int) -> Iterator[Pixels]:
        raise MediaError("a sound file has no pictures")

    def sound(self, source: FileSource) -> Iterator[Samples]:
        return read_sound(self._path, None, source.note)
