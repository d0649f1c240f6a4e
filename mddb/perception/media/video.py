"""A video's frames by number, decoding no more than it takes to reach them."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import av
from av.container import InputContainer

from mddb.errors import MediaError
from mddb.perception.cores import cores
from mddb.perception.media.container import area, open_container, packets, picture_stream
from mddb.perception.media.display import Display
from mddb.perception.media.sizes import MOST_FRAME_PIXELS, check_pixels
from mddb.perception.media.timeline import Timeline, mark

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

Numbered = tuple[int, av.VideoFrame]
Care = Literal["exact", "quick", "rough"]
"""`quick` leaves blocks unsmoothed in frames that no other builds on. `rough` does so in all, and
passes over H.264's B-frames even where others refer to them, which about halves the time."""

_UNFILTERED = {"exact": "none", "quick": "noref", "rough": "all"}
_MOST_THREADS = 8
_WORTH_SEEKING = 300
"""Fewer packets than this are read past, undecoded."""


class Video:
    """The moving pictures of one file. Holds no open file between calls."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with open_container(path) as container:
            stream = _stream(container)
            check_pixels(area(stream), MOST_FRAME_PIXELS)
            self.codec = stream.codec_context.codec.canonical_name
            self.timeline = Timeline(container, stream)
            aspect = stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1
        self.delay = 0
        """How many packets the decoder takes in before it gives the first frame."""
        with closing(Decoder(self, threads=1)) as decoder:
            first = next(decoder.run(self.timeline.start_for(0)), None)
        if first is None:
            raise MediaError("damaged: none of its pictures can be decoded")
        self.delay = first[0]
        self.display = Display(first[1], float(aspect))

    def pictures(self, times: Iterable[float], longest: int) -> Iterator[Pixels]:
        """The picture on show at each time. Ascending times cost least."""
        with closing(Decoder(self)) as decoder:
            for time in times:
                _, frame = decoder.frame(self.timeline.number_at(time))
                yield self.display.picture(frame, longest)


def _stream(container: InputContainer) -> av.VideoStream:
    stream = picture_stream(container)
    if stream is None or stream.codec_context is None:
        raise MediaError("its pictures are in a format that cannot be decoded")
    return stream


class Decoder:
    """A place in an open video."""

    def __init__(self, video: Video, *, care: Care = "exact", threads: int | None = None) -> None:
        self._video, self._timeline = video, video.timeline
        self._care, self._threads = care, threads or cores()
        self._can_seek = True
        self._open()
        self._frames: Iterator[Numbered] = iter(())
        self._held: Numbered | None = None
        self._wanted = 0
        self.damaged: set[int] = set()
        """The packets that could not be decoded."""

    def close(self) -> None:
        # A run under way refers back to us, so the codec's frames would wait for the collector.
        self._frames = iter(())
        self._container.close()

    def frame(self, number: int) -> Numbered:
        """A frame, or its nearest neighbour if it is damaged."""
        timeline = self._timeline
        start = timeline.start_for(number)
        if self._held is None or number < self._wanted or start > self._next:
            self._frames, self._held = self._run_from(number, number), None
        self._wanted = number
        while self._held is None or self._held[0] < number:
            if (following := next(self._frames, None)) is None:
                break
            self._held = following
        while self._held is None:
            if start == timeline.start_for(0):
                raise MediaError("damaged: its pictures cannot be decoded")
            start = timeline.start_before(start)
            self._wanted = 0
            self._held = max(self.run(start), key=lambda each: each[0], default=None)
            self._wanted = number
        return self._held

    def frames(self, numbers: range, *, skim: bool = False) -> Iterator[Numbered]:
        """A run of frames, or if it skims, only those that the others are predicted from."""
        self._held, last = None, numbers.start - 1
        wanted = numbers.stop if skim else numbers.start
        for number, frame in self._run_from(
            numbers.start, wanted, self._timeline.stop_for(numbers)
        ):
            if last < number < numbers.stop:
                yield (last := number), frame

    def _run_from(self, number: int, wanted: int, stop: float = math.inf) -> Iterator[Numbered]:
        """Live streams may renew the picture strip by strip, and show none until that is done."""
        timeline, self._wanted = self._timeline, wanted
        start = timeline.start_for(number)
        first = next(frames := self.run(start, stop), None)
        if (first is None or first[0] > number) and start > timeline.start_for(0):
            return self.run(timeline.start_before(start), stop)
        return chain([first] if first else [], frames)

    def run(self, start: int, stop: float = math.inf) -> Generator[Numbered]:
        """The frames of some packets. Any before the one wanted may be left out."""
        timeline, number = self._timeline, -1
        if self._next == 0 and start > (first := timeline.start_for(0)):
            # Only the first keyframe names the encoder, whose known faults the decoder makes good.
            deque(self.run(first, first + 1), maxlen=0)
        self._go_to(start)
        codec = self._codec
        codec.flush_buffers()
        while True:
            if (packet := self._read() if self._next < stop else None) is not None:
                ordinal = self._next - 1
                packet.pts, packet.dts = int(timeline.numbers[ordinal]), ordinal
                codec.skip_frame = self._skippable(ordinal)
            try:
                frames = codec.decode(packet)
            except av.FFmpegError:
                self.damaged.add(self._next - 1)
                frames = []
            for frame in frames:
                if timeline.counted:
                    number = number + 1 if frame.dts is None else frame.dts - self._video.delay
                else:
                    number = number + 1 if frame.pts is None else frame.pts
                if number >= 0:
                    yield number, frame
            if packet is None:
                return

    def _skippable(self, ordinal: int) -> Literal["DEFAULT", "NONREF", "BIDIR"]:
        timeline = self._timeline
        if timeline.counted or timeline.numbers[ordinal] >= self._wanted:
            return "DEFAULT"
        # The H.264 decoder puts a neighbour in the place of a missing reference. Others put grey.
        if self._care == "rough" and self._video.codec == "h264" and timeline.enclosed[ordinal]:
            return "BIDIR"
        return "NONREF"

    def _open(self) -> None:
        self._container = open_container(self._video.path)
        self._stream = _stream(self._container)
        self._codec = codec = self._stream.codec_context
        codec.thread_type = "AUTO"
        codec.thread_count = min(_MOST_THREADS, self._threads + 1) if self._threads > 1 else 1
        codec.options = {"skip_loop_filter": _UNFILTERED[self._care]}
        try:
            codec.open()  # The AV1 decoder would keep to whatever it was first told to skip.
        except av.FFmpegError as error:
            self.close()
            raise MediaError(f"its pictures cannot be decoded: {error.strerror}") from error
        self._packets = packets(self._container, self._stream)
        self._next = 0
        self._ahead: av.Packet[Any] | None = None

    def _read(self) -> av.Packet[Any] | None:
        if self._next >= len(self._timeline.numbers):
            return None
        packet, self._ahead = self._ahead or next(self._packets, None), None
        self._next += packet is not None
        return packet

    def _go_to(self, start: int) -> None:
        if start < self._next or (start - self._next >= _WORTH_SEEKING and self._can_seek):
            self._can_seek = self._seek(start)
            if not self._can_seek:
                self._container.close()
                self._open()
        while self._next < start and self._read() is not None:
            pass

    def _seek(self, start: int) -> bool:
        """Try to land on a known packet no later than `start`. Some formats seek inexactly."""
        timeline = self._timeline
        time = timeline.origin + timeline.times[max(0, timeline.numbers[start])]
        for early in (0, 1, 10):
            try:
                offset = round((time - early) / float(self._stream.time_base))
                self._container.seek(offset, stream=self._stream)
            except av.FFmpegError:
                return False
            self._packets = packets(self._container, self._stream)
            keys = (each for each in self._packets if each.is_keyframe and each.pos is not None)
            if (packet := next(keys, None)) is None:
                continue
            if (ordinal := timeline.keys.get(mark(packet), start + 1)) <= start:
                self._next, self._ahead = ordinal, packet
                return True
        return False
