"""The pictures and vector drawing of a PDF page. The caller holds pdfium's lock."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix

from mddb.model.document import Box
from mddb.perception.layout.geometry import hull, stacked
from mddb.perception.layout.sheet import Marks

_THIN = 3.2
_MOST_SEGMENTS = 600
_TRACED_PATHS = 3000
"""Only a plot has more paths on a page, and their boxes say enough."""

Point = tuple[float, float]


def read_marks(page: Any, visible: Box) -> Marks:
    """The marks in the `visible` part of the page's own space, with y negated."""
    reader = _Reader()
    count = pdfium.FPDFPage_CountObjects(page)
    objects = (pdfium.FPDFPage_GetObject(page, at) for at in range(count))
    reader.read(objects, PdfMatrix(1, 0, 0, -1, 0, 0), visible)
    return Marks(*map(stacked, (reader.rules, reader.panels, reader.curves, reader.pictures)))


class _Reader:
    def __init__(self) -> None:
        self.rules: list[Box] = []
        self.panels: list[Box] = []
        self.curves: list[Box] = []
        self.pictures: list[Box] = []
        self._paths = 0
        self._floats = [ctypes.c_float() for _ in range(4)]
        self._color = [ctypes.c_uint() for _ in range(4)]
        self._modes = ctypes.c_int(), ctypes.c_int()

    def read(self, objects: Iterable[Any], matrix: PdfMatrix, visible: Box) -> None:
        for each in objects:
            kind = pdfium.FPDFPageObj_GetType(each)
            if kind == pdfium.FPDF_PAGEOBJ_TEXT:
                continue
            pdfium.FPDFPageObj_GetBounds(each, *self._floats)
            box = matrix.on_rect(*[value.value for value in self._floats])
            large = min(box[2] - box[0], box[3] - box[1]) > 30
            clip = self._clip(each, matrix, visible) if large else visible
            if kind == pdfium.FPDF_PAGEOBJ_FORM:
                count = pdfium.FPDFFormObj_CountObjects(each)
                parts = (pdfium.FPDFFormObj_GetObject(each, at) for at in range(count))
                self.read(parts, _matrix(each).multiply(matrix), clip)
            elif kind == pdfium.FPDF_PAGEOBJ_PATH:
                self._path(each, box, matrix, clip)
            elif kind == pdfium.FPDF_PAGEOBJ_IMAGE and not _thin(box):
                _add(self.pictures, box, clip)
            else:
                _add(self.rules if _thin(box) else self.panels, box, clip)

    def _path(self, path: Any, box: Box, matrix: PdfMatrix, clip: Box) -> None:
        fill, stroke = self._modes
        pdfium.FPDFPath_GetDrawMode(path, fill, stroke)
        filled = fill.value and self._shows(pdfium.FPDFPageObj_GetFillColor, path)
        stroked = stroke.value and self._shows(pdfium.FPDFPageObj_GetStrokeColor, path)
        if not (filled or stroked):
            return
        if _thin(box):
            _add(self.rules, box, clip)
            return
        self._paths += 1
        outlines = self._outlines(path, matrix) if self._paths < _TRACED_PATHS else None
        if outlines is None:
            _add(self.curves, box, clip)
            return
        for points in outlines:
            around = hull([point * 2 for point in points])
            if _thin(around):
                _add(self.rules, around, clip)
                continue
            if filled:
                _add(self.panels, around, clip)
            if stroked:
                for a, b in pairwise(points):
                    _add(self.rules, hull([a * 2, b * 2]), clip)

    def _shows(self, color_of: Any, path: Any) -> bool:
        if not color_of(path, *self._color):
            return True
        red, green, blue, alpha = (each.value for each in self._color)
        return alpha > 10 and min(red, green, blue) < 250

    def _outlines(self, path: Any, matrix: PdfMatrix) -> list[list[Point]] | None:
        """The subpaths, if every one of their segments is level or upright."""
        count = pdfium.FPDFPath_CountSegments(path)
        if count > _MOST_SEGMENTS:
            return None
        place = _matrix(path).multiply(matrix).on_point
        outlines: list[list[Point]] = []
        for at in range(count):
            segment = pdfium.FPDFPath_GetPathSegment(path, at)
            x, y = place(*self._point(segment))
            if pdfium.FPDFPathSegment_GetType(segment) == pdfium.FPDF_SEGMENT_MOVETO or not at:
                outlines.append([])
            elif min(abs(x - outlines[-1][-1][0]), abs(y - outlines[-1][-1][1])) > 1:
                return None
            outlines[-1].append((x, y))
        return outlines

    def _point(self, segment: Any) -> Point:
        x, y = self._floats[:2]
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        return x.value, y.value

    def _clip(self, thing: Any, matrix: PdfMatrix, visible: Box) -> Box:
        """Pictures are cropped, and gradients shaped, by clipping."""
        clip = pdfium.FPDFPageObj_GetClipPath(thing)
        for path in range(pdfium.FPDFClipPath_CountPaths(clip)):
            count = pdfium.FPDFClipPath_CountPathSegments(clip, path)
            if 0 < count <= 20:
                parts = (pdfium.FPDFClipPath_GetPathSegment(clip, path, at) for at in range(count))
                around = hull([self._point(part) * 2 for part in parts])
                visible = _cut(matrix.on_rect(*around), visible)
        return visible


def _matrix(thing: Any) -> PdfMatrix:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(thing, matrix)
    return PdfMatrix.from_raw(matrix)


def _thin(box: Box) -> bool:
    return min(box[2] - box[0], box[3] - box[1]) <= _THIN


def _cut(a: Sequence[float], b: Box) -> Box:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def _add(boxes: list[Box], box: Box, clip: Box) -> None:
    x0, y0, x1, y1 = _cut(box, clip)
    if x0 <= x1 and y0 <= y1:
        boxes.append((x0, y0, max(x1, x0 + 0.1), max(y1, y0 + 0.1)))
