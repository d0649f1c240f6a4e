"""What an import tells its caller."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(slots=True)
class ImportReport:
    """What an import stored. Each failure names a file or a record, of which nothing was stored."""

    documents: int = 0
    attached: int = 0
    """How many of the documents are ingested files that got annotations."""
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the files hold that was not imported, and what had to be assumed."""

    @property
    def ok(self) -> bool:
        return not self.failures
