"""Running an ingest or an import in view of the user."""

from __future__ import annotations

import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mddb
from mddb.shell.terminal import fail, has_color, note, printable, say

if TYPE_CHECKING:
    from mddb.database.ingestion import Progress, Report

_BAR = 20
_NAMED = 10
_LOG_SECONDS = 10.0


def ingest(db: mddb.Database, paths: Iterable[str | Path], **options: Any) -> Report:
    """Ingest with progress, then say what was done and name each file that failed."""
    meter = _Meter()
    try:
        report = db.ingest(paths, progress=meter.show, **options)
    except KeyboardInterrupt:
        meter.clear()
        say("Stopped. What was finished is stored, and the same command goes on from there.")
        raise
    finally:
        meter.clear()
    for each in report.notes:
        note(f"{each.path}: {each.message}")
    for message in report.missing_models:
        note(message)
    for problem in report.failures:
        fail(f"{problem.path}: {problem.cause}")
    if report.skipped_files:
        note(f"skipped, as nothing reads them: {_by_suffix(report.skipped_files)}")
    _name(report.missing, "missing; --prune removes such documents, annotations and all")
    _name(report.offline, "out of reach, as if its disk were not mounted; its document is kept")
    _name(report.removed, "missing, so its document was removed")
    others = {
        "of them copies": report.duplicates,
        "moved": len(report.moved),
        "unchanged": report.unchanged,
        "missing": len(report.missing),
        "offline": len(report.offline),
        "removed": len(report.removed),
        "skipped": report.skipped,
        "failed": len({each.path for each in report.failures}),
    }
    rest = "".join(f", {number:,} {what}" for what, number in others.items() if number)
    say(f"{mddb.counted(report.ingested, 'file')} ingested{rest} in {_duration(report.seconds)}")
    return report


def _by_suffix(paths: Sequence[str]) -> str:
    """Such as `120 .docx, 3 without a suffix`."""
    suffixes = Counter(Path(each).suffix.lower() or "without a suffix" for each in paths)
    common = suffixes.most_common(_NAMED)
    others = len(paths) - sum(number for _, number in common)
    return ", ".join(f"{n:,} {what}" for what, n in (*common, ("others", others)) if n)


def _name(paths: Sequence[str], state: str) -> None:
    for each in paths[:_NAMED]:
        note(f"{each}: {state}")
    if len(paths) > _NAMED:
        note(f"and {len(paths) - _NAMED:,} more like these")


def import_files(db: mddb.Database, paths: Iterable[str]) -> bool:
    """Import, say what was left out or failed, and give whether nothing failed."""
    report = db.import_files(*paths)
    for each in report.notes:
        note(each)
    for failure in report.failures:
        fail(failure)
    attached = f", {report.attached:,} attached to ingested files" if report.attached else ""
    say(f"{mddb.counted(report.documents, 'document')} imported{attached}")
    return report.ok


class _Meter:
    """One line that is redrawn in a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._is_live = has_color(sys.stderr)
        self._due = 0.0

    def show(self, progress: Progress) -> None:
        left = progress.seconds_left
        parts = [
            f"{progress.fraction:4.0%}",
            f"{progress.files_done:,}/{progress.files_total:,} files",
            progress.rate if progress.files_done or progress.footage_done else "",
            "" if left is None else f"{_duration(left)} left",
            f"{progress.step}: {Path(progress.path).name}"
            if progress.path and progress.step
            else "",
        ]
        line = printable("  ".join(filter(None, parts))).replace("\n", " ")
        if self._is_live:
            import wcwidth

            done = round(progress.fraction * _BAR)
            bar = f"\x1b[36m{'━' * done}\x1b[0;2m{'─' * (_BAR - done)}\x1b[0m"
            line = wcwidth.clip(line, 0, shutil.get_terminal_size().columns - _BAR - 2)
            print(f"\r{bar} {line}\x1b[K", end="", file=sys.stderr, flush=True)
        elif left is not None and progress.elapsed >= self._due:
            self._due = progress.elapsed + max(_LOG_SECONDS, progress.elapsed / 20)
            say(line)

    def clear(self) -> None:
        if self._is_live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _duration(seconds: float) -> str:
    if seconds < 59.5:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
