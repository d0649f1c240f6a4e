"""Arithmetic on many rectangles at once. Each is `x0, y0, x1, y1`, with y downward."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mddb.model.document import Box

Boxes = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indexes = NDArray[np.intp]

_CELL = 2.0


def stacked(boxes: Iterable[Sequence[Any]]) -> Boxes:
    """The array of some boxes, or of values that begin with one, as lines do."""
    return np.array([side for box in boxes for side in box[:4]], np.float64).reshape(-1, 4)


def hull(boxes: Boxes | Iterable[Sequence[Any]]) -> Box:
    """The least box around some boxes, or around values that begin with one."""
    sides = boxes.T.tolist() if isinstance(boxes, np.ndarray) else zip(*boxes, strict=True)
    x0, y0, x1, y1, *_ = sides
    return min(x0), min(y0), max(x1), max(y1)


def area(box: Sequence[float]) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def areas(boxes: Boxes) -> Boxes:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def grown(box: Sequence[float], across: float, down: float) -> Box:
    return box[0] - across, box[1] - down, box[2] + across, box[3] + down


def shared(boxes: Boxes, box: Sequence[float]) -> Boxes:
    """The area that each of the boxes has in common with `box`."""
    across = np.minimum(boxes[:, 2], box[2]) - np.maximum(boxes[:, 0], box[0])
    down = np.minimum(boxes[:, 3], box[3]) - np.maximum(boxes[:, 1], box[1])
    return np.asarray(np.maximum(across, 0) * np.maximum(down, 0))


def within(boxes: Boxes, box: Sequence[float]) -> Mask:
    """Which of the boxes lie mostly in `box`."""
    return shared(boxes, box) > 0.6 * areas(boxes)


def clusters(boxes: Boxes, gap: float) -> list[Indexes]:
    """The groups of boxes that are chained by gaps of about `gap` or less.

    The boxes are painted on a coarse grid, so a plot of many marks costs no pairwise work.
    """
    if len(boxes) < 2:
        return [np.zeros(1, np.intp)] * len(boxes)
    cells = (np.maximum(np.add(boxes, (0, 0, gap, gap)), 0) / _CELL).astype(np.intp)
    cells = (cells.reshape(-1, 2) - (cells[:, 0].min(), cells[:, 1].min())).reshape(-1, 4)
    lefts, tops, rights, bottoms = cells.T.tolist()
    grid = np.zeros((max(bottoms) + 1, max(rights) + 1), np.uint8)
    for x0, y0, x1, y1 in set(zip(lefts, tops, rights, bottoms, strict=True)):
        grid[y0 : y1 + 1, x0 : x1 + 1] = 1
    # For wider labels OpenCV wakes its threads, which takes longer than the work.
    labels = cv2.connectedComponents(grid, ltype=cv2.CV_16U)[1][cells[:, 1], cells[:, 0]]
    groups = defaultdict(list)
    for at, label in enumerate(labels.tolist()):
        groups[label].append(at)
    return [np.array(group) for group in groups.values()]


def runs(spans: Iterable[Sequence[float]], gap: float = 0) -> list[tuple[float, float]]:
    """The stretches of one axis that the spans cover, bridging gaps up to `gap`."""
    found: list[tuple[float, float]] = []
    for start, end in sorted(map(tuple, spans)):
        if found and start <= found[-1][1] + gap:
            found[-1] = found[-1][0], max(found[-1][1], end)
        else:
            found.append((start, end))
    return found


def turned(boxes: Boxes, quarters: int, width: float, height: float) -> Boxes:
    """The boxes of a page of this size, once it is turned clockwise by quarter turns."""
    for _ in range(quarters % 4):
        x0, y0, x1, y1 = boxes.T
        boxes = np.stack([height - y1, x0, height - y0, x1], axis=1)
        width, height = height, width
    return boxes


def placed(box: Sequence[float], frame: Box) -> Box:
    """A box that is given in fractions of a `frame`, in the units of the frame."""
    x, y, width, height = frame[0], frame[1], frame[2] - frame[0], frame[3] - frame[1]
    return hull(
        (round(x + a * width, 4), round(y + b * height, 4)) * 2 for a, b in (box[:2], box[2:])
    )
