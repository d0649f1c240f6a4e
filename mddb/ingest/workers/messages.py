"""What a worker process and its parent tell each other, beside jobs and their outcomes."""

from __future__ import annotations

import os
from typing import NamedTuple

from mddb.errors import MddbError
from mddb.ingest.jobs import Bench

READY = b"mddb worker ready\n"


class Unsendable(MddbError):
    """Steps that cannot run in another process."""


class Kit(NamedTuple):
    """What a worker needs for all the jobs of one ingest."""

    id: bytes
    steps: dict[str, bytes]
    versions: dict[str, str]
    wanted: set[str]
    folders: list[str]
    passwords: list[str]
    timeout: float | None

    @classmethod
    def of(cls, bench: Bench, timeout: float | None) -> Kit:
        import cloudpickle

        plan, steps = bench.plan, {}
        for step in plan.steps:
            try:
                steps[step.name] = cloudpickle.dumps(step)
            except Exception as error:
                raise Unsendable(f"the step {step.name} cannot be pickled ({error})") from error
        versions = {name: plan.version(name) for name in steps}
        folders, passwords = list(bench.folders), list(bench.passwords)
        return cls(os.urandom(16), steps, versions, plan.wanted, folders, passwords, timeout)


class Surroundings(NamedTuple):
    """What a step would find in the process that sends it."""

    environment: dict[str, str]
    path: list[str]
    folder: str | None


class News(NamedTuple):
    """Of the job under way. Each state of its document is sent once at most."""

    step: str | None
    reached: float
    is_alive: bool
    document: bytes | None = None
    notes: tuple[str, ...] = ()
