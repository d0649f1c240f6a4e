"""What an ingest tells its caller."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from mddb.ingest.walk import Problem


class Note(NamedTuple):
    """Something of a file that was left out."""

    path: str
    message: str


@dataclass(frozen=True, slots=True)
class Report:
    """What an ingest did. A file on which one step failed is both ingested and a failure."""

    ingested: int = 0
    unchanged: int = 0
    skipped_files: tuple[str, ...] = ()
    """The files of a kind that nothing reads."""
    failures: tuple[Problem, ...] = ()
    notes: tuple[Note, ...] = ()
    missing_models: tuple[str, ...] = ()
    """A message for each step that stays pending because its model could not be had."""
    duplicates: int = 0
    """Those of the ingested files that took their findings from a file with the same content."""
    moved: tuple[tuple[str, str], ...] = ()
    """The old and the new uri of each document whose file was found elsewhere."""
    missing: tuple[str, ...] = ()
    """The documents whose files are gone, and that `prune` would remove."""
    offline: tuple[str, ...] = ()
    """The documents whose disk seems not to be mounted. They are never removed."""
    removed: tuple[str, ...] = ()
    seconds: float = 0.0

    @property
    def skipped(self) -> int:
        return len(self.skipped_files)

    @property
    def ok(self) -> bool:
        """Whether no file failed."""
        return not self.failures
