"""Ingesting files into a library: finding what is due, analysing it and storing it as it comes."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack

from mddb.database.ingestion.crew import Local, Remote, connected
from mddb.database.ingestion.ledger import Ledger
from mddb.database.ingestion.report import Note, Report
from mddb.database.ingestion.run import Run
from mddb.database.ingestion.scan import Scan
from mddb.database.library import Library
from mddb.errors import MddbError, UsageError
from mddb.ingest.jobs import Bench, Fault
from mddb.ingest.progress import Progress
from mddb.ingest.stamps import size_of
from mddb.ingest.steps import STRUCTURE, Plan
from mddb.ingest.walk import Problem, printable

__all__ = ["Note", "Problem", "Progress", "Report", "ingest"]


def ingest(
    library: Library,
    paths: Iterable[str | os.PathLike[str]],
    plan: Plan,
    *,
    jobs: int | None,
    executor: Executor | str | None,
    timeout: float | None,
    retry: bool,
    prune: bool,
    progress: Callable[[Progress], None] | None,
    passwords: Sequence[str],
) -> Report:
    """Bring the library up to date with the files under `paths`, as `Database.ingest` tells."""
    began = time.monotonic()
    _check(jobs, executor, timeout)
    # Never the failures' own paths: a database from someone else could list any of the user's.
    if not (paths := list(paths)) and retry:
        raise UsageError("a retry needs the paths to try again; SHOW FAILURES lists what failed")
    ledger = Ledger(library.store, retry=retry)
    scan = Scan(library.store, plan, paths, retry=retry)
    _settle_the_rest(ledger, scan, plan)
    run = Run(library, plan, scan, ledger, progress)
    if scan.files:
        bench = Bench(plan, scan.folders, passwords)
        with ExitStack() as stack:
            stack.callback(scan.remember_skipped)
            if executor is None:
                crew = Local(bench, jobs, timeout, [size_of(each.stamp) for each in scan.files])
                stack.enter_context(crew.threads)
                run.work(crew)
                if crew.refusal:
                    told = f"{crew.refusal}, so files were analysed one by one in this process"
                    run.notes.append(Note("workers", told))
            else:
                if isinstance(executor, str):
                    executor = stack.enter_context(connected(executor))
                run.work(Remote(executor, bench, jobs, timeout))
    ledger.store()
    missing, offline = scan.absent(scan.stamps)
    if prune and missing:
        library.remove(missing)
    return Report(
        len(run.ingested),
        scan.unchanged + run.unchanged,
        tuple(map(printable, sorted([*scan.skipped, *run.unready]))),
        tuple(sorted(ledger.problems)),
        tuple(sorted(run.notes)),
        tuple(f"the step {step} did not run: {why}" for step, why in run.lacking.items()),
        run.duplicates,
        tuple(run.moved),
        missing=() if prune else tuple(missing),
        offline=tuple(offline),
        removed=tuple(missing) if prune else (),
        seconds=time.monotonic() - began,
    )


def _check(jobs: int | None, executor: object, timeout: float | None) -> None:
    if jobs is not None and jobs < 0:
        raise MddbError(f"jobs must be 0 or more, not {jobs}")
    if timeout is not None and not timeout > 0:
        raise MddbError(f"timeout must be a number of seconds or None, not {timeout}")
    if not (executor is None or isinstance(executor, str) or hasattr(executor, "submit")):
        raise MddbError("an executor is a Dask client, its scheduler's address or an Executor")


def _settle_the_rest(ledger: Ledger, scan: Scan, plan: Plan) -> None:
    """The failures of the paths on which no job will run."""
    pending = {printable(each.path) for group in (scan.files, scan.problems) for each in group}
    rest = [each for each in ledger.kept if each not in pending and scan.covers(each)]
    missing, offline = map(set, scan.absent(rest))
    for path in set(rest) - offline:
        ledger.settle(path, [STRUCTURE] if path in missing else plan.wanted - {STRUCTURE})
    for path, cause in scan.problems:
        if os.path.lexists(path):
            ledger.settle(path, (), [Fault(None, cause)])
        else:  # A slip of the keys is no failure of the library's.
            ledger.tell(path, cause)
