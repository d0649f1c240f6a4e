"""Paged documents: PDF files, TIFF files of several pages, and pictures of a page."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from mddb.errors import MediaError
from mddb.ingest.outline import FILE, THUMBNAIL_SIDE, jpeg, outlined
from mddb.ingest.pages_pictures import PAGED, PICTURES, SCANNED, is_picture, report
from mddb.model import document as model
from mddb.model.document import Asset, Document, Members, Segment
from mddb.perception.layout.page import SCAN_SIDE, Page, pdf_page, photographed_page, scanned_page
from mddb.perception.layout.pdf import PasswordError, Pdf
from mddb.perception.layout.stored import layers_of, with_tree

if TYPE_CHECKING:
    from mddb.ingest.source import FileSource
    from mddb.model.steps import Pixels, Samples
    from mddb.perception.photo import Photo

PASSWORD_VARIABLE = "MDDB_PDF_PASSWORD"


class PdfReader:
    """Page n is on show from n - 1 seconds, so that steps reach pages as they do keyframes."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def outline(self, source: FileSource, document: Document) -> Document:
        with closing(self._opened()) as file:
            properties = {"format": "pdf", **file.tags()}
            return _paged(
                source,
                document,
                properties,
                file.pages,
                lambda at: pdf_page(file, at, THUMBNAIL_SIDE),
            )

    def pictures(self, times: Iterable[float], longest: int) -> Iterator[Pixels]:
        with closing(self._opened()) as file:
            for time in times:
                yield file.picture(min(int(time), file.pages - 1), longest)

    def sound(self, source: FileSource) -> Iterator[Samples]:
        return iter(())

    def _opened(self) -> Pdf:
        try:
            return Pdf(self._path, os.environ.get(PASSWORD_VARIABLE, "").splitlines())
        except PasswordError as error:
            raise PasswordError(f"{error}; give it in {PASSWORD_VARIABLE}") from None


def scans(source: FileSource, document: Document, photo: Photo) -> Document | None:
    """A picture file as a paged document, if it has several pages or shows one."""
    properties = {"format": photo.format, **photo.exif}

    def read(at: int) -> Page:
        return scanned_page(*photo.picture(at, SCAN_SIDE), not at, THUMBNAIL_SIDE)

    if len(photo.pages) > 1:
        return _paged(source, document, properties, len(photo.pages), read)
    page = photographed_page(*photo.picture(0, SCAN_SIDE), THUMBNAIL_SIDE)
    return page and _paged(source, document, properties, 1, lambda _: page)


def _paged(
    source: FileSource,
    document: Document,
    properties: Mapping[str, Any],
    count: int,
    read: Callable[[int], Page],
) -> Document:
    segments, units, mappings, thumbnails = [], [], [], []
    unread: dict[int, str] = {}
    facts: dict[str, Any] = {"pages": count, SCANNED: 0, PICTURES: 0}
    for at in range(count):
        source.reached(at)
        segment = Segment(f"p{at + 1}", "page", page=at + 1)
        try:
            page = read(at)
        except MediaError as error:
            unread[at + 1] = str(error)
            segments.append(replace(segment, properties={"unread": str(error)}))
            continue
        described = _described(page)
        segments.append(segment := replace(segment, properties=described))
        thumbnails.append(Asset("thumbnail", segment.id, jpeg(page.thumbnail)))
        layers, links = layers_of(segment, page.components)
        for blocks in layers[:1]:
            parts = Members(blocks.id, tuple(each.id for each in blocks.objects))
            mappings.append(model.Mapping(FILE, parts))
        units += layers
        mappings += links
        facts = {"width": described["width"], "height": described["height"]} | facts
        facts[SCANNED] += page.scanned
        facts[PICTURES] += sum(is_picture(block, label) for block, label, _ in page.components)
    if len(unread) == count:
        raise MediaError(f"no page can be read: {unread[1]}" if count else "it has no pages")
    report(source, unread)
    document = outlined(document, PAGED, {**properties, **facts}, segments)
    return with_tree(
        replace(
            document,
            units=(*document.units, *units),
            mappings=(*document.mappings, *mappings),
            assets=(*document.assets, *thumbnails),
        )
    )


def _described(page: Page) -> dict[str, Any]:
    facts = {
        "width": round(page.size[0], 1),
        "height": round(page.size[1], 1),
        "scanned": page.scanned,
        "text_rotation": 90 * page.turns,
        **page.pose._asdict(),
    }
    return {name: value for name, value in facts.items() if value or name in ("width", "height")}
