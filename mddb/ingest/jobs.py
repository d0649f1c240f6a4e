"""The work on one file, as values that can go to another process and come back."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from mddb.errors import MddbError
from mddb.ingest.content import check_size, digest
from mddb.ingest.readers import UnknownKindError
from mddb.ingest.runner import Analysis, cause
from mddb.ingest.source import FileSource
from mddb.ingest.steps import Plan
from mddb.ingest.walk import Found, printable
from mddb.model.document import Document


class Probe(NamedTuple):
    """A look at a file before its analysis: for its digest, for how long it plays, or both."""

    file: Found
    identify: bool
    measure: bool


class Job(NamedTuple):
    """The steps that are due on a file, but for those that are `left_out`."""

    file: Found
    stored: bytes | None = None
    """Its document so far, as JSON."""
    digest: str = ""
    volume: str = ""
    left_out: frozenset[str] = frozenset()
    steps: tuple[str, ...] = ()
    """Those that are expected to run."""


class Fault(NamedTuple):
    step: str | None
    cause: str
    is_fatal: bool = False
    """Whether it cost a worker its life."""


@dataclass(slots=True)
class Outcome:
    document: bytes | None = None
    """As JSON, if there is anything new to store."""
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    lacking: dict[str, str] = field(default_factory=dict)
    """Why the model of each of some steps cannot be had."""
    unknown: str = ""
    """What to say of a file of a kind that nothing reads."""
    digest: str = ""
    footage: float = 0.0
    seconds: float = 0.0


class Stopped(BaseException):
    """Ends an analysis from within its next read, past any step's own `except Exception`."""


class Watch:
    """How far a job has come, for another thread to see."""

    def __init__(self) -> None:
        self.step: str | None = None
        self.reached = 0.0
        self.beats = 0
        """Rises with every sign of life."""
        self.document: Document | None = None
        """With the steps that are finished, if any is."""
        self.notes: list[str] = []
        self.is_stopped = False

    def begin(self, step: str) -> None:
        self.step = step
        self.reach(0.0)

    def reach(self, seconds: float) -> None:
        self.reached = seconds
        self.beat()

    def beat(self) -> None:
        if self.is_stopped:
            raise Stopped
        self.beats += 1


class Bench:
    """Does the jobs of one ingest, in whatever process it is made."""

    def __init__(self, plan: Plan, folders: Sequence[str], passwords: Sequence[str]) -> None:
        self.plan, self.folders, self.passwords = plan, folders, passwords
        self._lacking: dict[str, str] = {}

    def run(self, job: Job | Probe, watch: Watch) -> Outcome:
        began, outcome, file = time.monotonic(), Outcome(), job.file
        source = FileSource(file.path, file.companions, watch.reach, self.folders, self.passwords)
        watch.notes = source.notes
        try:
            check_size(source)
            if printable(file.path) != file.path and source.reader:
                raise MddbError("its name is not valid UTF-8, so it cannot be stored; rename it")
            if isinstance(job, Job):
                self._analyse(job, source, watch, outcome)
            else:
                _probe(job, source, watch, outcome)
        except UnknownKindError as error:
            outcome.unknown = str(error)
        except Exception as error:
            outcome.faults = [Fault(None, cause(error))]
        outcome.seconds = time.monotonic() - began
        return outcome

    def _analyse(self, job: Job, source: FileSource, watch: Watch, outcome: Outcome) -> None:
        stored = decoded(job.stored) if job.stored else None
        analysis = Analysis(self.plan, source, job.file.stamp, stored)
        summed = job.digest
        for document in analysis.run(self._lacking, job.left_out, watch.begin):
            assert document.origin
            # Not before the first step, so that a file that is broken is refused at once.
            summed = summed or digest(source, watch.beat)
            origin = replace(document.origin, digest=summed, volume=job.volume)
            watch.document = replace(document, origin=origin)
        outcome.document = encoded(watch.document) if watch.document else None
        outcome.faults = [Fault(*each) for each in analysis.failures.items()]
        outcome.notes, outcome.lacking = source.notes, dict(self._lacking)


def _probe(probe: Probe, source: FileSource, watch: Watch, outcome: Outcome) -> None:
    if probe.measure:
        from mddb.perception.media.container import declared_duration

        outcome.footage = declared_duration(Path(probe.file.path)) or 0.0
    if probe.identify and source.reader:  # What nothing reads is not worth its digest.
        outcome.digest = digest(source, watch.beat)


encoded = msgspec.json.encode
decoded = msgspec.json.Decoder(Document).decode
