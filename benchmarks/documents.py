"""Fetching one document by its uri beside Pixeltable's indexed lookup, and adding one document.

python benchmarks/documents.py --peer-python PEERS/bin/python [--work FOLDER]
"""

from __future__ import annotations

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import graphs_data
from graphs import PHOTOS, imported, photos

import mddb

URIS = [f"photos/{n * 7919 % PHOTOS}.jpg" for n in range(300)]


def median_ms(action: Callable, inputs: Iterable) -> float:
    times = []
    for each in inputs:
        began = time.perf_counter()
        action(each)
        times.append(time.perf_counter() - began)
    return statistics.median(times) * 1e3


def main(work: Path, python: str) -> None:
    work.mkdir(parents=True, exist_ok=True)
    peer = [python, Path(__file__).with_name("pixeltable_peer.py"), "lookup"]
    printed = subprocess.check_output([*peer, photos(work, 0, PHOTOS), *URIS], text=True)
    theirs = json.loads(printed.splitlines()[-1]) * 1e3
    with mddb.connect(imported(work, PHOTOS)) as db:
        ours = median_ms(lambda uri: db.get(uri).units, URIS)
    print(
        f"one of {PHOTOS:,} by uri: {ours:.2f} ms, Pixeltable {theirs:.2f} ms: {theirs / ours:.1f}x"
    )
    for size in 0, PHOTOS:
        (path := work / "adding.mddb").unlink(missing_ok=True)
        with mddb.connect(shutil.copy(imported(work, size), path) if size else path) as db:
            adding = median_ms(db.add, graphs_data.generated(20 * PHOTOS, 50))
        print(f"adding one to {size:,}: {adding:.1f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--work", type=Path, default=Path("build/graphs"))
    options = parser.parse_args()
    main(options.work, options.peer_python)
