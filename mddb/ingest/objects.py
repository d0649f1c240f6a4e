"""The step that finds objects in photos and follows them through shots."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from mddb.errors import MddbError, ModelError
from mddb.ingest.outline import FILE
from mddb.ingest.signal import SignalStep
from mddb.model.document import Document, Mapping, Members, Object, Segment, Unit
from mddb.model.steps import Detection, Detector, Source
from mddb.perception.networks.editions import DETR_FLOOR, DETR_VERSION
from mddb.perception.objects.families import distinct, is_sure, sure_in_photo

if TYPE_CHECKING:
    from mddb.model.steps import Pixels
    from mddb.perception.objects.tracking import Sighting

OBJECTS = "objects"
VIDEO_SIDE = 512
_EVERY = 1.0
_LONGEST = 1333
_LEAST_CHANGE = 0.0005


class ObjectsStep:
    """Stores each object as a `Region` with its box or track, mapped to a semantic object.

    Objects less sure than `floor` are stored apart as doubtful, and only `PARTIAL` sees them.
    The default is 0.9 for the built-in detector. All that another one reports is trusted.
    Under another `name` it runs beside the built-in step, and measures its objects' facets itself.
    """

    needs: tuple[str, ...] = ("structure",)

    def __init__(
        self, detector: Detector | None = None, floor: float | None = None, name: str = OBJECTS
    ) -> None:
        if detector is not None and not isinstance(detector, Detector):
            raise MddbError("a detector needs a version, and a method detect(picture)")
        if floor is not None and not 0 <= floor <= 1:
            raise MddbError(f"a floor is a confidence from 0 to 1, not {floor}")
        self.name = name
        self._detector = detector
        self.floor = floor if floor is not None else DETR_FLOOR if detector is None else 0.0

    @property
    def version(self) -> str:
        detector = DETR_VERSION if self._detector is None else self._detector.version
        facets = "" if self.name == OBJECTS else f" {SignalStep.version}"
        return f"2 {detector} {self.floor:g}{facets}"

    def accepts(self, document: Document) -> bool:
        return document.kind in ("video", "image")

    def run(self, source: Source, document: Document) -> Document:
        units: list[Unit] = []
        mappings: list[Mapping] = []
        finder = self._in_shots if document.kind == "video" else self._in_photos
        for segment, found in zip(
            document.segments, finder(source, document.segments), strict=True
        ):
            new_units, new_mappings = _layers(segment, found, self.name)
            units += new_units
            mappings += new_mappings
        own = replace(document, units=tuple(units), mappings=tuple(mappings))
        if self.name != OBJECTS:
            own = SignalStep().run(source, own)
        return replace(
            document, units=document.units + own.units, mappings=document.mappings + own.mappings
        )

    @cached_property
    def _detectors(self) -> tuple[Detector, Detector]:
        """One for photos, and one for video, whose many frames get fewer pixels each."""
        if self._detector is not None:
            return self._detector, self._detector
        from mddb.perception.objects.detr import Detr

        return Detr(), Detr(VIDEO_SIDE)

    def _in_photos(self, source: Source, segments: Sequence[Segment]) -> Iterator[list[Object]]:
        from mddb.perception.sampling import sample_times

        times = [sample_times(segment, _EVERY)[0] for segment in segments]
        for picture in source.pictures(times, _LONGEST):
            found = list(dict.fromkeys(_checked(self._detectors[0], picture)))
            sure = set(sure_in_photo(found, self.floor))
            yield [
                Object("?", x.type, confidence=x.confidence, box=x.box, doubtful=x not in sure)
                for x in found
            ]

    def _in_shots(self, source: Source, shots: Sequence[Segment]) -> Iterator[list[Object]]:
        from mddb.perception.objects import tracking
        from mddb.perception.sampling import on_change, sample_times

        def see(picture: Pixels) -> list[Sighting]:
            guesses = _checked(self._detectors[1], picture)
            found = distinct(guesses, lambda x: is_sure(x.type, x.confidence, self.floor))
            return tracking.sightings(picture, (x for x in found if x.confidence >= self.floor / 2))

        plans = [sample_times(shot, _EVERY) for shot in shots]
        pictures = partial(source.pictures, longest=_LONGEST)
        frames = pictures(itertools.chain.from_iterable(plans))
        for shot, times in zip(shots, plans, strict=True):
            seen = on_change(see, itertools.islice(frames, len(times)), _LEAST_CHANGE)
            samples = dict(zip(times, seen, strict=True))
            looks = tracking.closer_looks(samples, self.floor, pictures, see)
            yield [
                Object(
                    "?",
                    kind,
                    confidence=round(confidence, 4),
                    doubtful=not is_sure(kind, confidence, self.floor),
                    track=track.rows(),
                    start=track.start,
                    end=track.end,
                )
                for track in tracking.link({**samples, **looks}, shot.start or 0.0, shot.end or 0.0)
                for kind, confidence in [track.verdict(self.floor, len(times))]
                if confidence >= self.floor / 2
            ]


def _layers(
    segment: Segment, found: Sequence[Object], step: str
) -> tuple[list[Unit], list[Mapping]]:
    stem = segment.id if step == OBJECTS else f"{segment.id}/{step}"
    regions, things, doubtful = [], [], []
    for number, each in enumerate(sorted(found, key=lambda each: each.doubtful), start=1):
        if each.doubtful:
            doubtful.append(replace(each, id=f"o{number}"))
        else:
            regions.append(replace(each, id=f"r{number}", type="Region", confidence=None))
            things.append(replace(each, id=f"o{number}", box=None, track=None))
    units = [
        Unit(f"{stem}/regions", "structural", segment.id, tuple(regions)),
        Unit(f"{stem}/objects", "semantic", segment.id, tuple(things)),
        Unit(f"{stem}/doubtful", "semantic", segment.id, tuple(doubtful)),
    ]
    mappings = [
        Mapping(Members(units[0].id, (region.id,)), Members(units[1].id, (thing.id,)))
        for region, thing in zip(regions, things, strict=True)
    ]
    if regions:
        mappings.append(Mapping(FILE, Members(units[0].id, tuple(x.id for x in regions))))
    return [unit for unit in units if unit.objects], mappings


def _checked(detector: Detector, picture: Pixels) -> Iterator[Detection]:
    """A detector's findings, with each box clipped to the picture and empty ones left out."""
    for kind, confidence, box in detector.detect(picture):
        # A box may stick out of the picture, but one this far out must be in pixels.
        if not (0 <= confidence <= 1 and all(-1 <= side <= 2 for side in box)):
            raise ModelError(
                f"the detector {detector.version} found a {kind} with confidence {confidence} and "
                f"box {list(box)}: both must be fractions from 0 to 1"
            )
        x0, y0, x1, y1 = (round(min(1.0, max(0.0, float(side))), 4) for side in box)
        if x0 < x1 and y0 < y1:
            yield Detection(kind, round(float(confidence), 4), (x0, y0, x1, y1))
