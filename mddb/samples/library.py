"""The demo's media: the sample photos, a PDF, and a clip with a voice and subtitles."""

from __future__ import annotations

import shutil
from pathlib import Path

import av
from av.container import OutputContainer
from PIL import Image, ImageOps

from mddb.drafts import drafted
from mddb.model.cache import cache_folder
from mddb.samples import photos

_HERE = Path(__file__).parent
_SIZE, _FPS, _SHOT_SECONDS = (640, 480), 12, 2
_SHOTS = ("rocket", "astronaut", "photographer")
_SUBTITLES = """\
1
00:00:00,000 --> 00:00:01,500
The rocket is ready,

2
00:00:02,000 --> 00:00:04,000
and we will watch the launch tomorrow morning.
"""


def default_folder() -> Path:
    return cache_folder() / "demo"


def build(folder: Path) -> None:
    """Put the media in a folder. Files that are there already stay as they are."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in (*photos().values(), _HERE / "rainfall.pdf"):
        if not (folder / path.name).exists():
            shutil.copyfile(path, folder / path.name)
    if not (clip := folder / "launch.mp4").exists():
        clip.with_suffix(".srt").write_text(_SUBTITLES, encoding="utf-8")
        with drafted(clip) as draft, av.open(draft, "w") as container:
            _film(container)


def _film(container: OutputContainer) -> None:
    video = container.add_stream("libx264", _FPS, options={"preset": "veryfast", "crf": "20"})
    video.codec_context.width, video.codec_context.height = _SIZE
    with av.open(_HERE / "voice.opus") as voice:
        sound = container.add_stream("aac", 48_000, layout="mono")
        for samples in voice.decode(audio=0):
            samples.pts = None
            container.mux(sound.encode(samples))
        container.mux(sound.encode(None))
    for name in _SHOTS:
        with Image.open(photos()[name]) as photo:
            still = ImageOps.fit(photo, _SIZE, centering=(0.5, 0.2))
        for number in range(_FPS * _SHOT_SECONDS):
            box = number, number * 0.75, _SIZE[0] - number, _SIZE[1] - number * 0.75
            zoomed = still.resize(_SIZE, Image.Resampling.BILINEAR, box)
            container.mux(video.encode(av.VideoFrame.from_image(zoomed)))
    container.mux(video.encode(None))
