"""What a row points at: a photo, a page or an instant of a film, with the matched objects."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from mddb.database.saving import saving
from mddb.errors import MediaError
from mddb.model.document import Box

if TYPE_CHECKING:
    from PIL.Image import Image

COLORS = ("#ffc83d", "#3ddbff", "#ff7ab8", "#7dea7d", "#c7a4ff", "#ff9a52")
_INSTANT = 0.04
"""How long the clip of a match lasts that has no length."""


class Mark(NamedTuple):
    """A matched object. It has no `box` if it is not in the moment's picture, as with speech."""

    id: str
    type: str
    name: str | None = None
    text: str | None = None
    confidence: float | None = None
    box: Box | None = None
    variable: str | None = None
    color: str = COLORS[0]
    """What its box is drawn in."""

    @property
    def label(self) -> str:
        return self.name or self.type


@dataclass(frozen=True, slots=True)
class Moment:
    """A place in a document, and the one picture that shows it best."""

    uri: str
    kind: str
    """Of the document or, in a web page, of the medium that it embeds."""
    path: Path | None
    """The file to show or play, if the uri names one. It may have gone since."""
    is_ingested: bool
    segment: str | None
    start: float | None
    end: float | None
    page: int | None
    time: float | None
    """The instant that is pictured: the shot's keyframe if the match holds then."""
    keyframe: float | None
    """The instant that the stored thumbnail shows."""
    marks: tuple[Mark, ...]
    _stored: Callable[[], bytes | None] = field(repr=False, compare=False)
    _database: Path | None = field(repr=False, compare=False)

    def stored_thumbnail(self) -> bytes | None:
        """The segment's JPEG from the database, without boxes."""
        return self._stored()

    def picture(self, longest: int = 1600, *, boxes: bool = True) -> Image:
        """Decoded from the file, as displayed, with no side longer than `longest` pixels."""
        from mddb.database.moments import pictures

        if self.kind in ("audio", "markup"):
            raise MediaError(f"{self.uri} has no picture there")
        if self.path is None:
            raise MediaError(f"{self.uri} is not a file, so it has no picture")
        at = self.page - 1 if self.page else self.time or 0.0
        return pictures.marked(pictures.decoded(self.path, at, longest), self.marks * boxes)

    def thumbnail(self, *, boxes: bool = True) -> Image | None:
        """A small picture, or `None` where there is none. It does not fail for want of the file.

        It comes from the database where that shows the right instant.
        """
        from mddb.database.moments import pictures

        stored, is_exact = self._stored(), self.time == self.keyframe
        if not (stored and is_exact):
            try:
                return self.picture(pictures.THUMBNAIL_SIDE, boxes=boxes)
            except MediaError:
                boxes = False
        picture = pictures.opened(stored) if stored else None
        return picture and pictures.marked(picture, self.marks * boxes)

    def marked(self, picture: Image) -> Image:
        """Draw the boxes on a picture of this moment, such as a thumbnail at another size."""
        from mddb.database.moments import pictures

        return pictures.marked(picture, self.marks)

    def crops(self, longest: int = 4096) -> list[Image]:
        """The part of the picture in each box, in the order of the `marks` that have one."""
        from mddb.database.moments import pictures

        found = [each.box for each in self.marks if each.box]
        picture = self.picture(longest, boxes=False) if found else None
        return [picture.crop(pictures.in_pixels(box, picture)) for box in found if picture]

    def clip(
        self,
        output: str | os.PathLike[str] | BinaryIO,
        start: float | None = None,
        end: float | None = None,
        longest: int | None = None,
    ) -> None:
        """Write the moment, or another stretch of its file, as an MP4 of H.264 and AAC.

        With `longest`, it is a quickly made preview with no side longer than that.
        """
        from mddb.database.moments import pictures

        if self.path is None:
            raise MediaError(f"{self.uri} is not a file, so it cannot be played")
        start = (self.start or 0.0) if start is None else start
        end = next(each for each in (end, self.end, math.inf) if each is not None)
        if isinstance(output, str | os.PathLike) and Path(output).resolve() == self.path.resolve():
            raise MediaError(f"{output} is the file that the clip is cut from")
        with saving(output, self._database) as stream:
            pictures.clip(stream, self.path, start, end + _INSTANT * (start == end), longest)

    def _repr_jpeg_(self) -> bytes | None:
        from mddb.database.moments import pictures

        thumbnail = self.thumbnail()
        return pictures.jpeg(thumbnail) if thumbnail else None
