"""Grimaldi's 143 features: 64 from a beat histogram, and 79 from a spectrum."""

from __future__ import annotations

import itertools

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from mddb.model.steps import SAMPLE_RATE
from mddb.perception.music.packets import BLOCK, Floats, eight_levels, eight_more, in_order

_BEATS, _OCTAVES, _NOTES = 20, 11, 3
_SLOWEST, _FASTEST = 40, 240
_RATE = SAMPLE_RATE / 256
"""Of the bands after eight levels. The paper's nine give about that at a CD's sample rate."""
_LAGS = np.arange(int(60 * _RATE / _FASTEST), int(60 * _RATE / _SLOWEST) + 3)
_BANDS = np.repeat(np.eye(7, dtype=np.float32), [4, 4, 8, 16, 32, 64, 128], 1)[
    :, in_order(np.arange(256, dtype=np.float32)).argsort()
]
"""Adds those bands up by octave."""
_EDGES = BLOCK >> np.arange(_OCTAVES, -1, -1)
_WIDTHS = np.diff(_EDGES)
_FLOOR = 1e-10
_ROUNDING = 1e-5
"""A likeness so small is the error of the transform, at a period longer than a short block."""

NAMES = (
    *(f"beat {n + 1} {part}" for n in range(_BEATS) for part in ("intensity", "tempo", "width")),
    *("beat peaks", "beat max", "beat mean", "seconds"),
    *(
        f"octave {octave + 1} {name}"
        for octave in range(_OCTAVES)
        for name in (
            *(f"peak {n + 1} {part}" for n in range(_NOTES) for part in ("intensity", "hertz")),
            "peaks",
        )
    ),
    *("spectrum max", "spectrum mean"),
)


class WaveletFeatures:
    """Gathers a recording block by block."""

    def __init__(self) -> None:
        self._beats = np.zeros(_FASTEST + 1)
        self._energies = np.zeros(BLOCK, np.float32)
        self._bands = self._energies[:0]
        self._samples = self._analysed = self._last = 0

    def add(self, block: Floats) -> None:
        """Take in the beats of up to `BLOCK` samples."""
        self._samples += len(block)
        self._last = len(block)
        self._bands = eight_levels(block)
        self._vote(_BANDS @ np.abs(self._bands[: max(len(block) // 256, 1)]).T)

    def add_spectrum(self) -> Floats:
        """Take in the last block's spectrum too, and give each octave's highest and mean level."""
        spectrum = in_order(eight_more(self._bands))
        spectrum *= spectrum
        self._energies += spectrum
        self._analysed += self._last
        highest, total = (each.reduceat(spectrum, _EDGES[:-1]) for each in (np.maximum, np.add))
        levels = np.concatenate([highest, total / _WIDTHS]) * (BLOCK / self._last)
        return _decibels(levels + _FLOOR).astype(np.float32)

    def features(self) -> Floats:
        return np.concatenate([self._of_time(), self._of_frequency()], dtype=np.float32)

    def _vote(self, envelopes: Floats) -> None:
        """The three strongest periods of each octave's envelope go into the histogram."""
        envelopes = gaussian_filter1d(envelopes - envelopes.mean(1, keepdims=True), 1)
        likeness = fft.irfft(np.abs(fft.rfft(envelopes, 512)) ** 2)
        likeness = likeness[:, _LAGS] / (likeness[:, :1] + _FLOOR)
        before, at, after = likeness[:, :-2], likeness[:, 1:-1], likeness[:, 2:]
        heights = np.where((at > before) & (at >= after), at, 0)
        chosen = (heights > _ROUNDING) & (heights >= np.sort(heights)[:, -3:-2])
        before, at, after = before[chosen], at[chosen], after[chosen]
        lags = _LAGS[chosen.nonzero()[1] + 1] + (after - before) / (2 * (2 * at - before - after))
        tempos = np.rint(60 * _RATE / lags).astype(int).clip(_SLOWEST, _FASTEST)
        np.add.at(self._beats, tempos, at)

    def _of_time(self) -> NDArray[np.float64]:
        histogram = gaussian_filter1d(self._beats, 1) * BLOCK / max(self._samples, 1)
        peaks = np.flatnonzero(_is_peak(histogram))
        table = np.zeros((_BEATS, 3))
        tempos = peaks[np.argsort(-histogram[peaks])[:_BEATS]]
        # A peak is as wide as the run of bins that reach half its height.
        runs = (histogram < histogram[tempos, None] / 2).cumsum(1)
        widths = (runs == np.take_along_axis(runs, tempos[:, None], 1)).sum(1) - 1
        table[: len(tempos)] = np.transpose([histogram[tempos], tempos, widths])
        whole = len(peaks), histogram.max(), histogram.mean(), self._samples / SAMPLE_RATE
        return np.concatenate([table.ravel(), whole])

    def _of_frequency(self) -> NDArray[np.float64]:
        energies = self._energies * (BLOCK / max(self._analysed, 1)) + _FLOOR
        octaves = energies[_EDGES[0] :]
        starts = _EDGES - _EDGES[0]
        means = np.add.reduceat(octaves, starts[:-1]) / _WIDTHS.astype(np.float32)
        is_peak = _is_peak(octaves) & (octaves > np.repeat(means, _WIDTHS))
        is_peak[starts[:-1]] = is_peak[starts[1:] - 1] = False  # It needs neighbours in its octave.
        heights, bins, counts = octaves * is_peak, [], []
        for low, high in itertools.pairwise(starts.tolist()):
            counts.append(np.count_nonzero(is_peak[low:high]))
            for _ in range(_NOTES):
                bins.append(low + heights[low:high].argmax())
                heights[bins[-1]] = 0
        notes = np.reshape(bins, (_OCTAVES, _NOTES))
        exists = np.arange(_NOTES) < np.array(counts)[:, None]
        table = np.empty((_OCTAVES, 2 * _NOTES + 1))
        table[:, :-1:2] = _decibels(np.where(exists, octaves[notes], _FLOOR))
        table[:, 1::2] = exists * (_EDGES[0] + notes + 0.5) * SAMPLE_RATE / 2 / BLOCK
        table[:, -1] = counts
        whole = np.array([energies.max(), energies.mean()])
        return np.concatenate([table.ravel(), _decibels(whole)])


def _is_peak(values: NDArray[np.floating]) -> NDArray[np.bool_]:
    found, inner = np.zeros(len(values), bool), values[1:-1]
    np.logical_and(inner > values[:-2], inner >= values[2:], out=found[1:-1])
    return found


def _decibels(energy: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.asarray(10 * np.log10(energy))
