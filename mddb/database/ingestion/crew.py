"""Where jobs run: in worker processes, in this process, or wherever an executor sends them."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, Protocol, cast

from mddb.errors import MddbError
from mddb.ingest.jobs import Bench, Fault, Job, Outcome, Probe, Watch
from mddb.ingest.workers.launch import environment
from mddb.ingest.workers.messages import Kit, Unsendable
from mddb.ingest.workers.pool import supervised
from mddb.perception.cores import all_cores

_WORKER_BYTES = 3 * 2**30
"""What to allow for a worker with all the built-in models."""
_MOST_JOBS = 16
_CONNECT_SECONDS = 15


class Crew(Protocol):
    size: int
    """How many jobs run at once."""

    def submit(self, job: Job | Probe, watch: Watch) -> Future[Outcome]: ...

    def outcome(self, future: Future[Outcome]) -> Outcome: ...


class Local:
    """A thread for each worker process, to wait on it."""

    def __init__(
        self, bench: Bench, jobs: int | None, timeout: float | None, sizes: Sequence[int]
    ) -> None:
        self._bench, self._turn = bench, threading.Lock()
        self.size = max(1, min(_default_jobs() if jobs is None else jobs, len(sizes)))
        self.threads = ThreadPoolExecutor(self.size, "mddb-ingest")
        # One long film among some photos is soon left alone, and should have all the cores.
        busy = max(1, min(self.size, round(sum(sizes) / max(1, *sizes))))
        self._variables = environment(max(1, all_cores() // busy))
        self._kit: Kit | None = None
        self.refusal = ""
        """Why the steps run in this process, though workers were wanted."""
        if jobs != 0:
            with self._fallback():
                self._kit = Kit.of(bench, timeout)

    def submit(self, job: Job | Probe, watch: Watch) -> Future[Outcome]:
        return self.threads.submit(self._run, job, watch)

    def outcome(self, future: Future[Outcome]) -> Outcome:
        return future.result()

    def _run(self, job: Job | Probe, watch: Watch) -> Outcome:
        if kit := self._kit:
            with self._fallback():
                return supervised(kit, job, watch, self._variables)
        with self._turn:  # A user's step need not be safe among threads.
            return self._bench.run(job, watch)

    @contextmanager
    def _fallback(self) -> Iterator[None]:
        try:
            yield
        except Unsendable as error:
            self._kit, self.refusal = None, str(error)


class Remote:
    """Each task of an executor hands its job to a worker process on the task's machine, so a
    file that crashes or hangs a decoder does the executor's own workers no harm.
    """

    def __init__(
        self, executor: Any, bench: Bench, jobs: int | None, timeout: float | None
    ) -> None:
        self._kit: Any = Kit.of(bench, timeout)
        self.size = jobs or all_cores()
        if hasattr(executor, "get_executor"):
            self.size = jobs or max(1, sum(executor.nthreads().values()))
            # Sent once, however large its models, and made again if its holder dies.
            self._kit = executor.submit(_Parcel(self._kit), pure=False)
            executor = executor.get_executor(pure=False)
        self._executor: Executor = executor

    def submit(self, job: Job | Probe, watch: Watch) -> Future[Outcome]:
        with _of_executor():
            return self._executor.submit(_Parcel(job), self._kit)

    def outcome(self, future: Future[Outcome]) -> Outcome:
        with _of_executor():
            if type(future.exception()).__name__ == "KilledWorker":
                return Outcome(faults=[Fault(None, "each cluster worker that took it died", True)])
            return future.result()


class _Parcel:
    """A task with its argument inside, as Dask would take tuples apart to look for keys."""

    def __init__(self, content: Any) -> None:
        self._content = content

    def __call__(self, kit: Kit | None = None) -> Any:
        return self._content if kit is None else supervised(kit, self._content)


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the Dask scheduler at an address."""
    try:
        from distributed import Client
    except ImportError:
        raise MddbError('a cluster needs Dask: pip install "mddb[cluster]"') from None
    try:
        client = cast(Any, Client)(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MddbError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise MddbError(f"the cluster has no worker; run: dask worker {address}") from None
        yield client


@contextmanager
def _of_executor() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise MddbError(
            f"the cluster cannot go on: {error or type(error).__name__}. What was finished is "
            "stored. Each worker needs the same mddb, and the modules of your own steps"
        ) from error


def _default_jobs() -> int:
    fitting = 4
    with suppress(AttributeError, ValueError, OSError):
        fitting = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // _WORKER_BYTES
    return max(1, min(all_cores(), fitting, _MOST_JOBS))
