"""A page's media as documents of their own, and back again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from collections.abc import Mapping as Named
from functools import partial

from msgspec.structs import replace

from mddb.ingest.outline import FILE
from mddb.model.document import Asset, Document, Mapping, Members, Object, Segment, Unit
from mddb.model.embedded import MARKUP, medium_of, part_id

MUSIC = "music_share"
"""The property of an embedded recording that says how much of it is music."""
_ICON, _SPACER = 64, 16


def files_of(page: Document) -> dict[str, Object]:
    """The physical object of each medium that could be read, by the medium's name."""
    unit = next((each for each in page.units if each.id == FILE.unit), None)
    objects = unit.objects if unit and page.kind == MARKUP else ()
    return {medium_of(each.id): each for each in objects if medium_of(each.id) and each.properties}


def size_of(file: Object) -> tuple[int, int] | None:
    properties = file.properties or {}
    return (properties["width"], properties["height"]) if "width" in properties else None


def is_icon(file: Object) -> bool:
    """Whether a picture is too small, or too thin, to show anything: a bullet, a rule."""
    size = size_of(file)
    return size is not None and (max(size) <= _ICON or min(size) <= _SPACER)


def bare(name: str, file: Object) -> Document:
    """A medium's kind and properties."""
    properties = {key: each for key, each in (file.properties or {}).items() if key != MUSIC}
    return Document(name, file.type.lower(), properties)


def split(page: Document) -> dict[str, Document]:
    """Each medium as its own file would be, but for its uri."""
    segments: dict[str, list[Segment]] = defaultdict(list)
    units: dict[str, list[Unit]] = defaultdict(list)
    mappings: dict[str, list[Mapping]] = defaultdict(list)
    assets: dict[str, list[Asset]] = defaultdict(list)
    for segment in page.segments:
        segments[medium_of(segment.id)].append(segment)
    for unit in page.units:
        units[medium_of(unit.id)].append(unit)
    for mapping in page.mappings:
        mappings[_medium(mapping)].append(mapping)
    for asset in page.assets:
        assets[medium_of(asset.segment)].append(asset)
    media = {}
    for name, file in files_of(page).items():
        whole = next(each for each in units[""] if each.id == FILE.unit)
        own = replace(whole, objects=(Object(FILE.objects[0], file.type),), relations=())
        part = replace(
            bare(name, file),
            segments=tuple(segments[name]),
            units=tuple(units[name]),
            mappings=tuple(mappings[name]),
            assets=tuple(assets[name]),
        )
        part = _renamed(part, lambda each: each.partition("#")[2])
        media[name] = replace(part, units=(own, *part.units))
    return media


def joined(page: Document, media: Named[str, Document]) -> Document:
    """The page with these documents in the place of all that it holds of its media."""
    parts = [_renamed(each, partial(part_id, name)) for name, each in media.items()]

    def described(file: Object) -> Object:
        medium = media.get(medium_of(file.id))
        return (
            replace(file, properties=(file.properties or {}) | medium.properties)
            if medium
            else file
        )

    units = [
        replace(each, objects=tuple(map(described, each.objects))) if each.id == FILE.unit else each
        for each in page.units
        if not medium_of(each.id)
    ]
    segments = [each for each in page.segments if not medium_of(each.id)]
    mappings = [each for each in page.mappings if not _medium(each)]
    assets = [each for each in page.assets if not medium_of(each.segment)]
    for part in parts:
        segments += part.segments
        units += part.units
        mappings += part.mappings
        assets += part.assets
    return replace(
        page,
        segments=tuple(segments),
        units=tuple(units),
        mappings=tuple(mappings),
        assets=tuple(assets),
    )


def _medium(mapping: Mapping) -> str:
    return medium_of(mapping.source.unit) or medium_of(mapping.target.unit)


def _renamed(part: Document, new: Callable[[str], str]) -> Document:
    """A medium with other ids, and without its physical unit, as it shares the page's."""

    def moved(end: Members) -> Members:
        if end.unit == FILE.unit:
            return Members(end.unit, tuple(map(new, end.objects)))
        return Members(new(end.unit), end.objects)

    return replace(
        part,
        segments=tuple(
            replace(each, id=new(each.id), scene=each.scene and new(each.scene))
            for each in part.segments
        ),
        units=tuple(
            replace(each, id=new(each.id), segment=each.segment and new(each.segment))
            for each in part.units
            if each.id != FILE.unit
        ),
        mappings=tuple(
            Mapping(moved(each.source), moved(each.target), each.same) for each in part.mappings
        ),
        assets=tuple(replace(each, segment=new(each.segment)) for each in part.assets),
    )
