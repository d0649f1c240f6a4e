"""`USING words` on UCF101's clips, and on stories with sound that are assembled here.

A story pans over a COCO photo, with one of the photo's captions as subtitles and a GTZAN excerpt
as sound. Its topic is that of the photo's largest labelled area. Each topic has its own genre, but
a third of the stories get another's. A photo gives two stories, which stay in one fold, and no
excerpt is used twice.
"""

import csv
import itertools
import json
import random
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

import cv2

import mddb
from benchmarks.harness.command import Setting
from benchmarks.harness.tables import Table
from benchmarks.inputs.sound import decoded
from mddb.ingest.source import FileSource
from tests.footage import write_video

TOPICS = {
    "animals": ("classical", "animal"),
    "sport": ("metal", "sports"),
    "traffic": ("rock", "vehicle outdoor"),
    "food": ("jazz", "food kitchen"),
    "home": ("disco", "furniture electronic appliance indoor"),
}
PAPER = {"parts": False, "balanced": False, "every": 0, "audio_buoys": 1000}


def figures(db: mddb.Database, **options: Any) -> tuple[float, float]:
    runs = [
        db.models.train("m", "words", label="doc.label", group="doc.source", seed=seed, **options)
        for seed in range(3)
    ]
    rows = [each.fetchall()[0] for each in runs]
    return mean(row.accuracy for row in rows), mean(row.f1 for row in rows)


def load(db: mddb.Database, files: dict[Path, tuple[str, str]]) -> None:
    db.ingest(files, steps=["structure"])
    for path, (label, source) in files.items():
        statement = "UPDATE DOCUMENT $path SET doc.label = $label, doc.source = $source"
        db.execute(statement, {"path": path, "label": label, "source": source})


def clips(folder: Path) -> dict[Path, tuple[str, str]]:
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return {folder / row["file"]: (row["label"], row["label"] + row["group"]) for row in rows}


def stories(data: Path, folder: Path) -> dict[Path, tuple[str, str]]:
    chance, photos = random.Random(0), data / "photos-coco"
    coco = json.loads((photos / "instances.json").read_bytes())
    topics = {
        each["id"]: topic
        for each in coco["categories"]
        for topic, (_, kinds) in TOPICS.items()
        if each["supercategory"] in kinds.split()
    }
    areas: dict[int, Counter[str]] = defaultdict(Counter)
    for each in coco["annotations"]:
        if each["category_id"] in topics:
            areas[each["image_id"]][topics[each["category_id"]]] += each["area"]
    captions = defaultdict(list)
    for each in json.loads((photos / "captions.json").read_bytes())["annotations"]:
        captions[each["image_id"]].append(each["caption"].strip())
    tracks = {g: sorted((data / "music-gtzan-3s" / g).glob("*.ogg")) for g, _ in TOPICS.values()}
    files = {}
    for image, take in itertools.product(coco["images"], range(2)):
        if image["id"] not in areas:
            continue
        topic = areas[image["id"]].most_common(1)[0][0]
        others = [g for g, left in tracks.items() if left and g != TOPICS[topic][0]]
        is_own = chance.random() > 1 / 3 and tracks[TOPICS[topic][0]]
        track = tracks[TOPICS[topic][0] if is_own else chance.choice(others)].pop()
        photo = next(FileSource(photos / "images" / image["file_name"]).pictures([0]))
        photo = cv2.resize(photo, (200, 150), interpolation=cv2.INTER_AREA)
        frames = (photo[30 * take :][:120, 2 * at :][:, :160].copy() for at in range(15))
        path = folder / f"{image['id']}-{take}.mp4"
        write_video(path, frames, 5, sound=decoded(track))
        subtitles = f"1\n00:00:00,000 --> 00:00:03,000\n{captions[image['id']][take]}\n"
        path.with_suffix(".srt").write_text(subtitles, encoding="utf-8")
        files[path] = topic, str(image["id"])
    return files


def topics(setting: Setting) -> None:
    table = Table("Means of three five-fold runs by group.", "Set", "Words", "Accuracy", "Mean F1")
    with mddb.connect(":memory:") as db:
        load(db, clips(setting.data / "clips-ucf101"))
        table.add("`clips-ucf101`", "The default", *figures(db))
        table.add("", "The paper's", *figures(db, **PAPER))
    with mddb.connect(":memory:") as db:
        load(db, stories(setting.data, setting.scratch))
        for count in 1, 2, 3:
            for some in itertools.combinations(("speech", "video", "audio"), count):
                table.add("Stories", ", ".join(some), *figures(db, modalities=some))
        table.add("", "All, composite kernel", *figures(db, kernel=["linear", "rbf", "poly3"]))
        table.add("", "All, the paper's", *figures(db, **PAPER))
