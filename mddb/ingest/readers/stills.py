"""Photos, pictures of a page, and TIFF files of several pages."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from mddb.ingest.outline import THUMBNAIL_SIDE, jpeg, outlined
from mddb.model.document import Document, Segment
from mddb.perception.layout.scan import may_show_paper
from mddb.perception.media.photo import Photo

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
        photo = self._photo
        small, (width, height) = photo.picture(0, THUMBNAIL_SIDE)
        if not source.embedded and (len(photo.pages) > 1 or may_show_paper(small)):
            from mddb.ingest.paged.assembly import scans

            if paged := scans(source, document, photo):
                return paged
        properties = {"width": width, "height": height, "format": photo.format, **photo.exif}
        return outlined(document, "image", properties, [Segment("photo", "photo")], [jpeg(small)])

    def pictures(self, times: Iterable[float], longest: int) -> Iterator[Pixels]:
        for time in times:
            wanted = min(int(time), len(self._photo.pages) - 1), longest
            if self._last is None or self._last[0] != wanted:
                self._last = wanted, self._photo.picture(*wanted)[0]
            yield self._last[1].copy()

    def sound(self, source: FileSource) -> Iterator[Samples]:
        return iter(())
