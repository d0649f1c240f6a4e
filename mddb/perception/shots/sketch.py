"""Tiny copies of frames, and how unlike two are once movement and lighting are allowed for."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy.fft import irfft2, rfft2
from numpy.typing import NDArray

Plane = NDArray[np.float32]

WIDTH, HEIGHT = 64, 36
AREA = WIDTH * HEIGHT
_BLOCK_WIDTH, _BLOCK_HEIGHT = 8, 6
_BAR_LEVEL = 19
_MARGIN = 7
_QUANTILES = 32
_PALETTE_WEIGHTS = np.repeat([0.3, 1.0, 1.0], _QUANTILES) / _QUANTILES
_REACH = 2
"""How many pixels a block may move against the picture as a whole."""
_SPAN = WIDTH + 2 * _REACH
_ONES = np.ones(AREA, np.float32)


def _averaging(size: int, radius: int) -> Plane:
    near = np.abs(np.subtract.outer(np.arange(size), np.arange(size))) <= radius
    return np.asarray(near / near.sum(1, keepdims=True), np.float32)


def _pooling(size: int, block: int) -> Plane:
    return np.repeat(np.eye(size // block, dtype=np.float32), block, 1) / np.float32(block)


_BLURS = {radius: (_averaging(HEIGHT, radius), _averaging(WIDTH, radius).T) for radius in (2, 4)}
_BLOCKS = _pooling(HEIGHT, _BLOCK_HEIGHT), _pooling(WIDTH, _BLOCK_WIDTH).T
_WIDE_BLOCKS = np.pad(_BLOCKS[1], ((0, 2 * _REACH), (0, 0)))


def _total(planes: NDArray[np.generic]) -> NDArray[np.float64]:
    """The sum of each plane. At this size, a product takes a fraction of the time of `sum`."""
    return np.asarray(planes.reshape(-1, AREA).astype(np.float32, copy=False) @ _ONES, np.float64)


def _blurred(plane: Plane, radius: int) -> Plane:
    down, across = _BLURS[radius]
    return down @ plane @ across


def _blocks(planes: Plane) -> Plane:
    return _BLOCKS[0] @ planes @ _BLOCKS[1]


def _bar(luma: Plane) -> int:
    """How many rows at both top and bottom are black bars, with the row that their edge blurs."""
    if luma[0, luma.shape[1] // 2] > _BAR_LEVEL:
        return 0
    lit = luma.max(1) > _BAR_LEVEL
    size = int((lit | lit[::-1]).argmax())
    return size + 1 if 0 < size < 0.36 * len(luma) else 0


class Sketch:
    """A frame shrunk to 64 by 36 pixels of limited-range Y, U and V."""

    def __init__(self, planes: NDArray[np.uint8]) -> None:
        self.planes = planes
        self.light, self.blue, self.red = (_total(planes) / AREA).tolist()

    @property
    def luma(self) -> Plane:
        return np.asarray(self.planes[0], np.float32)

    @cached_property
    def black(self) -> bool:
        if self.light > 36 or abs(self.blue - 128) + abs(self.red - 128) > 12:
            return False
        return bool(self.middle.max() <= self.middle.mean() + 6)

    @property
    def middle(self) -> NDArray[np.uint8]:
        """The light without the top and bottom, where a logo or a caption outlasts a fade."""
        return self.planes[0, _MARGIN:-_MARGIN]

    @cached_property
    def detail(self) -> Plane:
        """The edges and textures. That of a blend of two frames is the same blend of theirs."""
        luma = self.luma
        # The edges of black bars would make all frames alike.
        bars = [(plane, size) for plane in (luma, luma.T) if (size := _bar(plane))]
        for plane, size in bars:
            plane[:size], plane[-size:] = plane[size], plane[-size - 1]
        luma -= _blurred(luma, 2)
        for plane, size in bars:
            plane[:size] = plane[-size:] = 0
        return luma

    @cached_property
    def pattern(self) -> Plane:
        """The detail at an even contrast, which a change of light leaves much as it was."""
        strength = _blurred(np.abs(self.detail), 4)
        return np.asarray(
            self.detail / (strength + (0.3 * strength.sum() / AREA + 0.3)), np.float32
        )

    @cached_property
    def energy(self) -> float:
        """Of its detail."""
        return float(np.vdot(self.detail, self.detail)) + 0.02 * AREA

    @cached_property
    def palette(self) -> Plane:
        """The quantiles of each of Y, U and V."""
        ordered = np.sort(self.planes.reshape(3, -1), kind="stable")
        step = AREA // _QUANTILES
        return np.asarray(ordered[:, step // 2 :: step], np.float32)

    @cached_property
    def spectrum(self) -> NDArray[np.complexfloating]:
        return rfft2(self.pattern)


def change(one: Sketch, other: Sketch) -> float:
    """The mean difference of two frames' pixels, in levels."""
    difference = np.maximum(one.planes, other.planes) - np.minimum(one.planes, other.planes)
    return float(sum(_total(difference).tolist())) / AREA


def recolouring(one: Plane, other: Plane) -> float:
    """The earth mover's distance between two palettes. Movement changes it little."""
    return float(np.abs(one - other).ravel() @ _PALETTE_WEIGHTS)


def same_view(one: Sketch, other: Sketch) -> bool:
    """Whether two frames share a background, whatever their exposure, titles or traffic."""
    a, b = one.detail, other.detail
    alike = _blocks(a * b) / np.sqrt((_blocks(a * a) + 0.02) * (_blocks(b * b) + 0.02))
    if np.mean(alike > 0.6) > 1 / 3:  # More than a logo and a ticker cover.
        return True
    first, second = (np.log(_blocks(each.luma).clip(17) - 10) for each in (one, other))
    lit = np.maximum(first, second) > np.log(10)  # Not the black bars.
    rows = np.array([first - second, first, second])[:, lit]
    if not rows.size:
        return False
    apart, *own = np.median(np.abs(rows - np.median(rows, 1, keepdims=True)), 1).tolist()
    # Slides and cards have no background to go by.
    return bool(max(own) > 0.01 and apart < 0.4 * max(sum(own) / 2, 0.1))


def shift(one: Sketch, other: Sketch) -> tuple[int, int]:
    """How many pixels down and across the picture as a whole has moved."""
    match = irfft2(one.spectrum * other.spectrum.conj())
    down, across = divmod(int(match.argmax()), WIDTH)
    return down - HEIGHT * (down > HEIGHT // 2), across - WIDTH * (across > WIDTH // 2)


def novelty(one: Sketch, other: Sketch) -> float:
    """The share of two frames' patterns that no movement explains: about 1 if unrelated."""
    residual = _residual(one, other, 0, 0)
    if max(map(abs, moved := shift(one, other))) >= _REACH:
        residual = np.minimum(residual, _residual(one, other, *moved))
    strength = (np.abs(one.pattern).sum() + np.abs(other.pattern).sum()) / (2 * AREA)
    unexplained = float(residual.sum() / residual.size / (strength + 0.05))
    # Graphics may differ only in the colour of their plain parts.
    plain = np.count_nonzero(np.abs(one.detail) + np.abs(other.detail) < 1) / AREA
    colour = abs(one.blue - other.blue) + abs(one.red - other.red)
    colour += abs(one.light - other.light) * min(1.0, max(0.0, 5 * (plain - 0.6)))
    return min(1.1, max(unexplained, min(1.0, colour / 50)))


def _residual(one: Sketch, other: Sketch, down: int, across: int) -> Plane:
    """For each block, the least difference of the patterns over its moves about a given one.

    Rows are widened by the reach and laid end to end, so that each move is one unbroken run.
    """
    rows = np.arange(-_REACH - down, HEIGHT + _REACH + 1 - down)
    columns = np.arange(-_REACH - across, WIDTH + _REACH - across)
    around = other.pattern.take(rows, 0, mode="wrap").take(columns, 1, mode="wrap")
    wide = np.zeros((HEIGHT, _SPAN), np.float32)
    wide[:, :WIDTH] = one.pattern
    moves, size = 2 * _REACH + 1, wide.itemsize
    moved = np.ndarray((moves, moves, wide.size), wide.dtype, around, 0, (_SPAN * size, size, size))
    apart = moved - wide.ravel()
    strips = np.abs(apart, out=apart).reshape(-1, _SPAN) @ _WIDE_BLOCKS
    return np.asarray((_BLOCKS[0] @ strips.reshape(moves * moves, HEIGHT, -1)).min(0))
