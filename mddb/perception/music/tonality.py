"""How much of a sound is music, told by notes: spectral peaks that hold, and then give way.

The pitch of speech glides, noise has no peaks, and a hum never changes.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mddb.model.steps import SAMPLE_RATE
from mddb.perception.media.sound import blocks

if TYPE_CHECKING:
    from mddb.model.steps import Samples

_STRETCH = 3 * SAMPLE_RATE
_FRAME, _HOP = 2048, 1024
_BAND = slice(8, 384)
"""About 60 Hz to 3 kHz."""
_NEIGHBOURS = 17
_LAG = 2
"""Frames that are this far apart share no samples."""
_SILENCE = 1e-3
_HELD, _FAINT = 0.2, 0.02
_LULLS = 0.15


def music_share(chunks: Iterable[Samples]) -> float:
    """The share of the time that is not silent in which notes are heard."""
    stretches = (each for each in blocks(chunks, _STRETCH) if len(each) >= SAMPLE_RATE)
    verdicts = [_is_music(each) for each in stretches if each.std() > _SILENCE]
    return round(sum(verdicts) / len(verdicts), 3) if verdicts else 0.0


def _is_music(samples: Samples) -> bool:
    """Drums and distortion all but drown notes, but leave none of the lulls between syllables."""
    loudness = sliding_window_view(samples, 512)[::512].std(1)
    unbroken = (loudness < loudness.mean() / 2).mean() < _LULLS
    return _holding(samples) > (_FAINT if unbroken else _HELD)


def _holding(samples: Samples) -> float:
    """The correlation of the spectrum's peaks with those an eighth of a second later."""
    frames = sliding_window_view(samples, _FRAME)[::_HOP] * np.hanning(_FRAME)
    spectrum = np.abs(np.fft.rfft(frames))[:, _BAND]
    level = np.log(spectrum + 0.01 * spectrum.max() + 1e-9)
    middle = _NEIGHBOURS // 2
    around = sliding_window_view(level, _NEIGHBOURS, axis=1).mean(2)
    peaks = np.maximum(level[:, middle:-middle] - around, 0)
    peaks -= peaks.mean(1, keepdims=True)
    changing = peaks - peaks.mean(0)
    if (changing**2).sum() < 0.1 * (peaks**2).sum():
        return 0.0
    return float((changing[_LAG:] * changing[:-_LAG]).sum() / ((changing**2).sum() + 1e-9))
