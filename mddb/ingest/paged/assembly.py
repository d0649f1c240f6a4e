"""Putting analysed pages together as a document."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from mddb.errors import MediaError
from mddb.ingest.outline import FILE, THUMBNAIL_SIDE, jpeg, outlined
from mddb.ingest.paged.pictures import PICTURES, SCANNED, pictures_in
from mddb.model import document as model
from mddb.model.document import Asset, Document, Members, Segment
from mddb.model.pages import PAGED, blocks_unit, labels_unit, with_layout_tree
from mddb.perception.layout.page import SCAN_SIDE, Page, photographed_page, read_page, scanned_page
from mddb.perception.layout.scan.straighten import Pose
from mddb.perception.layout.scan.transcribe import POOR, READ_SIDE
from mddb.perception.layout.stored import layers_of
from mddb.perception.tesseract import LANGUAGES_VARIABLE, Engine

if TYPE_CHECKING:
    from mddb.ingest.source import FileSource
    from mddb.model.steps import Source
    from mddb.perception.media.photo import Photo

MOST_PAGES = 20_000
_AWAITS_OCR = "there is no text layer, and the step ocr has not run"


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
    segments = [Segment(f"p{at + 1}", "page", page=at + 1) for at in range(count)]

    def pages() -> Iterator[tuple[Segment, Page | str]]:
        for at, segment in enumerate(segments):
            source.reached(at)
            try:
                yield segment, read(at)
            except MediaError as error:
                yield segment, str(error)

    document = outlined(document, PAGED, {**properties, "pages": count}, segments)
    document = _with_pages(source, document, pages())
    if "width" not in document.properties:
        raise MediaError("no page of it can be read" if count else "it has no pages")
    return document


def transcribed(source: Source, document: Document, engine: Engine) -> Document:
    """The document with its scanned pages read, and laid out again by their words."""
    scanned = [each for each in document.segments if _facts(each).get("scanned")]
    pictures = source.pictures([(each.page or 1) - 1 for each in scanned], READ_SIDE)

    def pages() -> Iterator[tuple[Segment, Page]]:
        for segment, picture in zip(scanned, pictures, strict=True):
            facts = _facts(segment)
            pose = Pose(**{name: facts[name] for name in Pose._fields if name in facts})
            size, first = (facts["width"], facts["height"]), segment.page == 1
            yield segment, read_page(picture, pose, size, first, THUMBNAIL_SIDE, engine)

    return _with_pages(source, document, pages()) if scanned else document


def _with_pages(
    source: Source, document: Document, pages: Iterable[tuple[Segment, Page | str]]
) -> Document:
    """With new analyses of some pages, or the causes why they have none. One is held at a time."""
    segments = {each.id: each for each in document.segments}
    units, mappings, thumbnails = [], [], {}
    unread = defaultdict(list)
    for old, page in pages:
        facts = {"unread": page} if isinstance(page, str) else _described(page)
        segments[old.id] = segment = replace(old, properties=facts)
        if (cause := facts.get("unread", _AWAITS_OCR)) != _AWAITS_OCR:
            unread[cause].append(old.page or 0)
        if not isinstance(page, str):
            thumbnails[old.id] = Asset("thumbnail", old.id, jpeg(page.thumbnail))
            layers, links = layers_of(segment, page.components)
            units += layers
            mappings += links + [
                model.Mapping(FILE, Members(blocks.id, tuple(each.id for each in blocks.objects)))
                for blocks in layers[:1]
            ]
    for cause, numbers in unread.items():
        source.note(f"page{'s' * (len(numbers) > 1)} {_ranges(numbers)} not read: {cause}")
    stale = {unit(page) for page in thumbnails for unit in (blocks_unit, labels_unit)}
    assets = [
        replace(each, data=thumbnails.pop(each.segment).data)
        if each.kind == "thumbnail" and each.segment in thumbnails
        else each
        for each in document.assets
    ]
    document = replace(
        document,
        segments=tuple(segments.values()),
        units=(*(each for each in document.units if each.id not in stale), *units),
        mappings=(
            *(each for each in document.mappings if each.target.unit not in stale),
            *mappings,
        ),
        assets=(*assets, *thumbnails.values()),
    )
    return with_layout_tree(replace(document, properties=_totals(document) | _given(document)))


def _given(document: Document) -> dict[str, Any]:
    counts = SCANNED, PICTURES, "unread_pages"
    return {name: value for name, value in document.properties.items() if name not in counts}


def _totals(document: Document) -> dict[str, Any]:
    pages = [_facts(each) for each in document.segments]
    first = next((each for each in pages if "width" in each), {})
    return {name: first[name] for name in ("width", "height") if first} | {
        SCANNED: sum("scanned" in each for each in pages),
        PICTURES: sum(1 for _ in pictures_in(document)),
        "unread_pages": sum("unread" in each for each in pages),
    }


def _facts(page: Segment) -> dict[str, Any]:
    return page.properties or {}


def _described(page: Page) -> dict[str, Any]:
    facts = {
        "scanned": page.scanned,
        "text_rotation": 90 * page.turns,
        **page.pose._asdict(),
        "ocr_confidence": round(page.confidence or 0, 2),
        "unread": page.scanned and _why_unread(page),
    }
    size = {"width": round(page.size[0], 1), "height": round(page.size[1], 1)}
    return size | {name: value for name, value in facts.items() if value}


def _why_unread(scan: Page) -> str | None:
    if scan.confidence is None:
        return _AWAITS_OCR
    if not any(each.block.text for each in scan.components):
        return None if scan.is_blank else "OCR found no text"
    poor = f"OCR made little of it; if it is not in English, set {LANGUAGES_VARIABLE}"
    return poor if scan.confidence < POOR else None


def _ranges(numbers: list[int]) -> str:
    """Ascending numbers, written as 1-3, 7."""
    groups = itertools.groupby(enumerate(numbers), lambda each: each[1] - each[0])
    runs = ([number for _, number in group] for _, group in groups)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
