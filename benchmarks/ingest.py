"""Bulk ingest: two workers beside one, a rescan beside a bare walk, and queries during an ingest.

python benchmarks/ingest.py DATA [--only workers,rescan,queries]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from msgspec.structs import replace

import mddb
from mddb.ingest.steps import builtin_steps
from mddb.ingest.walk import stamp


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measure_workers(options, scratch):
    """Both workers have loaded their models before the clock starts."""
    os.environ["OMP_NUM_THREADS"] = "1"
    photos = sorted((options.data / "photos-coco" / "images").iterdir())
    films = sorted((options.data / "clips-ucf101").glob("*/*"))

    def ingest(paths, steps, jobs):
        (scratch / "workers.mddb").unlink(missing_ok=True)
        with mddb.connect(scratch / "workers.mddb") as db:
            report = db.ingest(paths, steps=steps, jobs=jobs)
        assert report.ingested == len(paths) and not report.missing_models
        return report.seconds

    for paths, steps in (photos[:32], ["objects", "signal"]), (films, ["structure"]):
        ingest(paths[:2], steps, 2)
        two, one = ingest(paths, steps, 2), ingest(paths, steps, 1)
        print(f"{len(paths)} files, {', '.join(steps)}: {one:.1f} s, {two:.1f} s: {one / two:.2f}x")
    del os.environ["OMP_NUM_THREADS"]


def measure_rescan(options, scratch):
    """The documents have just a real photo's origin, as a rescan reads nothing else of them."""
    root, documents = scratch / "files", []
    with mddb.connect(scratch / "rescan.mddb") as db:
        photo = min((options.data / "photos-coco" / "images").iterdir())
        db.ingest(photo, steps=["structure"])
        steps = {each.name: each.version for each in builtin_steps()}
        origin = replace(db.get(photo).origin, steps=steps, pending=())
        for number in range(options.files):
            path = root / f"{number // 10_000}" / f"{number // 200}" / f"IMG_{number:06}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            own = replace(origin, stamp=stamp(str(path), ()))
            documents.append(mddb.Document(str(path), "image", origin=own))
        db.add(*documents)
    del documents

    def walk():
        for folder, _, names in os.walk(root):
            for name in names:
                os.stat(os.path.join(folder, name))  # noqa: PTH116, PTH118

    def rescan():
        with mddb.connect(scratch / "rescan.mddb") as db:
            assert db.ingest(root).unchanged == options.files

    runs = [(timed(rescan), timed(walk)) for _ in range(5)]
    ours, bare = map(statistics.median, zip(*runs, strict=True))
    print(f"{options.files:,} files: {ours:.2f} s, a bare walk {bare:.2f} s: {ours / bare:.2f}x")


def measure_queries(options, scratch):
    """One connection asks five times a second while another process ingests."""
    sets = "photos-coco", "clips-ucf101", "pdfs", "web", "music-gtzan-3s"
    libraries = {"mixed": [options.data / each for each in sets], "site": [options.site]}
    for name, paths in libraries.items():
        if not all(each.is_dir() for each in paths):
            continue
        path, waits = scratch / f"{name}.mddb", []
        command = [sys.executable, "-m", "mddb", "ingest", path, *paths, "--steps", "structure"]
        with mddb.connect(path) as db:
            (ask := lambda db=db: db.execute("SELECT [* ?x] LIMIT 10").fetchall())()
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
                while process.poll() is None:
                    waits.append(timed(ask))
                    time.sleep(0.2)
            count = len(db.execute("SHOW DOCUMENTS").fetchall())
        worst = ", ".join(f"{each:.2f}" for each in sorted(waits)[:-4:-1])
        print(
            f"{name}, {count} files: {len(waits)} queries, median {statistics.median(waits):.3f} s,"
            f" {sum(each > 0.5 for each in waits)} over 0.5 s, the worst {worst} s"
        )


PARTS = {"workers": measure_workers, "rescan": measure_rescan, "queries": measure_queries}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default=",".join(PARTS))
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--site", type=Path, default=Path("/usr/share/doc/python3.11/html"))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in given.only.split(","):
            PARTS[part](given, Path(folder))
