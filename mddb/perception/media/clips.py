"""A stretch of a film or a recording as H.264 and AAC in MP4, which any player opens."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from contextlib import closing, suppress
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import av
from av.container import OutputContainer
from av.video.reformatter import Colorspace

from mddb.errors import MediaError
from mddb.perception.media.sizes import fitted
from mddb.perception.media.sound import STEREO_RATE, check_sound, read_stereo
from mddb.perception.media.video import Decoder, Video

if TYPE_CHECKING:
    from mddb.model.steps import Samples

_TICK = Fraction(1, 90_000)
_BT709 = 1


def write_clip(
    output: BinaryIO, path: Path, video: Video | None, start: float, end: float, longest: int | None
) -> None:
    """Write to a stream that can seek. One with a `longest` side is a preview, made in haste."""
    if video:
        end = min(end, video.timeline.duration)
    if not 0 <= start < end:
        raise MediaError(f"nothing plays from {start:g} to {end:g} seconds")
    with av.open(output, "w", format="mp4") as container:
        pictures = _picture_stream(container, video, longest) if video else None
        sound: Iterator[float] = iter(())
        with suppress(*[MediaError] if video else []):
            if check_sound(path):
                origin = video.timeline.origin if video else None
                chunks = read_stereo(
                    path, origin, video.timeline.duration if video else None, start
                )
                stream = container.add_stream("aac", STEREO_RATE, layout="stereo")
                sound = _sound(container, stream, chunks, end - start)
        reached = 0.0
        for time in _pictures(container, pictures, video, start, end) if pictures and video else ():
            while reached <= time:
                reached = next(sound, math.inf)
        if not max(sound, default=0) and not video:
            raise MediaError(f"nothing plays from {start:g} to {end:g} seconds")


def _picture_stream(
    container: OutputContainer, video: Video, longest: int | None
) -> av.VideoStream:
    size = video.display.width, video.display.height
    rate = Fraction(video.timeline.rate).limit_denominator(1001)
    options = {"preset": "ultrafast" if longest else "veryfast", "crf": "23" if longest else "18"}
    stream = container.add_stream("libx264", rate, options=options)
    width, height = fitted(*size, longest or max(size))
    codec = stream.codec_context
    codec.width, codec.height = max(2, width - width % 2), max(2, height - height % 2)
    codec.time_base, codec.pix_fmt = _TICK, "yuv420p"
    codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
    codec.max_b_frames = 0  # So packets come in the order of their frames, to be given durations.
    return stream


def _pictures(
    container: OutputContainer, stream: av.VideoStream, video: Video, start: float, end: float
) -> Iterator[float]:
    """Encodes the frames, giving the time of each."""
    timeline, size = video.timeline, (stream.codec_context.width, stream.codec_context.height)
    first = timeline.number_at(start)
    numbers = range(first, max(first, timeline.number_at(end - 0.002)) + 1)
    times = [max(0.0, float(timeline.times[n]) - start) if n > first else 0.0 for n in numbers]
    ticks = [round(each / _TICK) for each in (*times, end - start)]
    lengths = {a: b - a for a, b in itertools.pairwise(ticks)}

    def encode(frame: av.VideoFrame | None) -> None:
        for packet in stream.encode(frame):
            packet.duration = lengths[packet.pts or 0]
            container.mux(packet)

    with closing(Decoder(video)) as decoder:
        for number, time, (tick, following) in zip(
            numbers, times, itertools.pairwise(ticks), strict=True
        ):
            if following > tick:
                pixels = video.display.picture(decoder.frame(number)[1], max(size))
                frame = av.VideoFrame.from_ndarray(pixels, format="rgb24").reformat(
                    *size, "yuv420p", dst_colorspace=Colorspace.ITU709
                )
                frame.pts, frame.time_base = tick, _TICK
                encode(frame)
                yield time
    encode(None)


def _sound(
    container: OutputContainer, stream: av.AudioStream, chunks: Iterator[Samples], seconds: float
) -> Iterator[float]:
    """Encodes the chunks, giving the time reached after each."""
    done, wanted = 0, round(min(seconds, 1e9) * STEREO_RATE)
    for chunk in chunks:
        if len(samples := chunk[: 2 * (wanted - done)]):
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "stereo")
            frame.sample_rate, frame.pts = STEREO_RATE, done
            frame.time_base = Fraction(1, STEREO_RATE)
            container.mux(stream.encode(frame))
            done += frame.samples
            yield done / STEREO_RATE
        if done >= wanted:
            break
    container.mux(stream.encode(None))
