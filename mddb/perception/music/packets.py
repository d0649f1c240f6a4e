"""The periodic wavelet packet transform of a block of sound, with Daubechies' eight-tap filters.

Several levels of filtering and halving are one linear map, so each stage is a matrix product.
"""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

Floats = NDArray[np.float32]

BLOCK = 2**16
LOW = np.array([
    0.2303778133088964, 0.7148465705529154, 0.6308807679298587, -0.0279837694168599,
    -0.1870348117190931, 0.0308413818355607, 0.0328830116668852, -0.0105974017850690,
])  # fmt: skip
HIGH = LOW[::-1] * (-1) ** np.arange(len(LOW))
_STEPS = 7
_REACH = 16 * _STEPS
"""Four levels reach over 106 samples, which is within seven steps of 16."""
_OVER = _REACH - 16
"""How far a window reaches beyond its own step."""


def eight_levels(samples: Floats) -> Floats:
    """256 times by 256 bands, which `in_order` sorts. Silence fills the block up."""
    # Every seventh window begins where the one before it ends, so together they are a matrix.
    rows = -(-len(samples) // _REACH)
    line = np.zeros((rows + 1) * _REACH, np.float32)
    line[: len(samples)] = samples
    windows = as_strided(line, (_STEPS, rows, _REACH), np.array([16, _REACH, 1]) * line.itemsize)
    fourth = np.zeros((BLOCK // 16 + _REACH, 16), np.float32)
    steps = fourth[: rows * _STEPS].reshape(rows, _STEPS, 16).transpose(1, 0, 2)
    np.matmul(windows, _matrix(_REACH).T, out=steps)
    # The block is periodic: its last windows reach over into its beginning.
    overlap = np.concatenate([np.zeros(_OVER, np.float32), line[:_OVER]])
    fourth[(BLOCK - _OVER) // 16 : BLOCK // 16] += _four_levels(overlap[:, None])[..., 0]
    fourth[BLOCK // 16 :] = fourth[:_REACH]
    eighth = np.zeros((256, 16, 16), np.float32)
    heard = min(-(-len(samples) // 256), 256 - _OVER // 16)
    eighth[:heard] = _four_levels(fourth[: 16 * heard + _OVER])
    eighth[-_OVER // 16 :] = _four_levels(fourth[BLOCK // 16 - _OVER : BLOCK // 16 + _OVER])
    return eighth.reshape(256, 256)


def eight_more(bands: Floats) -> Floats:
    """From those, the bands after 16 levels: one value each."""
    twelfth = _four_levels(np.concatenate([bands, bands[:_OVER]]))
    return (_matrix(16) @ twelfth.reshape(16, -1)).ravel()


def in_order(bands: Floats) -> Floats:
    """With the bands, which lie along the last axis, from low to high."""
    return bands.take(_by_frequency(bands.shape[-1].bit_length() - 1), -1)


def _halved(bands: NDArray[np.float64]) -> NDArray[np.float64]:
    """One level: each band, along the last axis but one, gives a low and a high band."""
    length = bands.shape[-1]
    taps = bands[..., (np.arange(0, length, 2)[:, None] + np.arange(len(LOW))) % length]
    return np.stack([taps @ LOW, taps @ HIGH], -2).reshape(*bands.shape[:-2], -1, length // 2)


def _four_levels(bands: Floats) -> Floats:
    """From times by bands to times by 16 by bands. Each window is a matrix where it lies."""
    shape = (len(bands) - _OVER) // 16, _REACH, bands.shape[1]
    windows = as_strided(bands, shape, (16 * bands.strides[0], *bands.strides))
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
