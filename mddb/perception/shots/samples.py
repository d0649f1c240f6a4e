"""Sketches of enough of a video's frames to find its transitions."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import cached_property
from typing import TYPE_CHECKING

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from mddb.perception.media.sizes import fitted
from mddb.perception.media.video import SKIMMING_THREADS, Decoder, Video
from mddb.perception.shots.sketch import HEIGHT, WIDTH, Sketch, change, novelty, recolouring

if TYPE_CHECKING:
    from numpy.typing import NDArray

_SKIM_ABOVE = 960 * 540
_ROUGH_ABOVE = 1280 * 720
"""Sizes past which decoding costs more than all else, and blocks vanish in a thumbnail."""
PREVIEW_EVERY = 0.2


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

    def __init__(self, video: Video, preview_side: int) -> None:
        self._video = video
        self._side = preview_side
        self._area = video.display.width * video.display.height
        self._thin, self._shrink, self._preview = (VideoReformatter() for _ in range(3))
        self._open = ExitStack()
        self.errors = 0

    def __iter__(self) -> Iterator[Sample]:
        previous = -1
        with self._open:
            recent: deque[Sample] = deque(maxlen=4)
            for sample, around in _with_neighbours(self._skimmed(), recent):
                run = [sample]
                if sample.number > previous + 1 and previous >= 0:
                    sample.follows = _may_be_cut(*around)
                    if sample.follows:
                        run = [*self._frames_between(previous, sample.number), sample]
                for each in run:
                    each.previous, previous = previous, each.number
                    yield each

    @cached_property
    def _second(self) -> Decoder:
        return self._decoder()

    def _decoder(self) -> Decoder:
        rough = self._area > (_SKIM_ABOVE if self._video.codec == "h264" else _ROUGH_ABOVE)
        decoder = Decoder(self._video, rough=rough, threads=SKIMMING_THREADS)
        return self._open.enter_context(closing(decoder))

    def _skimmed(self) -> Iterator[Sample]:
        decoder, timeline = self._decoder(), self._video.timeline
        frames = decoder.skim() if self._area > _SKIM_ABOVE else decoder.run(timeline.start_for(0))
        last, previewed = -1, -np.inf
        for number, frame in frames:
            if last < number < len(timeline.times):
                sample, last = self._sample(number, frame), number
                if sample.time - previewed >= PREVIEW_EVERY - 0.01:
                    size = fitted(frame.width, frame.height, self._side)
                    sample.preview = self._preview.reformat(
                        frame, *size, interpolation="AREA", threads=1
                    )
                    previewed = sample.time
                yield sample
        self.errors = decoder.errors

    def _frames_between(self, first: int, last: int) -> Iterator[Sample]:
        number = first
        while number + 1 < last:
            found, frame = self._second.frame(number + 1)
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


def _with_neighbours(
    samples: Iterator[Sample], recent: deque[Sample]
) -> Iterator[tuple[Sample, tuple[Sample, ...]]]:
    """Each sample, and the four of which it is the third. The ends are repeated."""
    for sample in samples:
        if recent:
            recent.append(sample)
            yield recent[2], tuple(recent)
        else:
            recent.extend([sample] * 4)
    if recent:
        recent.append(recent[3])
        yield recent[2], tuple(recent)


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
