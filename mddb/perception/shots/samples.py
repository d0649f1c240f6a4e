"""Sketches of enough of a video's frames to find its transitions."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cached_property
from itertools import cycle, islice
from typing import TYPE_CHECKING, TypeVar

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from mddb.perception.cores import cores
from mddb.perception.media.sizes import fitted
from mddb.perception.media.video import Decoder, Video
from mddb.perception.shots.sketch import HEIGHT, WIDTH, Sketch, change, novelty, recolouring

if TYPE_CHECKING:
    from numpy.typing import NDArray

_T = TypeVar("_T")

_SKIM_ABOVE = 960 * 540
_ROUGH_ABOVE = 1280 * 720
"""Sizes past which decoding costs more than all else, and blocks vanish in a thumbnail."""
_PREVIEWS_A_SECOND = 5
_MOST_LANES = 4
_STRETCH = 100
"""The fewest frames that a lane decodes at a time."""
_BATCH, _AHEAD = 16, 640
"""How many samples a lane hands over at once, and how many it may hold."""


class Sample(Sketch):
    """A sketch of one frame. Some have a preview too, from which a thumbnail can be made."""

    def __init__(self, number: int, time: float, planes: NDArray[np.uint8]) -> None:
        super().__init__(planes)
        self.number, self.time = number, time
        self.previous = -1
        """The number of the sample before it."""
        self.follows = True
        """Whether there is no frame between the two."""
        self.preview: av.VideoFrame | None = None
        self._changes: dict[int, float] = {}
        self._novelties: dict[int, float] = {}

    def change_from(self, other: Sample) -> float:
        if other.number not in self._changes:
            self._changes[other.number] = change(other, self)
        return self._changes[other.number]

    def novelty_from(self, other: Sample) -> float:
        if other.number not in self._novelties:
            self._novelties[other.number] = novelty(other, self)
        return self._novelties[other.number]

    def recolouring_from(self, other: Sample) -> float:
        return recolouring(other.palette, self.palette)


class Sampler:
    """Skims a large video, and goes back for the frames between only where a cut may lie."""

    def __init__(self, video: Video, preview_side: int, reached: Callable[[float], None]) -> None:
        self._video, self._side, self._reached = video, preview_side, reached
        self.damaged: set[int] = set()
        """The packets that could not be decoded."""

    def __iter__(self) -> Iterator[Sample]:
        previous, second = -1, _Sketcher(self._video, cores())
        with second.open, closing(self._first_pass()) as samples:
            for around in _with_neighbours(samples):
                run = [sample := around[2]]
                if sample.number > previous + 1 and previous >= 0:
                    sample.follows = _may_be_cut(*around)
                    if sample.follows:
                        run = [*second.between(previous, sample.number), sample]
                self._reached(sample.time)
                for each in run:
                    each.previous, previous = previous, each.number
                    yield each

    def _first_pass(self) -> Generator[Sample]:
        """Decoders take the stretches in turn, each in a lane of its own, ahead of the reader.

        That keeps the cores busier than one decoder's threads do, which wait for one another.
        """
        timeline, last = self._video.timeline, -1.0
        stretches = timeline.stretches(_STRETCH)
        lanes = min(cores(), _MOST_LANES, len(stretches))
        if lanes == 1 or len(timeline.times) > _AHEAD * len(stretches):
            lanes, stretches = 1, [range(len(timeline.times))]
        with ExitStack() as stack:
            sketchers = [_Sketcher(self._video, cores() // lanes) for _ in range(lanes)]
            queues = []
            for lane, sketcher in enumerate(sketchers):
                stack.enter_context(sketcher.open)
                thread = ThreadPoolExecutor(1, "mddb-decoder")
                stack.callback(thread.shutdown, cancel_futures=True)
                queues.append(_ahead(thread, sketcher.samples(stretches[lane::lanes], self._side)))
            for _, queue in zip(stretches, cycle(queues)):
                for sample in iter(queue.__next__, None):
                    if _period(sample.time) == _period(last):  # However the lanes fell.
                        sample.preview = None
                    last = sample.time
                    yield sample
            self.damaged.update(*(each.decoder.damaged for each in sketchers))


def _period(time: float) -> int:
    """The first sample of each has a preview."""
    return math.floor(time * _PREVIEWS_A_SECOND + 0.01)


def _ahead(thread: Executor, items: Iterator[_T]) -> Iterator[_T]:
    """The items, which a thread starts to make at once."""
    batches = deque(thread.submit(list, islice(items, _BATCH)) for _ in range(_AHEAD // _BATCH))

    def taken() -> Iterator[_T]:
        while batch := batches.popleft().result():
            batches.append(thread.submit(list, islice(items, _BATCH)))
            yield from batch

    return taken()


class _Sketcher:
    """A decoder, opened on first use, and the scalers for its frames. One thread uses it."""

    def __init__(self, video: Video, threads: int) -> None:
        self._video, self._threads = video, threads
        self._area = video.display.width * video.display.height
        self._thin, self._shrink, self._preview = (VideoReformatter() for _ in range(3))
        self.open = ExitStack()

    @cached_property
    def decoder(self) -> Decoder:
        rough = self._area > (_SKIM_ABOVE if self._video.codec == "h264" else _ROUGH_ABOVE)
        decoder = Decoder(self._video, care="rough" if rough else "quick", threads=self._threads)
        return self.open.enter_context(closing(decoder))

    def samples(self, stretches: Iterable[range], preview_side: int) -> Iterator[Sample | None]:
        """Those of each stretch, and `None` at its end."""
        for stretch in stretches:
            last = -1.0
            for number, frame in self.decoder.frames(stretch, skim=self._area > _SKIM_ABOVE):
                sample = self._sample(number, frame)
                if _period(sample.time) != _period(last):
                    size = fitted(frame.width, frame.height, preview_side)
                    sample.preview = self._preview.reformat(
                        frame, *size, interpolation="AREA", threads=1
                    )
                last = sample.time
                yield sample
            yield None

    def between(self, first: int, last: int) -> Iterator[Sample]:
        number = first
        while number + 1 < last:
            found, frame = self.decoder.frame(number + 1)
            if not number < found < last:
                return
            number = found
            yield self._sample(number, frame)

    def _sample(self, number: int, frame: av.VideoFrame) -> Sample:
        if frame.width > 12 * WIDTH:
            size = 6 * WIDTH, 6 * HEIGHT
            frame = self._thin.reformat(frame, *size, interpolation="POINT", threads=1)
        small = self._shrink.reformat(
            frame,
            WIDTH,
            HEIGHT,
            "yuv444p",
            interpolation="AREA",
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        time = float(self._video.timeline.times[number])
        return Sample(number, time, np.asarray(small.to_ndarray(), np.uint8))


def _with_neighbours(samples: Iterator[Sample]) -> Iterator[tuple[Sample, ...]]:
    """For each sample, the four of which it is the third. The ends are repeated."""
    recent: deque[Sample] = deque(maxlen=4)
    for sample in samples:
        if recent:
            recent.append(sample)
            yield tuple(recent)
        else:
            recent.extend([sample] * 4)
    if recent:
        recent.append(recent[3])
        yield tuple(recent)


def _may_be_cut(earlier: Sample, one: Sample, other: Sample, later: Sample) -> bool:
    step = other.change_from(one)
    if step < 3:
        return False
    if one.black or other.black:
        return True
    calm, busy = sorted([one.change_from(earlier), later.change_from(other)])
    if step < 1.25 * calm or (new := other.novelty_from(one)) < 0.42:
        return False
    most = max(one.novelty_from(earlier), later.novelty_from(other))
    if step > 1.3 * busy and new > 0.3 + 0.6 * most:
        return True
    # Amid fast movement, or next to another cut, only the colours tell.
    usual = min(one.recolouring_from(earlier), later.recolouring_from(other))
    return new > 0.75 and step > 1.6 * calm and other.recolouring_from(one) > 3 * usual + 3
