"""Real footage, encoded again for timing: a minute in several codecs, and long recordings."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.harness.command import Setting
from benchmarks.inputs.sound import decoded
from mddb.model.steps import SAMPLE_RATE
from tests.footage import remux, write_sound

ENCODINGS: dict[str, tuple[int, str, dict[str, str]]] = {
    "h264-1080.mp4": (1080, "libx264", {"preset": "veryfast"}),
    "h264-720.mp4": (720, "libx264", {"preset": "veryfast"}),
    "h264-360.mp4": (360, "libx264", {"preset": "veryfast"}),
    "h264-baseline-720.mp4": (720, "libx264", {"preset": "veryfast", "profile": "baseline"}),
    "hevc-720.mp4": (720, "libx265", {"preset": "ultrafast", "x265-params": "log-level=none"}),
    "vp9-720.webm": (720, "libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "b": "2M"}),
    "av1-720.mkv": (720, "libsvtav1", {"preset": "11"}),
    "mpeg2-576.mpg": (576, "mpeg2video", {"b": "5M", "bf": "2"}),
    "mpeg4-360.avi": (360, "mpeg4", {"b": "1M"}),
}
_TIMED = (
    "bokeh_1080p.mp4",
    "tears_of_steel_battle.webm",
    "vlog.mp4",
    "big_buck_bunny_720p.webm",
    "cockatoo_720p.mp4",
    "sintel_trailer.mp4",
    "bikes.mp4",
)


def footage(setting: Setting, name: str, seconds: int = 60) -> Path:
    """Up to a minute from seven videos, at 30 frames a second, in one of `ENCODINGS`."""
    height, codec, options = ENCODINGS[name]

    def frames() -> Iterator[av.VideoFrame]:
        for each in _TIMED:
            with av.open(setting.data / "video" / each) as container:
                skipped = 240 if container.duration and container.duration > 25e6 else 0
                for frame in itertools.islice(container.decode(video=0), skipped, skipped + 280):
                    yield frame.reformat(
                        height * 16 // 9, height, "yuv420p", interpolation="BICUBIC"
                    )

    chosen = itertools.islice(frames(), 30 * seconds)
    return setting.kept(f"{seconds}s-{name}", lambda path: encode(path, chosen, codec, options, 30))


def with_speech(setting: Setting, video: Path, seconds: int, length: int) -> Path:
    """A copy of a video of some length, in which LibriSpeech's readers speak for some seconds."""

    def make(path: Path) -> None:
        clips = sorted((setting.data / "speech-librispeech").glob("*.flac"))[::3]
        sound = np.concatenate(list(map(decoded, clips)))[: seconds * SAMPLE_RATE]
        sound = np.pad(sound, (0, (length - seconds) * SAMPLE_RATE))
        remux(path, video, write_sound(setting.fresh("speech.m4a"), sound, codec="aac"))

    return setting.kept(f"{video.stem}-speech.mp4", make)


def looped(setting: Setting, minutes: int) -> Path:
    """Six minutes of still photos and a fixed camera, with half a minute of speech, repeated."""

    def frames() -> Iterator[av.VideoFrame]:
        for photo in sorted(setting.data.glob("photos-coco/images/*.jpg"))[:12:2]:
            picture = cv2.resize(cv2.imread(str(photo)), (640, 360))
            yield from [av.VideoFrame.from_ndarray(picture, "bgr24")] * 550
        with av.open(setting.data / "video" / "people_one_by_one.mp4") as container:
            for frame in itertools.islice(container.decode(video=0), 300):
                yield frame.reformat(640, 360)

    def silent(path: Path) -> None:
        encode(path, frames(), "libx264", {"preset": "veryfast"}, 10)

    def make(path: Path) -> None:
        six = with_speech(setting, setting.kept("six.mp4", silent), 30, 360)
        with av.open(six) as template, av.open(path, "w") as container:
            streams = [container.add_stream_from_template(each) for each in template.streams]
            for start in range(0, 60 * minutes, 360):
                with av.open(six) as source:
                    for packet in (each for each in source.demux() if each.size):
                        time = packet.pts * packet.time_base
                        if packet.stream.type == "video" or 0 <= time < 359:
                            offset = int(start / packet.time_base)
                            packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                            packet.stream = streams[packet.stream_index]
                            container.mux(packet)

    return setting.kept(f"looped-{minutes}.mp4", make)


def encode(
    path: Path, frames: Iterable[av.VideoFrame], codec: str, options: dict[str, str], fps: int
) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, fps, options=dict(options))
        assert isinstance(stream, av.VideoStream)
        context = stream.codec_context
        context.thread_type, context.pix_fmt = "FRAME", "yuv420p"
        for number, frame in enumerate(frames):
            if number == 0:
                context.width, context.height = frame.width, frame.height
                context.time_base = 1 / context.framerate
            frame.pts, frame.time_base, frame.pict_type = number, context.time_base, 0
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
