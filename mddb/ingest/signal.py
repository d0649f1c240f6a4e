"""The step that gives each object its colour and texture words: Zrigui's signal facet."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from mddb.model.builtin import BUILTIN
from mddb.model.document import Box, Document, Object
from mddb.model.lattice import TypeLattice
from mddb.model.presence import Piece, presence, whole
from mddb.model.steps import Source
from mddb.model.vocabulary import key
from mddb.perception.signal.looks import times_to_look

if TYPE_CHECKING:
    from mddb.perception.signal.appearance import Appearance

PROBABILITIES = "texture_probabilities"
_LONGEST = 1333

Address = tuple[str, str]
"""The ids of a unit and of an object in it."""


class _Subject(NamedTuple):
    address: Address
    pieces: Sequence[Piece]
    person: bool
    doubtful: bool


class SignalStep:
    """Sets `colors` and `textures` on each `Region`, from the pixels that are its own.

    Doubtful objects are measured too, for `PARTIAL`, but hide nothing behind them.
    """

    name = "signal"
    version = "2"
    needs: tuple[str, ...] = ("objects",)

    def accepts(self, document: Document) -> bool:
        return document.kind in ("video", "image")

    def run(self, source: Source, document: Document) -> Document:
        subjects = list(_subjects(document))
        if not subjects:
            return document
        found = _appearances(source, subjects)
        units = []
        for unit in document.units:
            objects = (_described(each, found.get((unit.id, each.id))) for each in unit.objects)
            units.append(replace(unit, objects=tuple(objects)))
        return replace(document, units=tuple(units))


def _subjects(document: Document) -> Iterator[_Subject]:
    lattice = TypeLattice(BUILTIN, ())
    skinned = {*lattice.subtypes("Person"), *lattice.subtypes("BodyPart")}
    people = {(u.id, o.id) for u in document.units for o in u.objects if key(o.type) in skinned}
    people |= {
        (mapping.source.unit, region)
        for mapping in document.mappings
        if any((mapping.target.unit, each) in people for each in mapping.target.objects)
        for region in mapping.source.objects
    }
    segments = {None: whole(document)} | {each.id: each for each in document.segments}
    for unit in document.units:
        for each in unit.objects:
            if each.doubtful or key(each.type) == key("Region"):
                pieces = [x for x in presence(each, segments[unit.segment]).pieces if x.box]
                if pieces:
                    address = unit.id, each.id
                    yield _Subject(address, pieces, address in people, each.doubtful)


def _appearances(source: Source, subjects: Sequence[_Subject]) -> dict[Address, Appearance]:
    """Look at every subject, in one ascending pass that holds one picture at a time."""
    from mddb.perception.signal.appearance import Appearance, look
    from mddb.perception.signal.color import light_of
    from mddb.perception.signal.masks import Scene

    wanted: dict[float, list[tuple[_Subject, Box]]] = defaultdict(list)
    for subject, chosen in zip(subjects, times_to_look([x.pieces for x in subjects]), strict=True):
        for time, piece in chosen:
            if piece.box:
                wanted[time].append((subject, piece.box))
    times = sorted(wanted)
    found: dict[Address, Appearance] = defaultdict(Appearance)
    pictures = source.pictures(times, _LONGEST)
    for time, picture, boxes in zip(times, pictures, _boxes_at(times, subjects), strict=True):
        scene, light = Scene(picture, boxes), light_of(picture)
        for subject, box in wanted[time]:
            found[subject.address] += look(*scene.cut_out(box), light, subject.person)
    return found


def _boxes_at(times: Sequence[float], subjects: Sequence[_Subject]) -> Iterator[list[Box]]:
    """The boxes of the sure objects that are there at each of the ascending times."""
    coming = sorted(
        (x for each in subjects if not each.doubtful for x in each.pieces), reverse=True
    )
    there: list[Piece] = []
    for time in times:
        while coming and coming[-1].start <= time:
            there.append(coming.pop())
        there = [piece for piece in there if piece.end > time]
        yield [piece.box for piece in there if piece.box]


def _described(each: Object, appearance: Appearance | None) -> Object:
    if appearance is None:
        return each
    likely = appearance.textures()
    properties = {name: x for name, x in (each.properties or {}).items() if name != PROBABILITIES}
    if likely:
        properties[PROBABILITIES] = likely
    return replace(
        each,
        colors=appearance.colors(),
        textures=None if likely is None else tuple(likely),
        properties=properties or None,
    )
