"""The pictures and vector drawing of a PDF page. The caller holds pdfium's lock."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

from mddb.errors import MediaError
from mddb.model.document import Box
from mddb.perception.layout.calls import address, outputs, plain, results
from mddb.perception.layout.geometry import Boxes, Mask, hull
from mddb.perception.layout.sheet import Marks

MOST_PIXELS = 500_000_000

_THIN = 3.2
_MOST_SEGMENTS = 600
_TRACED_PATHS = 3000
"""Only a plot has more paths on a page, and their boxes say enough."""

Matrix = NDArray[np.float64]
"""Three rows of two: the images of the two axes and of the origin."""


def read_marks(page: Any, visible: Box) -> Marks:
    """The marks in the `visible` part of the page's own space, with y negated."""
    reader, count = _Reader(), pdfium.FPDFPage_CountObjects(page)
    objects = results("FPDFPage_GetObject", [address(page)] * count, range(count))
    reader.read(objects, np.array([[1.0, 0], [0, -1], [0, 0]]), visible)
    return Marks(**{kind: np.vstack(parts) for kind, parts in reader.found.items()})


class _Reader:
    def __init__(self) -> None:
        self.found: dict[str, list[Boxes]] = defaultdict(list)
        self._traced = 0

    def read(self, objects: Sequence[int], matrix: Matrix, visible: Box) -> None:
        kinds = np.array(results("FPDFPageObj_GetType", objects))
        drawn = kinds != pdfium.FPDF_PAGEOBJ_TEXT
        if not drawn.any():
            return
        things, kinds = np.array(objects)[drawn], kinds[drawn]
        boxes = _moved(outputs("FPDFPageObj_GetBounds", np.float32, 4, things.tolist()), matrix)
        least = _least_side(boxes)
        clips = np.full(boxes.shape, visible)
        for at in np.flatnonzero(least > 30)[:_TRACED_PATHS].tolist():
            clips[at] = _clip(int(things[at]), matrix, visible)
        forms, paths = kinds == pdfium.FPDF_PAGEOBJ_FORM, kinds == pdfium.FPDF_PAGEOBJ_PATH
        for form, clip in zip(things[forms].tolist(), clips[forms].tolist(), strict=True):
            count = plain("FPDFFormObj_CountObjects")(form)
            parts = results("FPDFFormObj_GetObject", [form] * count, range(count))
            inner = _matrices([form])[0] @ matrix[:2]
            inner[2] += matrix[2]
            self.read(parts, inner, hull([clip]))
        if paths.any():
            self._paths(things[paths], boxes[paths], clips[paths], matrix)
        rest, thin, images = ~forms & ~paths, least <= _THIN, kinds == pdfium.FPDF_PAGEOBJ_IMAGE
        sizes = outputs("FPDFImageObj_GetImagePixelSize", np.uint32, 2, things[images].tolist())
        if (sizes.prod(axis=1) > MOST_PIXELS).any():
            raise MediaError(f"the page has a picture of over {MOST_PIXELS // 10**6} megapixels")
        self._add("rules", boxes, clips, rest & thin)
        self._add("pictures", boxes, clips, images & ~thin)
        self._add("panels", boxes, clips, rest & ~thin & ~images)

    def _paths(self, paths: NDArray[np.intp], boxes: Boxes, clips: Boxes, matrix: Matrix) -> None:
        fill, stroke = outputs("FPDFPath_GetDrawMode", np.int32, 2, paths.tolist()).T > 0
        fill[fill] = _shows("FPDFPageObj_GetFillColor", paths[fill].tolist())
        stroke[stroke] = _shows("FPDFPageObj_GetStrokeColor", paths[stroke].tolist())
        thin = _least_side(boxes) <= _THIN
        self._add("rules", boxes, clips, (fill | stroke) & thin)
        curved = (fill | stroke) & ~thin
        traced = np.flatnonzero(curved)[: _TRACED_PATHS - self._traced]
        self._traced += len(traced)
        counts = np.array(results("FPDFPath_CountSegments", paths[traced].tolist()), np.intp)
        # Nearly every curve shows itself in its first two strokes.
        traced, counts = (
            each[(counts > 1) & (counts <= _MOST_SEGMENTS)] for each in (traced, counts)
        )
        if len(traced):
            plausible = _Outlines(paths[traced], np.minimum(counts, 3), matrix).straight
            traced, counts = traced[plausible], counts[plausible]
        if len(traced):
            outlines = _Outlines(paths[traced], counts, matrix)
            curved[traced[outlines.straight]] = False
            of, (around, strokes) = traced[outlines.path], outlines.boxes()
            part = outlines.opens.cumsum() - 1
            kept, thin = outlines.straight[outlines.path], (_least_side(around) <= _THIN)[part]
            self._add("rules", around[part], clips[of], kept & outlines.opens & thin)
            self._add("panels", around[part], clips[of], kept & outlines.opens & ~thin & fill[of])
            self._add("rules", strokes, clips[of], kept & ~outlines.opens & ~thin & stroke[of])
        self._add("curves", boxes, clips, curved)

    def _add(self, kind: str, boxes: Boxes, clips: Boxes, chosen: Mask) -> None:
        if chosen.any():
            boxes, clips = boxes[chosen], clips[chosen]
            low, high = np.maximum(boxes, clips)[:, :2], np.minimum(boxes, clips)[:, 2:]
            cut = np.hstack([low, np.maximum(high, low + 0.1)])
            self.found[kind].append(cut[(low <= high).all(axis=1)])


class _Outlines:
    """The first so many points of some paths, one path after another."""

    def __init__(self, paths: NDArray[np.intp], counts: NDArray[np.intp], matrix: Matrix) -> None:
        self.path = np.repeat(np.arange(len(paths)), counts)
        places = np.arange(len(self.path)) - (counts.cumsum() - counts)[self.path]
        segments = results("FPDFPath_GetPathSegment", paths[self.path].tolist(), places.tolist())
        x, y = outputs("FPDFPathSegment_GetPoint", np.float32, 2, segments).T[:, :, None]
        own = _matrices(paths.tolist())[self.path]
        self.points = (x * own[:, 0] + y * own[:, 1] + own[:, 2]) @ matrix[:2] + matrix[2]
        kinds = np.array(results("FPDFPathSegment_GetType", segments))
        self.opens = (kinds == pdfium.FPDF_SEGMENT_MOVETO) | (places == 0)
        """Whether each point begins a subpath."""
        self._before = np.roll(self.points, 1, axis=0)
        slanted = ~self.opens & (abs(self.points - self._before).min(axis=1) > 1)
        self.straight = np.bincount(self.path[slanted], minlength=len(paths)) == 0
        """Whether all of each path's strokes are level or upright."""

    def boxes(self) -> tuple[Boxes, Boxes]:
        """Those of the subpaths, and of the stroke that leads to each point."""
        starts, ends = np.flatnonzero(self.opens), (self.points, self._before)
        around = [each.reduceat(self.points, starts) for each in (np.minimum, np.maximum)]
        return np.hstack(around), np.hstack([np.minimum(*ends), np.maximum(*ends)])


def _shows(color_of: str, paths: list[int]) -> Mask:
    """Neither white nor transparent."""
    colors = outputs(color_of, np.uint32, 4, paths, default=128)
    return np.asarray((colors[:, 3] > 10) & (colors[:, :3].min(axis=1) < 250))


def _clip(thing: int, matrix: Matrix, visible: Box) -> Box:
    """Pictures are cropped, and gradients shaped, by clipping."""
    clip = plain("FPDFPageObj_GetClipPath")(thing)
    for path in range(plain("FPDFClipPath_CountPaths")(clip)):
        if 0 < (count := plain("FPDFClipPath_CountPathSegments")(clip, path)) <= 20:
            columns = [clip] * count, [path] * count, range(count)
            segments = results("FPDFClipPath_GetPathSegment", *columns)
            points = outputs("FPDFPathSegment_GetPoint", np.float32, 2, segments)
            x, y = (points @ matrix[:2] + matrix[2]).T.tolist()
            x0, y0, x1, y1 = visible
            visible = max(x0, min(x)), max(y0, min(y)), min(x1, max(x)), min(y1, max(y))
    return visible


def _matrices(things: list[int]) -> Matrix:
    return outputs("FPDFPageObj_GetMatrix", np.float32, 6, things).reshape(-1, 3, 2)


def _moved(boxes: Boxes, matrix: Matrix) -> Boxes:
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 @ matrix[:2] + matrix[2]
    halves = abs(boxes[:, 2:] - boxes[:, :2]) / 2 @ abs(matrix[:2])
    return np.hstack([centres - halves, centres + halves])


def _least_side(boxes: Boxes) -> Boxes:
    return np.asarray(np.minimum(boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1]))
