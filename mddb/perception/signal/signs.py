"""Leopold's low-level descriptors: three of a picture's colours, and two of a frame of sound."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft

from mddb.model.steps import SAMPLE_RATE
from mddb.perception.signal.color import Floats

if TYPE_CHECKING:
    from mddb.model.steps import Pixels, Samples

COLOR_WIDTHS = (29, 27, 36)
SOUND_WIDTHS = (16, 18)

_SIDE = 64
_DISTANCES = (1, 3, 7)
_FFT = 1024
_BANDS = np.rint(250 * 2 ** (np.arange(17) / 4) * _FFT / SAMPLE_RATE).astype(int)
"""The bins at which MPEG-7's quarter octaves from 250 Hz to 4 kHz begin and end."""
_SILENCE = 1e-6


def color_signs(picture: Pixels) -> tuple[Floats, Floats, Floats]:
    """A histogram of 29 colours and, of 9 major ones, a correlogram and moments of their places.

    The paper gives no palettes. Ours are 5 greys with 8 hues as dark, pale and vivid, and 3 greys
    with 6 hues.
    """
    small = cv2.resize(picture, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    hue, saturation, value = cv2.cvtColor(small, cv2.COLOR_RGB2HSV_FULL).astype(int).T
    is_grey = (saturation < 40) | (value < 40)
    shade = np.where(value < 128, 0, np.where(saturation < 128, 1, 2))
    fine = np.where(is_grey, value * 5 // 256, 5 + 3 * ((hue + 16) // 32 % 8) + shade)
    major = np.where(is_grey, value * 3 // 256, 3 + (hue * 6 + 128) // 256 % 6)
    # Roots make the distance between histograms Hellinger's.
    histogram = np.sqrt(np.bincount(fine.ravel(), minlength=29) / fine.size, dtype=np.float32)
    return histogram, _correlogram(major), _moments(major)


def _correlogram(colors: NDArray[np.int_]) -> Floats:
    """For each distance and colour, how likely a pixel of it is to have its like so far away."""
    rows = []
    for step in _DISTANCES:
        these = np.r_[colors[step:], colors.T[step:]]
        those = np.r_[colors[:-step], colors.T[:-step]]
        ends = np.bincount(np.r_[these, those].ravel(), minlength=9)
        rows.append(2 * np.bincount(these[these == those], minlength=9) / (ends + _SIDE))
    return np.concatenate(rows, dtype=np.float32)


def _moments(colors: NDArray[np.int_]) -> Floats:
    """The centre and spread of each colour, drawn towards nothing if it is rare."""
    counts = np.bincount(colors.ravel(), minlength=9) + _SIDE
    rows = []
    for places in (np.indices(colors.shape).reshape(2, -1) + 0.5) / _SIDE - 0.5:
        mean, square = (np.bincount(colors.ravel(), places**n, 9) / counts for n in (1, 2))
        rows += [mean, np.sqrt(np.maximum(square - mean**2, 0))]
    return np.concatenate(rows, dtype=np.float32)


def sound_signs(samples: Samples, frames: int = 1) -> tuple[Floats, Floats]:
    """The spectral flatness of 16 bands, and the envelope of those with one below and one above,
    for each run of so many `frames` of 30 ms. The envelope does not depend on loudness.
    """
    length = 3 * SAMPLE_RATE // 100
    runs = samples[: len(samples) // (frames * length) * frames * length].reshape(
        -1, frames, length
    )
    window = np.hamming(length).astype(np.float32)
    powers = (np.abs(fft.rfft(runs * window, _FFT)) ** 2).mean(1) + _SILENCE
    sums = np.add.reduceat(powers, np.r_[0, _BANDS], 1)
    logs, widths = np.add.reduceat(np.log(powers), _BANDS, 1)[:, :-1], np.diff(_BANDS)
    flatness = np.exp(logs / widths) / (sums[:, 1:-1] / widths)
    envelope = np.log(sums / sums.sum(1, keepdims=True) + 1e-5)
    return flatness.astype(np.float32), envelope
