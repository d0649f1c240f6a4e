"""The step that reads scanned pages, and the text in photos and video."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from mddb.ingest.outline import FILE
from mddb.ingest.pages_pictures import PICTURES, SCANNED, on_pictures, page_pictures
from mddb.ingest.pages_unread import with_unread
from mddb.model.document import Document, Mapping, Members, Object, Segment, Unit
from mddb.model.pages import PAGED
from mddb.model.steps import Source
from mddb.model.words import name_key
from mddb.perception.tesseract import LANGUAGES_VARIABLE, Engine, Tesseract, Word

if TYPE_CHECKING:
    from mddb.model.steps import Pixels
    from mddb.perception.lettering import Strip

_EVERY = 2.5
_PHOTO_SIDE, _VIDEO_SIDE = 1600, 1280
_LEAST_CHANGE = 0.002
_POOR = f"OCR made little of it; if it is not in English, set {LANGUAGES_VARIABLE}"
_BATCH = 200
"""The engine is called once so many strips are waiting."""


class OcrStep:
    """Fills in the text of scanned pages' blocks, and adds `Text` objects to photos and shots."""

    name = "ocr"
    needs: tuple[str, ...] = ("structure",)

    def __init__(self, engine: Engine | None = None) -> None:
        self._engine = engine or Tesseract()

    @property
    def version(self) -> str:
        return f"1 {self._engine.version}"

    def accepts(self, document: Document) -> bool:
        if document.kind == PAGED:
            return bool(document.properties.get(SCANNED) or document.properties.get(PICTURES))
        return document.kind in ("video", "image")

    def run(self, source: Source, document: Document) -> Document:
        if document.kind == PAGED:
            return on_pictures(self, source, self._pages(source, document), scans=False)
        from mddb.perception.sampling import sample_times

        plans = [sample_times(segment, _EVERY) for segment in document.segments]
        side = _VIDEO_SIDE if document.kind == "video" else _PHOTO_SIDE
        read = self._passages(source.pictures(itertools.chain.from_iterable(plans), side))
        found = {
            segment.id: _texts(segment, times, itertools.islice(read, len(times)))
            for segment, times in zip(document.segments, plans, strict=True)
        }
        return _with_texts(document, found)

    def _passages(self, pictures: Iterable[Pixels]) -> Iterator[list[Word]]:
        """The passages of text in each picture."""
        from mddb.perception.lettering import strips_of
        from mddb.perception.sampling import on_change

        waiting: list[list[Strip]] = []
        count = 0
        for strips in on_change(strips_of, pictures, _LEAST_CHANGE):
            count += 0 if waiting and strips is waiting[-1] else len(strips)
            waiting.append(strips)
            if count >= _BATCH:
                yield from self._read(waiting)
                waiting, count = [], 0
        yield from self._read(waiting)

    def _read(self, pictures: Sequence[Sequence[Strip]]) -> Iterator[list[Word]]:
        from mddb.perception.lettering import as_one, legible, passages

        strips = {id(strip): strip for each in pictures for strip in each}
        read = (
            self._engine.read([strip.pixels for strip in strips.values()], "line") if strips else []
        )
        lines = {
            name: as_one(words)._replace(box=strip.box)
            for (name, strip), found in zip(strips.items(), read, strict=True)
            if (words := legible([word for line in found for word in line]))
        }
        for each in pictures:
            yield passages([lines[id(strip)] for strip in each if id(strip) in lines])

    def _pages(self, source: Source, document: Document) -> Document:
        from mddb.perception.layout.labeller import shipped
        from mddb.perception.layout.stored import pages_of, with_labels
        from mddb.perception.layout.transcribe import READ_SIDE, transcribe

        pages = [each for each in pages_of(document) if each.scanned]
        pictures = page_pictures(source, [page.segment for page in pages], READ_SIDE)
        segments = {each.id: each for each in document.segments}
        changes: dict[tuple[str, str], dict[str, Any]] = {}
        strays = {}
        unread: dict[int, str | None] = {}
        for page, picture in zip(pages, pictures, strict=True):
            segment, blocks = page.segment, page.upright()
            read = transcribe(picture, blocks, self._engine)
            blocks = [b._replace(text=text) for b, text in zip(blocks, read.texts, strict=True)]
            labels = shipped().label(blocks, page.first)
            for name, text, label in zip(page.components, read.texts, labels, strict=True):
                if label:
                    fields = {"type": label[0], "confidence": label[1], "text": text or None}
                    changes[segment.id, name] = fields
            strays[segment.id] = _texts(segment, [0], [read.strays])
            facts = {**(segment.properties or {}), "ocr_confidence": round(read.confidence, 2)}
            cause = _POOR if read.confidence else "OCR found no text" if blocks else None
            unread[segment.page or 0] = cause if read.poor else None
            segments[segment.id] = replace(segment, properties=facts)
        document = with_unread(source, replace(document, segments=tuple(segments.values())), unread)
        return _with_texts(with_labels(document, changes), strays)


def _texts(segment: Segment, times: Sequence[float], read: Iterable[list[Word]]) -> list[Object]:
    """One object for each unbroken stretch of samples that show the same words."""
    bounds = [segment.start, *((a + b) / 2 for a, b in itertools.pairwise(times)), segment.end]
    texts: dict[str, Object] = {}
    last: dict[tuple[str, int], Object] = {}
    for (start, end), passages in zip(itertools.pairwise(bounds), read, strict=True):
        before, last = last, {}
        for text, confidence, box in passages:
            words = name_key(text)
            place = words, sum(each == words for each, _ in last)
            new = Object(f"t{len(texts) + 1}", "Text", None, text, confidence, box, start=start)
            last[place] = each = replace(before.get(place, new), end=end)
            texts[each.id] = each
    return list(texts.values())


def _with_texts(document: Document, found: dict[str, list[Object]]) -> Document:
    units = [
        Unit(f"{segment}/text", "semantic", segment, tuple(texts))
        for segment, texts in found.items()
        if texts
    ]
    mappings = [Mapping(FILE, Members(u.id, tuple(each.id for each in u.objects))) for u in units]
    return replace(
        document, units=(*document.units, *units), mappings=(*document.mappings, *mappings)
    )
