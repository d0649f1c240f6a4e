"""The worker processes of this process. They stay a while, so that the next ingest finds them."""

from __future__ import annotations

import atexit
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from mddb.ingest.jobs import Fault, Job, Outcome, Probe, Watch, encoded
from mddb.ingest.steps import STRUCTURE
from mddb.ingest.workers.launch import environment, settings
from mddb.ingest.workers.messages import Kit, Unsendable
from mddb.ingest.workers.worker import Lost, Worker

IDLE = 30.0
"""After so many seconds without a job, a worker gives its memory back."""
_TICK_SECONDS = 0.1


def supervised(
    kit: Kit,
    job: Job | Probe,
    watch: Watch | None = None,
    variables: dict[str, str] | None = None,
) -> Outcome:
    """Do a job in a worker that has these environment `variables`, or else one thread.

    If a step costs the worker its life, another goes on without that step.
    """
    watch, variables = watch or Watch(), variables or environment(1)
    fatal: list[Fault] = []
    notes: list[str] = []
    kept, is_suspect = None, False
    while True:
        watch.beat()
        watch.step = None
        with _POOL.lent(variables, watch, is_new=is_suspect) as worker:
            try:
                if worker.kit is None or worker.kit.id != kit.id:
                    worker.equip(kit, variables)
                outcome = worker.run(job, watch)
                break
            except (Lost, Unsendable) as error:
                worker.process.close()
                watch.beat()
                # What an earlier job left behind may be to blame, so a new worker has a try.
                is_suspect = worker.has_worked and not worker.has_hung
                if is_suspect:
                    continue
                if isinstance(error, Unsendable):
                    raise
                if isinstance(job, Probe) or watch.step in (None, STRUCTURE):
                    outcome = Outcome(faults=[Fault(None, f"reading it {error}", True)])
                    break
                fatal.append(Fault(watch.step, f"the step {watch.step} {error}", True))
        if watch.document and watch.document.origin:
            kept, digest = encoded(watch.document), watch.document.origin.digest
            stamped = job.file._replace(stamp=watch.document.origin.stamp)
            job = job._replace(file=stamped, stored=kept, digest=digest)
            notes += watch.notes
        job = job._replace(left_out=job.left_out | {str(watch.step)})
    outcome.document = outcome.document or kept
    outcome.faults += fatal
    outcome.notes = list(dict.fromkeys(notes + outcome.notes))
    return outcome


class _Pool:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._workers: list[Worker] = []
        self._is_guarded = False

    @contextmanager
    def lent(self, variables: dict[str, str], watch: Watch, *, is_new: bool) -> Iterator[Worker]:
        with self._lock:
            wanted = settings(variables)
            alike = (each for each in self._workers if each.process.settings == wanted)
            idle = (w for w in alike if not w.watch and w.is_alive)
            if is_new or not (worker := next(idle, None)):
                self._workers.append(worker := Worker(variables))
            worker.watch, worker.silence = watch, 0.0
            if not self._is_guarded:
                self._is_guarded = True
                threading.Thread(target=self._guard, name="mddb-workers", daemon=True).start()
        try:
            yield worker
        except BaseException:
            worker.process.close()
            raise
        finally:
            worker.silence, worker.watch = 0.0, None

    def _guard(self) -> None:
        """Time is counted in ticks, so that a computer's sleep does not pass for a hang."""
        while True:
            time.sleep(_TICK_SECONDS)
            with self._lock:
                for worker in list(self._workers):
                    worker.silence += _TICK_SECONDS
                    watch, kit = worker.watch, worker.kit
                    if watch is None:
                        if worker.silence > IDLE or not worker.is_alive:
                            self._workers.remove(worker)
                            worker.process.close()
                    elif watch.is_stopped:
                        worker.process.kill()
                    elif kit and kit.timeout and worker.silence > kit.timeout:
                        worker.has_hung = True
                        worker.process.kill()
                if not self._workers:
                    self._is_guarded = False
                    return

    def close(self) -> None:
        with self._lock:
            for worker in self._workers:
                worker.process.kill()
            while self._workers:
                self._workers.pop().process.close()

    def disown(self) -> None:
        for worker in self._workers:
            worker.process.disown()
        self._lock, self._workers, self._is_guarded = threading.Lock(), [], False


_POOL = _Pool()
atexit.register(_POOL.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_POOL.disown)
