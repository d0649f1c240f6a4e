"""Finding the format of each file that is imported, and storing `jsonl` as it is read."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from mddb.database.exchange.report import ImportReport
from mddb.database.library import Library
from mddb.errors import DocumentError
from mddb.formats import jsonl
from mddb.formats.registry import IMPORTERS, Formats, Importer
from mddb.formats.source import ImportFile
from mddb.model.graph import Graph
from mddb.model.vocabulary import Vocabulary

if TYPE_CHECKING:
    from mddb.database.exchange.attaching import Attacher

_UNKNOWN = (
    f"it is in none of the formats jsonl, {', '.join(IMPORTERS)}. jsonl has one whole object a "
    'line, a CSV table needs a header with a column "file", and media is added with ingest'
)
_SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")


def import_files(library: Library, formats: Formats, paths: Iterable[Path]) -> ImportReport:
    """Import files, and those under folders that are in a known format."""
    run = _Run(library, formats)
    for path in (Path(os.path.expanduser(each)) for each in paths):  # noqa: PTH111
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where access is denied)
            run.read_folder(path)
        elif _is_database(library, path):  # Opening it would drop its lock.
            run.report.failures.append(f"{path}: it is the database itself")
        elif not run.read(path):
            is_sheet = path.suffix.lower() in _SPREADSHEETS
            run.report.failures.append(f"{path}: {'save it as CSV' if is_sheet else _UNKNOWN}")
    run.finish()
    return run.report


class _Run:
    def __init__(self, library: Library, formats: Formats) -> None:
        self._library, self._formats = library, formats
        self._attacher: Attacher | None = None
        self.report = ImportReport()

    def read_folder(self, folder: Path) -> None:
        from mddb.ingest.walk import printable, walk

        found, problems = walk([str(folder)], self._library.path)
        self.report.failures += [printable(f"{path}: {cause}") for path, cause in problems]
        files = (each for each in sorted(map(Path, found)) if not each.name.startswith("."))
        known = [self.read(each) for each in files if not _is_database(self._library, each)]
        if not any(known):
            self.report.failures.append(f"{folder}: it holds no file in a known format")
        elif not all(known):
            self.report.notes.append(f"{folder}: files in no known format ({known.count(False)})")

    def read(self, path: Path) -> bool:
        """Import a file, unless its format is unknown, and say which."""
        file = ImportFile(path)
        # A pipe can be read only once, so it cannot be looked at first.
        is_jsonl, importer = os.path.exists(path) and not path.is_file(), None  # noqa: PTH110
        if not is_jsonl:
            with file.record(""):
                importer = self._importer(file)
                is_jsonl = not importer and (path.suffix == jsonl.suffix or jsonl.accepts(file))
                self.report.notes += [f"{path}: it is empty"] * (not file.head)
        if file.failures:
            self.report.failures += file.failures
        elif importer:
            from mddb.database.exchange.attaching import Attacher

            self._attacher = self._attacher or Attacher(self._library, self.report)
            self._attacher.read(importer, file)
        elif is_jsonl:
            self.finish()
            with self._library.store.atomic():
                _Import(self._library, path, self.report).run()
        return bool(file.failures or importer or is_jsonl)

    def _importer(self, file: ImportFile) -> Importer | None:
        """A user's formats come first, and plain `jsonl` loads none of the built-in readers."""
        if own := next((e for e in self._formats.own_importers.values() if e.accepts(file)), None):
            return own
        if file.is_binary:
            return None
        if jsonl.accepts(file) or (file.path.suffix == jsonl.suffix and "\n{" in file.head):
            return None
        return next((e for e in self._formats.builtin_importers() if e.accepts(file)), None)

    def finish(self) -> None:
        if self._attacher:
            self._attacher.finish()
            self._attacher = None


class _Import:
    """One `jsonl` file."""

    def __init__(self, library: Library, path: Path, report: ImportReport) -> None:
        self._library, self._path, self._report = library, path, report
        self._lines = jsonl.read(path)
        self._vocabulary: tuple[int, Vocabulary] | None = None

    def run(self) -> None:
        while True:
            self._library.write(self._graphs())
            if self._vocabulary is None:
                return
            (number, more), self._vocabulary = self._vocabulary, None
            try:
                self._library.set_vocabulary(self._library.store.catalog.vocabulary.extended(more))
            except DocumentError as error:
                self._fail(number, error)

    def _graphs(self) -> Iterator[Graph]:
        """The documents up to the next vocabulary."""
        try:
            for number, found in self._lines:
                if isinstance(found, Vocabulary):
                    self._vocabulary = number, found
                    return
                try:
                    if isinstance(found, DocumentError):
                        raise found
                    yield self._library.checked(found)
                    self._report.documents += 1
                except DocumentError as error:
                    self._fail(number, error)
        except DocumentError as error:
            self._report.failures.append(str(error))

    def _fail(self, number: int, error: DocumentError) -> None:
        self._report.failures.append(f"{self._path}, line {number}: {error}")


def _is_database(library: Library, path: Path) -> bool:
    try:
        return bool(library.path and path.samefile(library.path))
    except (OSError, ValueError):
        return False
