"""Footage that is spliced from photos and clips, with known cuts, dissolves, fades and wipes."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from benchmarks.harness.command import Setting
from benchmarks.inputs.footage import encode

SIZE = 640, 360
Picture = NDArray[np.float32]

_ONE_SHOT = ("cars", "chaplin", "cockatoo_720p", "his_girl_friday", "people_one_by_one")
_KINDS = {"cut": 0.42, "dissolve": 0.32, "fade": 0.16, "white": 0.05, "wipe": 0.05}


class Label(NamedTuple):
    """The first and last frame of a transition. A cut has the first frame of the new shot."""

    kind: str
    first: int
    last: int


def spliced(setting: Setting, seed: int, tuning: bool) -> tuple[Path, list[Label]]:
    """A video of 30 shots and its transitions. Tuning and reporting share no source material."""
    name = f"spliced-{'tuning' if tuning else 'report'}-{seed}"

    def make(listing: Path) -> None:
        labels: list[Label] = []
        random = np.random.default_rng([seed, tuning])
        frames = _joined(_shots(_sources(setting.data, tuning), random), random, labels)
        logo = _lettering("TV 5", (520, 45), 1.2) * (seed % 3 == 0)
        pictures = (np.maximum(each, logo).clip(0, 255).astype(np.uint8) for each in frames)
        # Odd seeds have a keyframe every two seconds, wherever the cuts fall.
        options = {"preset": "veryfast"} | ({"g": "50", "sc_threshold": "0"} if seed % 2 else {})
        encode(video, map(av.VideoFrame.from_ndarray, pictures), "libx264", options, 25)
        listing.write_text(json.dumps(labels))

    video = setting.work / f"{name}.mp4"
    labels = json.loads(setting.kept(f"{name}.json", make).read_text())
    return video, [Label(*each) for each in labels]


def _sources(data: Path, tuning: bool) -> tuple[list[Path], list[Path]]:
    """Photos and single-shot clips. Clips of one group come from one film, and stay together."""
    photos = sorted((data / "photos-coco" / "images").glob("*.jpg"))[tuning::2]
    clips = sorted((data / "clips-ucf101").glob("*/*.mp4"))
    clips = [each for each in clips if int(each.stem.split("_")[2][1:]) % 2 == tuning]
    if not tuning:
        clips += [data / "video" / f"{name}.mp4" for name in _ONE_SHOT]
    return photos, clips


def _shots(sources: tuple[list[Path], list[Path]], random: Generator) -> Iterator[list[Picture]]:
    photos, clips = sources
    last = None
    bars = int(random.choice([0, 40]))
    for _ in range(30):
        count = int(random.choice([12, 25, 50, 90, 130], p=[0.1, 0.15, 0.25, 0.3, 0.2]))
        pool = clips if random.random() < 0.55 else photos
        pool = [each for each in pool if each.stem[:11] != last or pool is photos]
        path = pool[random.integers(len(pool))]
        last = path.stem[:11]
        frames = (
            _clip(path, count, random) if path.suffix == ".mp4" else _filmed(path, count, random)
        )
        frames = _disturbed(frames, random)
        for each in frames:
            each[:bars] = each[SIZE[1] - bars :] = 0
        yield frames


def _disturbed(frames: list[Picture], random: Generator) -> list[Picture]:
    """A shot that may be dark, and have a flash, a change of exposure or a title fading in."""
    if random.random() < 0.15:
        frames = [each * 0.3 for each in frames]
    middle = len(frames) // 2
    ramp = np.clip((np.arange(len(frames), dtype=np.float32) - middle) / 16 + 0.5, 0, 1)
    event = random.choice(["flash", "exposure", "title", "none"]) if middle >= 25 else "none"
    if event == "flash":
        gain = random.uniform(0.5, 2.5)
        for step in range(random.integers(1, 4)):
            frames[middle + step] = frames[middle + step] + (frames[middle + step] + 60) * (
                gain / (step + 1)
            )
    elif event == "exposure":
        gain = float(random.choice([-0.5, 0.6]))
        frames = [each * (1 + gain * share) for each, share in zip(frames, ramp, strict=True)]
    elif event == "title":
        title = _lettering("THE END", (90, 210), 3.5)
        frames = [np.maximum(each, title * share) for each, share in zip(frames, ramp, strict=True)]
    return frames


def _lettering(text: str, corner: tuple[int, int], scale: float) -> Picture:
    picture = np.zeros((SIZE[1], SIZE[0], 3), np.uint8)
    cv2.putText(picture, text, corner, cv2.FONT_HERSHEY_DUPLEX, scale, (240,) * 3, round(3 * scale))
    return picture.astype(np.float32)


def _clip(path: Path, count: int, random: Generator) -> list[Picture]:
    """Part of a clip, which may be sped up to stand for fast action."""
    pace = int(random.choice([1, 1, 3]))
    with av.open(str(path)) as container:
        start = int(random.integers(max(1, container.streams.video[0].frames - pace * count)))
        frames = itertools.islice(container.decode(video=0), start, start + pace * count, pace)
        return [f.reformat(*SIZE, "rgb24").to_ndarray().astype(np.float32) for f in frames]


def _filmed(path: Path, count: int, random: Generator) -> list[Picture]:
    """A photo under a camera that is still, drifts, zooms, shakes, pans or whips, with blur."""
    photo = np.ascontiguousarray(cv2.imread(str(path))[..., ::-1])
    height, width = photo.shape[:2]
    move = random.choice(["still", "drift", "zoom", "shake", "pan", "whip"])
    view = min(width, height * 16 / 9) * (0.4 if move in ("pan", "whip") else 0.8)
    room = np.array([width - view, height - view * 9 / 16]) / 2
    way = random.choice([-1, 1]) * np.array([1, random.uniform(-0.5, 0.5)])
    shake = cv2.GaussianBlur(random.normal(0, 0.05 * view, (count + 1, 2)), (1, 7), 0)

    def exposure(time: float) -> Picture:
        share = 2 * time / count - 1
        along = {
            "drift": share * min(1, count / 100),
            "pan": share * min(1, count / 50),
            "whip": np.tanh((time - count / 2) / 6),
        }.get(move, 0)
        centre = np.array([width, height]) / 2 + along * way * room
        centre += shake[int(time)] if move == "shake" else 0
        scale = view / SIZE[0] * (np.exp(-time / 110) if move == "zoom" else 1)
        corner = centre - scale * np.array(SIZE) / 2
        matrix = np.array([[scale, 0, corner[0]], [0, scale, corner[1]]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        view_ = cv2.warpAffine(photo, matrix, SIZE, flags=flags, borderMode=cv2.BORDER_REFLECT)
        return view_.astype(np.float32)

    instants = (0, 0.17, 0.33, 0.5) if move == "whip" else (0,)
    return [sum(exposure(at + each) for each in instants) / len(instants) for at in range(count)]  # type: ignore[misc]


def _joined(
    shots: Iterator[list[Picture]], random: Generator, labels: list[Label]
) -> Iterator[Picture]:
    held, done = next(shots), 0
    for shot in shots:
        kind = str(random.choice(list(_KINDS), p=list(_KINDS.values())))
        length = min(int(random.choice([6, 12, 18, 25, 37, 50])), len(held) - 8, len(shot) // 2 - 6)
        if kind == "cut" or length < 4:
            kind, length = "cut", 0
        elif kind in ("fade", "white"):
            length = min(length, 25 if kind == "fade" else 8)
        kept, ending = held[: len(held) - length], held[len(held) - length :]
        effect = _effect(kind, ending, shot[:length], random)
        done += len(kept)
        labels.append(Label(kind, done, done + max(0, len(effect) - 1)))
        yield from kept + effect
        held, done = shot[length:], done + len(effect)
    yield from held


def _effect(kind: str, old: list[Picture], new: list[Picture], random: Generator) -> list[Picture]:
    shares = [(at + 1) / (len(old) + 1) for at in range(len(old))]
    if kind in ("fade", "white"):
        blank = np.full_like(old[0], 0 if kind == "fade" else 255)
        pause = [blank] * int(random.choice([1, 1, 5, 15]) if kind == "fade" else 1)
        blanks = [blank] * len(old)
        return (
            _effect("dissolve", old, blanks, random)
            + pause
            + _effect("dissolve", blanks, new, random)
        )
    steps = zip(old, new, shares, strict=True)
    if kind == "wipe":
        edges = ((a, b, int(share * SIZE[0])) for a, b, share in steps)
        return [np.hstack([b[:, :edge], a[:, edge:]]) for a, b, edge in edges]
    return [a * (1 - share) + b * share for a, b, share in steps]
