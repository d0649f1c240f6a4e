"""Making a scanned or photographed page upright: its outline, orientation and skew."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mddb.perception.layout.geometry import Boxes, turned
from mddb.perception.layout.scan.ink import Ink, are_glyphs, blots, chains, resized

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

Corners = list[list[float]]
"""Where the upright page's corners lie in the picture, in fractions, clockwise from top left."""

_WHOLE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
_LEAST_SKEW = 0.15


class Pose(NamedTuple):
    """How a page lies in its picture."""

    corners: Corners | None = None
    """`None` if the picture is the upright page."""
    rotation: int = 0
    """The clockwise turn that made it upright, in degrees: 0, 90, 180 or 270."""
    skew: float = 0.0
    """The degrees by which its lines then still ran downhill."""

    def upside_down(self) -> Pose:
        corners = self.corners or _WHOLE.tolist()
        return Pose(corners[2:] + corners[:2], (self.rotation + 180) % 360, self.skew)


def straightened(picture: Pixels, corners: Corners | None) -> Pixels:
    """The upright page, at the resolution that it has in the picture."""
    if corners is None:
        return picture
    points = (np.array(corners) * picture.shape[1::-1]).astype(np.float32)
    sides = np.linalg.norm(points - np.roll(points, -1, axis=0), axis=1)
    size = max(1, round(float(sides[::2].mean()))), max(1, round(float(sides[1::2].mean())))
    matrix = cv2.getPerspectiveTransform(points - 0.5, (_WHOLE * size - 0.5).astype(np.float32))
    paper = np.percentile(picture[::8, ::8], 70, axis=(0, 1)).tolist()
    return np.asarray(
        cv2.warpPerspective(picture, matrix, size, flags=cv2.INTER_CUBIC, borderValue=paper)
    )


def pose_of(picture: Pixels, outline: Corners | None = None) -> tuple[Pose, Ink]:
    """The pose of the page that fills the picture or the `outline`, and its ink once upright."""
    ink = Ink.of(straightened(picture, outline))
    height, width = ink.mask.shape
    marks = blots(ink.mask, 2)
    tall, wide = are_glyphs(marks), are_glyphs(marks[:, [1, 0, 3, 2]])
    if (tall & wide).sum() < 30:
        return Pose(outline), ink
    glyphs = marks[tall & wide]
    turns = int(len(chains(glyphs[:, [1, 0, 3, 2]], 0.3)) < 0.8 * len(chains(glyphs, 0.3)))
    marks = turned(marks, turns, width, height)
    skew = _skew(marks[are_glyphs(marks)])
    if _is_upside_down(_levelled(marks, skew)):
        turns += 2
    if abs(skew) < _LEAST_SKEW:
        skew = 0.0
    if not turns and not skew:
        return Pose(outline), ink
    size = np.array([width, height])
    corners = (np.roll(_WHOLE - 0.5, turns, axis=0) * size) @ _rotation(skew) / size + 0.5
    if outline:
        matrix = cv2.getPerspectiveTransform(_WHOLE, np.array(outline, np.float32))
        corners = cv2.perspectiveTransform(corners[None], matrix)[0]
    pose = Pose(corners.round(5).tolist(), 90 * turns, round(skew, 2))
    return pose, Ink.of(straightened(picture, pose.corners))


def _rotation(degrees: float) -> NDArray[np.float64]:
    """Turns row vectors clockwise, with y downward."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])


def _skew(glyphs: Boxes) -> float:
    """The slope at which the glyphs' feet pile up in the sharpest rows."""
    feet = np.stack([(glyphs[:, 0] + glyphs[:, 2]) / 2, glyphs[:, 3]], axis=1)

    def sharpness(degrees: float, row: float) -> float:
        heights = feet @ _rotation(-degrees)[:, 1] / row
        counts = np.bincount((4 * (heights - heights.min())).astype(int))
        return float((np.convolve(counts, [1, 2, 3, 4, 3, 2, 1]) ** 2).sum())

    rough = max(np.linspace(-20, 20, 81).tolist(), key=lambda each: sharpness(each, 6))
    best = max((rough + np.linspace(-0.5, 0.5, 21)).tolist(), key=lambda each: sharpness(each, 2))
    return float(best) if sharpness(best, 2) > 1.04 * sharpness(0, 2) else 0.0


def _levelled(boxes: Boxes, skew: float) -> Boxes:
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 @ _rotation(-skew)
    halves = (boxes[:, 2:] - boxes[:, :2]) / 2
    moved = np.hstack([centres - halves, centres + halves])
    return np.asarray(moved - moved.min())


def _is_upside_down(marks: Boxes) -> bool:
    """Latin letters rise more often than they hang, and stops sit low in most scripts."""
    glyphs = marks[are_glyphs(marks)]
    centres, extents = (marks[:, :2] + marks[:, 2:]) / 2, (marks[:, 2:] - marks[:, :2]).max(axis=1)
    rising = hanging = low = high = 0
    for chain in chains(glyphs, 0.6):
        if len(chain) < 6:
            continue
        line = glyphs[chain]
        top, foot = np.median(line[:, 1::2], axis=0)
        height = foot - top
        rising += int((abs(line[:, 1] - top) > 0.2 * height).sum())
        hanging += int((abs(line[:, 3] - foot) > 0.2 * height).sum())
        near = (extents < 0.6 * height) & (abs(centres[:, 1] - (top + foot) / 2) < 0.65 * height)
        near &= (centres[:, 0] > line[:, 0].min() - height) & (
            centres[:, 0] < line[:, 2].max() + height
        )
        for x, y in centres[near].tolist():
            # Dots and accents go with a letter; stops and commas stand alone.
            if not ((line[:, 0] < x) & (line[:, 2] > x)).any():
                low += y > foot - 0.3 * height
                high += y < top + 0.3 * height
    letters = (hanging - rising) / math.sqrt(hanging + rising + 1)
    stops = (high - low) / math.sqrt(high + low + 1)
    return stops > 0 if abs(stops) > 2.5 else letters + stops > 2.5


def outline_of(picture: Pixels) -> Corners | None:
    """The corners of a sheet of paper that lies on a darker ground, if there is one."""
    small = resized(picture, 320 / max(picture.shape)).min(axis=2)
    closed = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    bright = cv2.threshold(closed, 0, 1, cv2.THRESH_OTSU)[1]
    contours = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not contours:
        return None
    largest = max(contours, key=cv2.contourArea)
    around = cv2.convexHull(largest)
    points = cv2.approxPolyDP(around, 0.02 * cv2.arcLength(around, True), True)[:, 0]
    covered = cv2.contourArea(largest)
    if len(points) != 4 or not 0.2 * small.size < covered < 0.92 * small.size:
        return None
    rim = np.concatenate([bright[0], bright[-1], bright[:, 0], bright[:, -1]])
    if covered < 0.9 * cv2.contourArea(around) or rim.mean() > 0.3:
        return None
    middle = points.mean(axis=0)
    points = points[np.argsort(np.arctan2(*(points - middle).T[::-1]))]
    inset = middle + 0.985 * (points - middle) + 0.5
    corners: Corners = (inset / small.shape[::-1]).round(5).tolist()
    return corners
