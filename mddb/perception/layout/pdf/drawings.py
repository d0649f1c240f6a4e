"""The pictures and vector drawing of a PDF page. The caller holds pdfium's lock."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

from mddb.model.document import Box
from mddb.perception.layout.geometry import Boxes, Indexes, Mask
from mddb.perception.layout.pdf.calls import address, outputs, result, results
from mddb.perception.layout.sheet import Marks
from mddb.perception.media.sizes import check_pixels

_THIN = 3.2
_FEW_SEGMENTS, _MOST_SEGMENTS = 60, 600
_TRACED_PATHS = 3000
"""Only a plot has more paths on a page, and their boxes say enough."""

Matrices = NDArray[np.float64]
"""For each thing, three rows of two: the images of the two axes and of the origin."""


class _Things(NamedTuple):
    """Objects that are neither text nor forms, each with what the forms around it do to it."""

    handles: Indexes
    kinds: Indexes
    matrices: Matrices
    clips: Boxes


def read_marks(page: Any, visible: Box) -> Marks:
    """The marks in the `visible` part of the page's own space, with y negated."""
    count = pdfium.FPDFPage_CountObjects(page)
    objects = results("FPDFPage_GetObject", address(page), range(count))
    if not (groups := list(_groups(objects, np.array([[1.0, 0], [0, -1], [0, 0]]), visible))):
        return Marks()
    handles, kinds, matrices, clips = map(np.concatenate, zip(*groups, strict=True))
    bounds = outputs("FPDFPageObj_GetBounds", np.float32, 4, handles.tolist())
    centres = _moved((bounds[:, :2] + bounds[:, 2:]) / 2, matrices)
    halves = np.einsum("ni,nij->nj", abs(bounds[:, 2:] - bounds[:, :2]) / 2, abs(matrices[:, :2]))
    boxes = np.hstack([centres - halves, centres + halves])
    least = _least_side(boxes)
    for at in np.flatnonzero(least > 30)[:_TRACED_PATHS].tolist():
        clips[at] = _clip(int(handles[at]), matrices[at], clips[at].tolist())
    paths, images = kinds == pdfium.FPDF_PAGEOBJ_PATH, kinds == pdfium.FPDF_PAGEOBJ_IMAGE
    sizes = outputs("FPDFImageObj_GetImagePixelSize", np.uint32, 2, handles[images].tolist())
    check_pixels(int(sizes.prod(axis=1).max(initial=0)))
    fill, stroke = np.zeros((2, len(handles)), bool)
    modes = outputs("FPDFPath_GetDrawMode", np.int32, 2, handles[paths].tolist())
    fill[paths], stroke[paths] = modes.T > 0
    fill[fill] = _shows("FPDFPageObj_GetFillColor", handles[fill])
    stroke[stroke] = _shows("FPDFPageObj_GetStrokeColor", handles[stroke])
    thin, painted = least <= _THIN, fill | stroke
    curved = painted & ~thin
    traced, counts = _maybe_straight(np.flatnonzero(curved)[:_TRACED_PATHS], handles, matrices)
    rules, panels = [], []
    if len(traced):
        outlines = _Outlines(handles[traced], counts, matrices[traced])
        curved[traced[outlines.straight]] = False
        of, (around, strokes) = traced[outlines.path], outlines.boxes()
        kept, slim = outlines.straight[outlines.path], _least_side(around) <= _THIN
        rules.append(_cut(around, clips[of], kept & outlines.opens & slim))
        rules.append(_cut(strokes, clips[of], kept & ~outlines.opens & ~slim & stroke[of]))
        panels.append(_cut(around, clips[of], kept & outlines.opens & ~slim & fill[of]))
    return Marks(
        np.vstack([_cut(boxes, clips, thin & (painted | ~paths)), *rules]),
        np.vstack([*panels, _cut(boxes, clips, ~thin & ~paths & ~images)]),
        _cut(boxes, clips, curved),
        _cut(boxes, clips, ~thin & images),
    )


def _groups(objects: list[int], matrix: Matrices, visible: Box) -> Iterator[_Things]:
    """The things in each form among some objects, and then those among the objects themselves."""
    handles, kinds = np.array([objects, results("FPDFPageObj_GetType", objects)], np.intp)
    are_forms = kinds == pdfium.FPDF_PAGEOBJ_FORM
    for form in handles[are_forms].tolist():
        count = result("FPDFFormObj_CountObjects", form)
        parts = results("FPDFFormObj_GetObject", form, range(count))
        inner = _matrices([form])[0] @ matrix[:2]
        inner[2] += matrix[2]
        yield from _groups(parts, inner, _clip(form, matrix, visible))
    if count := len(drawn := np.flatnonzero(~are_forms & (kinds != pdfium.FPDF_PAGEOBJ_TEXT))):
        matrices, clips = np.full((count, 3, 2), matrix), np.full((count, 4), visible)
        yield _Things(handles[drawn], kinds[drawn], matrices, clips)


def _maybe_straight(some: Indexes, handles: Indexes, matrices: Matrices) -> tuple[Indexes, Indexes]:
    """The paths that may have only level and upright strokes, and how many points each has."""
    counts = np.array(results("FPDFPath_CountSegments", handles[some].tolist()), np.intp)
    kept = (counts > 1) & (counts <= _MOST_SEGMENTS)
    if counts[kept].sum() > _FEW_SEGMENTS:
        # Nearly every curve shows itself in its first two strokes.
        first = _Outlines(handles[some[kept]], np.minimum(counts[kept], 3), matrices[some[kept]])
        kept[kept] = first.straight
    return some[kept], counts[kept]


class _Outlines:
    """The first so many points of some paths, one path after another."""

    def __init__(self, paths: Indexes, counts: Indexes, matrices: Matrices) -> None:
        self.path = np.repeat(np.arange(len(paths)), counts)
        places = np.arange(len(self.path)) - (counts.cumsum() - counts)[self.path]
        segments = results("FPDFPath_GetPathSegment", paths[self.path].tolist(), places.tolist())
        points = outputs("FPDFPathSegment_GetPoint", np.float32, 2, segments)
        points = _moved(points, _matrices(paths.tolist())[self.path])
        self.points = _moved(points, matrices[self.path])
        kinds = np.array(results("FPDFPathSegment_GetType", segments))
        self.opens = (kinds == pdfium.FPDF_SEGMENT_MOVETO) | (places == 0)
        """Whether each point begins a subpath."""
        self._before = self.points[np.arange(len(points)) - 1]
        slant = np.minimum(*abs(self.points - self._before).T) * ~self.opens
        # A plotted curve may be made of tiny strokes, each of them nearly level or upright.
        smooth = np.bincount(self.path, slant) > 8 * np.bincount(self.path, self.opens)
        self.straight = (np.bincount(self.path, slant > 1) == 0) & ~smooth
        """Whether all of each path's strokes are level or upright."""

    def boxes(self) -> tuple[Boxes, Boxes]:
        """For each point, the box of its subpath and that of the stroke that leads to it."""
        starts, ends = np.flatnonzero(self.opens), (self.points, self._before)
        around = np.hstack(
            [each.reduceat(self.points, starts) for each in (np.minimum, np.maximum)]
        )
        return around[self.opens.cumsum() - 1], np.hstack([np.minimum(*ends), np.maximum(*ends)])


def _shows(color_of: str, paths: Indexes) -> Mask:
    """Neither white nor transparent."""
    red, green, blue, alpha = outputs(color_of, np.uint32, 4, paths.tolist(), default=128).T
    return np.asarray((alpha > 10) & (np.minimum(np.minimum(red, green), blue) < 250))


def _clip(thing: int, matrix: Matrices, visible: Box) -> Box:
    """Pictures are cropped, and gradients shaped, by clipping."""
    clip = result("FPDFPageObj_GetClipPath", thing)
    for path in range(result("FPDFClipPath_CountPaths", clip)):
        if 0 < (count := result("FPDFClipPath_CountPathSegments", clip, path)) <= 20:
            segments = results("FPDFClipPath_GetPathSegment", clip, path, range(count))
            points = outputs("FPDFPathSegment_GetPoint", np.float32, 2, segments)
            x, y = (points @ matrix[:2] + matrix[2]).T.tolist()
            x0, y0, x1, y1 = visible
            visible = max(x0, min(x)), max(y0, min(y)), min(x1, max(x)), min(y1, max(y))
    return visible


def _cut(boxes: Boxes, clips: Boxes, chosen: Mask) -> Boxes:
    """What shows of some boxes."""
    if not len(boxes := boxes[chosen]):
        return boxes
    clips = clips[chosen]
    low, high = np.maximum(boxes, clips)[:, :2], np.minimum(boxes, clips)[:, 2:]
    return np.hstack([low, np.maximum(high, low + 0.1)])[(low <= high).all(axis=1)]


def _matrices(things: list[int]) -> Matrices:
    return outputs("FPDFPageObj_GetMatrix", np.float32, 6, things).reshape(-1, 3, 2)


def _moved(points: NDArray[np.float64], matrices: Matrices) -> NDArray[np.float64]:
    return points[:, :1] * matrices[:, 0] + points[:, 1:] * matrices[:, 1] + matrices[:, 2]


def _least_side(boxes: Boxes) -> Boxes:
    return np.asarray(np.minimum(boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1]))
