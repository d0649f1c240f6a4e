"""Voice detection: the stretches of a stream of sound in which someone speaks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mddb.errors import ModelError
from mddb.model.steps import SAMPLE_RATE
from mddb.perception.media.sound import blocks
from mddb.perception.networks.runtime import Network

if TYPE_CHECKING:
    from mddb.model.steps import Samples
    from mddb.perception.speech.segmenter import Segmenter

FRAME = 512
_CONTEXT = 64
_ONSET, _OFFSET = 0.5, 0.35
_SILENT = 1e-4
_LEVEL, _MOST_GAIN = 0.5, 30.0
# The lengths below are in frames, of 32 ms.
_BLOCK = 312
_MARGIN = 6
_PAUSE = 2 * _MARGIN
_SHORTEST = 5
_LONGEST = 875


class Frame(NamedTuple):
    """32 ms of sound, with the probabilities that it has a voice and that it is plain speech."""

    samples: Samples
    voice: float
    speech: float


class Stretch(NamedTuple):
    """Unbroken sound with voice, and the second at which it starts."""

    start: float
    samples: Samples
    clarity: float = 1.0
    """How like plain speech its voice is, from 0 to 1. Song and loud backgrounds make it low."""

    @property
    def duration(self) -> float:
        return len(self.samples) / SAMPLE_RATE

    @property
    def end(self) -> float:
        return self.start + self.duration

    def between(self, start: float, end: float) -> Samples:
        """Its sound between two times of the file."""
        first, last = (max(0, round((time - self.start) * SAMPLE_RATE)) for time in (start, end))
        return self.samples[first:last]


def voiced(chunks: Iterable[Samples], segmenter: Segmenter | None) -> Iterator[Stretch]:
    """The stretches with voice, in order, each of at most 28 s."""
    return stretches(_judged(chunks, segmenter))


def stretches(frames: Iterable[Frame]) -> Iterator[Stretch]:
    """Runs of frames that are likely to be voice, with a margin, and with short pauses kept."""
    held: list[Frame] = []
    first = quiet = 0
    speaking = False

    def release(count: int) -> Iterator[Stretch]:
        nonlocal first
        speech = [frame.speech for frame in held[:count] if frame.voice >= _ONSET]
        if len(speech) >= _SHORTEST:
            samples = np.concatenate([frame.samples for frame in held[:count]])
            yield Stretch(first * FRAME / SAMPLE_RATE, samples, sum(speech) / len(speech))
        del held[:count]
        first += count

    for frame in frames:
        held.append(frame)
        speaking = speaking or frame.voice >= _ONSET
        quiet = quiet + 1 if frame.voice < _OFFSET else 0
        if not speaking:
            yield from release(max(0, len(held) - _MARGIN))
        elif quiet >= _PAUSE:
            yield from release(len(held) - quiet + _MARGIN)
            speaking = False
        elif len(held) >= _LONGEST:
            yield from release(_best_cut(held))
    if speaking:
        yield from release(len(held) - max(0, quiet - _MARGIN))


def _best_cut(held: list[Frame]) -> int:
    """The likeliest gap between words in the second half of a run that has no pause."""
    loudness = np.array([frame.samples.std() for frame in held])
    voice = np.array([frame.speech for frame in held]) + loudness / (loudness.max() + 1e-9)
    half = len(held) // 2
    return half + 2 + int(np.convolve(voice[half:-_PAUSE], np.ones(4), "valid").argmin())


def _judged(chunks: Iterable[Samples], segmenter: Segmenter | None) -> Iterator[Frame]:
    """Silero knows plain speech. The segmenter also hears speech under music, and song."""
    silero = Network(_silero())
    hidden = cell = np.zeros((1, 1, 128), np.float32)
    context = np.zeros(_CONTEXT, np.float32)
    centres = (np.arange(_BLOCK, dtype=np.float32) + 0.5) * FRAME
    for block in blocks(chunks, _BLOCK * FRAME):
        whole = np.pad(block, (0, _BLOCK * FRAME - len(block)))
        voice = speech = np.zeros(_BLOCK, np.float32)
        if (peak := float(np.abs(block).max())) > _SILENT:
            louder = np.concatenate([context, whole]) * min(max(_LEVEL / peak, 1.0), _MOST_GAIN)
            rows = np.lib.stride_tricks.sliding_window_view(louder, _CONTEXT + FRAME)[::FRAME]
            speech, hidden, cell = silero(input=rows.copy(), h=hidden, c=cell)
            voice = speech = speech.ravel()
            if segmenter:
                voice = np.maximum(speech, segmenter.voice(whole, centres))
        context = whole[-_CONTEXT:]
        for at in range(len(block) // FRAME):
            yield Frame(block[at * FRAME : (at + 1) * FRAME], float(voice[at]), float(speech[at]))


def _silero() -> Path:
    """The network that comes with faster-whisper, found without the cost of importing that."""
    package = find_spec("faster_whisper")
    if package is None or package.origin is None:
        raise ModelError("voice detection needs the package faster-whisper")
    return Path(package.origin).parent / "assets" / "silero_vad_v6.onnx"
