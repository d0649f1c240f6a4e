"""The whole analysis of one page."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mddb.perception.layout import scan
from mddb.perception.layout.geometry import Boxes, area, areas, stacked, turned
from mddb.perception.layout.labeller import shipped
from mddb.perception.layout.order import reading_order
from mddb.perception.layout.pdf import Pdf, PdfPage
from mddb.perception.layout.scan.ink import Ink, resized
from mddb.perception.layout.scan.straighten import Pose, outline_of, pose_of, straightened
from mddb.perception.layout.scan.transcribe import POOR, transcribe
from mddb.perception.layout.segmentation import blocks_of
from mddb.perception.layout.sheet import Component, Sheet
from mddb.perception.tesseract import Engine

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

SCAN_SIDE = 1800
"""The longer side of the pictures from which scans are laid out."""
_LEAST_PIXELS = 600
"""No page can be read at a smaller size, so such a picture is a diagram or a cover."""


class Page(NamedTuple):
    """An analysed page."""

    components: list[Component]
    size: tuple[float, float]
    thumbnail: Pixels
    scanned: bool = False
    """Whether its text has to be read from its picture."""
    pose: Pose = Pose()
    turns: int = 0
    """The clockwise quarter turns by which its text layer is displayed off upright."""
    confidence: float | None = None
    """That of OCR, once it has read the page."""

    @property
    def is_blank(self) -> bool:
        return not self.components and bool(self.thumbnail.std(axis=(0, 1)).max() < 6)


def pdf_page(file: Pdf, number: int, thumbnail: int) -> Page:
    """A page, counted from 0, laid out from its text layer if that can be trusted."""
    page = file.read(number, thumbnail)
    sheet = page.sheet
    if _may_be_scan(page):
        picture = file.picture(number, SCAN_SIDE)
        if not sheet.lines or page.garbled:
            return scanned_page(picture, page.size, not number, thumbnail)
        seen = scan.sheet_of(Ink.of(np.ascontiguousarray(np.rot90(picture, sheet.turns))))
        if scan.is_page(seen) and scan.explained(seen, sheet.lines) < 0.5:
            return scanned_page(picture, page.size, not number, thumbnail)
        if page.hidden:
            sheet = replace(sheet, marks=seen.marks)
    return Page(components_of(sheet, not number), page.size, page.picture, turns=sheet.turns)


def _may_be_scan(page: PdfPage) -> bool:
    """Text may be missing, or only a stamp on a scan, or drawn as outlines."""
    sheet, marks = page.sheet, page.sheet.marks
    if not sheet.lines:
        return bool(np.ptp(page.picture, axis=(0, 1)).max() > 8)
    sparse = sum(len(line.text) for line in sheet.lines) < 300
    covered = areas(marks.pictures).sum() > 0.6 * area((0, 0, sheet.width, sheet.height))
    return page.garbled or page.hidden or (sparse and (covered or _is_lettering(marks.curves)))


def _is_lettering(curves: Boxes) -> bool:
    """Whether many curves stand one after another as letters do, or are as long as words."""
    x0, y0, x1, y1 = curves[(curves[:, 3] - curves[:, 1]) < 30].T
    height = y1 - y0
    follows = (abs(x0 - np.roll(x1, 1)) < 0.5 * height) & (abs(y1 - np.roll(y1, 1)) < 0.4 * height)
    ems = ((x1 - x0) / height)[follows | (x1 - x0 > 4 * height)]
    return len(ems) > 0.5 * len(curves) and bool(ems.sum() > 100)


def scanned_page(picture: Pixels, size: tuple[float, float], first: bool, thumbnail: int) -> Page:
    """The page that a picture shows, made upright. `size` is the picture's, in any unit."""
    return _seen(picture, size, first, thumbnail, *_sheet_in(picture))


def photographed_page(picture: Pixels, size: tuple[float, float], thumbnail: int) -> Page | None:
    """The same, for a picture that may be of anything: `None` unless it is of a page."""
    if max(size) < _LEAST_PIXELS:
        return None
    pose, sheet = _sheet_in(picture)
    return _seen(picture, size, True, thumbnail, pose, sheet) if scan.is_page(sheet) else None


def read_page(
    picture: Pixels,
    pose: Pose,
    size: tuple[float, float],
    first: bool,
    thumbnail: int,
    engine: Engine,
) -> Page:
    """A scanned page with its words. Its `pose` and upright `size` are known."""
    upright = straightened(picture, pose.corners)
    read = transcribe(upright, engine)
    if read.confidence < POOR and sum(line.ems for line in read.sheet.lines) > 30:
        # The shapes of letters do not tell which way is up in every script.
        other = straightened(picture, pose.upside_down().corners)
        if (again := transcribe(other, engine)).confidence > POOR:
            pose, upright, read = pose.upside_down(), other, again
    components = components_of(read.sheet, first)
    return Page(components, size, _small(upright, thumbnail), True, pose, 0, read.confidence)


def _small(picture: Pixels, side: int) -> Pixels:
    return resized(picture, min(1, side / max(picture.shape[:2])))


def _sheet_in(picture: Pixels) -> tuple[Pose, Sheet]:
    if outline := outline_of(picture):
        pose, ink = pose_of(picture, outline)
        if scan.is_page(sheet := scan.sheet_of(ink)):
            return pose, sheet
    pose, ink = pose_of(picture)
    sheet = scan.sheet_of(ink)
    if pose.corners and sum(line.ems for line in sheet.lines if line.ems > 6) < 30:
        return Pose(), scan.sheet_of(Ink.of(picture))  # Without text, nothing says which way is up.
    return pose, sheet


def _seen(
    picture: Pixels,
    size: tuple[float, float],
    first: bool,
    thumbnail: int,
    pose: Pose,
    sheet: Sheet,
) -> Page:
    upright = straightened(picture, pose.corners)
    height, width = (side * max(size) / max(picture.shape[:2]) for side in upright.shape[:2])
    size = (width, height) if pose.corners else size
    return Page(components_of(sheet, first), size, _small(upright, thumbnail), True, pose)


def components_of(sheet: Sheet, first: bool) -> list[Component]:
    """The labelled blocks of a page as displayed, in reading order."""
    blocks = blocks_of(sheet)
    labels = shipped().label(blocks, first)
    boxes = turned(stacked(block.box for block in blocks), sheet.turns, 1, 1).round(4).tolist()
    return [
        Component(blocks[at]._replace(box=tuple(boxes[at])), labels[at], column)
        for at, column in reading_order(blocks, [label and label[0] for label in labels])
    ]
