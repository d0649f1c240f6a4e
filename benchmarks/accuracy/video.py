"""Shots beside PySceneDetect's, and boxes beside those of the same detector in torch."""

import csv
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.harness.command import Setting
from benchmarks.harness.remote import Remote
from benchmarks.harness.tables import Table, verdict
from benchmarks.inputs.splices import Label, spliced
from benchmarks.speed.video import detection
from mddb.perception.media.video import Video
from mddb.perception.shots.finder import find_shots

TOLERANCE = 2
"""A boundary is right within so many frames of a label."""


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


def labelled(folder: Path) -> dict[Path, list[Label]]:
    with (folder / "videos.csv").open() as videos, (folder / "transitions.csv").open() as rows:
        labels: dict[Path, list[Label]] = {
            folder / row["file"]: [] for row in csv.DictReader(videos) if row["transitions"]
        }
        for row in csv.DictReader(rows):
            label = Label(row["type"], int(row["start_frame"]), int(row["end_frame"]))
            labels[folder / row["file"]].append(label)
    return labels


def shots(setting: Setting) -> None:
    sets = {
        "Labelled": labelled(setting.data / "video"),
        "Spliced": dict(spliced(setting, seed, tuning=setting.dev) for seed in range(6)),
    }
    columns = "Footage", "Finder", "Found", "False", "Exact cuts", "F1", "At least 0.9"
    table = Table("Transitions between shots.", *columns)
    with Remote(setting.peers, "peers.scenedetect") as peer:
        finders = {"mddb": boundaries, "PySceneDetect": lambda path: peer.call("boundaries", path)}
        for name, labels in sets.items():
            kinds = sorted({each.kind for some in labels.values() for each in some})
            for who, find in finders.items():
                n = sum(map(tally, labels.values(), map(find, labels)), Counter[str]())
                found = ", ".join(f"{kind} {n[f'right {kind}']} of {n[kind]}" for kind in kinds)
                f1 = 2 * n["right"] / (n["labels"] + n["found"])
                judged = verdict(f1 >= 0.9) if who == "mddb" else ""
                table.add(name, who, found, n["found"] - n["right"], n["exact"], f1, judged)


def boxes(setting: Setting) -> None:
    detection(setting, photos=48)
