"""A file's sound as mono samples on the document's clock."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, cast

import av
import numpy as np
from av.container import InputContainer

from mddb.errors import MediaError
from mddb.model.steps import SAMPLE_RATE
from mddb.perception.media.container import (
    LONGEST_GAP,
    Span,
    clock_may_jump,
    open_container,
    packets,
    sound_stream,
    sound_streams,
    survey,
)

if TYPE_CHECKING:
    from mddb.model.steps import Samples

_JITTER = 0.1
"""Sound is moved only when its timestamps disagree with its length by more seconds than this."""
_CHUNK = 10 * SAMPLE_RATE
STEREO_RATE = 48_000
_MIX = {"rematrix_maxval": "1", "lfe_mix_level": "0.7"}
"""A recorder's third or fourth microphone passes for the bass channel, which would be left out."""
_CHECK_EVERY = 16


def read_sound(path: Path, origin: float | None, note: Callable[[str], None]) -> Iterator[Samples]:
    """Chunks of sound from `origin` on the file's clock (by default its start), gaps silent."""
    return _mixed(
        path, lambda container, stream: _resampled(_on_time(container, stream, origin, note))
    )


def read_stereo(
    path: Path, origin: float | None, duration: float | None, start: float
) -> Iterator[Samples]:
    """Sound to listen to, from `start` seconds after `origin`: left and right samples in turn."""

    def read(container: InputContainer, stream: av.AudioStream) -> Iterator[Samples]:
        time = start + (Span(container, stream).start if origin is None else origin)
        # A clock that has not jumped gives the file the duration that its frames do.
        is_steady = duration and abs((container.duration or 0) / av.time_base - duration) < 1
        if time > 2 and (is_steady or not clock_may_jump(container)):
            with suppress(av.FFmpegError):
                container.seek(round((time - 2) * av.time_base))
        return _resampled(_on_time(container, stream, time, lambda _: None), STEREO_RATE, 2)

    return _mixed(path, read)


def _mixed(
    path: Path, read: Callable[[InputContainer, av.AudioStream], Iterator[Samples]]
) -> Iterator[Samples]:
    """The sum of what `read` makes of each of the file's streams of sound."""
    with ExitStack() as opened:
        container = opened.enter_context(open_container(path))
        tracks = []
        for number, stream in enumerate(sound_streams(container)):
            own = opened.enter_context(open_container(path)) if number else container
            tracks.append(
                blocks(read(own, cast("av.AudioStream", own.streams[stream.index])), _CHUNK)
            )
        for chunks in zip_longest(*tracks, fillvalue=np.zeros(0, np.float32)):
            total, *others = sorted(chunks, key=len, reverse=True)
            for each in others:
                total[: len(each)] += each
            yield total / max(1, np.abs(total).max()) if others else total


def blocks(chunks: Iterable[Samples], length: int) -> Iterator[Samples]:
    """Sound in blocks of one length, but for the last, with every sample from -1 to 1."""
    held: list[Samples] = []
    count = 0
    for chunk in chain(chunks, [None]):
        if chunk is not None:
            held.append(chunk)
            count += len(chunk)
        if count and (count >= length or chunk is None):
            joined = np.concatenate(held, dtype=np.float32)
            joined.clip(-1, 1, out=joined)[np.isnan(joined)] = 0
            whole = count if chunk is None else count - count % length
            yield from (joined[at : at + length] for at in range(0, whole, length))
            held, count = [joined[whole:]], count - whole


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
        deque(survey(container, stream, span := Span(container, stream)), maxlen=0)
        return span.start, round(span.length, 6)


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
    form, surplus, left_only = None, 0, False

    def drain(frame: av.AudioFrame | None) -> Iterator[Samples]:
        nonlocal surplus
        for each in resampler.resample(frame) if resampler else ():
            samples = np.asarray(each.to_ndarray()[0, :: 2 if left_only else 1], np.float32)
            yield samples[surplus:]
            surplus = max(0, surplus - len(samples))

    for number, part in enumerate(parts):
        if isinstance(part, float):
            count = round(part * rate) * channels
            surplus += max(0, -count)
            for done in range(0, count, _CHUNK):
                yield np.zeros(min(_CHUNK, count - done), np.float32)
            continue
        cancels = channels == 1 and part.layout.nb_channels == 2
        cancels = cancels and (_sides_cancel(part) if number % _CHECK_EVERY == 1 else left_only)
        # Broadcasts change their channels or rate midway.
        if form != (form := (part.format.name, part.layout.name, part.sample_rate, cancels)):
            yield from drain(None)
            left_only = cancels
            layout = "stereo" if left_only or channels == 2 else "mono"
            resampler = av.AudioResampler("flt", layout, rate, options=_MIX)
        part.pts = None
        yield from drain(part)
    yield from drain(None)


def _sides_cancel(frame: av.AudioFrame) -> bool:
    """A balanced microphone in a stereo socket gives opposite sides, whose sum is silence."""
    samples = frame.to_ndarray().astype(np.float32)
    left, right = samples if frame.format.is_planar else samples.reshape(-1, 2).T
    return bool(np.isfinite(samples).all() and np.ptp(left - right) > 10 * np.ptp(left + right))
