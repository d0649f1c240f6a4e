"""The timbre, fluctuation and harmony of a few seconds of music, whatever its loudness."""

from __future__ import annotations

import itertools
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from mddb.model.steps import SAMPLE_RATE
from mddb.perception.music.packets import Floats
from mddb.perception.speech.timbre import mel_filters

SHORTEST = SAMPLE_RATE
"""The fewest samples that an excerpt may have."""

_FRAME, _HOP, _MELS = 1024, 256, 48
_WINDOW = np.hanning(_FRAME).astype(np.float32)
_BINS = np.arange(_FRAME // 2 + 1, dtype=np.float32)
_MEL = [
    (bins := slice(*np.flatnonzero(part.any(1))[[0, -1]] + [0, 1]), part[bins].astype(np.float32))
    for part in np.split(mel_filters(_FRAME, _MELS, 30, 7800), 3, 1)
]
"""A third of the filters at a time, with the only bins that they hear."""
_COSINES = fft.dct(np.eye(_MELS, dtype=np.float32), norm="ortho")[:, :20].copy()
_OCTAVES = (1, 13, 26, 52, 103, 205, 350, 500)
"""Edges, in bins of the spectrum."""
_RATES = np.searchsorted(np.fft.rfftfreq(256, _HOP / SAMPLE_RATE), [0.3, 1.2, 2.4, 4.8, 9.6, 19])
_TUNEFUL = np.arange(13, 192)
"""The bins from 200 Hz to 3 kHz."""
_PITCHES = np.rint(12 * np.log2(_TUNEFUL * SAMPLE_RATE / _FRAME / 440)).astype(int) % 12
_CHROMA = np.eye(12, dtype=np.float32)[_PITCHES]
_INTERVALS = fft.rfft(np.eye(12, dtype=np.float32))[:, 1:].copy()
_RANKS = [0, 3, 6, 9, 10, 11]
_EIGHTHS = np.repeat(np.eye(8, dtype=np.float32), 6, 0) / 6
_PAIRS = np.triu_indices(8, 1)
_TINY = 1e-4


def describe_excerpt(samples: Floats) -> Floats:
    samples = samples - samples.mean()
    samples /= np.sqrt(samples @ samples / len(samples)) + 1e-9
    frames = sliding_window_view(samples, _FRAME)[::_HOP]
    spectra = np.abs(fft.rfft(frames * _WINDOW))
    spectra += np.float32(2e-3)
    levels, powers = np.log(spectra), spectra * spectra
    mels = np.log(np.concatenate([powers[:, bins] @ part for bins, part in _MEL], 1)) / 2
    cepstra = mels @ _COSINES
    centroids = np.log((spectra @ _BINS) / (spectra @ np.ones_like(_BINS)))
    squares = samples * samples
    return np.concatenate(
        [
            _mean(cepstra),
            _spread(cepstra),
            _spread(cepstra[2:] - cepstra[:-2]),
            *_peakedness(spectra, levels),
            *_holding(levels),
            *_fluctuation(mels),
            *_attacks(mels),
            _pulse(mels),
            *_harmony(powers),
            [_mean(centroids), _spread(centroids)],
            np.log(np.array([squares @ squares / len(squares), squares.max()]) + _TINY),
        ],
        dtype=np.float32,
    )


def _mean(values: Floats) -> Floats:
    """Over time. On small arrays a product is several times as fast as NumPy's `mean`."""
    return np.asarray(_shares(len(values)) @ values)


@cache
def _shares(count: int) -> Floats:
    return np.full(count, 1 / count, np.float32)


def _spread(values: Floats) -> Floats:
    return np.log(_standard(values)[1])


def _standard(values: Floats) -> tuple[Floats, Floats]:
    """In units of their deviations from their means, and those deviations."""
    centred = values - _mean(values)
    deviations = np.sqrt(_mean(centred * centred)) + np.float32(_TINY)
    return centred / deviations, deviations


def _peakedness(spectra: Floats, levels: Floats) -> list[Floats]:
    """For each octave, the contrast of its peaks with its valleys, and its flatness."""
    contrast, level, total = np.empty((3, len(_OCTAVES) - 1, len(levels)), np.float32)
    for at, (low, high) in enumerate(itertools.pairwise(_OCTAVES)):
        ranked = levels[:, low:high].copy()
        ranked.sort()
        contrast[at], level[at] = ranked @ _extremes(high - low), ranked @ _shares(high - low)
        total[at] = spectra[:, low:high] @ _shares(high - low)
    peakedness = (np.log(total) - level).T
    mean = np.log(np.abs(_mean(peakedness)) + _TINY)
    return [_mean(contrast.T), _spread(contrast.T), mean, _spread(peakedness)]


@cache
def _extremes(count: int) -> Floats:
    """Gives the mean of the top tenth of some sorted values, less that of the lowest fifth."""
    tenth, weights = count // 10, np.zeros(count, np.float32)
    weights[-tenth:], weights[: 2 * tenth] = 1 / tenth, -0.5 / tenth
    return weights


def _holding(levels: Floats) -> list[Floats]:
    """For each octave, how much of the spectrum's fine structure lasts for 30 to 400 ms."""
    # Frames lie end to end here, which is faster. No octave has the bins that mix two of them.
    line, peaks = levels.ravel(), np.zeros(levels.shape, np.float32)
    inner = np.add(line[:-4], line[4:], out=peaks.ravel()[:-4])
    inner *= -0.5
    inner += line[2:-2]

    def lasting(lag: int) -> Floats:
        products = np.einsum("tf,tf->f", peaks[lag:], peaks[: len(peaks) - lag])
        return np.asarray(
            np.add.reduceat(products[:-4], _OCTAVES[:-1]) / (len(peaks) - lag), np.float32
        )

    whole = lasting(0) + _TINY
    return [lasting(lag) / whole for lag in (2, 4, 10, 24)]


def _fluctuation(mels: Floats) -> list[Floats]:
    """How strongly each of eight bands swells at each of six rates, and that against its mean."""
    swell = np.exp(mels / 2)
    taper = np.sqrt(np.hanning(len(mels) + 2)[1:-1, None], dtype=np.float32)
    energies = np.abs(fft.rfft((swell / _mean(swell) - 1) * taper, 256, axis=0)) ** 2 / len(mels)
    table = np.log(np.add.reduceat(energies, _RATES) @ _EIGHTHS + _TINY)
    return [table.ravel(), (table - _mean(table)).ravel()]


def _attacks(mels: Floats) -> list[Floats]:
    """How each of eight bands rises and falls, and which do so together, as under drums."""
    bands = np.asarray(mels @ _EIGHTHS, np.float32)
    steps = bands[2:] - bands[:-2]
    (levels, spread), (changes, pace) = _standard(bands), _standard(steps)
    squares = changes * changes
    return [
        np.log(spread),
        np.arcsinh(_mean(levels * levels * levels)),
        np.log(pace),
        np.arcsinh(_mean(squares * changes)),
        np.log(_mean(squares * squares) + _TINY),
        (changes.T @ changes / len(changes))[_PAIRS],
    ]


def _pulse(mels: Floats) -> Floats:
    """How regularly onsets recur, at eleven periods from 0.2 to 0.7 seconds."""
    onsets, _ = _standard(_mean(np.maximum(mels[1:] - mels[:-1], 0).T))
    likeness = np.correlate(np.concatenate([onsets[12:], np.zeros(44, np.float32)]), onsets)
    overlaps = np.maximum(len(onsets) - np.arange(12, 45), len(onsets) / 2)
    return np.asarray((likeness / overlaps).reshape(-1, 3).max(1), np.float32)


def _harmony(powers: Floats) -> list[Floats]:
    """How the twelve pitches share the sound in any key, at once and overall, and how it moves."""
    chroma = powers[:, _TUNEFUL[0] : _TUNEFUL[-1] + 1] @ _CHROMA
    chroma /= (chroma @ np.ones(12, np.float32))[:, None]
    overall = _mean(chroma)
    return [
        np.sqrt(_mean(np.sort(chroma))[_RANKS]),
        np.sqrt(np.sort(overall)[_RANKS]),
        _mean(np.abs(chroma @ _INTERVALS)),
        np.abs(overall @ _INTERVALS),
        np.array([np.abs(chroma[lag:] - chroma[:-lag]).mean() for lag in (4, 16)]),
    ]
