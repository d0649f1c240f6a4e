"""The files that need work, on their way through a crew to the writer."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing
from queue import Empty, SimpleQueue

from mddb.database.ingestion.contents import Contents
from mddb.database.ingestion.crew import Crew
from mddb.database.ingestion.intake import Intake, warm_up
from mddb.database.ingestion.ledger import Ledger
from mddb.database.ingestion.report import Note
from mddb.database.ingestion.scan import Scan
from mddb.database.library import Library
from mddb.ingest.companions import SUBTITLE_SUFFIXES
from mddb.ingest.jobs import Fault, Job, Outcome, Probe, Watch, encoded
from mddb.ingest.progress import Meter, Progress, Task
from mddb.ingest.readers import RECORDING_SUFFIXES
from mddb.ingest.stamps import own_stamp, size_of, stamp
from mddb.ingest.steps import STRUCTURE, Plan
from mddb.ingest.walk import Found, printable
from mddb.model.document import Document, Origin

_TICK_SECONDS = 0.2
_CHECKPOINT_SECONDS = 60.0
_AHEAD, _AHEAD_BYTES = 256, 32_000_000
"""So many small files may wait, so that the workers go on while this thread stores."""


class Run:
    def __init__(
        self,
        library: Library,
        plan: Plan,
        scan: Scan,
        ledger: Ledger,
        progress: Callable[[Progress], None] | None,
    ) -> None:
        self._library, self._scan, self._ledger, self._progress = library, scan, ledger, progress
        self._contents = Contents(library, plan, scan)
        self._intake = Intake(library, plan.needs, ledger, self._stored)
        self._running: dict[Future[Outcome], tuple[Job | Probe, Watch]] = {}
        self._checkpoints: dict[Watch, Document] = {}
        self._began = self._shown = self._checked = time.monotonic()
        self._meter: Meter | None = None
        self._copied: set[str] = set()
        self.ingested: set[str] = set()
        self.unchanged = 0
        self.unready: list[str] = []
        """Files that were passed over because the step `structure` was."""
        self.moved: list[tuple[str, str]] = []
        self.notes: list[Note] = []
        self.lacking: dict[str, str] = {}

    @property
    def duplicates(self) -> int:
        return len(self._copied & self.ingested)

    def work(self, crew: Crew) -> None:
        """An interrupt stores what is finished, down to single steps of the files under way."""
        footage = self._probe(crew)
        self.moved = self._contents.relink()
        arrived = {new for _, new in self.moved}
        tasks: dict[Found, Task] = {}
        for file in self._scan.files:
            if due := self._due(file, tell=True):
                tasks[file] = Task(file.path, footage.get(file.path, 0.0), due)
            elif file.path not in arrived and not self._ledger.barred(file):
                self._pass(file)
        self._meter = Meter(list(tasks.values()), crew.size)
        firsts = {self._contents.digests.get(f.path) or f.path: f for f in reversed(tasks)}
        leaders = set(firsts.values())
        try:
            for is_leading in True, False:  # Duplicates wait for the findings of the first.
                turn = {f: task for f, task in tasks.items() if (f in leaders) == is_leading}
                self._analyse(crew, turn, self._meter)
                self._intake.store()
        finally:
            self._checkpoint()
            self._intake.store()
        if self._progress and tasks:
            self._progress(self._meter.progress())

    def _probe(self, crew: Crew) -> dict[str, float]:
        """Identify the files that may be moved or duplicates. Give the recordings' lengths."""
        probes, footage = [], {}
        for file in self._scan.files:
            plays = os.path.splitext(file.path)[1].lower() in RECORDING_SUFFIXES  # noqa: PTH122
            measure = bool(self._progress and plays and self._due(file))
            probe = Probe(file, file.path in self._contents.unidentified, measure)
            if (probe.identify or measure) and STRUCTURE not in self._ledger.barred(file):
                probes.append((probe, Watch()))
        settled = set()
        with closing(self._outcomes(crew, probes)) as outcomes:
            for job, outcome in outcomes:
                file, footage[job.file.path] = job.file, outcome.footage
                is_other = outcome.unknown and not self._scan.origins.get(file.path)
                if is_other or any(each.is_fatal for each in outcome.faults):
                    self._collect(Job(file, steps=(STRUCTURE,)), outcome)
                    settled.add(file)
                elif outcome.digest and not _has_changed(file):
                    self._contents.digests[file.path] = outcome.digest
        self._scan.files = [each for each in self._scan.files if each not in settled]
        return footage

    def _analyse(self, crew: Crew, tasks: dict[Found, Task], meter: Meter) -> None:
        by_path = {file.path: task for file, task in tasks.items()}

        def jobs() -> Iterator[tuple[Job, Watch]]:
            for file, task in tasks.items():
                if job := self._job(file):
                    yield job, meter.watch(task)
                else:
                    meter.finish(task)
                    self._tick()

        with closing(self._outcomes(crew, jobs())) as outcomes:
            for job, outcome in outcomes:
                assert isinstance(job, Job)
                meter.finish(by_path[job.file.path], outcome.seconds)
                self._collect(job, outcome)

    def _outcomes(
        self, crew: Crew, jobs: Iterable[tuple[Job | Probe, Watch]]
    ) -> Generator[tuple[Job | Probe, Outcome], None, None]:
        """As they come. Closing it stops the jobs under way."""
        waiting, running, ahead = iter(jobs), self._running, 0
        done: SimpleQueue[Future[Outcome]] = SimpleQueue()
        try:
            while True:
                while len(running) < 2 * crew.size or (
                    len(running) < _AHEAD and ahead < _AHEAD_BYTES
                ):
                    if (pair := next(waiting, None)) is None:
                        break
                    running[future := crew.submit(*pair)] = pair
                    future.add_done_callback(done.put)
                    ahead += _weight(pair[0])
                if not running:
                    return
                if self._meter and done.empty():  # Not during probes, which are soon over.
                    warm_up()
                try:
                    future = done.get(timeout=_TICK_SECONDS)
                except Empty:
                    pass
                else:
                    outcome, (job, watch) = crew.outcome(future), running.pop(future)
                    self._checkpoints.pop(watch, None)
                    ahead -= _weight(job)
                    yield job, outcome
                self._tick()
        finally:
            for future, (_, watch) in running.items():
                watch.is_stopped = True
                future.cancel()

    def _tick(self) -> None:
        now = time.monotonic()
        if now - self._checked >= _CHECKPOINT_SECONDS:
            self._checked = now
            self._checkpoint()
        self._intake.store_if_due()
        if self._progress and now - self._shown >= _TICK_SECONDS:
            self._shown = now
            if self._meter:
                self._progress(self._meter.progress())
            elif first := next(iter(self._running.values()), None):
                total, path = len(self._scan.files), first[0].file.path
                self._progress(Progress(0, total, 0, 0, now - self._began, None, 0, path, "survey"))

    def _checkpoint(self) -> None:
        """Store the finished steps of the files under way."""
        for future, (job, watch) in self._running.items():
            is_done = future.done() and not future.cancelled() and not future.exception()
            new = watch.document if watch.document is not self._checkpoints.get(watch) else None
            document = future.result().document if is_done else new and encoded(new)
            if document and not _has_changed(job.file):
                self._intake.add(job.file.path, document)
            if new:
                self._checkpoints[watch] = new

    def _due(self, file: Found, *, tell: bool = False) -> list[str]:
        barred = self._ledger.barred(file)
        for step in barred.keys() & self._scan.due(file) if tell and barred else ():
            hint = "not tried again until the file changes or you ask for a retry"
            self._ledger.tell(file.path, f"{barred[step]} ({hint})")
        return self._scan.due(file, {*barred, *self.lacking})

    def _pass(self, file: Found) -> None:
        """A file on which no step can run."""
        origin = self._scan.origins.get(file.path)
        if origin and origin.stamp == file.stamp:
            self.unchanged += 1
        else:
            self.unready.append(file.path)
            self.notes.append(Note(printable(file.path), f"it needs the step {STRUCTURE}"))

    def _job(self, file: Found) -> Job | None:
        if not (due := self._due(file)):
            self.unchanged += 1
            return None
        if stored := self._contents.copy(file):
            assert stored.origin
            self._copied.add(file.path)
            self._ledger.settle(file.path, [each for each in due if each in stored.origin.steps])
            self._intake.add(file.path, encoded(stored))
            file = file._replace(stamp=stored.origin.stamp)
            self._scan.origins[file.path] = stored.origin
            if not self._due(file):
                return None
        elif self._scan.origins.get(file.path):
            stored = self._library.get(file.path)
        return Job(
            file,
            encoded(stored) if stored else None,
            self._contents.digests.get(file.path, ""),
            self._scan.volume(os.path.dirname(file.path)),  # noqa: PTH120
            frozenset(self._ledger.barred(file)),
            tuple(self._due(file)),
        )

    def _collect(self, job: Job, outcome: Outcome) -> None:
        file, faults = job.file, outcome.faults
        self.lacking |= outcome.lacking
        if outcome.unknown and not job.stored:
            self._skip(file, outcome.unknown)
        elif outcome.unknown:
            faults = [Fault(None, outcome.unknown)]
        elif (outcome.document or not faults) and _has_changed(file):
            faults, outcome.document = [Fault(None, "it changed while it was being read")], None
        else:
            self.notes += [Note(printable(file.path), printable(each)) for each in outcome.notes]
            self.unchanged += not (outcome.document or faults or file.path in self._copied)
        self._ledger.settle(file.path, job.steps, faults, file.stamp)
        if outcome.document:
            self._intake.add(file.path, outcome.document)

    def _skip(self, file: Found, why: str) -> None:
        """A file of a kind that nothing reads. Subtitles without a recording get a note."""
        self._scan.skipped[file.path] = file.stamp
        for path in (file.path, *file.companions):
            if path.lower().endswith(SUBTITLE_SUFFIXES):
                told = "skipped: no recording beside it has its name, as a.mp4 has for a.en.srt"
                self.notes.append(Note(printable(path), told))
            elif file.named:
                self.notes.append(Note(printable(path), f"skipped: {why}"))

    def _stored(self, uri: str, origin: Origin) -> None:
        self.ingested.add(uri)
        if uri in self._contents.digests:
            self._contents.offer(uri, origin)


def _weight(job: Job | Probe) -> int:
    """What a job and its outcome take of memory grows with its file."""
    return size_of(job.file.stamp) + (len(job.stored or b"") if isinstance(job, Job) else 0)


def _has_changed(file: Found) -> bool:
    try:
        return stamp(file.path, file.companions) != own_stamp(file.stamp)
    except OSError:
        return True
