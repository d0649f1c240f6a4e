"""A region's texture as numbers: Zrigui's 49 Gabor energies, and the shape of the responses.

Energies say how much of each frequency and orientation there is, but not how it is arranged:
spots, cracks and noise can have the same ones. So the same 49 responses also give, for each
frequency, a few statistics that depend on phase and place.
"""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft

from mddb.perception.signal.color import Floats, lab

if TYPE_CHECKING:
    from mddb.model.steps import Pixels


SIDE = 128
"""Every region is scaled to fit a square of this side, so texture is judged at its own size."""
FREQUENCIES = 0.32 / 1.6 ** np.arange(7)
"""In cycles a pixel of that square: from 41 down to 2.4 cycles across a region."""
ORIENTATIONS = np.arange(7) * np.pi / 7
ENERGIES = len(FREQUENCIES) * len(ORIENTATIONS)

_GRID = SIDE // 2
_LONGEST_SHAPE = 2
_FLOOR = 0.04
"""A response, in CIELAB units, that is too faint to see. It keeps ratios of noise near 0."""
_TURNS = np.stack(
    [np.ones(7)] + [f(k * ORIENTATIONS) for k in (2, 4) for f in (np.cos, np.sin)]
).astype(np.float32)


def describe(crop: Pixels, mask: NDArray[np.bool_]) -> Floats:
    """The 49 energies within a mask that is not empty, then the other statistics."""
    picture, weights = _prepared(crop, mask)
    responses = _responses(picture)
    weights = weights[::2, ::2].ravel()
    inside = np.flatnonzero(weights)
    weights = weights[inside] / weights.sum()
    responses = responses.reshape(7, 7, -1).take(inside, axis=2)
    amplitudes = np.abs(responses)
    energies = np.log(amplitudes @ weights + _FLOOR)
    levels = picture[::2, ::2].ravel()[inside]
    levels = levels - levels @ weights
    levels /= np.sqrt(levels**2 @ weights) + 1
    squares = levels * levels
    return np.concatenate(
        [
            (_upright(energies) - energies.mean()).ravel(),
            [energies.mean()],
            np.arcsinh([squares * levels @ weights, squares * squares @ weights]),
            *_directions(amplitudes, weights, inside),
            *_profiles(responses, weights),
        ],
        dtype=np.float32,
    )


def _prepared(crop: Pixels, mask: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """The region as one channel that fades out beyond its outline, and each pixel's weight."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    window = np.s_[top : top + height, left : left + width]
    crop, mask = crop[window], mask[window]
    window = np.s_[_fullest(mask.sum(1), width), _fullest(mask.sum(0), height)]
    crop, mask = crop[window], mask[window]

    scale = (SIDE - 8) / max(mask.shape)
    height, width = (max(1, round(side * scale)) for side in mask.shape)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    colors = lab(cv2.resize(crop, (width, height), interpolation=method))
    cover = cv2.resize(mask.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)
    inside = cover >= cover.max() / 2
    core = cv2.erode(inside.view(np.uint8), np.ones((7, 7), np.uint8), borderValue=0) > 0
    if 2 * core.sum() > inside.sum():  # A mask's rim is often background, and a strong edge.
        inside = core

    # The direction in which the colours vary most shows red and green stripes of one lightness.
    centred = colors[inside] - colors[inside].mean(0)
    axis = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    picture, shape = np.zeros((2, SIDE, SIDE), np.float32)
    window = np.s_[4 : 4 + height, 4 : 4 + width]
    picture[window][inside] = centred @ (axis if axis[0] >= 0 else -axis)
    shape[window] = inside

    # The outline is no texture: continue the region smoothly beyond it, and trust its rim less.
    near = cv2.blur(cv2.blur(shape, (9, 9)), (9, 9))
    beyond = cv2.blur(cv2.blur(picture, (9, 9)), (9, 9)) / (near + 0.02)
    picture = np.where(shape > 0, picture, beyond)
    picture -= cv2.blur(cv2.blur(picture, (41, 41)), (41, 41)) / 2  # Mere shading counts less.
    reach = cv2.dilate(shape, np.ones((2, 2), np.uint8))  # Some of it falls on the coarser grid.
    return picture.astype(np.float32), (reach * near**6).astype(np.float32)


def _fullest(counts: NDArray[np.int_], across: int) -> slice:
    """The stretch of a long, thin region that holds most of it and is not too long to scale."""
    length = min(len(counts), _LONGEST_SHAPE * across)
    start = int(np.convolve(counts, np.ones(length), "valid").argmax())
    return slice(start, start + length)


@cache
def _bank() -> Floats:
    """The 49 filters' spectra, each in the four quarters that halving the resolution adds up."""
    u, v = np.meshgrid(np.fft.fftfreq(SIDE), np.fft.fftfreq(SIDE))
    octaves = np.log2(np.hypot(u, v) + 1e-9) - np.log2(FREQUENCIES)[:, None, None]
    angles = (np.arctan2(v, u) - ORIENTATIONS[:, None, None] + np.pi) % (2 * np.pi) - np.pi
    bank = np.exp(-((octaves[:, None] / 0.42) ** 2 + (angles / 0.3) ** 2) / 2)
    bank[bank < 1e-6] = 0  # Denormal numbers are slow.
    return _quarters(bank.reshape(ENERGIES, SIDE, SIDE)).astype(np.float32)


def _quarters(spectra: NDArray[Any]) -> NDArray[Any]:
    split = spectra.reshape(-1, 2, _GRID, 2, _GRID).transpose(1, 3, 0, 2, 4)
    return np.ascontiguousarray(split).reshape(4, -1, _GRID, _GRID)


def _responses(picture: Floats) -> NDArray[np.complex64]:
    """Each filter's response at every second pixel: a folded spectrum is a sampled picture."""
    bank, spectrum = _bank(), _quarters(fft.fft2(picture) / 4)
    folded = bank[0] * spectrum[0]
    for filters, quarter in zip(bank[1:], spectrum[1:], strict=True):
        folded += filters * quarter
    responses: NDArray[np.complex64] = fft.ifft2(folded, overwrite_x=True)
    return responses


def _upright(energies: Floats) -> Floats:
    """The energies turned and mirrored to start at the strongest orientation."""
    strengths = energies.sum(0)
    first = int(strengths.argmax())
    way = 1 if strengths[(first + 1) % 7] >= strengths[first - 1] else -1
    return energies[:, (first + way * np.arange(7)) % 7]


def _directions(amplitudes: Floats, weights: Floats, inside: NDArray[np.intp]) -> list[Floats]:
    """For each frequency, how far its energy is gathered in one direction, and in few places."""
    moments = _TURNS @ (amplitudes * amplitudes)
    power = moments[:, 0] + _FLOOR**2
    strength = np.sqrt(power)
    mean, total = strength @ weights, power @ weights
    ways = moments[:, 1:] * (weights / strength / mean[:, None])[:, None]
    overall = ways.sum(2)

    def within(block: int) -> Floats:
        grid = np.zeros((14, _GRID * _GRID), np.float32)
        grid[:, inside] = ways[:, :2].reshape(14, -1)
        blocks = np.repeat(np.eye(_GRID // block, dtype=np.float32), block, axis=0)
        sums = blocks.T @ grid.reshape(7, 2, _GRID, _GRID) @ blocks
        lengths: Floats = np.sqrt((sums * sums).sum(1)).sum((1, 2))
        return lengths

    relative = strength / mean[:, None] - 1
    spread = np.sqrt(relative**2 @ weights) + 1e-3
    return [
        np.sqrt(ways[:, 0] ** 2 + ways[:, 1] ** 2).sum(1),
        within(4),
        within(16),
        np.hypot(overall[:, 0], overall[:, 1]),
        np.hypot(overall[:, 2], overall[:, 3]),
        np.log(total / mean**2),
        np.log(strength) @ weights - np.log(mean),
        np.asarray((relative[2:] * relative[:-2]) @ weights / (spread[2:] * spread[:-2])),
    ]


def _profiles(responses: NDArray[np.complex64], weights: Floats) -> list[Floats]:
    """For each frequency, whether the marks are spots, lines or edges, and light or dark."""
    even = _TURNS[:3] @ np.ascontiguousarray(responses.real)
    odd = np.einsum("fop,fop->fp", responses.imag, responses.imag)
    even /= np.sqrt(even[:, 0] ** 2 @ weights + _FLOOR**2)[:, None, None]
    odd /= (odd @ weights + _FLOOR**2)[:, None]
    round_, long = even[:, 0], even[:, 1] ** 2 + even[:, 2] ** 2
    squares = round_ * round_
    fourth = squares * squares @ weights + 0.1
    return [
        np.arcsinh(squares * round_ @ weights),
        np.arcsinh(long * round_ @ weights),
        np.log(fourth),
        np.log((squares * long @ weights + 0.1) / fourth),
        np.log((odd * odd @ weights + 0.1) / fourth),
        (round_[1:] * round_[:-1]) @ weights,
        np.arcsinh((squares[2:] * round_[:-2]) @ weights),
    ]
