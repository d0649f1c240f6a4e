"""PDF files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from mddb.ingest.outline import THUMBNAIL_SIDE
from mddb.ingest.paged.assembly import paged
from mddb.model.document import Document
from mddb.perception.layout.page import pdf_page
from mddb.perception.layout.pdf import Pdf

if TYPE_CHECKING:
    from mddb.ingest.source import FileSource
    from mddb.model.steps import Pixels, Samples


class PdfReader:
    """Page n is on show from n - 1 seconds, so that steps reach pages as they do keyframes."""

    def __init__(self, path: Path, passwords: Sequence[str]) -> None:
        self._path, self._passwords = path, passwords

    def outline(self, source: FileSource, document: Document) -> Document:
        with closing(Pdf(self._path, self._passwords)) as file:
            properties = {"format": "pdf", **file.tags()}
            return paged(
                source,
                document,
                properties,
                file.pages,
                lambda at: pdf_page(file, at, THUMBNAIL_SIDE),
            )

    def pictures(self, times: Iterable[float], longest: int) -> Iterator[Pixels]:
        with closing(Pdf(self._path, self._passwords)) as file:
            for time in times:
                yield file.picture(min(int(time), file.pages - 1), longest)

    def sound(self, source: FileSource) -> Iterator[Samples]:
        return iter(())
