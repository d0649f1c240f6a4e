"""The time and peak memory of commands, and mddb's own command and server."""

import itertools
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

import psutil

from benchmarks.harness.command import Setting
from benchmarks.harness.remote import ROOT
from benchmarks.harness.timing import Timed

MDDB = Path(sys.executable).with_name("mddb")


class Peak:
    """The most resident memory that a process and its descendants have together during a block.

    It is sampled 50 times a second. Libraries that they share count once for each.
    """

    def __init__(self, pid: int) -> None:
        self.megabytes = 0.0
        self._root = psutil.Process(pid)
        self._ended = threading.Event()
        self._watcher = threading.Thread(target=self._watch)

    def __enter__(self) -> Self:
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._watcher.join()

    def _watch(self) -> None:
        tree = [self._root]
        for number in itertools.count(1):
            is_last = self._ended.wait(0.02)
            # Listing descendants reads the table of all processes, so it is done less often.
            with suppress(psutil.NoSuchProcess):
                if is_last or number % 10 == 0:
                    tree = [self._root, *self._root.children(recursive=True)]
            self.megabytes = max(self.megabytes, sum(map(_resident, tree)) / 1e6)
            if is_last:
                return


def _resident(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.NoSuchProcess:
        return 0


class Ended(NamedTuple):
    output: str
    megabytes: float


def whole(*command: object, folder: Path = ROOT) -> Timed:
    """Time a process from its start to its exit. The answer is an `Ended`."""
    words, pipe = list(map(str, command)), subprocess.PIPE
    began = time.perf_counter()
    with (
        subprocess.Popen(words, stdout=pipe, stderr=pipe, cwd=folder, text=True) as process,
        Peak(process.pid) as peak,
    ):
        output, errors = process.communicate()
        seconds = time.perf_counter() - began
    if process.returncode:
        raise RuntimeError(f"{' '.join(words)} failed: {errors[-2000:]}")
    return Timed(seconds, Ended(output, peak.megabytes))


def ingested(setting: Setting, *arguments: object) -> Timed:
    """The whole process `mddb ingest`, into a new `ingested.mddb` in the scratch folder."""
    return whole(MDDB, "ingest", setting.fresh("ingested.mddb"), *arguments)


@contextmanager
def served(database: Path) -> Iterator[tuple[str, int]]:
    """The address and the process id of `mddb serve`, which listens on 127.0.0.1 alone."""
    command = [str(MDDB), "serve", str(database), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            line = server.stderr.readline()
            if not (address := re.search(r"http://127\.0\.0\.1:\S+", line)):
                raise RuntimeError(f"mddb serve failed: {line}{server.stderr.read()}")
            yield address[0], server.pid
        finally:
            server.terminate()
            server.communicate()
