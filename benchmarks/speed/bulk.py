"""Two workers beside one, a rescan beside a bare walk, and queries during an ingest."""

import os
import statistics
import subprocess
import time
from functools import partial
from pathlib import Path

from msgspec.structs import replace

import mddb
from benchmarks.harness.command import Setting
from benchmarks.harness.processes import MDDB
from benchmarks.harness.tables import Race, Table, agree, duration, verdict
from benchmarks.harness.timing import Timed, in_turns, timed
from benchmarks.speed.pages import SITE
from mddb.ingest.stamps import stamp
from mddb.ingest.steps import builtin_steps


def workers(setting: Setting) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"

    def ingest(paths: list[Path], steps: list[str], jobs: int) -> Timed:
        """A first ingest has the workers load their models, before the clock starts."""
        for some in paths[:jobs], paths:
            with mddb.connect(setting.fresh("workers.mddb")) as db:
                run = timed(db.ingest, some, steps=steps, jobs=jobs)
        assert run.answer.ingested == len(paths) and not run.answer.missing_models
        return run

    race = Race("Each worker has one thread.", "One worker", "Two workers")
    for pattern, count, steps in (
        ("clips-ucf101/*/*", 44, ["structure"]),
        ("photos-coco/images/*", 24, ["objects", "signal"]),
    ):
        paths = sorted(setting.data.glob(pattern))[: setting.sized(count, 4)]
        sides = (partial(ingest, paths, steps, jobs) for jobs in (2, 1))
        race.faster(
            f"{', '.join(steps)}: {len(paths)} files", *in_turns(*sides, turns=3, budget=12), 1.7
        )


def rescan(setting: Setting) -> None:
    """The documents have just a real photo's origin, as a rescan reads nothing else of them."""
    count = setting.sized(100_000)
    names = [f"{at // 10_000}/{at // 200}/IMG_{at:06}.jpg" for at in range(count)]

    def touch(folder: Path) -> None:
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).touch()

    root = setting.kept(f"empty-{count}", touch)
    with mddb.connect(path := setting.fresh("rescan.mddb")) as db:
        db.ingest(min(setting.data.glob("photos-coco/images/*")), steps=["structure"])
        steps = {each.name: each.version for each in builtin_steps()}
        origin = replace(next(db.documents()).origin, steps=steps, pending=())
        origins = {
            uri: replace(origin, stamp=stamp(uri, ())) for uri in (f"{root}/{n}" for n in names)
        }
        db.add(*(mddb.Document(uri, "image", origin=each) for uri, each in origins.items()))

    def scan() -> int:
        with mddb.connect(path) as db:
            return db.ingest(root).unchanged

    def walk() -> int:
        paths = (f"{folder}/{name}" for folder, _, files in os.walk(root) for name in files)
        return sum(1 for _ in map(os.stat, paths))

    ours, theirs = in_turns(partial(timed, scan), partial(timed, walk), turns=5)
    agree(ours.answer, theirs.answer, "how many files are unchanged")
    race = Race("A rescan, with opening the database.", "`os.walk` with `stat`")
    race.within(f"{count:,} unchanged files", ours, theirs, 3)


def waiting(setting: Setting) -> None:
    """The step `structure` writes faster than any other."""
    sets = "web", "photos-coco", "clips-ucf101", "pdfs", "music-gtzan-3s"
    libraries = {
        "Photos, clips, sounds, PDFs and pages": [setting.data / each for each in sets],
        "python3.11-doc": [SITE if setting.scale >= 1 else SITE / "tutorial"],
    }
    title = "One connection asks five times a second, while another process ingests."
    table = Table(title, "Ingest", "Files", "Queries", "Median", "Slowest", "At most 500 ms")
    for name, paths in libraries.items():
        path, waits = setting.fresh("lib.mddb"), []
        command = [
            MDDB,
            "ingest",
            path,
            *paths[: setting.sized(len(paths))],
            "--steps",
            "structure",
        ]
        with mddb.connect(path) as db:
            (ask := partial(db.execute, "SELECT [* ?x] LIMIT 10"))()
            # Its status is not checked, since one of the PDFs needs a password.
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as ingest:
                while ingest.poll() is None:
                    waits.append(timed(ask).seconds)
                    time.sleep(0.2)
            count = db.execute("SHOW DOCUMENTS").rowcount
        assert count, "nothing was ingested"
        times = duration(statistics.median(waits)), duration(max(waits))
        table.add(name, count, len(waits), *times, verdict(max(waits) <= 0.5))
