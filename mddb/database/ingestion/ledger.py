"""The failures of one ingest, beside those that the database has kept."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, datetime

from mddb.ingest.jobs import Fault
from mddb.ingest.stamps import own_stamp
from mddb.ingest.steps import STRUCTURE
from mddb.ingest.walk import Found, Problem, printable
from mddb.storage.failures import Failure, stored_failures
from mddb.storage.store import Store


class Ledger:
    """What failed is tried again by each ingest, unless it crashed or hung a worker: that takes
    long and ends the same way, so it waits for `retry` or for the file to change.
    """

    def __init__(self, store: Store, *, retry: bool) -> None:
        self._store, self._retry = store, retry
        self.kept: dict[str, list[Failure]] = defaultdict(list)
        for each in stored_failures(store):
            self.kept[each.path].append(each)
        self.problems: list[Problem] = []
        self._changed: set[str] = set()

    def barred(self, file: Found) -> dict[str, str]:
        """The steps that are not to be tried on a file, and what they did last time."""
        kept = () if self._retry else self.kept.get(printable(file.path), ())
        return {e.step or STRUCTURE: e.cause for e in kept if e.stamp == own_stamp(file.stamp)}

    def tell(self, path: str, cause: str) -> None:
        self.problems.append(Problem(printable(path), printable(cause)))

    def settle(
        self, path: str, tried: Collection[str], faults: Iterable[Fault] = (), stamp: str = ""
    ) -> None:
        """These are the faults of a file, on which some steps were tried."""
        path, now = printable(path), datetime.now(UTC).isoformat(timespec="seconds")
        old = self.kept.get(path, [])
        since = {(each.step, each.cause): each.time for each in old}
        new = [e for e in old if STRUCTURE not in tried and e.step and e.step not in tried]
        for step, cause, is_fatal in faults:
            self.tell(path, cause := printable(cause))
            barred = own_stamp(stamp) if is_fatal else None
            new.append(Failure(path, step, cause, barred, since.get((step, cause), now)))
        if set(new) != set(old):
            self.kept[path] = new
            self._changed.add(path)

    def store(self) -> None:
        """An ingest that changes nothing writes nothing."""
        if paths := list(self._changed):
            with self._store.atomic(), self._store.writer() as writer:
                writer.replace_failures(paths, [each for path in paths for each in self.kept[path]])
            self._changed.clear()
