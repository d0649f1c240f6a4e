"""Shots: accuracy and speed beside PySceneDetect and Pixeltable, the default ingest, and memory.

    python benchmarks/shots.py DATA --peer-python PEERS/bin/python [--parts labelled speed ...]

Footage is made in `--footage`, and kept there for later runs.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from shots_footage import ENCODINGS, Label, looped, minute, spliced, with_speech

import mddb
from mddb.perception.media.video import Video
from mddb.perception.shots.finder import find_shots

TOLERANCE = 2


class Cost(NamedTuple):
    wall: float
    cpu: float
    mebibytes: float


def boundaries(path: Path) -> list[int]:
    video = Video(path)
    shots = list(find_shots(video, 32, lambda _: None, print))
    return [video.timeline.number_at(each.start) for each in shots[1:]]


def tally(labels: Sequence[Label], found: Sequence[int]) -> Counter[str]:
    """Each label takes one boundary that lies in it, give or take the tolerance."""
    counts, left = Counter(labels=len(labels), found=len(found)), sorted(found)
    for kind, first, last in sorted(labels, key=lambda label: label.last):
        counts[kind] += 1
        if near := [each for each in left if first - TOLERANCE <= each <= last + TOLERANCE]:
            left.remove(near[0])
            counts.update(["right", f"right {kind}"])
            counts["exact"] += kind == "cut" and near[0] == first
    return counts


def described(counts: Counter[str]) -> str:
    right = counts["right"]
    kinds = [each for each in counts if f"right {each}" in counts or each in ("gradual", "cut")]
    recalls = ", ".join(f"{each} {counts[f'right {each}']}/{counts[each]}" for each in kinds)
    return (
        f"F1 {2 * right / (counts['labels'] + counts['found']):.3f}, found {right} of "
        f"{counts['labels']} ({recalls}), {counts['found'] - right} false, "
        f"{counts['exact']} cuts at the exact frame"
    )


def compare(options: argparse.Namespace, name: str, labels: dict[Path, list[Label]]) -> None:
    theirs = peer(options, "shots", *labels)
    for who, found in ("mddb", map(boundaries, labels)), ("PySceneDetect", theirs):
        counts = list(map(tally, labels.values(), found))
        print(f"{name}, {who}: {described(sum(counts, Counter()))}")
        for path, each in zip(labels, counts, strict=True):
            if each["labels"] + each["found"] > 2 * each["right"] and options.verbose:
                print(f"  {path.name}: {described(each)}")


def measure_labelled(options: argparse.Namespace) -> None:
    folder = options.data / "video"
    with (folder / "videos.csv").open() as videos, (folder / "transitions.csv").open() as rows:
        labels: dict[Path, list[Label]] = {
            folder / row["file"]: [] for row in csv.DictReader(videos) if row["transitions"]
        }
        for row in csv.DictReader(rows):
            label = Label(row["type"], int(row["start_frame"]), int(row["end_frame"]))
            labels[folder / row["file"]].append(label)
    compare(options, "labelled", labels)


def measure_spliced(options: argparse.Namespace) -> None:
    made = (spliced(options.data, options.footage, seed, tuning=False) for seed in range(6))
    compare(options, "spliced", dict(made))


def peer_command(options: argparse.Namespace, name: str, *arguments: str | Path) -> list:
    return [options.peer_python, Path(__file__).with_name(f"{name}_peer.py"), *arguments]


def peer(options: argparse.Namespace, *arguments: str | Path) -> Any:
    done = subprocess.run(peer_command(options, *arguments), check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout.splitlines()[-1])


def cost(command: Sequence[str | Path]) -> Cost:
    """What a whole process takes."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    wall = time.perf_counter() - began
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def ingest(path: Path, *options: str) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        command = Path(sys.executable).with_name("mddb")
        return cost([command, "ingest", Path(scratch, "library.mddb"), path, *options])


def measure_speed(options: argparse.Namespace) -> None:
    for name in options.encodings:
        path = minute(options.data, options.footage, name)
        runs = [
            (ingest(path, "--steps", "structure"), cost(peer_command(options, "shots", path)))
            for _ in range(options.repeats)
        ]
        ours, theirs = (Cost(*each) for each in np.median(runs, axis=0))
        print(
            f"{name}: {ours.wall:.2f} s ({ours.cpu:.2f} s of CPU), PySceneDetect "
            f"{theirs.wall:.2f} s ({theirs.cpu:.2f} s): "
            f"{theirs.wall / ours.wall:.2f}x ({theirs.cpu / ours.cpu:.2f}x)",
            flush=True,
        )


def measure_pixeltable(options: argparse.Namespace) -> None:
    """Both are timed inside their process, with the database open."""
    path = minute(options.data, options.footage, "h264-720.mp4")
    with tempfile.TemporaryDirectory() as scratch, mddb.connect(Path(scratch, "a.mddb")) as db:
        began = time.perf_counter()
        assert db.ingest(path, steps=["structure"]).ok
        ours = time.perf_counter() - began
    theirs = peer(options, "pixeltable", "shots", path)
    print(f"720p: {ours:.2f} s, Pixeltable {theirs:.2f} s: {theirs / ours:.1f}x")


def measure_default(options: argparse.Namespace) -> None:
    """Every step on a minute of 720p with unbroken speech. The models must have been fetched."""
    path = with_speech(options.data, minute(options.data, options.footage, "h264-720.mp4"))
    spent = ingest(path)
    print(f"60 s of footage: {spent.wall:.1f} s ({spent.cpu:.1f} s of CPU)")


def measure_memory(options: argparse.Namespace) -> None:
    """A fixed camera's footage, with speech for half a minute in every six."""
    for minutes in 6, 60:
        path = looped(options.data, options.footage, minutes)
        spent = ingest(path, *(["--steps", options.steps] if options.steps else []))
        print(f"{minutes} minutes: {spent.mebibytes:.0f} MiB at most, {spent.cpu:.0f} s of CPU")


PARTS: dict[str, Callable[[argparse.Namespace], None]] = {
    "labelled": measure_labelled,
    "spliced": measure_spliced,
    "speed": measure_speed,
    "pixeltable": measure_pixeltable,
    "default": measure_default,
    "memory": measure_memory,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--footage", type=Path, default=Path(tempfile.gettempdir(), "mddb-footage"))
    parser.add_argument("--encodings", nargs="+", choices=ENCODINGS, default=list(ENCODINGS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--steps", help="the steps whose memory is measured; by default all")
    parser.add_argument("--verbose", action="store_true", help="list the files with errors")
    arguments = parser.parse_args()
    arguments.footage.mkdir(exist_ok=True)
    for part in arguments.parts:
        PARTS[part](arguments)
