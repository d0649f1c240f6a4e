"""The periodic wavelet packet transform of a block of sound, with Daubechies' eight-tap filters.

Several levels of filtering and halving are one linear map, so each stage is a matrix product.
"""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

BLOCK = 2**16
LOW = np.array([
    0.2303778133088964, 0.7148465705529154, 0.6308807679298587, -0.0279837694168599,
    -0.1870348117190931, 0.0308413818355607, 0.0328830116668852, -0.0105974017850690,
])  # fmt: skip
HIGH = LOW[::-1] * (-1) ** np.arange(len(LOW))


def packets(block: Floats) -> tuple[Floats, Floats]:
    """The bands, from low to high, after 8 levels (256 bands of 256 times) and after 16."""
    eighth = _four_levels(_four_levels(block[None]))
    sixteenth = _four_levels(eighth).reshape(-1, 16) @ _matrix(16).reshape(16, 16)
    return eighth[_by_frequency(8)], sixteenth.ravel()[_by_frequency(16)]


def halved(bands: NDArray[np.float64]) -> NDArray[np.float64]:
    """One level: each band, along the last axis but one, gives a low and a high band."""
    length = bands.shape[-1]
    taps = bands[..., (np.arange(0, length, 2)[:, None] + np.arange(len(LOW))) % length]
    return np.stack([taps @ LOW, taps @ HIGH], -2).reshape(*bands.shape[:-2], -1, length // 2)


def _four_levels(bands: Floats) -> Floats:
    filters = _matrix(128)[:112, :, 0]  # Four levels reach over 106 samples.
    wrapped = np.concatenate([bands, bands[:, :96]], 1)
    windows = np.lib.stride_tricks.sliding_window_view(wrapped, 112, axis=1)[:, ::16]
    split = (windows.reshape(-1, 112) @ filters).reshape(len(bands), -1, 16)
    return split.transpose(0, 2, 1).reshape(16 * len(bands), -1)


@cache
def _matrix(length: int) -> Floats:
    """What four levels make of each unit impulse: samples by bands by times."""
    bands = np.eye(length)[:, None]
    for _ in range(4):
        bands = halved(bands)
    return np.asfortranarray(bands, np.float32)


@cache
def _by_frequency(levels: int) -> NDArray[np.intp]:
    """Halving a high band mirrors its spectrum, which leaves the bands in Gray code order."""
    ranks = np.arange(2**levels)
    return ranks ^ (ranks >> 1)
