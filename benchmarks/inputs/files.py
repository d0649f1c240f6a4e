"""Folders of generated media files, for the matrix to ingest and to learn from."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageOps

from benchmarks.harness.command import Setting
from benchmarks.inputs.sound import decoded
from mddb import samples
from tests import footage, printing

if TYPE_CHECKING:
    from mddb.model.steps import Pixels, Samples

Maker = Callable[[Path, int, random.Random], None]
"""Fills a folder with files, to some size."""

_SHOT_SECONDS, _FPS, _RATE = 3, 25, 16_000


def kept(setting: Setting, maker: Maker, size: int) -> Path:
    def make(folder: Path) -> None:
        folder.mkdir()
        maker(folder, size, random.Random(setting.seed))

    return setting.kept(f"{maker.__name__}-{size}-{setting.seed}", make)


def media(folder: Path, size: int, chance: random.Random) -> None:
    """As many seconds of video and of sound, photos, pages of one PDF and web pages."""
    _film(folder / "film.mp4", size, chance)
    footage.write_sound(folder / "sound.flac", _voice(size), codec="flac")
    (folder / "report.pdf").write_bytes(printing.pdf([_page(chance) for _ in range(size)]))
    for name, maker in ("photos", _photos), ("site", site):
        (folder / name).mkdir()
        maker(folder / name, size, chance)


def mixed(folder: Path, size: int, chance: random.Random) -> None:
    """As many shots with speech and photos, and a scanned page for every four."""
    _film(folder / "film.mp4", size * _SHOT_SECONDS, chance)
    _photos(folder, size, chance)
    scans = [printing.scanned(printing.scan(_page(chance))) for _ in range(-(-size // 4))]
    (folder / "scans.pdf").write_bytes(printing.pdf(scans))


def labelled(folder: Path, size: int, chance: random.Random) -> None:
    """As many clips with sound and subtitles, photos and PDFs, in the folders `calm` and `wild`."""
    for number in range(size):
        is_wild = number % 2
        (home := folder / ("calm", "wild")[is_wild]).mkdir(exist_ok=True)
        frames = footage.shot(chance.getrandbits(32), 20, pan=4 * is_wild)
        sound = footage.tone(2, chance.uniform(200, 400) * (1 + 3 * is_wild))
        footage.write_video(home / f"{number}.mp4", frames, 10, sound=sound)
        words = f"{home.name} {printing.prose(chance.random(), 1)}"
        (home / f"{number}.srt").write_text(f"1\n00:00:00,000 --> 00:00:02,000\n{words}\n")
        Image.fromarray(frames[0] // (2 - is_wild)).save(home / f"{number}.jpg")
        (home / f"{number}.pdf").write_bytes(printing.pdf([_page(chance, tables=is_wild)]))


def site(folder: Path, size: int, chance: random.Random) -> None:
    """As many web pages, of about 500 elements each."""

    def text() -> str:
        return printing.prose(chance.random(), 1)

    def block() -> str:
        cells = "".join(f"<td>{chance.randrange(100)}</td>" for _ in range(4))
        return chance.choice([
            f"<p>{text()} <em>{text()}</em> <a href='#top'>{text()}</a></p>",
            f"<ul>{f'<li><span class=item>{text()}</span></li>' * 3}</ul>",
            f"<table><tr><th>{text()}</th></tr>{f'<tr>{cells}</tr>' * 2}</table>",
            f"<div class=note><h2>{text()}</h2><pre><code>{text()}</code></pre></div>",
        ])  # fmt: skip

    for number in range(size):
        body = "".join(block() for _ in range(chance.randrange(40, 110)))
        page = f"<!doctype html><title>{text()}</title><h1 id=top>{text()}</h1>{body}"
        (folder / f"{number}.html").write_text(page)


def _view(chance: random.Random, size: tuple[int, int]) -> Image.Image:
    """A part of one of the sample photos, so that the models have real things to find."""
    with Image.open(chance.choice(list(samples.photos().values()))) as photo:
        centre = chance.random(), chance.random()
        return ImageOps.fit(photo.convert("RGB"), size, bleed=chance.random() / 8, centering=centre)


def _photos(folder: Path, count: int, chance: random.Random) -> None:
    for number in range(count):
        _view(chance, (1600, 1200)).save(folder / f"{number}.jpg")


def _film(path: Path, seconds: int, chance: random.Random) -> None:
    def frames() -> Iterator[Pixels]:
        while True:
            wide = np.asarray(_view(chance, (720, 360)))
            yield from (wide[:, at : at + 640] for at in range(_SHOT_SECONDS * _FPS))

    footage.write_video(path, itertools.islice(frames(), seconds * _FPS), sound=_voice(seconds))


def _voice(seconds: int) -> Samples:
    return np.resize(decoded(Path(samples.__file__).with_name("voice.opus")), seconds * _RATE)


def _page(chance: random.Random, tables: int = 1) -> printing.Page:
    page = printing.Page().furniture("Spring floods in the valley", chance.randrange(1, 99))
    for heading in "1 Method", "2 Results":
        page.heading(heading).text(printing.prose(chance.random(), chance.randrange(4, 12)))
    for _ in range(tables):
        page.text("Table 1: Rainfall in millimetres.", 10, after=2).table(printing.RAINFALL)
    return page.text(printing.prose(chance.random()))
