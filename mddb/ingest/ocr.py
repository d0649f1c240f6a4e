"""The step that reads scanned pages, and the text in photos and video."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from mddb.ingest.outline import FILE
from mddb.ingest.paged.pictures import PICTURES, SCANNED, on_pictures
from mddb.model.document import Document, Mapping, Members, Object, Segment, Unit
from mddb.model.pages import PAGED
from mddb.model.steps import Source
from mddb.model.words import name_key
from mddb.perception.tesseract import Engine, Tesseract, Word

if TYPE_CHECKING:
    from mddb.model.steps import Pixels
    from mddb.perception.lettering import Strip

_EVERY = 2.5
_PHOTO_SIDE, _VIDEO_SIDE = 1600, 1280
_LEAST_CHANGE = 0.002
_BATCH = 200
"""The engine is called once so many strips are waiting."""


class OcrStep:
    """Gives scanned pages their text, and adds `Text` objects to photos, pictures and shots."""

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
            from mddb.ingest.paged.assembly import transcribed

            return on_pictures(self, source, transcribed(source, document, self._engine))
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
