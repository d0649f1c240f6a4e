"""Importing files into a database, and exporting its documents."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from mddb.database.library import Library
from mddb.database.saving import free_path, saving
from mddb.errors import DocumentError, MddbError
from mddb.formats import jsonl
from mddb.formats.registry import IMPORTERS, Exporter, Formats, Importer
from mddb.formats.source import ImportFile
from mddb.model.graph import Graph
from mddb.model.vocabulary import Vocabulary

if TYPE_CHECKING:
    from mddb.database.attaching import Attacher

_UNKNOWN = (
    f"it is in none of the formats jsonl, {', '.join(IMPORTERS)}. jsonl has one whole object a "
    'line, a CSV table needs a header with a column "file", and media is added with ingest'
)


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


def import_files(library: Library, formats: Formats, paths: Iterable[Path]) -> ImportReport:
    """Import files, and those under folders that are in a known format."""
    run = _Run(library, formats)
    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where access is denied)
            run.read(path, named=True)
            continue
        inside = (each for each in sorted(path.rglob("*")) if each.is_file())
        shown = (p for p in inside if not any(x[0] == "." for x in p.relative_to(path).parts))
        known = [run.read(each, named=False) for each in shown]
        if not any(known):
            run.report.failures.append(f"{path}: it holds no file in a known format")
        elif not all(known):
            run.report.notes.append(f"{path}: files in no known format ({known.count(False)})")
    run.finish()
    return run.report


class _Run:
    def __init__(self, library: Library, formats: Formats) -> None:
        self._library, self._formats = library, formats
        self.report = ImportReport()

    @cached_property
    def _attacher(self) -> Attacher:
        from mddb.database.attaching import Attacher

        return Attacher(self._library, self.report)

    def read(self, path: Path, *, named: bool) -> bool:
        """Import a file, and say whether its format is known."""
        # Opening the database's own file would drop its lock.
        if _is_database(self._library, path):
            self.report.failures += [f"{path}: it is the database itself"] * named
            return False
        file = ImportFile(path)
        with file.record(""):
            # A pipe can be read only once, so it cannot be looked at first.
            importer = None if path.exists() and not path.is_file() else self._importer(file)
        if file.failures:
            if named or _UNKNOWN not in file.failures[0]:
                self.report.failures += file.failures
                return True
            return False
        if vars(file).get("head") == "":
            self.report.notes.append(f"{path}: it is empty")
        if importer:
            self._attacher.read(importer, file)
        else:
            self.finish()
            with self._library.store.atomic():
                _Import(self._library, path, self.report).run()
        return True

    def _importer(self, file: ImportFile) -> Importer | None:
        """The importer of a file's format, or `None` for `jsonl`, which is stored as it is read."""
        for each in self._formats.own_importers.values():
            if each.accepts(file):
                return each
        if jsonl.accepts(file) or (file.path.suffix == jsonl.suffix and "\n{" in file.head):
            return None
        for each in self._formats.builtin_importers():
            if each.accepts(file):
                return each
        if file.path.suffix == jsonl.suffix:
            return None
        raise DocumentError(_UNKNOWN)

    def finish(self) -> None:
        if "_attacher" in vars(self):
            self._attacher.finish()
            del self._attacher


class _Import:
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


def export(
    library: Library,
    exporter: Exporter,
    output: str | os.PathLike[str] | BinaryIO,
    uris: Sequence[str] | None,
) -> int:
    """Write some documents or all, and say how many. A folder gets a file for each."""
    store = library.store
    if uris is not None:
        stored = set(store.uris())
        uris = [each if each in stored else os.path.realpath(each) for each in uris]
        if missing := set(uris) - stored:
            raise MddbError(f'there is no document "{min(missing)}"')
    vocabulary = library.vocabulary()
    documents = store.documents(store.uris() if uris is None else uris)
    name = os.path.expanduser(output) if isinstance(output, str | os.PathLike) else ""  # noqa: PTH111
    if not (name.endswith(("/", os.sep)) or os.path.isdir(name)):  # noqa: PTH112
        with saving(output, store.path) as stream:
            return exporter.write(stream, vocabulary, documents)
    count = 0
    for document in documents:
        if exporter.write(content := BytesIO(), vocabulary, [document]):
            ending = getattr(exporter, "suffix", f".{exporter.name}")
            path = free_path(Path(name), Path(document.uri).stem[:50] + ending)
            with saving(path, store.path) as stream:
                stream.write(content.getvalue())
            count += 1
    return count


def _is_database(library: Library, path: Path) -> bool:
    try:
        return bool(library.path and path.samefile(library.path))
    except (OSError, ValueError):
        return False
