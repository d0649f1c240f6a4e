"""The timbre, fluctuation and harmony of a few seconds of music, whatever its loudness."""

from __future__ import annotations

import itertools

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
_MEL = mel_filters(_FRAME, _MELS, 30, 7800).astype(np.float32)
_OCTAVES = (1, 13, 26, 52, 103, 205, 350, 500)
"""Edges, in bins of the spectrum."""
_RATES = np.searchsorted(np.fft.rfftfreq(256, _HOP / SAMPLE_RATE), [0.3, 1.2, 2.4, 4.8, 9.6, 19])
_TUNEFUL = np.arange(13, 192)
"""The bins from 200 Hz to 3 kHz."""
_PITCHES = np.rint(12 * np.log2(_TUNEFUL * SAMPLE_RATE / _FRAME / 440)).astype(int) % 12
_CHROMA = np.eye(12, dtype=np.float32)[_PITCHES]
_RANKS = [0, 3, 6, 9, 10, 11]
_EIGHTHS = np.repeat(np.eye(8, dtype=np.float32), 6, 0) / 6
_PAIRS = np.triu_indices(8, 1)
_TINY = 1e-4


def describe_excerpt(samples: Floats) -> Floats:
    samples = samples - samples.mean()
    samples /= samples.std() + 1e-9
    frames = sliding_window_view(samples, _FRAME)[::_HOP]
    spectra = np.abs(fft.rfft(frames * _WINDOW))
    spectra += np.float32(2e-3)
    levels, powers = np.log(spectra), spectra * spectra
    mels = np.log(powers @ _MEL) / 2
    cepstra = fft.dct(mels, norm="ortho")[:, :20]
    centroids = np.log(spectra @ np.arange(spectra.shape[1], dtype=np.float32) / spectra.sum(1))
    squares = samples * samples
    return np.concatenate(
        [
            cepstra.mean(0),
            _spread(cepstra),
            _spread(cepstra[2:] - cepstra[:-2]),
            *_peakedness(spectra, levels),
            *_holding(levels),
            *_fluctuation(mels),
            *_attacks(mels),
            _pulse(mels),
            *_harmony(powers),
            [centroids.mean(), _spread(centroids)],
            np.log(np.array([(squares * squares).mean(), squares.max()]) + _TINY),
        ],
        dtype=np.float32,
    )


def _spread(values: Floats) -> Floats:
    return np.log(_centred(values)[1])


def _standard(values: Floats) -> Floats:
    return np.asarray(np.divide(*_centred(values)))


def _centred(values: Floats) -> tuple[Floats, Floats]:
    """Less their means, and their deviations: on small arrays, twice as fast as NumPy's `std`."""
    shares = np.full(len(values), 1 / len(values), np.float32)
    centred = values - shares @ values
    return centred, np.sqrt(shares @ (centred * centred)) + _TINY


def _peakedness(spectra: Floats, levels: Floats) -> list[Floats]:
    """For each octave, the contrast of its peaks with its valleys, and its flatness."""
    found = np.empty((2, len(_OCTAVES) - 1, len(levels)), np.float32)
    for at, (low, high) in enumerate(itertools.pairwise(_OCTAVES)):
        tenth, shares = (high - low) // 10, np.zeros((2, high - low), np.float32)
        shares[0, -tenth:], shares[0, : 2 * tenth], shares[1] = (
            1 / tenth,
            -0.5 / tenth,
            1 / (high - low),
        )
        found[:, at] = shares @ np.sort(levels[:, low:high]).T
        found[1, at] = np.log(spectra[:, low:high] @ shares[1]) - found[1, at]
    contrast, peakedness = found.transpose(0, 2, 1)
    mean = np.log(np.abs(peakedness.mean(0)) + _TINY)
    return [contrast.mean(0), _spread(contrast), mean, _spread(peakedness)]


def _holding(levels: Floats) -> list[Floats]:
    """For each octave, how much of the spectrum's fine structure lasts for 30 to 400 ms."""
    peaks = levels[:, :-4] + levels[:, 4:]
    peaks *= -0.5
    peaks += levels[:, 2:-2]

    def lasting(lag: int) -> Floats:
        products = np.einsum("tf,tf->f", peaks[lag:], peaks[: len(peaks) - lag])
        return np.asarray(np.add.reduceat(products, _OCTAVES[:-1]) / (len(peaks) - lag), np.float32)

    whole = lasting(0) + _TINY
    return [lasting(lag) / whole for lag in (2, 4, 10, 24)]


def _fluctuation(mels: Floats) -> list[Floats]:
    """How strongly each of eight bands swells at each of six rates, and that against its mean."""
    swell = np.exp(mels / 2)
    taper = np.sqrt(np.hanning(len(mels) + 2)[1:-1, None], dtype=np.float32)
    energies = np.abs(fft.rfft((swell / swell.mean(0) - 1) * taper, 256, axis=0)) ** 2 / len(mels)
    table = np.log(np.add.reduceat(energies, _RATES) @ _EIGHTHS + _TINY)
    return [table.ravel(), (table - table.mean(0)).ravel()]


def _attacks(mels: Floats) -> list[Floats]:
    """How each of eight bands rises and falls, and which do so together, as under drums."""
    bands = np.asarray(mels @ _EIGHTHS, np.float32)
    steps = bands[2:] - bands[:-2]
    levels, changes = _standard(bands), _standard(steps)
    squares = changes * changes
    return [
        _spread(bands),
        np.arcsinh((levels * levels * levels).mean(0)),
        _spread(steps),
        np.arcsinh((squares * changes).mean(0)),
        np.log((squares * squares).mean(0) + _TINY),
        (changes.T @ changes / len(changes))[_PAIRS],
    ]


def _pulse(mels: Floats) -> Floats:
    """How regularly onsets recur, at eleven periods from 0.2 to 0.7 seconds."""
    onsets = _standard(np.maximum(mels[1:] - mels[:-1], 0).mean(1))
    likeness = fft.irfft(np.abs(fft.rfft(onsets, 512)) ** 2)[12:45]
    overlaps = np.maximum(len(onsets) - np.arange(12, 45), len(onsets) / 2)
    return np.asarray((likeness / overlaps).reshape(-1, 3).max(1), np.float32)


def _harmony(powers: Floats) -> list[Floats]:
    """How the twelve pitches share the sound in any key, at once and overall, and how it moves."""
    chroma = powers[:, _TUNEFUL[0] : _TUNEFUL[-1] + 1] @ _CHROMA
    chroma /= chroma.sum(1, keepdims=True)
    overall = chroma.mean(0)
    return [
        np.sqrt(np.sort(chroma).mean(0)[_RANKS]),
        np.sqrt(np.sort(overall)[_RANKS]),
        np.abs(fft.rfft(chroma)).mean(0)[1:],
        np.abs(fft.rfft(overall))[1:],
        np.array([np.abs(chroma[lag:] - chroma[:-lag]).mean() for lag in (4, 16)]),
    ]
