"""Ingesting files into a library: finding what is due, analysing it and storing it as it comes."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from mddb.errors import DocumentError, MddbError
from mddb.ingest.annotations import with_annotations
from mddb.ingest.markup_links import own_stamp, restamped
from mddb.ingest.progress import Meter, Progress, Task
from mddb.ingest.readers import RECORDING_SUFFIXES, UnknownKindError
from mddb.ingest.runner import Analysis, cause
from mddb.ingest.source import FileSource
from mddb.ingest.steps import STRUCTURE, Plan
from mddb.ingest.walk import Found, Problem, stamp, walk
from mddb.model.document import Document, Origin
from mddb.model.steps import Step

__all__ = ["Library", "Note", "Problem", "Progress", "Report", "ingest"]

_BATCH = 1000
_BATCH_SECONDS = 2.0
_AHEAD = 200
_TICK_SECONDS = 0.2


class Library(Protocol):
    """Where documents are kept. It is called only from the thread that called `ingest`."""

    @property
    def path(self) -> Path | None:
        """The database file, which is never opened as media."""

    def origins(self) -> dict[str, Origin]:
        """The origin of each document that has one, by uri."""

    def get(self, uri: str) -> Document | None:
        """A whole document, with its assets."""

    def held(self, uris: Sequence[str]) -> dict[str, Document]:
        """Those of some documents that it has, by uri."""

    def put(self, documents: Sequence[Document], *, are_normal: bool) -> None:
        """Store all of the documents, or raise `DocumentError` and store none."""


class Note(NamedTuple):
    """Something of a file that was left out."""

    path: str
    message: str


@dataclass(frozen=True, slots=True)
class Report:
    """What an ingest did. A file on which one step failed is both ingested and a failure."""

    ingested: int = 0
    unchanged: int = 0
    skipped: int = 0
    """Files of a kind that nothing reads."""
    failures: tuple[Problem, ...] = ()
    notes: tuple[Note, ...] = ()
    missing_models: tuple[str, ...] = ()
    """A message for each step that stays pending because its model could not be had."""
    seconds: float = 0.0

    @property
    def ok(self) -> bool:
        """Whether no file failed."""
        return not self.failures


def ingest(
    library: Library,
    paths: Iterable[str | os.PathLike[str]] | str | os.PathLike[str],
    *,
    available: Sequence[Step],
    steps: Iterable[str] | None = None,
    skip: Iterable[str] = (),
    jobs: int | None = None,
    progress: Callable[[Progress], None] | None = None,
    passwords: Sequence[str] = (),
) -> Report:
    """Bring the library up to date with the files under `paths`, `jobs` of them at a time.

    An interrupt stores what is finished, down to single steps of the files under way.
    """
    began = time.monotonic()
    if jobs is not None and jobs < 1:
        raise MddbError(f"jobs must be 1 or more, not {jobs}")
    run = _Run(library, Plan(available, steps, skip), passwords)
    due = run.find([paths] if isinstance(paths, str | os.PathLike) else paths)
    run.analyse(due, jobs or 2, progress)
    return Report(
        run.ingested,
        run.unchanged,
        run.skipped,
        tuple(sorted(run.failures)),
        tuple(sorted(run.notes)),
        tuple(f"the step {step} did not run: {why}" for step, why in run.lacking.items()),
        time.monotonic() - began,
    )


class _Stopped(BaseException):
    """Ends an analysis from within its next read, past any step's own `except Exception`."""


class _Job(NamedTuple):
    file: Found
    source: FileSource
    analysis: Analysis


class _Run:
    def __init__(self, library: Library, plan: Plan, passwords: Sequence[str]) -> None:
        self._library, self._plan, self._passwords = library, plan, passwords
        self._origins = library.origins()
        self._stop = threading.Event()
        self._batch: list[Document] = []
        self._folders: list[str] = []
        self.ingested = self.unchanged = self.skipped = 0
        self.failures: list[Problem] = []
        self.notes: list[Note] = []
        self.lacking: dict[str, str] = {}

    def find(self, paths: Iterable[str | os.PathLike[str]]) -> list[Found]:
        """The files that need work, judged without opening any."""
        due = []
        paths = list(paths)
        self._folders = [os.path.realpath(each) for each in paths if Path(each).is_dir()]
        for each in map(self._restamped, walk(paths, self._library.path)):
            if isinstance(each, Problem):
                self.failures.append(Problem(_printable(each.path), each.cause))
            elif self._due(each):
                due.append(each)
            elif (origin := self._origins.get(each.path)) and origin.stamp == each.stamp:
                self.unchanged += 1
            else:
                self.skipped += 1
                self.notes.append(Note(_printable(each.path), f"it needs the step {STRUCTURE}"))
        return due

    def analyse(
        self, files: list[Found], jobs: int, progress: Callable[[Progress], None] | None
    ) -> None:
        tasks = [Task(f.path, _footage(f.path) if progress else 0, self._due(f)) for f in files]
        meter = Meter(tasks, jobs)
        waiting = list(zip(files, tasks, strict=True))[::-1]
        running: dict[Future[None], _Job] = {}
        stored = shown = time.monotonic()
        with ThreadPoolExecutor(jobs, "mddb-ingest") as pool:
            try:
                while waiting or running:
                    while waiting and len(running) < jobs + self._ahead(waiting[-1][0], jobs):
                        file, task = waiting.pop()
                        if job := self._job(file, task):
                            running[pool.submit(self._work, job, task, meter)] = job
                        else:
                            self.unchanged += 1
                            meter.finish(task)
                    for future in wait(running, _TICK_SECONDS, FIRST_COMPLETED).done:
                        self._collect(running.pop(future), future.exception())
                    now = time.monotonic()
                    if len(self._batch) >= _BATCH or now - stored >= _BATCH_SECONDS:
                        self._store()
                        stored = time.monotonic()
                    if progress and now - shown >= _TICK_SECONDS:
                        progress(meter.progress())
                        shown = now
            finally:
                self._stop.set()
                for job in running.values():
                    if job.analysis.document and not _changed(job.file):
                        self._batch.append(job.analysis.document)
                self._store()
        if progress and files:
            progress(meter.progress())

    def _ahead(self, file: Found, jobs: int) -> int:
        """How many files may wait, so that the workers go on while this thread stores.

        A known file waits with its stored document, which takes memory.
        """
        return jobs if file.path in self._origins else _AHEAD

    def _restamped(self, file: Found | Problem) -> Found | Problem:
        """A web page has changed if a file that it embeds has."""
        if isinstance(file, Found) and (origin := self._origins.get(file.path)):
            return file._replace(
                stamp=restamped(file.path, file.stamp, origin.stamp, self._folders)
            )
        return file

    def _due(self, file: Found) -> list[str]:
        return self._plan.due(self._origins.get(file.path), file.stamp, list(self.lacking))

    def _job(self, file: Found, task: Task) -> _Job | None:
        if not self._due(file):
            return None

        def reached(seconds: float) -> None:
            self._check()
            task.reached = seconds

        source = FileSource(file.path, file.companions, reached, self._folders, self._passwords)
        stored = self._library.get(file.path) if file.path in self._origins else None
        return _Job(file, source, Analysis(self._plan, source, file.stamp, stored))

    def _work(self, job: _Job, task: Task, meter: Meter) -> None:
        def begun(step: str) -> None:
            self._check()
            meter.begin(task, step)

        try:
            if _printable(job.file.path) != job.file.path and job.source.reader:
                raise MddbError("its name is not valid UTF-8, so it cannot be stored; rename it")
            job.analysis.run(self.lacking, begun)
        finally:
            meter.finish(task)

    def _check(self) -> None:
        if self._stop.is_set():
            raise _Stopped

    def _collect(self, job: _Job, error: BaseException | None) -> None:
        path, analysis = _printable(job.file.path), job.analysis
        if isinstance(error, UnknownKindError) and job.file.path not in self._origins:
            self.skipped += 1
            if job.file.named:
                self.notes.append(Note(path, f"skipped: {error}"))
        elif isinstance(error, Exception):
            self.failures.append(Problem(path, cause(error)))
        elif _changed(job.file):
            self.failures.append(Problem(path, "it changed while it was being read"))
        else:
            self.failures += [Problem(path, each) for each in analysis.failures]
            self.notes += [Note(path, _printable(each)) for each in job.source.notes]
            if analysis.document:
                self._batch.append(analysis.document)
            elif not analysis.failures:
                self.unchanged += 1
            if error:
                raise error

    def _store(self) -> None:
        """Annotations are read only now, as users may have added some during the analysis."""
        documents, held = [], self._library.held([each.uri for each in self._batch])
        for each in self._batch:
            stored = held.get(each.uri)
            documents.append(with_annotations(each, stored, self._plan.needs) if stored else each)
        self._batch = []
        self._put(documents)

    def _put(self, documents: list[Document]) -> None:
        try:
            if documents:
                self._library.put(documents, are_normal=True)
            self.ingested += len(documents)
        except DocumentError as error:
            if len(documents) == 1:
                self.failures.append(Problem(documents[0].uri, str(error)))
                return
            for each in documents:
                self._put([each])


def _changed(file: Found) -> bool:
    try:
        return stamp(file.path, file.companions) != own_stamp(file.stamp)
    except OSError:
        return True


def _footage(path: str) -> float:
    """Roughly how many seconds a file plays, to estimate the time left."""
    if Path(path).suffix.lower() not in RECORDING_SUFFIXES:
        return 0.0
    from mddb.perception.container import declared_duration

    return declared_duration(Path(path)) or 0.0


def _printable(text: str) -> str:
    """A file's name with any bytes that are not UTF-8 spelt out."""
    return os.fsencode(text).decode(errors="backslashreplace")
