"""One worker process, as its parent sees it."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from mddb.ingest.jobs import Job, Outcome, Probe, Watch, decoded
from mddb.ingest.workers.messages import READY, Kit, News, Surroundings, Unsendable, send

_READ_ONCE = ("MDDB_", "HF_", "OMP_", "OPENCV_", "CUDA_", "TESSDATA_", "XDG_", "HOME", "PATH")
"""Variables that a worker's libraries read when they load, so that a change needs a new worker."""
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "RAYON_NUM_THREADS")


class Lost(Exception):
    """The worker has died or was killed."""


def environment(threads: int) -> dict[str, str]:
    """For a worker with so many threads, unless the user has set another number."""
    count = os.environ.get(_THREAD_COUNTS[0]) or str(threads)
    return {**dict.fromkeys(_THREAD_COUNTS, count), **os.environ}


def settings(environment: dict[str, str]) -> dict[str, str]:
    return {name: each for name, each in environment.items() if name.startswith(_READ_ONCE)}


class Worker:
    def __init__(self, environment: dict[str, str]) -> None:
        self.settings = settings(environment)
        self.kit: Kit | None = None
        self.watch: Watch | None = None
        """Of the job that it is lent for."""
        self.silence = 0.0
        """For how many seconds it has shown no progress, or has been idle."""
        self.has_hung = False
        self.has_worked = False
        self._lifeline: IO[bytes] | None = None
        ends = os.pipe() if sys.platform == "linux" else ()
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("boot.py"), *map(str, ends[:1])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment,
                pass_fds=ends[:1],
                start_new_session=True,
            )
        except OSError as error:
            raise Unsendable(f"a worker process cannot be started ({error})") from error
        finally:
            if ends:
                os.close(ends[0])
                self._lifeline = os.fdopen(ends[1], "wb", 0)
        self._requests = cast("IO[bytes]", self._process.stdin)
        self._replies = cast("IO[bytes]", self._process.stdout)
        self._is_ready = False
        with suppress(OSError):  # It shows at the first reply.
            send(self._requests, sys.path)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def equip(self, kit: Kit, environment: dict[str, str]) -> None:
        """Give it the steps of an ingest."""
        folder = None
        with suppress(OSError):  # It may have been removed.
            folder = str(Path.cwd())
        self.kit = None
        try:
            self._send(Surroundings(environment, sys.path, folder))
            self._send(kit)
            # Python itself may print something as it starts.
            self._is_ready = self._is_ready or any(line.endswith(READY) for line in self._replies)
            if refusal := self._receive():
                raise refusal
        except Lost as error:
            raise Unsendable(f"a worker process {error} as it started") from error
        self.kit, self.silence = kit, 0.0

    def run(self, job: Job | Probe, watch: Watch) -> Outcome:
        self._send(job)
        while isinstance(reply := self._receive(), News):
            if reply.is_alive:
                self.silence = 0.0
            if reply.document:
                watch.document, watch.notes = decoded(reply.document), list(reply.notes)
            if reply.step and reply.step != watch.step:
                watch.begin(reply.step)
            watch.reach(reply.reached)
        self.has_worked = True
        return cast("Outcome", reply)

    def kill(self) -> None:
        """With the programs that it runs, such as Tesseract. Any thread may call this."""
        if self._process.returncode is None:
            with suppress(OSError):
                if sys.platform == "win32":
                    self._process.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        self._process.wait()
        for stream in filter(None, (self._requests, self._replies, self._lifeline)):
            with suppress(OSError):
                stream.close()

    def disown(self) -> None:
        """In a fork of the parent, whose copies of the pipes would keep the worker alive."""
        self._process.returncode = 0
        with Path(os.devnull).open("rb+") as nothing:
            for stream in filter(None, (self._requests, self._replies, self._lifeline)):
                with suppress(OSError, ValueError):
                    os.dup2(nothing.fileno(), stream.fileno(), inheritable=False)

    def _send(self, message: object) -> None:
        try:
            send(self._requests, message)
        except OSError:
            raise self._lost() from None

    def _receive(self) -> Any:
        try:
            return pickle.load(self._replies)
        except (EOFError, pickle.UnpicklingError, OSError):
            raise self._lost() from None

    def _lost(self) -> Lost:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.kill()
        status = self._process.wait()
        if self.has_hung and self.kit:
            return Lost(f"made no progress for {self.kit.timeout:g} seconds, and was stopped")
        if status == -9:
            return Lost("was killed, perhaps for want of memory")
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Lost(f"crashed ({how})")
