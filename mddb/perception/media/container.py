"""Video and audio files: opening them, choosing their streams and finding out what is missing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from mddb.errors import MediaError

# FFmpeg would also play any text file as a film, and follow playlists to other files and hosts.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dv,rm,nut,wtv,ivf,obu,h264,hevc,m4v,mpegvideo,"
    "yuv4mpegpipe,gif,apng,webp_anim,mp3,wav,w64,flac,aac,loas,ac3,eac3,dts,aiff,caf,amr,wv,ape,"
    "au,tta,mpc,mpc8,dsf,voc,nistsphere"
)
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image

LONGEST_GAP = 10.0
"""In formats whose clock may jump, a longer gap in seconds is a jump and not a pause."""


def open_container(path: Path) -> InputContainer:
    """Open a file, which must be in a self-contained video or audio format."""
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
    try:
        return av.open(f"file:{path}", "r", container_options=options)
    except av.FFmpegError as error:
        cause = error.strerror if isinstance(error, PermissionError | FileNotFoundError) else None
        raise MediaError(cause or "damaged, truncated or not in a known format") from error


def picture_stream(container: InputContainer) -> av.VideoStream | None:
    """The moving pictures, which cover art is not."""
    streams = [each for each in container.streams.video if not each.disposition & _NOT_FOOTAGE]
    return max(streams, key=lambda each: (is_default(each), area(each)), default=None)


def area(stream: av.VideoStream) -> int:
    """The pixels of a frame, as far as the header tells."""
    codec = stream.codec_context
    return codec.width * codec.height if codec else 0


def sound_stream(container: InputContainer) -> av.AudioStream | None:
    """The sound that a player would choose."""
    return max(container.streams.audio, key=is_default, default=None)


def sound_streams(container: InputContainer) -> list[av.AudioStream]:
    """All that are to be heard together. Cameras give each microphone a plain mono track."""

    def is_microphone(stream: av.AudioStream) -> bool:
        codec = stream.codec_context
        return bool(codec) and codec.name.startswith("pcm_") and codec.channels == 1

    if (main := sound_stream(container)) is None:
        return []
    alike = (each for each in container.streams.audio if each.language == main.language)
    return list(filter(is_microphone, alike)) if is_microphone(main) else [main]


def is_default(stream: Stream) -> bool:
    return bool(stream.disposition & Disposition.default)


def clock_may_jump(container: InputContainer) -> bool:
    """Whether timestamps can start afresh within the file, as in joined MPEG-TS recordings."""
    return bool(container.format.flags & av.format.Flags.ts_discont.value)


def packets(container: InputContainer, *streams: Stream) -> Iterator[av.Packet[Any]]:
    """The packets that hold data, up to the end of the file or the first unreadable place."""
    try:
        yield from (packet for packet in container.demux(*streams) if packet.size)
    except av.FFmpegError:
        return


class Span:
    """When a stream of sound, if there is one, starts and ends by the file's clock."""

    def __init__(self, container: InputContainer, stream: av.AudioStream | None) -> None:
        self._index = stream.index if stream else None
        self._tick = float(stream.time_base) if stream else 0.0
        self._may_jump = clock_may_jump(container)
        self.start = self._reached = (stream.start_time or 0) * self._tick if stream else 0.0
        self.played = 0.0
        """How many seconds of sound it holds."""

    def add(self, packet: av.Packet[Any]) -> None:
        if packet.stream_index == self._index:
            seconds = (packet.duration or 0) * self._tick
            self.played += seconds
            if packet.pts is not None and not packet.is_discard:
                self._reached = max(self._reached, packet.pts * self._tick + seconds)

    @property
    def length(self) -> float:
        return self.played if self._may_jump else (self._reached - self.start or self.played)


def survey(container: InputContainer, stream: Stream, sound: Span) -> Iterable[av.Packet[Any]]:
    """Every packet of `stream`, and then a `MediaError` if the file promised more than it has.

    `sound` is measured on the way.
    """
    reached: dict[int, int] = {}
    for packet in packets(container):
        sound.add(packet)
        if (stamp := packet.pts) is not None:
            end = stamp + (packet.duration or 0)
            reached[packet.stream_index] = max(end, reached.get(packet.stream_index, end))
        if packet.stream_index == stream.index:
            yield packet
    ends = [end * float(container.streams[index].time_base) for index, end in reached.items()]
    held = max(ends, default=0.0)
    promised = (container.duration or 0) / av.time_base
    if "mov" in container.format.name:
        entries = stream.index_entries
        truncated = (
            len(entries) > 0 and entries[-1].pos + entries[-1].size > (container.size or 0) > 0
        )
    elif container.format.name == "avi" and stream.type == "video":
        promised = stream.frames * float(stream.time_base)
        truncated = held < promised - _slack(promised)
    elif container.format.name == "wav":
        # FFmpeg fits the duration to the file. A writer to a pipe leaves a size of 2 GB or more.
        with Path(container.name.removeprefix("file:")).open("rb") as file:
            size = int.from_bytes(file.read(8)[4:], "little")
        truncated = 1.02 * (container.size or size) < size < 0x7FFF_0000
        promised = held * size / (container.size or size)
    else:
        declared = container.duration_estimation_method == "stream" and bool(reached)
        truncated = declared and held < promised - _slack(promised)
    if truncated:
        raise MediaError(f"truncated: it ends after {held:.1f} s of {promised:.1f} s")


def _slack(duration: float) -> float:
    """How far the duration in a sound file's header may be out."""
    return max(0.5, 0.02 * duration)


def declared_duration(path: Path) -> float | None:
    """The duration that a file's header gives, if it can be read."""
    try:
        with open_container(path) as container:
            return container.duration / av.time_base if container.duration else None
    except MediaError:
        return None
