"""Paged documents: PDF files, TIFF files of several pages, and pictures of a page."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from mddb.errors import MediaError
from mddb.ingest.outline import FILE, THUMBNAIL_SIDE, jpeg, outlined
from mddb.ingest.pages_pictures import PICTURES, SCANNED, is_picture
from mddb.ingest.pages_unread import AWAITS_OCR, with_unread
from mddb.model import document as model
from mddb.model.document import Asset, Document, Members, Segment
from mddb.model.pages import PAGED, with_layout_tree
from mddb.perception.layout.page import SCAN_SIDE, Page, photographed_page, scanned_page
from mddb.perception.layout.stored import layers_of

if TYPE_CHECKING:
    from mddb.ingest.source import FileSource
    from mddb.perception.photo import Photo

MOST_PAGES = 20_000


def scans(source: FileSource, document: Document, photo: Photo) -> Document | None:
    """A picture file as a paged document, if it has several pages or shows one."""
    properties = {"format": photo.format, **photo.exif}

    def read(at: int) -> Page:
        return scanned_page(*photo.picture(at, SCAN_SIDE), not at, THUMBNAIL_SIDE)

    if len(photo.pages) > 1:
        return paged(source, document, properties, len(photo.pages), read)
    page = photographed_page(*photo.picture(0, SCAN_SIDE), THUMBNAIL_SIDE)
    return page and paged(source, document, properties, 1, lambda _: page)


def paged(
    source: FileSource,
    document: Document,
    properties: Mapping[str, Any],
    count: int,
    read: Callable[[int], Page],
) -> Document:
    """The document of a file of `count` pages. One that cannot be `read` costs only itself."""
    if count > MOST_PAGES:
        raise MediaError(f"it has {count:,} pages, and the limit is {MOST_PAGES:,}; split it")
    segments, units, mappings, thumbnails = [], [], [], []
    unread: dict[int, str | None] = {}
    facts: dict[str, Any] = {"pages": count, SCANNED: 0, PICTURES: 0}
    for at in range(count):
        source.reached(at)
        segment = Segment(f"p{at + 1}", "page", page=at + 1)
        try:
            page = read(at)
        except MediaError as error:
            unread[at + 1] = str(error)
            segments.append(segment)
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
        facts[PICTURES] += sum(is_picture(block, label) for block, label, _ in page.components)
        if page.scanned:
            facts[SCANNED] += 1
            unread[at + 1] = AWAITS_OCR
    if not thumbnails:
        raise MediaError(f"no page can be read: {unread[1]}" if count else "it has no pages")
    document = outlined(document, PAGED, {**properties, **facts}, segments)
    document = replace(
        document,
        units=(*document.units, *units),
        mappings=(*document.mappings, *mappings),
        assets=(*document.assets, *thumbnails),
    )
    return with_layout_tree(with_unread(source, document, unread))


def _described(page: Page) -> dict[str, Any]:
    facts = {"scanned": page.scanned, "text_rotation": 90 * page.turns, **page.pose._asdict()}
    size = {"width": round(page.size[0], 1), "height": round(page.size[1], 1)}
    return size | {name: value for name, value in facts.items() if value}
