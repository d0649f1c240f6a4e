"""Photos, and TIFF files of several pages."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from mddb.ingest.outline import THUMBNAIL_SIDE, jpeg, outlined
from mddb.model.document import Document, Segment
from mddb.perception.photo import Photo

if TYPE_CHECKING:
    from mddb.ingest.source import FileSource
    from mddb.model.steps import Pixels, Samples


def recognise(path: Path) -> Stills | None:
    photo = Photo.recognise(path)
    return None if photo is None or photo.animated else Stills(photo)


class Stills:
    """Page n is on show from n - 1 seconds, so that steps reach pages as they do keyframes."""

    def __init__(self, photo: Photo) -> None:
        self._photo = photo
        self._last: tuple[tuple[int, int], Pixels] | None = None

    def outline(self, source: FileSource, document: Document) -> Document:
        photo, thumbnails, sizes = self._photo, [], []
        for page in range(len(photo.pages)):
            picture, size = photo.picture(page, THUMBNAIL_SIDE)
            thumbnails.append(jpeg(picture))
            sizes.append(size)
        width, height = sizes[0]
        properties = {"width": width, "height": height, "format": photo.format, **photo.exif}
        segments = [Segment("photo", "photo")]
        if len(sizes) > 1:
            properties["pages"] = len(sizes)
            segments = [
                Segment(f"p{page + 1}", "page", page=page + 1, properties={"keyframe": page})
                for page in range(len(sizes))
            ]
        return outlined(document, "image", properties, segments, thumbnails)

    def pictures(self, times: Iterable[float], longest: int) -> Iterator[Pixels]:
        for time in times:
            wanted = min(int(time), len(self._photo.pages) - 1), longest
            if self._last is None or self._last[0] != wanted:
                self._last = wanted, self._photo.picture(*wanted)[0]
            yield self._last[1].copy()

    def sound(self, source: FileSource) -> Iterator[Samples]:
        return iter(())
