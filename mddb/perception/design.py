"""Whether two pictures are one design, whatever their sizes and colours.

Rescaling, recolouring and inverting leave edges where they were and running the same way, so
pictures are compared by a field of edge directions that has no sign and no colour.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from mddb.model.steps import Pixels

    Field = NDArray[np.float32]

ALIKE = 0.6
"""The least likeness of two renderings of one design."""
_SIDE = 96
_TILES = 8
_SLACK = 0.5
"""Edges with less than this share of an average tile's energy count for little."""
_LEAST_SIDE = 8


class Design:
    """A picture to look for."""

    def __init__(self, picture: Pixels) -> None:
        self._picture = picture

    @property
    def blank(self) -> bool:
        """Whether it is too small or too plain to be told from others."""
        size = _common_size(self._picture, self._picture)
        return min(size) < _LEAST_SIDE or not _fields(self._picture, size)[0].any()

    def likeness(self, picture: Pixels) -> float:
        """Up to 1. The worst tile decides, so that one frame around another word is no match."""
        size = _common_size(self._picture, picture)
        if min(size) < _LEAST_SIDE:
            return 0.0
        return max(map(_agreement, _fields(self._picture, size), _fields(picture, size)))


def _common_size(first: Pixels, second: Pixels) -> tuple[int, int]:
    """A grid of the first's shape that is no finer than either picture."""
    height, width = first.shape[:2]
    scale = min(1.0, _SIDE / (width * height) ** 0.5)
    scale = min(scale, second.shape[1] / width, second.shape[0] / height)
    return max(1, round(width * scale)), max(1, round(height * scale))


def _fields(picture: Pixels, size: tuple[int, int]) -> list[Field]:
    """In colour, and in grey, which loses the edges between colours of one brightness."""
    small = cv2.resize(picture.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (0, 0), 0.8)
    return [_field(small), _field(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY))]


def _field(picture: cv2.typing.MatLike) -> Field:
    """The structure tensor's doubled angle, at a length that evens out strong and weak edges."""
    across, down = (np.atleast_3d(cv2.Sobel(picture, cv2.CV_32F, *way)) for way in ((1, 0), (0, 1)))
    field = np.dstack([(across**2 - down**2).mean(2), (2 * across * down).mean(2)])
    strength = np.sqrt(np.hypot(field[..., 0], field[..., 1]))
    if strength.max() < 8:  # No more than the noise of compression.
        return np.zeros_like(field)
    typical = (strength**2).sum() / strength.sum()
    field /= (strength**2 + (typical / 2) ** 2)[..., None]
    normal: Field = field / np.sqrt((field**2).sum(2).mean())
    return normal


def _agreement(first: Field, second: Field) -> float:
    if not (first.any() and second.any()):
        return 0.0
    height, width = first.shape[:2]
    side = max((width * height) ** 0.5 / _TILES, 4)
    grid = max(1, round(width / side)), max(1, round(height / side))
    shared, energy = (
        cv2.resize(each.sum(2), grid, interpolation=cv2.INTER_AREA)
        for each in (2 * first * second, first**2 + second**2)
    )
    return float(((shared + _SLACK) / (energy + _SLACK)).min())
