"""Beside Pixeltable: single documents, shots with thumbnails, and a whole job."""

import json
import os
import shutil
import signal
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import psutil

import mddb
from benchmarks.harness.command import Setting
from benchmarks.harness.processes import MDDB, ingested, whole
from benchmarks.harness.remote import Remote
from benchmarks.harness.tables import Race, Table, agree
from benchmarks.harness.timing import Timed, in_turns, pooled, timed
from benchmarks.inputs import graphs
from benchmarks.inputs.footage import footage
from benchmarks.speed.video import detr_file


@contextmanager
def _pixeltable(setting: Setting) -> Iterator[Remote]:
    """It starts a Postgres server on a Unix socket and leaves it running. This stops it."""
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"PIXELTABLE_HOME": home, "PIXELTABLE_VERBOSITY": "0"}
        try:
            with Remote(setting.peers, "peers.pixeltable") as peer:
                yield peer
        finally:
            for file in Path(home).glob("pgdata/postmaster.pid"):
                server = psutil.Process(int(file.read_text().split()[0]))
                server.send_signal(signal.SIGINT)
                psutil.wait_procs([server], 20)


def documents(setting: Setting) -> None:
    count, path = setting.sized(graphs.PHOTOS, 500), graphs.imported(setting)
    uris = [f"photos/{at * 7919 % count}.jpg" for at in range(200)]
    race = Race(f"One document of {count:,} by its uri, which is indexed.", "Pixeltable")
    with _pixeltable(setting) as peer, mddb.connect(path) as db:
        peer.call("load", graphs.lines(setting, 0, count))
        pairs = [
            in_turns(partial(timed, db.get, uri), partial(peer.timed, "get", uri), turns=1)
            for uri in uris
        ]
        ours, theirs = pooled(pairs, median)
        types = [[each.type for each in found.units[0].objects] for found in ours.answer]
        agree(types, [[each["type"] for each in u[0]["objects"]] for u in theirs.answer], "get")
        race.faster(f"Median of {len(uris)}", ours, theirs, 3)
        script = f"from benchmarks.peers.pixeltable import get; print(get({uris[0]!r}))"
        ours, theirs = in_turns(
            partial(whole, MDDB, "export", path, "--to", "jsonl", "--only", uris[0]),
            partial(whole, setting.peers, "-c", script),
            turns=3,
        )
        race.faster("As a whole process, with Postgres running", ours, theirs)
    full = mddb.connect(shutil.copyfile(path, setting.fresh("full.mddb")))
    with full, mddb.connect(setting.fresh("empty.mddb")) as empty:
        pairs = [
            in_turns(partial(timed, full.add, each), partial(timed, empty.add, each), turns=1)
            for each in graphs.generated(20 * count, 100)
        ]
    title = "Adding one document. No slower is taken as at most a fifth longer."
    race = Race(title, "To a new database", f"To {count:,}")
    race.within(f"Median of {len(pairs)}", *pooled(pairs, median), 1.2)


def keyframes(setting: Setting) -> None:
    """Both are timed inside their process, with the database open."""
    video = footage(setting, "h264-720.mp4", 20)
    with _pixeltable(setting) as peer, mddb.connect(setting.fresh("video.mddb")) as db:
        peer.call("prepare_frames")
        ours, theirs = timed(db.ingest, video, steps=["structure"]), peer.timed("add_video", video)
        shots = db.execute("SELECT [Shot]").rowcount
    race = Race("Shots, keyframes and thumbnails from 20 s of 720p.", "Pixeltable, every frame")
    race.faster(f"{shots} shots and {theirs.answer}", ours, theirs, 5)


def whole_job(setting: Setting) -> None:
    """Both run the same DETR. mddb is two whole commands; Pixeltable is imported and running."""
    # Half of the photos are those with most people, so that the answer is not empty.
    coco = json.loads((setting.data / "photos-coco" / "instances.json").read_bytes())
    people = Counter(each["image_id"] for each in coco["annotations"] if each["category_id"] == 1)
    ranked, half = sorted(coco["images"], key=lambda each: people[each["id"]]), setting.sized(4)
    folder = setting.data / "photos-coco" / "images"
    photos = [folder / each["file_name"] for each in ranked[:half] + ranked[-half:]]
    video = setting.data / "video" / "bikes.mp4"
    query = "SELECT [Person]->(left_of)->[Person] RETURN DISTINCT uri"
    ingest = ingested(setting, *photos, video, "--steps", "objects")
    answer = whole(MDDB, "query", setting.scratch / "ingested.mddb", query, "--format", "csv")
    with _pixeltable(setting) as peer:
        theirs = peer.timed("whole_job", detr_file(), photos, video)
    title = f"Shots, thumbnails and objects of {len(photos)} photos and a clip, then `{query}`."
    ours = Timed(ingest.seconds + answer.seconds)
    Race(title, "Pixeltable").faster("From the files to the answer", ours, theirs)
    mine, other = set(answer.answer.output.splitlines()[1:]), theirs.answer
    table = Table("Files in the answers.", "Both", "mddb alone", "Pixeltable alone")
    table.add(
        len(mine & other),
        *([Path(uri).name for uri in each] for each in (mine - other, other - mine)),
    )
