"""The steps for photos, applied to the pictures in pages."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from mddb.ingest.outline import FILE, outlined
from mddb.model.document import Box, Document, Mapping, Members, Object, Segment, Unit
from mddb.model.pages import PAGED, labelled_blocks
from mddb.model.steps import Source, Step
from mddb.model.vocabulary import key

if TYPE_CHECKING:
    from mddb.model.steps import Pixels, Samples

SCANNED = "scanned_pages"
PICTURES = "pictures"
"""The properties of a paged document that count its pages without text, and its pictures."""

_PHOTO = outlined(Document("picture"), "image", {}, [Segment("photo", "photo")])
_PAGE_SIDE = 2200


def pictures_in(document: Document) -> Iterator[tuple[Segment, str, Box]]:
    """The page, name and box of each block that is worth analysing as a photo."""
    for page, blocks in labelled_blocks(document):
        boxes = sorted(
            block.box
            for block, label in blocks
            if block.box
            and (block.properties or {}).get("content") == "picture"
            and not (label and key(label.type) == key("Formula"))
        )
        yield from ((page, f"{page.id}/picture{n}", box) for n, box in enumerate(boxes, 1))


def suits_pictures(step: Step, document: Document) -> bool:
    """Whether a step is one for photos, and the document has pages with pictures."""
    pictured = document.kind == PAGED and document.properties.get(PICTURES)
    return bool(pictured) and step.accepts(_PHOTO)


def on_pictures(step: Step, source: Source, document: Document) -> Document:
    """Run a step on each picture of a paged document as on a photo.

    What it finds in the first picture of page 3 is stored in units `p3/picture1/...`.
    """
    units: dict[str, list[Unit]] = defaultdict(list)
    mappings: dict[str, list[Mapping]] = defaultdict(list)
    for unit in document.units:
        units[_owner(unit.id)].append(unit)
    for mapping in document.mappings:
        mappings[_owner(mapping.target.unit)].append(mapping)
    assets = list(document.assets)
    for page, name, box in pictures_in(document):
        picture = _Picture(source, page, name, box)
        photo = step.run(picture, picture.as_photo(units[name], mappings[name]))
        units[name], mappings[name] = picture.findings(photo)
        assets += [replace(each, segment=page.id) for each in photo.assets]
    return replace(
        document,
        units=tuple(unit for each in units.values() for unit in each),
        mappings=tuple(mapping for each in mappings.values() for mapping in each),
        assets=tuple(assets),
    )


def _owner(unit: str) -> str:
    """The picture that a unit describes, or "" if it is the document's or a page's."""
    parts = unit.split("/", 2)
    return "/".join(parts[:2]) if len(parts) > 2 else ""


class _Picture:
    """A `Source` for one picture of a page, which converts its boxes to the page's and back."""

    def __init__(self, source: Source, page: Segment, name: str, box: Box) -> None:
        self.path, self.note = source.path, source.note
        self.id = name
        self._source, self._page, self._box = source, page, box
        self._on_page: dict[Box, Box] = {}

    def pictures(self, times: Iterable[float], longest: int = 1333) -> Iterator[Pixels]:
        from mddb.perception.layout.scan.ink import resized
        from mddb.perception.layout.scan.straighten import straightened

        x0, y0, x1, y1 = self._box
        side = min(_PAGE_SIDE, round(longest / max(x1 - x0, y1 - y0, 0.01)))
        for _ in times:
            [page] = self._source.pictures([(self._page.page or 1) - 1], side)
            page = straightened(page, (self._page.properties or {}).get("corners"))
            height, width = page.shape[:2]
            top, left = min(int(y0 * height), height - 1), min(int(x0 * width), width - 1)
            part = page[top : max(top + 1, int(y1 * height)), left : max(left + 1, int(x1 * width))]
            yield resized(part, min(1, longest / max(part.shape[:2])))

    def sound(self) -> Iterator[Samples]:
        return iter(())

    def as_photo(self, units: Sequence[Unit], mappings: Sequence[Mapping]) -> Document:
        """A photo's document, with what earlier steps found in this picture."""
        x0, y0, x1, y1 = self._box

        def inside(box: Box) -> Box:
            a, b, c, d = (
                min(1.0, max(0.0, (side - start) / max(end - start, 1e-6)))
                for side, (start, end) in zip(box, ((x0, x1), (y0, y1)) * 2, strict=True)
            )
            self._on_page[a, b, c, d] = box
            return a, b, c, d

        found = _moved(units, mappings, self.id, "photo", "photo", inside)
        return replace(
            _PHOTO, units=(*_PHOTO.units, *found[0]), mappings=(*_PHOTO.mappings, *found[1])
        )

    def findings(self, photo: Document) -> tuple[list[Unit], list[Mapping]]:
        from mddb.perception.layout.geometry import placed

        def outside(box: Box) -> Box:
            return self._on_page.get(box) or placed(box, self._box)

        units = [unit for unit in photo.units if unit not in _PHOTO.units]
        mappings = [each for each in photo.mappings if each not in _PHOTO.mappings]
        return _moved(units, mappings, "photo", self.id, self._page.id, outside)


def _moved(
    units: Sequence[Unit],
    mappings: Sequence[Mapping],
    old: str,
    new: str,
    segment: str,
    move: Callable[[Box], Box],
) -> tuple[list[Unit], list[Mapping]]:
    """Units and mappings with another prefix to their ids, another segment and other boxes."""

    def renamed(unit: str) -> str:
        return unit if unit == FILE.unit else f"{new}/{unit.removeprefix(old + '/')}"

    def boxed(each: Object) -> Object:
        return replace(each, box=move(each.box)) if each.box else each

    def end(members: Members) -> Members:
        return Members(renamed(members.unit), members.objects)

    return [
        replace(unit, id=renamed(unit.id), segment=segment, objects=tuple(map(boxed, unit.objects)))
        for unit in units
    ], [Mapping(end(each.source), end(each.target)) for each in mappings]
