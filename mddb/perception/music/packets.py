"""The periodic wavelet packet transform of a block of sound, with Daubechies' eight-tap filters.

Several levels of filtering and halving are one linear map, so each stage is a matrix product.
"""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float32]

BLOCK = 2**16
LOW = np.array([
    0.2303778133088964, 0.7148465705529154, 0.6308807679298587, -0.0279837694168599,
    -0.1870348117190931, 0.0308413818355607, 0.0328830116668852, -0.0105974017850690,
])  # fmt: skip
HIGH = LOW[::-1] * (-1) ** np.arange(len(LOW))
_REACH = 112
"""Four levels reach over 106 samples, which is within seven steps of 16."""


def eight_levels(block: Floats) -> Floats:
    """256 times by 256 bands, which `in_order` sorts."""
    # The block is cut into 64 columns that overlap, so that the first stage is like the others.
    columns = sliding_window_view(_wrapped(block), 1024 + _REACH - 16)[::1024].T.copy()
    fourth = _four_levels(columns).transpose(2, 0, 1).reshape(-1, 16)
    return _four_levels(_wrapped(fourth)).reshape(256, 256)


def eight_more(bands: Floats) -> Floats:
    """From those, the bands after 16 levels: one value each."""
    return (_matrix(16) @ _four_levels(_wrapped(bands)).reshape(16, -1)).ravel()


def in_order(bands: Floats) -> Floats:
    """With the bands, which lie along the last axis, from low to high."""
    return bands.take(_by_frequency(bands.shape[-1].bit_length() - 1), -1)


def _halved(bands: NDArray[np.float64]) -> NDArray[np.float64]:
    """One level: each band, along the last axis but one, gives a low and a high band."""
    length = bands.shape[-1]
    taps = bands[..., (np.arange(0, length, 2)[:, None] + np.arange(len(LOW))) % length]
    return np.stack([taps @ LOW, taps @ HIGH], -2).reshape(*bands.shape[:-2], -1, length // 2)


def _wrapped(bands: Floats) -> Floats:
    return np.concatenate([bands, bands[: _REACH - 16]])


def _four_levels(bands: Floats) -> Floats:
    """From times by bands to times by 16 by bands. Each window is a matrix where it lies."""
    windows = sliding_window_view(bands, _REACH, axis=0)[::16].transpose(0, 2, 1)
    return np.asarray(_matrix(_REACH) @ windows)


@cache
def _matrix(length: int) -> Floats:
    """What each of so many samples adds to the first value of each band after four levels."""
    bands = np.eye(length)[:, None]
    for _ in range(4):
        bands = _halved(bands)
    return np.ascontiguousarray(bands[:, :, 0].T, np.float32)


@cache
def _by_frequency(levels: int) -> NDArray[np.intp]:
    """Halving a high band mirrors its spectrum, which leaves the bands in Gray code order. Each
    stage also puts its four bits before the others.
    """
    ranks = np.arange(2**levels)
    return np.asarray(ranks.reshape([16] * (levels // 4)).T.ravel()[ranks ^ (ranks >> 1)])
