"""All that is kept of a recording for learning its genre."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mddb.model.steps import SAMPLE_RATE
from mddb.perception.media.sound import blocks
from mddb.perception.music.excerpts import SHORTEST, describe_excerpt
from mddb.perception.music.packets import BLOCK, Floats
from mddb.perception.music.wavelet import NAMES, WaveletFeatures

MOST_EXCERPTS = 16
_SILENCE = 1e-4
_TIMBRE = 343


class Music(NamedTuple):
    wavelet: Floats
    """Grimaldi's features, of the whole."""
    excerpts: Floats
    """A row for each of some excerpts that are spread over it: timbre, then 22 levels."""

    def tobytes(self) -> bytes:
        return self.wavelet.astype("<f4").tobytes() + self.excerpts.astype("<f2").tobytes()

    @classmethod
    def frombytes(cls, data: bytes) -> Music:
        wavelet = np.frombuffer(data, "<f4", len(NAMES))
        excerpts = np.frombuffer(data, "<f2", offset=wavelet.nbytes).astype(np.float32)
        return cls(wavelet, excerpts.reshape(-1, _TIMBRE))


def describe_music(chunks: Iterable[Floats], seconds: float) -> Music | None:
    """Of sound that lasts about so long, unless it is silent or shorter than a second."""
    wavelet = WaveletFeatures()
    excerpts: list[Floats] = []
    # An excerpt says much the same as the one just before it.
    stride = max(2, math.ceil(seconds * SAMPLE_RATE / BLOCK / MOST_EXCERPTS))
    due = 0
    for at, block in enumerate(blocks(chunks, BLOCK)):
        wavelet.add(block)
        # A short last block says little, and would count as much as a whole one.
        is_long = len(block) >= (BLOCK // 2 if excerpts else SHORTEST)
        if at >= due and is_long and block.std() > _SILENCE:
            excerpts.append(np.concatenate([describe_excerpt(block), wavelet.add_spectrum()]))
            due = at + stride
    return Music(wavelet.features(), np.stack(excerpts)) if excerpts else None
