"""Putting what an annotation file says into the document that it describes."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from mddb.ingest.merging.counterparts import free_id, pinned, same_place
from mddb.ingest.merging.twins import joined, unjoined
from mddb.model.builtin import SPEECH
from mddb.model.document import Document, Mapping, Members, Object, Segment, Unit
from mddb.model.lattice import reach

MEASURED = ("width", "height", "duration", "fps", "pages")
"""Properties that the file itself knows better than anything that describes it."""


def without_imports(document: Document, replaced: Callable[[str], bool]) -> Document:
    """The document without what some files brought, and the segments that only that used."""
    units = [unit for unit in document.units if not (unit.imported and replaced(unit.imported))]
    used = {each.segment for each in units} | {each.segment for each in document.assets}
    used |= {each.segment for each in document.tree}
    emptied = {unit.segment for unit in document.units} - used
    return replace(
        document,
        segments=tuple(each for each in document.segments if each.id not in emptied),
        units=tuple(units),
        mappings=_within(document.mappings, units),
    )


def with_import(
    stored: Document, parts: Sequence[Document], file: str, replaced: Callable[[str], bool]
) -> Document:
    """The document with what a file says of it, in place of what it said before."""
    stored = unjoined(stored)
    document = without_imports(stored, replaced)
    for each in parts:
        document = _added(document, each, file)
    document = _placed(document)
    # A user's own objects may be mapped to imported ones, which are back under the same ids.
    own = {unit.id for unit in stored.units if not unit.imported}
    users = (each for each in stored.mappings if {each.source.unit, each.target.unit} & own)
    mappings = dict.fromkeys((*document.mappings, *_within(users, document.units)))
    return joined(replace(document, mappings=tuple(mappings)))


def settled(document: Document) -> Document:
    """A new analysis, with the imported objects in its segments and joined to what it found."""
    has_imports = any(unit.imported for unit in document.units)
    return joined(_placed(document)) if has_imports else document


def _within(mappings: Iterable[Mapping], units: Iterable[Unit]) -> tuple[Mapping, ...]:
    ids = {unit.id: {each.id for each in unit.objects} for unit in units}
    return tuple(
        each
        for each in mappings
        if all(ids.get(end.unit, set()) >= {*end.objects} for end in (each.source, each.target))
    )


def _added(old: Document, new: Document, file: str) -> Document:
    segments, units = {each.id: each for each in old.segments}, {u.id: u for u in old.units}
    homes: dict[str | None, str | None] = {None: None}
    vacant: dict[object, dict[str, Segment]] = defaultdict(dict)
    for each in old.segments:
        vacant[each.page, round(each.start or 0)][each.id] = each
    for each in new.segments:
        near = vacant[each.page, round(each.start or 0)]
        same = (s for s in (near.get(each.id), *near.values()) if s and same_place(each, s))
        if home := next(same, None):
            homes[each.id] = near.pop(home.id).id
        elif old.origin is None or each.start is None:
            name = homes[each.id] = free_id(each.id, segments)
            segments[name] = replace(each, id=name)
    given = {each.id: each for each in new.segments}
    names = {}
    for unit in new.units:
        if unit.segment not in homes:
            # Shots of its own beside the analysis's would give each moment twice.
            objects = tuple(pinned(each, given[unit.segment or ""]) for each in unit.objects)
            unit = replace(unit, objects=objects)
        unit = replace(unit, segment=homes.get(unit.segment), step=None, imported=None)
        there = units.get(unit.id)
        names[unit.id] = unit.id
        # An export that comes home holds the units that are here already.
        if there is None or replace(there, step=None, imported=None) != unit:
            name = names[unit.id] = free_id(unit.id, units)
            units[name] = replace(unit, id=name, imported=file)

    def moved(end: Members) -> Members:
        return Members(names[end.unit], end.objects)

    mappings = (Mapping(moved(each.source), moved(each.target), each.same) for each in new.mappings)
    origin = old.origin
    properties = {
        name: value
        for name, value in new.properties.items()
        if not (origin and name in old.properties and name in MEASURED)
    }
    if origin:
        changed = {name for name, each in properties.items() if old.properties.get(name) != each}
        steps_own = tuple(each for each in origin.properties if each not in changed)
        origin = replace(origin, properties=steps_own)
    return replace(
        old,
        properties=old.properties | properties,
        segments=tuple(segments.values()),
        units=tuple(units.values()),
        mappings=(*old.mappings, *mappings),
        origin=origin,
        concluded={name: each for name, each in old.concluded.items() if name not in properties},
    )


def _placed(document: Document) -> Document:
    """Imported objects go in the photo, or in each shot that they overlap, like detected ones."""
    made = {unit.segment for unit in document.units if unit.step}
    segments = [each for each in document.segments if each.id in made]
    shots = sorted((s for s in segments if s.start is not None and s.end), key=lambda s: s.end or 0)
    ends, tied = [each.end or 0.0 for each in shots], _tied(document)
    taken, units = {unit.id for unit in document.units}, []
    for unit in document.units:
        if not unit.imported or unit.segment or document.kind not in ("image", "video", "audio"):
            units.append(unit)
        elif any(each.type == SPEECH for each in unit.objects):
            units.append(unit)  # The graph puts speech in every shot that it overlaps.
        elif len(segments) == 1:
            units.append(replace(unit, segment=segments[0].id))
        elif unit.id in tied:
            units.append(replace(unit, segment=_common_shot(tied[unit.id], shots, ends)))
        else:
            pieces: dict[str | None, list[Object]] = defaultdict(list)
            for each in unit.objects:
                for segment, piece in list(_pieces(each, shots, ends)) or [(None, each)]:
                    pieces[segment].append(piece)
            for segment, objects in pieces.items():
                taken.add(name := free_id(f"{segment}/{unit.id}", taken) if segment else unit.id)
                units.append(replace(unit, id=name, segment=segment, objects=tuple(objects)))
    return replace(document, units=tuple(units))


def _tied(document: Document) -> dict[str, list[Object]]:
    """For each unit that cannot be cut up, its objects and those that must stay with them."""
    units = {unit.id: unit for unit in document.units if unit.imported and not unit.segment}
    links: dict[str, set[str]] = {name: set() for name, unit in units.items() if unit.relations}
    for each in document.mappings:
        for this, other in (each.source, each.target), (each.target, each.source):
            if this.unit in units:
                links.setdefault(this.unit, set()).update({other.unit} & units.keys())
    return {name: [o for u in reach(name, links) for o in units[u].objects] for name in links}


def _common_shot(
    objects: Sequence[Object], shots: Sequence[Segment], ends: Sequence[float]
) -> str | None:
    """The shot that shows some of each object, and most of all of them."""
    times: dict[str | None, list[float]] = defaultdict(list)
    for each in objects:
        for shot, piece in _pieces(each, shots, ends):
            times[shot].append((piece.end or 0) - (piece.start or 0))
    common = (shot for shot, shown in times.items() if len(shown) == len(objects))
    return max(common, key=lambda shot: sum(times[shot]), default=None)


def _pieces(
    each: Object, shots: Sequence[Segment], ends: Sequence[float]
) -> Iterator[tuple[str | None, Object]]:
    if each.start is None or each.end is None:
        return
    times = [row[0] for row in each.track or ()]
    first = bisect_right(ends, each.start)
    for shot in shots[first : max(first, bisect_left(ends, each.end)) + 1]:
        start, end = max(each.start, shot.start or 0.0), min(each.end, shot.end or 0.0)
        if start <= end:
            rows = slice(max(0, bisect_right(times, start) - 1), max(1, bisect_left(times, end)))
            track = each.track and each.track[rows]
            yield shot.id, replace(each, start=start, end=end, track=track)
