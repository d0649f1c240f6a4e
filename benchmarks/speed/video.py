"""Shots beside PySceneDetect, detection beside torch, and whole ingests of video."""

import json
import os
from functools import partial
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from PIL import Image

import mddb
from benchmarks.harness.command import Setting
from benchmarks.harness.processes import ingested, whole
from benchmarks.harness.remote import Remote
from benchmarks.harness.tables import Race, Table, flat_memory, verdict
from benchmarks.harness.timing import Timed, in_turns, pooled, timed
from benchmarks.inputs.footage import ENCODINGS, footage, looped, with_speech
from mddb.model.vocabulary import key
from mddb.perception.boxes import overlap
from mddb.perception.networks.editions import DETR, DETR_FLOOR
from mddb.perception.objects.detr import Detr
from mddb.perception.objects.families import sure_in_photo

_CUTS = "import sys; from benchmarks.peers.scenedetect import *; print(boundaries(sys.argv[1]))"


def shots(setting: Setting) -> None:
    title = "`mddb ingest --steps structure` on a minute of footage, beside finding its cuts alone."
    race = Race(f"{title} Both are whole processes.", "PySceneDetect")
    for name in list(ENCODINGS)[-setting.sized(len(ENCODINGS)) :]:
        path, is_main = footage(setting, name), name == "h264-1080.mp4"
        ours, theirs = in_turns(
            partial(ingested, setting, path, "--steps", "structure"),
            partial(whole, setting.peers, "-c", _CUTS, path),
            turns=3,
            budget=30 if is_main else 10,
        )
        with mddb.connect(setting.scratch / "ingested.mddb") as db:
            found = db.execute("SELECT [Shot]").rowcount, len(json.loads(theirs.answer.output)) + 1
        race.faster(f"{name}: {found[0]} shots and {found[1]}", ours, theirs, 2 if is_main else 1)


def detr_file(name: str = "model.safetensors") -> str:
    return hf_hub_download(DETR.repository, name, revision=DETR.revision)


def detection(setting: Setting, photos: int = 12) -> None:
    """Both have two threads, and are timed from a decoded photo to its boxes."""
    os.environ["OMP_NUM_THREADS"] = "2"
    paths = sorted(setting.data.glob("photos-coco/images/*"))[: setting.sized(photos)]
    pictures = [np.asarray(Image.open(path).convert("RGB")) for path in paths]
    detector, weights = Detr(), detr_file()
    with Remote(setting.peers, "peers.detr") as peer:
        pairs = [
            in_turns(
                partial(timed, detector.detect, each),
                partial(peer.timed, "detect", weights, each),
                turns=1,
            )
            for each in [pictures[0], *pictures]
        ]
    ours, theirs = pooled(pairs[1:], np.mean)  # The first turn loads the models.
    race = Race(f"DETR at 800 pixels, on {len(paths)} COCO photos.", "transformers and torch")
    race.faster("A photo", ours, theirs, 2.5)
    names = json.loads(Path(detr_file("config.json")).read_bytes())["id2label"]
    wanted = [
        [mddb.Detection(names[str(kind)], score, tuple(box)) for kind, score, box in each]
        for each in theirs.answer
    ]
    total = sum(map(len, wanted))
    table = Table(f"Of torch's {total} boxes of 0.9 or more.", "Stored", "Share", "At least 95%")
    sure = [sure_in_photo(each, DETR_FLOOR) for each in ours.answer]
    for name, boxes in ("As sure", sure), ("As sure or doubtful", ours.answer):
        share = sum(map(_kept, wanted, boxes)) / total
        table.add(name, f"{share:.1%}", verdict(share >= 0.95))


def _kept(theirs: list[mddb.Detection], ours: list[mddb.Detection]) -> int:
    """How many of their boxes have one of ours to themselves: the same type, and half overlap."""
    free = list(ours)
    for wanted in theirs:
        like = [each for each in free if key(each.type) == key(wanted.type)]
        best = max(like, key=lambda each: overlap(each.box, wanted.box), default=None)
        if best and overlap(best.box, wanted.box) >= 0.5:
            free.remove(best)
    return len(ours) - len(free)


def default_ingest(setting: Setting) -> None:
    run = _all_steps(setting, with_speech(setting, footage(setting, "h264-720.mp4"), 60, 60))
    race = Race("All steps on a minute of 720p with unbroken speech.", "Playing it")
    race.faster(f"With at most {run.answer.megabytes:,.0f} MB", run, Timed(60), 1)


def long_video(setting: Setting) -> None:
    lengths = 6, 6 * setting.sized(10)
    runs = {f"{each} minutes": _all_steps(setting, looped(setting, each)) for each in lengths}
    flat_memory("All steps on mostly still footage with some speech.", runs)


def _all_steps(setting: Setting, path: Path) -> Timed:
    run = ingested(setting, path)
    with mddb.connect(setting.scratch / "ingested.mddb") as db:
        (document,) = db.documents()
    assert document.origin and not document.origin.pending, "a step lacked its model"
    return run
