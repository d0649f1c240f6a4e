"""A file's sound as mono samples on the document's clock."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import av
import numpy as np
from av.container import InputContainer

from mddb.errors import MediaError
from mddb.model.steps import SAMPLE_RATE
from mddb.perception.media.container import (
    LONGEST_GAP,
    clock_may_jump,
    open_container,
    packets,
    sound_stream,
    survey,
)

if TYPE_CHECKING:
    from mddb.model.steps import Samples

_JITTER = 0.1
"""Sound is moved only when its timestamps disagree with its length by more seconds than this."""
_CHUNK = 10 * SAMPLE_RATE
STEREO_RATE = 48_000


def read_sound(path: Path, origin: float | None, note: Callable[[str], None]) -> Iterator[Samples]:
    """Chunks of sound from `origin` on the file's clock (by default its start), gaps silent."""
    with open_container(path) as container:
        if (stream := sound_stream(container)) is None:
            return
        held: list[Samples] = []
        length = 0
        for samples in _resampled(_on_time(container, stream, origin, note)):
            held.append(samples)
            length += len(samples)
            if length >= _CHUNK:
                yield np.concatenate(held)
                held, length = [], 0
        if length:
            yield np.concatenate(held)


def read_stereo(
    path: Path, origin: float | None, duration: float | None, start: float
) -> Iterator[Samples]:
    """Sound to listen to, from `start` seconds after `origin`: left and right samples in turn."""
    with open_container(path) as container:
        if (stream := sound_stream(container)) is None:
            return
        tick = float(stream.time_base)
        start += (stream.start_time or 0) * tick if origin is None else origin
        # A clock that has not jumped gives the file the duration that its frames do.
        is_steady = duration and abs((container.duration or 0) / av.time_base - duration) < 1
        if start > 2 and (is_steady or not clock_may_jump(container)):
            with suppress(av.FFmpegError):
                container.seek(round((start - 2) * av.time_base))
        yield from _resampled(_on_time(container, stream, start, lambda _: None), STEREO_RATE, 2)


def blocks(chunks: Iterable[Samples], length: int) -> Iterator[Samples]:
    """Sound in blocks of one length, but for the last, with every sample from -1 to 1."""
    rest = np.zeros(0, np.float32)
    for chunk in chunks:
        rest = np.concatenate([rest, chunk])
        rest.clip(-1, 1, out=rest)[np.isnan(rest)] = 0
        while len(rest) >= length:
            yield rest[:length]
            rest = rest[length:]
    if len(rest):
        yield rest


def check_sound(path: Path) -> bool:
    """Whether a file has sound. It is an error if it has, and none can be decoded."""
    with open_container(path) as container:
        stream = sound_stream(container)
        return stream is not None and any(_decoded(container, stream, lambda _: None))


def sound_span(path: Path) -> tuple[float, float]:
    """When a sound file starts by its own clock, and how long it lasts."""
    with open_container(path) as container:
        if (stream := sound_stream(container)) is None:
            raise MediaError("it has no sound")
        tick = float(stream.time_base)
        origin = (stream.start_time or 0) * tick
        length = last = 0.0
        for packet in survey(container, stream):
            seconds = (packet.duration or 0) * tick
            length += seconds
            if packet.pts is not None:
                last = max(last, packet.pts * tick + seconds - origin)
        return origin, round(length if clock_may_jump(container) else last or length, 6)


def _decoded(
    container: InputContainer, stream: av.AudioStream, note: Callable[[str], None]
) -> Iterator[av.AudioFrame]:
    """The frames that can be decoded. It is an error if there are none."""
    good = bad = 0
    if stream.codec_context is None:
        raise MediaError("its sound is in a format that cannot be decoded")
    for packet in packets(container, stream):
        try:
            frames = stream.codec_context.decode(packet)
        except av.FFmpegError:
            bad += 1
            continue
        good += len(frames)
        yield from frames
    if not good:
        raise MediaError("its sound cannot be decoded")
    if bad > 2:  # Tags at either end of an MP3 often pass for a packet.
        note(f"{bad / (good + bad):.0%} of its sound is damaged and was taken as silence")


def _on_time(
    container: InputContainer,
    stream: av.AudioStream,
    origin: float | None,
    note: Callable[[str], None],
) -> Iterator[av.AudioFrame | float]:
    """Frames, and between them the seconds of silence to add or (if negative) of sound to drop."""
    expected, first = origin, True
    for frame in _decoded(container, stream, note):
        time = None if frame.pts is None else frame.pts * float(stream.time_base)
        gap = 0.0 if time is None or expected is None else time - expected
        jumped = gap < 0 or (gap > LONGEST_GAP and clock_may_jump(container))
        if first or (gap > _JITTER and not jumped):
            yield gap
        if time is not None and (first or abs(gap) > _JITTER):
            expected = time
        if expected is not None:
            expected += frame.samples / frame.sample_rate
        first = False
        yield frame


def _resampled(
    parts: Iterator[av.AudioFrame | float], rate: int = SAMPLE_RATE, channels: int = 1
) -> Iterator[Samples]:
    resampler: av.AudioResampler | None = None
    form, surplus = None, 0

    def drain(frame: av.AudioFrame | None) -> Iterator[Samples]:
        nonlocal surplus
        for mono in resampler.resample(frame) if resampler else ():
            samples = np.asarray(mono.to_ndarray()[0], np.float32)
            yield samples[surplus:]
            surplus = max(0, surplus - len(samples))

    for part in parts:
        if isinstance(part, float):
            count = round(part * rate) * channels
            surplus += max(0, -count)
            for done in range(0, count, _CHUNK):
                yield np.zeros(min(_CHUNK, count - done), np.float32)
            continue
        # Broadcasts change their channels or rate midway.
        if form != (form := (part.format.name, part.layout.name, part.sample_rate)):
            yield from drain(None)
            resampler = av.AudioResampler(
                "flt", "mono" if channels == 1 else "stereo", rate, options={"rematrix_maxval": "1"}
            )
        part.pts = None
        yield from drain(part)
    yield from drain(None)
