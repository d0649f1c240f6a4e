"""The time and memory that layout takes: python benchmarks/layout_speed.py DATA

The peer is pypdfium2 reading every character with its box, and rendering a thumbnail.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import numpy as np
import pypdfium2

from mddb.ingest.outline import THUMBNAIL_SIDE
from mddb.ingest.readers.pdfs import PdfReader
from mddb.ingest.source import FileSource
from mddb.model.document import Document

SETS = {
    "dp-bench": "layout/dp-bench/pdfs/*.pdf",
    "icdar2013-tables": "layout/icdar2013-tables/*.pdf",
    "papers": "pdfs/papers/*.pdf",
    "textbook": "pdfs/misc/GeoTopo*.pdf",
}


def peer(path: Path) -> None:
    with pypdfium2.PdfDocument(path) as file:
        for page in file:
            text = page.get_textpage()
            text.get_text_range()
            for at in range(text.count_chars()):
                text.get_charbox(at)
            page.render(THUMBNAIL_SIDE / max(page.get_size())).to_numpy()
            page.close()


def ours(path: Path) -> Document:
    return PdfReader(path, ()).outline(FileSource(path), Document(str(path)))


def seconds(work: Callable[[Path], object], path: Path, clock: Callable[[], float]) -> float:
    began = clock()
    work(path)
    return clock() - began


def speed(name: str, paths: Sequence[Path], clock: Callable[[], float]) -> tuple[float, float]:
    """Each file is timed twice for each side, in turn, and the quicker run counts."""
    pages = sum(len(pypdfium2.PdfDocument(path)) for path in paths)
    runs = [[[seconds(work, path, clock) for work in (peer, ours)] for _ in "12"] for path in paths]
    theirs, mine = np.min(runs, axis=1).sum(axis=0)
    peer_ms, ms = theirs / pages * 1e3, mine / pages * 1e3
    print(f"{name:18} {pages:5} {peer_ms:12.1f} {ms:7.1f} {mine / theirs:6.2f}")
    return theirs, mine


def memory(paper: Path) -> None:
    """Each copy of the paper brings its own fonts and pictures, as a long document's pages do."""
    print("pages  peak MB  document MB")
    with tempfile.TemporaryDirectory() as folder:
        for count in 50, 200, 800:
            path = Path(folder, f"{count}.pdf")
            with pypdfium2.PdfDocument.new() as long, pypdfium2.PdfDocument(paper) as short:
                while len(long) < count:
                    long.import_pages(short, list(range(min(len(short), count - len(long)))))
                long.save(path)
            subprocess.run([sys.executable, __file__, "--peak", path], check=True)


def peak(path: Path) -> None:
    document = ours(path)
    status = Path("/proc/self/status").read_text()
    most = int(status.partition("VmHWM:")[2].split()[0]) / 1000
    stored = len(msgspec.msgpack.encode(document)) / 1e6
    print(f"{len(document.segments):5} {most:8.0f} {stored:12.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument("--memory", action="store_true", help="peak memory instead (Linux)")
    parser.add_argument("--peak", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peak:
        peak(options.data)
    elif options.memory:
        memory(min(options.data.glob(SETS["papers"])))
    else:
        print(f"{'ms a page':18} pages    pypdfium2    mddb  ratio")
        clock = time.process_time if options.cpu else time.perf_counter
        found = [speed(name, sorted(options.data.glob(each)), clock) for name, each in SETS.items()]
        theirs, mine = np.sum(found, axis=0)
        print(f"{'all':45} {mine / theirs:6.2f}")


if __name__ == "__main__":
    main()
