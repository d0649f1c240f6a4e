"""The step that embeds each photo and shot for `LOOKS LIKE`, and names the scenes they show."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from mddb.model.document import Asset, Document, Object, Segment, Unit
from mddb.model.steps import Source
from mddb.perception.networks.editions import SIGLIP_VERSION

if TYPE_CHECKING:
    from mddb.perception.embedding.scenery import Scenery
    from mddb.perception.embedding.siglip import Siglip, Vector

_EVERY = 3.0
_LONGEST = 896
_LEAST_CHANGE = 0.02
_SAME_VIEW = 0.9
"""Samples whose vectors have at least this cosine share one embedding."""


class _View(NamedTuple):
    """A stretch of a segment that looks alike throughout."""

    start: float | None
    end: float | None
    vector: Vector


class EmbedStep:
    """Stores unit vectors as `embedding` assets, in little-endian float32, and scene concepts."""

    name = "embed"
    version = f"1 {SIGLIP_VERSION}"
    needs: tuple[str, ...] = ("structure",)

    def accepts(self, document: Document) -> bool:
        return document.kind in ("video", "image")

    def run(self, source: Source, document: Document) -> Document:
        from mddb.perception.sampling import on_change, sample_times

        model, _ = self._models
        units, assets = list(document.units), list(document.assets)
        plans = [sample_times(segment, _EVERY) for segment in document.segments]
        frames = source.pictures(itertools.chain.from_iterable(plans), _LONGEST)
        for segment, times in zip(document.segments, plans, strict=True):
            vectors = on_change(model.picture, itertools.islice(frames, len(times)), _LEAST_CHANGE)
            views = _views(segment, times, vectors)
            assets += [
                Asset("embedding", segment.id, vector.astype("<f4").tobytes(), start, end)
                for start, end, vector in views
            ]
            if scenes := self._scenes(views):
                units.append(Unit(f"{segment.id}/scenes", "semantic", segment.id, scenes))
        return replace(document, units=tuple(units), assets=tuple(assets))

    @cached_property
    def _models(self) -> tuple[Siglip, Scenery]:
        from mddb.perception.embedding.scenery import Scenery
        from mddb.perception.embedding.siglip import Siglip

        model = Siglip()
        return model, Scenery(model)

    def _scenes(self, views: Sequence[_View]) -> tuple[Object, ...]:
        """One object for each unbroken stretch that shows a concept."""
        scenes: dict[str, Object] = {}
        last: dict[str, Object] = {}
        for start, end, vector in views:
            before, last = last, {}
            for name, confidence in self._models[1].concepts(vector).items():
                scene = before.get(name) or Object(f"c{len(scenes) + 1}", name, start=start)
                scene = replace(scene, end=end, confidence=max(confidence, scene.confidence or 0))
                scenes[scene.id] = last[name] = scene
        return tuple(scenes.values())


def _views(segment: Segment, times: Sequence[float], vectors: Iterable[Vector]) -> list[_View]:
    """A segment's views. If it has only one, that has no times of its own."""
    from mddb.perception.sampling import midpoints

    starts = [segment.start, *midpoints(times)]
    views: list[_View] = []
    for start, vector in zip(starts, vectors, strict=True):
        if not views or views[-1].vector @ vector < _SAME_VIEW:
            if views:
                views[-1] = views[-1]._replace(end=start)
            views.append(_View(start, segment.end, vector))
    return views if len(views) > 1 else [_View(None, None, views[0].vector)]
