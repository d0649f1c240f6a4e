"""pyannote's segmentation network, which tells up to three voices apart within ten seconds."""

from __future__ import annotations

import shutil
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mddb.model.steps import SAMPLE_RATE
from mddb.perception.networks.hub import Weights, converted
from mddb.perception.networks.runtime import Network

if TYPE_CHECKING:
    from mddb.model.steps import Samples

WEIGHTS = Weights(
    "onnx-community/pyannote-segmentation-3.0",
    "733a93b6473d019a773298e08cefa686894b1854",
    ("onnx/model.onnx",),
)
EXCERPT = 4 * SAMPLE_RATE
"""As much of a voice as `likeness` listens to."""

_FIRST_CENTRE, _HOP = 495, 270
_GAP = SAMPLE_RATE // 4
_SPEAKING = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]])
"""For each of the network's classes, which of the three voices speak."""


class Segmenter:
    def __init__(self) -> None:
        self._network = Network(converted(WEIGHTS, "onnx", _copy) / "model.onnx")

    def voice(self, samples: Samples, at: Samples) -> Samples:
        """The probability that anyone speaks, at some positions in about ten seconds of sound."""
        centres, classes = self._classes(samples)
        return np.interp(at, centres, 1 - classes[:, 0]).astype(np.float32)

    def likeness(self, first: Samples, second: Samples) -> float:
        """How far the network takes two sounds, played one after the other, for one voice."""
        first, second = _levelled(first[-EXCERPT:]), _levelled(second[:EXCERPT])
        centres, classes = self._classes(np.concatenate([first, np.zeros(_GAP), second]))
        parts = centres < len(first), centres >= len(first) + _GAP
        before, after = ((classes[part] @ _SPEAKING).sum(axis=0) + 1e-6 for part in parts)
        return float(np.minimum(before / before.sum(), after / after.sum()).sum())

    def _classes(self, samples: Samples) -> tuple[Samples, Samples]:
        (logits,) = self._network(input_values=samples.astype(np.float32)[None, None])
        centres = _FIRST_CENTRE + _HOP * np.arange(logits.shape[1], dtype=np.float32)
        return centres, np.exp(logits[0])


@cache
def shared_segmenter() -> Segmenter:
    return Segmenter()


def _levelled(samples: Samples) -> Samples:
    return samples / np.float32(samples.std() + 1e-6)


def _copy(source: Path, target: Path) -> None:
    shutil.copyfile(source / WEIGHTS.files[0], target / "model.onnx")
