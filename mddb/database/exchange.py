"""Importing and exporting whole databases."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from mddb.database.library import Library
from mddb.database.saving import saving
from mddb.errors import DocumentError, MddbError, suggest
from mddb.formats import jsonl
from mddb.model.document import Document
from mddb.model.graph import Graph
from mddb.model.vocabulary import Vocabulary

Exporter = Callable[[BinaryIO, Vocabulary, Iterable[Document]], int]


@dataclass(slots=True)
class ImportReport:
    """What an import stored. Each failure names a file and a line, of which nothing was stored."""

    documents: int = 0
    failures: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.failures


def import_files(library: Library, paths: Iterable[Path]) -> ImportReport:
    """Each file is one transaction. A document replaces any that has its uri."""
    report = ImportReport()
    for path in paths:
        with library.store.atomic():
            _Import(library, path, report).run()
    return report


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


def exporters() -> dict[str, Exporter]:
    return {"jsonl": jsonl.write}


def export(library: Library, output: Path | BinaryIO, to: str) -> int:
    """Write every document, and say how many. A file is replaced only once it is whole."""
    known, store = exporters(), library.store
    if (write := known.get(to.casefold())) is None:
        hint = suggest(to, known) or f"expected {' or '.join(known)}"
        raise MddbError(f'unknown format "{to}"; {hint}')
    contents = store.catalog.vocabulary, store.documents(store.uris())
    with saving(output, store.path) as stream:
        return write(stream, *contents)
