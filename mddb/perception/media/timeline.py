"""When each frame of a video is shown and which packet holds it, found without decoding."""

from __future__ import annotations

from array import array
from itertools import pairwise
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from mddb.errors import MediaError
from mddb.perception.media.container import LONGEST_GAP, Span, clock_may_jump, sound_stream, survey

Mark = tuple[int | None, int | None, int]

_NEAR = 6
_LEAD = 0.5
"""By how many seconds sound and pictures may begin or end apart in any ordinary file."""
_REORDERED = 4
"""How far a frame may be shown from its packet's place, where only the decoder knows."""


def mark(packet: av.Packet[Any]) -> Mark:
    """What tells a packet from the others of its stream, wherever reading began."""
    return packet.pos, packet.pts, packet.size


def _with_sound(start: float, end: float, sound: Span) -> tuple[float, float]:
    """The span of the pictures, widened to that of sound which plainly goes beyond it.

    A screen recorder writes no frame while nothing moves, and a player holds the last one.
    """
    # One wild timestamp must not add hours.
    stop = sound.start + min(sound.length, sound.played + LONGEST_GAP)
    if not (sound.played and sound.start < end and start < stop):
        return start, end
    return (
        sound.start if sound.start < start - _LEAD else start,
        stop if stop > end + _LEAD else end,
    )


class Timeline:
    """Packets are counted in the order stored (ordinals), frames in the order shown (numbers)."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        tick = float(stream.time_base)
        period = 1 / float(stream.guessed_rate or stream.average_rate or 25)
        # These formats do not time every frame's showing, and FFmpeg's guesses can be wrong.
        guessed = container.format.name in ("avi", "asf", "mpeg")
        stamps, arrivals, spans, hidden = array("d"), array("d"), array("d"), array("b")
        self.keys: dict[Mark, int] = {}
        """The ordinals of those keyframes that can be recognised after a seek."""
        keys = []
        sound = Span(container, sound_stream(container))
        for ordinal, packet in enumerate(survey(container, stream, sound)):
            stamp = packet.dts if guessed or packet.pts is None else packet.pts
            guessed |= packet.pts is None
            stamps.append(ordinal * period if stamp is None else stamp * tick)
            arrivals.append(stamps[-1] if packet.dts is None else packet.dts * tick)
            spans.append((packet.duration or 0) * tick or period)
            hidden.append(packet.is_discard)
            if packet.is_keyframe:
                keys.append(ordinal)
                if packet.pos is not None:
                    self.keys[mark(packet)] = ordinal
        if not stamps:
            raise MediaError("truncated: it holds no pictures")
        clock = np.array(stamps)
        if clock_may_jump(container):
            steps = np.diff(arrivals)
            for jump in np.flatnonzero((steps < -3 * period) | (steps > LONGEST_GAP)):
                clock[jump + 1 :] += clock[: jump + 1].max() + period - clock[jump + 1]

        in_order = bool(np.all(np.diff(clock) >= 0))
        self.counted = stream.codec_context.has_b_frames and (guessed or in_order)
        """Whether only the decoder knows in which order the frames are shown."""
        first_key = min(keys, default=0)
        # Frames before the first keyframe cannot be decoded, and an edit list hides others.
        shown = np.flatnonzero(~np.array(hidden, bool) & (clock >= clock[first_key]))
        if not len(shown):
            raise MediaError("it shows no pictures")
        self.ordinals = shown[np.argsort(clock[shown], kind="stable")]
        """The packet of each frame."""
        self.numbers = np.full(len(clock), -1)
        """The frame of each packet, or -1."""
        self.numbers[self.ordinals] = np.arange(len(shown))
        latest = np.maximum.accumulate(self.numbers)
        anchors = latest[np.diff(latest, prepend=-2) > 0]
        strides = np.diff(anchors, prepend=-1)[np.searchsorted(anchors, latest)]
        self.enclosed = (self.numbers < latest) & (strides <= _NEAR)
        """Whether each packet's frame is shown between two near ones that are stored before it."""
        first, last = clock[self.ordinals[[0, -1]]].tolist()
        last += spans[self.ordinals[-1]]
        self.rate = len(shown) / (last - first)
        """The mean number of frames in a second."""
        self.origin, end = _with_sound(first, last, sound)
        """The document's time 0 by the file's own clock."""
        self.times = np.round(clock[self.ordinals] - self.origin, 6)
        self.duration = round(end - self.origin, 6)
        self._starts = np.array(keys or [0])
        self._start_times = np.maximum.accumulate(clock[self._starts]) - self.origin

    def number_at(self, time: float) -> int:
        """The frame on show at `time`, which may have been rounded to a millisecond."""
        return max(0, int(np.searchsorted(self.times, time + 0.0006, "right")) - 1)

    def start_for(self, number: int) -> int:
        """The ordinal of the last packet from which decoding reaches a frame."""
        time = self.times[max(0, number - _REORDERED) if self.counted else number]
        place = int(np.searchsorted(self._start_times, time + 1e-6, "right")) - 1
        return int(self._starts[max(0, place)])

    def stop_for(self, numbers: range) -> int:
        """The ordinal after the last packet that a run of frames needs."""
        last = int(self.ordinals[numbers.start : numbers.stop].max())
        return last + 1 + (2 * _REORDERED if self.counted else 0)

    def stretches(self, shortest: int) -> list[range]:
        """All the frames, in runs that begin at keyframes and so can be decoded apart."""
        firsts = [0]
        for key in self.numbers[self._starts].tolist():
            first = key + (_REORDERED if self.counted else 0)
            if firsts[-1] + shortest <= first < len(self.times) - 2 * _REORDERED:
                firsts.append(first)
        return [range(*each) for each in pairwise([*firsts, len(self.times)])]

    def start_before(self, start: int) -> int:
        return int(self._starts[max(0, int(np.searchsorted(self._starts, start)) - 1)])
