"""The timbre of a voice, as one Gaussian over its cepstra."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mddb.model.steps import SAMPLE_RATE

if TYPE_CHECKING:
    from mddb.model.steps import Samples

FRAMES_A_SECOND = 100
_WINDOW, _FFT, _BANDS, _CEPSTRA = 400, 512, 40, 20
_PARAMETERS = _CEPSTRA * (_CEPSTRA + 3) / 2
_RIDGE = 0.02 * np.eye(_CEPSTRA)


@dataclass(frozen=True)
class Timbre:
    """The sums from which the Gaussian follows. Adding two gives that of both sounds."""

    frames: int
    total: NDArray[np.float64]
    products: NDArray[np.float64]

    @staticmethod
    def of(samples: Samples) -> Timbre:
        padded = np.pad(samples, (0, max(0, _WINDOW - len(samples))))
        windows = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)
        spectra = np.fft.rfft(
            windows[:: SAMPLE_RATE // FRAMES_A_SECOND] * np.hanning(_WINDOW), _FFT
        )
        bands = np.abs(spectra) ** 2 @ mel_filters(_FFT, _BANDS, 60, 7600)
        energy = bands.sum(axis=1)
        loud = np.quantile(energy, 0.9)
        # Pauses tell of the room, and the first cepstrum of the level: neither of the voice.
        cepstra = np.log(bands[energy >= loud / 300] + loud * 1e-8 + 1e-20) @ _cosines()
        return Timbre(len(cepstra), cepstra.sum(axis=0), cepstra.T @ cepstra)

    def __add__(self, other: Timbre) -> Timbre:
        return Timbre(
            self.frames + other.frames, self.total + other.total, self.products + other.products
        )

    def difference(self, other: Timbre) -> float:
        """How much better two Gaussians fit than one, in units of the BIC's penalty for that."""
        both = self + other
        gain = (both._spread - self._spread - other._spread) / 2
        return float(gain / (_PARAMETERS / 2 * np.log(both.frames)))

    def distance(self, other: Timbre) -> float:
        """The squared Mahalanobis distance of the means. It does not grow with the sounds."""
        pooled = self.frames * self._covariance + other.frames * other._covariance
        offset = other._mean - self._mean
        return float(offset @ np.linalg.solve(pooled, offset)) * (self.frames + other.frames)

    def surprise(self, other: Timbre) -> float:
        """The mean negative log likelihood of another sound's frames, but for a constant."""
        offset = other._mean - self._mean
        scatter = other._covariance + np.outer(offset, offset)
        fit = np.trace(np.linalg.solve(self._covariance, scatter))
        return float(fit + self._spread / self.frames) / 2

    @property
    def _mean(self) -> NDArray[np.float64]:
        return self.total / self.frames

    @property
    def _covariance(self) -> NDArray[np.float64]:
        return self.products / self.frames - np.outer(self._mean, self._mean) + _RIDGE

    @cached_property
    def _spread(self) -> float:
        return self.frames * float(np.linalg.slogdet(self._covariance)[1])


@cache
def mel_filters(frame: int, bands: int, low: float, high: float) -> NDArray[np.float64]:
    """A column for each band from `low` to `high` hertz, over the bins of a frame's spectrum."""
    lowest, highest = np.log1p(np.array([low, high]) / 700)
    edges = 700 * np.expm1(np.linspace(lowest, highest, bands + 2))
    hertz = np.fft.rfftfreq(frame, 1 / SAMPLE_RATE)
    return np.stack([np.interp(hertz, edges[at : at + 3], [0, 1, 0]) for at in range(bands)], 1)


@cache
def _cosines() -> NDArray[np.float64]:
    angles = np.outer(np.arange(_BANDS) + 0.5, np.arange(1, _CEPSTRA + 1)) * np.pi / _BANDS
    return np.asarray(np.cos(angles) * np.sqrt(2 / _BANDS), np.float64)
