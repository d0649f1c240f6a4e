"""How far an ingest has come, and how long it has to go."""

from __future__ import annotations

import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from mddb.ingest.jobs import Watch
from mddb.ingest.steps import STRUCTURE


@dataclass(frozen=True, slots=True)
class Progress:
    """A moment in an ingest. It counts only the files that need work."""

    files_done: int
    files_total: int
    footage_done: float
    """Seconds of video and sound analysed, with the part done of the files under way."""
    footage_total: float
    elapsed: float
    seconds_left: float | None
    """`None` until there is something to go by."""
    fraction: float
    """The share of the work that is done. It never falls."""
    path: str | None = None
    """The file that has been under way longest, and its `step`."""
    step: str | None = None

    @property
    def rate(self) -> str:
        """The speed so far in words, such as "2.5x real time" or "12.0 files/s"."""
        if self.elapsed <= 0:
            return ""
        if self.footage_done > self.files_done:
            return f"{self.footage_done / self.elapsed:.1f}x real time"
        rate = self.files_done / self.elapsed
        return f"{1 / rate:.1f} s/file" if 0 < rate < 1 else f"{rate:.1f} files/s"


@dataclass(slots=True, eq=False)
class Task:
    """The work on one file. A photo counts as one second."""

    path: str
    footage: float
    steps: list[str]
    step: str | None = None
    reached: float = 0.0
    since: float = 0.0
    credited: float = 0.0

    @property
    def size(self) -> float:
        return self.footage or 1.0


class Meter:
    """Estimates from each step's speed so far, on footage and on photos apart. Thread-safe."""

    def __init__(self, tasks: Sequence[Task], jobs: int) -> None:
        self._jobs = jobs
        self._began = time.monotonic()
        self._lock = threading.Lock()
        self._total, self._footage = len(tasks), sum(task.footage for task in tasks)
        self._done, self._footage_done, self._fraction = 0, 0.0, 0.0
        self._running: dict[Task, float] = {}
        self._left: dict[tuple[str, bool], float] = defaultdict(float)
        self._worked: dict[tuple[str, bool], float] = defaultdict(float)
        self._spent: dict[tuple[str, bool], float] = defaultdict(float)
        for task in tasks:
            for step in task.steps:
                self._left[step, task.footage > 0] += task.size

    def begin(self, task: Task, step: str | None) -> None:
        """A task goes on to a step."""
        with self._lock:
            self._running.setdefault(task, time.monotonic())
            self._credit(task, task.size)
            if task.step in task.steps:
                task.steps.remove(task.step)
            task.step, task.reached, task.credited, task.since = step, 0, 0, time.monotonic()

    def watch(self, task: Task) -> Watch:
        """What follows a task's job, and tells this meter."""
        return _Metered(self, task)

    def finish(self, task: Task, seconds: float = 0.0) -> None:
        """Of a task that ran out of sight, on a cluster, only its `seconds` are known."""
        was_unseen = task.step is None and seconds > 0
        self.begin(task, None)
        with self._lock:
            for step in task.steps:
                self._left[key := (step, task.footage > 0)] -= task.size
                if was_unseen:
                    self._worked[key] += task.size
                    self._spent[key] += seconds / len(task.steps)
            del self._running[task]
            self._done += 1
            self._footage_done += task.footage

    def progress(self) -> Progress:
        with self._lock:
            now = time.monotonic()
            footage = self._footage_done
            own = []
            for task, began in self._running.items():
                if (reached := min(task.reached, task.footage)) > task.credited:
                    self._credit(task, reached)
                sizes = [task.size - task.credited * (step == task.step) for step in task.steps]
                costs = [self._cost((step, task.footage > 0)) for step in task.steps]
                own.append(sum(size * cost for size, cost in zip(sizes, costs, strict=True)))
                footage += task.footage * (now - began) / (now - began + own[-1] + 1e-9)
            work = sum(max(0.0, size) * self._cost(key) for key, size in self._left.items())
            left = max([work / max(1, min(self._jobs, self._total - self._done)), *own])
            elapsed = now - self._began
            known = bool(self._worked) or self._done == self._total
            if known:
                share = 1.0 if self._done == self._total else elapsed / (elapsed + left + 1e-9)
                self._fraction = max(self._fraction, share)
            oldest = next(iter(self._running), None)
            return Progress(
                self._done,
                self._total,
                footage,
                self._footage,
                elapsed,
                left if known else None,
                self._fraction,
                oldest.path if oldest else None,
                oldest.step if oldest else None,
            )

    def _credit(self, task: Task, reached: float) -> None:
        if task.step is not None and task.step in task.steps:
            key, now = (task.step, task.footage > 0), time.monotonic()
            self._left[key] -= reached - task.credited
            self._worked[key] += reached - task.credited
            self._spent[key] += now - task.since
            task.credited, task.since = reached, now

    def _cost(self, key: tuple[str, bool]) -> float:
        """The seconds that a step takes for a second of footage or a photo: at first, a guess."""
        guess, weight = 0.02 if key[0] == STRUCTURE else 0.25, 2.0
        return (guess * weight + self._spent.get(key, 0)) / (weight + self._worked.get(key, 0))


class _Metered(Watch):
    def __init__(self, meter: Meter, task: Task) -> None:
        super().__init__()
        self._meter, self._task = meter, task

    def begin(self, step: str) -> None:
        super().begin(step)
        self._meter.begin(self._task, step)

    def reach(self, seconds: float) -> None:
        super().reach(seconds)
        self._task.reached = seconds
