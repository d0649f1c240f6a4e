"""Giving jobs to one worker process, and following them."""

from __future__ import annotations

import pickle
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from mddb.ingest.jobs import Job, Outcome, Probe, Watch, decoded
from mddb.ingest.workers.launch import launch, send
from mddb.ingest.workers.messages import READY, Kit, News, Surroundings, Unsendable


class Lost(Exception):
    """The worker has died or was killed."""


class Worker:
    def __init__(self, environment: dict[str, str]) -> None:
        self.kit: Kit | None = None
        self.watch: Watch | None = None
        """Of the job that it is lent for."""
        self.silence = 0.0
        """For how many seconds it has shown no progress, or has been idle."""
        self.has_hung = False
        self.has_worked = False
        self._is_ready = False
        try:
            self.process = launch(environment)
        except OSError as error:
            raise Unsendable(f"a worker process cannot be started ({error})") from error

    @property
    def is_alive(self) -> bool:
        return self.process.popen.poll() is None

    def equip(self, kit: Kit, environment: dict[str, str]) -> None:
        """Give it the steps of an ingest."""
        folder = None
        with suppress(OSError):  # It may have been removed.
            folder = str(Path.cwd())
        self.kit = None
        try:
            self._send(Surroundings(environment, sys.path, folder))
            self._send(kit)
            lines = self.process.replies  # Python itself may print something as it starts.
            self._is_ready = self._is_ready or any(each.endswith(READY) for each in lines)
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

    def _send(self, message: object) -> None:
        try:
            send(self.process.requests, message)
        except OSError:
            raise self._lost() from None

    def _receive(self) -> Any:
        try:
            return pickle.load(self.process.replies)
        except (EOFError, pickle.UnpicklingError, OSError):
            raise self._lost() from None

    def _lost(self) -> Lost:
        with suppress(subprocess.TimeoutExpired):
            self.process.popen.wait(1)
        self.process.kill()
        status = self.process.popen.wait()
        if self.has_hung and self.kit:
            return Lost(f"made no progress for {self.kit.timeout:g} seconds, and was stopped")
        if status == -9:
            return Lost("was killed, perhaps for want of memory")
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Lost(f"crashed ({how})")
