"""Starting a worker process. No library is loaded here, so that it can be done first."""

from __future__ import annotations

import atexit
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from mddb.perception.cores import all_cores

_READ_ONCE = ("MDDB_", "HF_", "OMP_", "OPENCV_", "CUDA_", "TESSDATA_", "XDG_", "HOME", "PATH")
"""Variables that a worker's libraries read when they load, so that a change needs a new worker."""
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "RAYON_NUM_THREADS")
_NO_SPINNING = {"OPENBLAS_THREAD_TIMEOUT": "4"}

_early: list[Process] = []


def environment(threads: int) -> dict[str, str]:
    """For a worker with so many threads, unless the user has set another number."""
    count = os.environ.get(_THREAD_COUNTS[0]) or str(threads)
    return {**_NO_SPINNING, **dict.fromkeys(_THREAD_COUNTS, count), **os.environ}


def settings(variables: dict[str, str]) -> dict[str, str]:
    return {name: each for name, each in variables.items() if name.startswith(_READ_ONCE)}


def start_worker(paths: Sequence[str | os.PathLike[str]]) -> None:
    """Have a worker load its decoders while this process loads the database engine.

    It is for a program that is about to ingest these paths, and does something only where they
    are one file: how the cores are best shared among several is not known until they are listed.
    """
    if len(paths) == 1 and os.path.isfile(paths[0]) and not _early:  # noqa: PTH113
        with suppress(OSError):  # The ingest will say so.
            _early.append(process := Process(environment(all_cores()), Path(paths[0]).suffix))
            atexit.register(process.close)


def launch(variables: dict[str, str]) -> Process:
    """A worker that has done no job yet."""
    with suppress(IndexError):
        if (process := _early.pop()).settings == settings(variables):
            return process
        process.close()
    return Process(variables)


class Process:
    """A worker process and its pipes. It starts to load the reader of files with a `suffix`."""

    def __init__(self, variables: dict[str, str], suffix: str = "") -> None:
        self.settings = settings(variables)
        lifeline = os.pipe() if sys.platform == "linux" else ()
        self._pipes: list[IO[bytes]] = [os.fdopen(end, "wb", 0) for end in lifeline[1:]]
        script = Path(__file__).with_name("boot.py")
        try:
            self.popen = subprocess.Popen(
                [sys.executable, "-P", script, *map(str, lifeline[:1])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=variables,
                pass_fds=lifeline[:1],
                process_group=0,
            )
        except OSError:
            self._close_pipes()
            raise
        finally:
            for end in lifeline[:1]:
                os.close(end)
        self.requests = cast("IO[bytes]", self.popen.stdin)
        self.replies = cast("IO[bytes]", self.popen.stdout)
        self._pipes += self.requests, self.replies
        with suppress(OSError):  # It shows at the first reply.
            send(self.requests, (sys.path, suffix))

    def kill(self) -> None:
        """With the programs that it runs, such as Tesseract. Any thread may call this."""
        if self.popen.returncode is None:
            with suppress(OSError):
                if sys.platform == "win32":
                    self.popen.kill()
                else:
                    os.killpg(self.popen.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        self.popen.wait()
        self._close_pipes()

    def disown(self) -> None:
        """In a fork of the parent, whose copies of the pipes would keep the worker alive."""
        self.popen.returncode = 0
        with Path(os.devnull).open("rb+") as nothing:
            for pipe in self._pipes:
                with suppress(OSError, ValueError):
                    os.dup2(nothing.fileno(), pipe.fileno(), inheritable=False)

    def _close_pipes(self) -> None:
        for pipe in self._pipes:
            with suppress(OSError):
                pipe.close()


def send(stream: IO[bytes], message: object) -> None:
    stream.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    stream.flush()
