"""The formats that a database reads and writes, and the protocols that they follow."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import BinaryIO, Protocol, runtime_checkable

from mddb.errors import MddbError, UsageError, suggest
from mddb.formats.source import ImportFile
from mddb.model.document import Document
from mddb.model.vocabulary import Vocabulary

# Each built-in is a module of this package that follows the protocol, loaded when first needed.
IMPORTERS = {
    "coco": "coco",
    "label-studio": "label_studio",
    "visual-genome": "visual_genome",
    "mpeg7": "mpeg7.reader",
    "voc": "voc",
    "cvat": "cvat",
    "elan": "elan",
    "rttm": "rttm",
    "cgif": "cgif.reader",
    "csv": "tables",
}
EXPORTERS = {
    "jsonl": "jsonl",
    "mpeg7": "mpeg7.writer",
    "cgif": "cgif.writer",
    "coco": "coco",
    "graphml": "graphml",
    "webvtt": "webvtt",
    "pages": "page_xml",
    "index-graph": "index_graph",
}


@runtime_checkable
class Importer(Protocol):
    """Reads another tool's annotations."""

    @property
    def name(self) -> str: ...

    def accepts(self, file: ImportFile) -> bool:
        """Whether the file is in this format, judged by its content."""

    def read(self, file: ImportFile) -> Iterable[Document | Vocabulary]:
        """A document for each file that is described, with the name given to it as its `uri`."""


@runtime_checkable
class Exporter(Protocol):
    """Writes documents for another tool. It may have a `suffix` for its files, such as ".vtt"."""

    @property
    def name(self) -> str: ...

    def write(self, output: BinaryIO, vocabulary: Vocabulary, documents: Iterable[Document]) -> int:
        """Write those of the documents that suit the format, and say how many they are."""


class Formats:
    """The built-in formats and a user's, which come first."""

    def __init__(self) -> None:
        self.own_importers: dict[str, Importer] = {}
        self._own_exporters: dict[str, Exporter] = {}

    def register(self, format: Importer | Exporter) -> None:
        if not isinstance(format, Importer | Exporter):
            raise MddbError("a format needs a name, and accepts() with read(), or write()")
        if isinstance(format, Importer):
            self.own_importers[format.name.casefold()] = format
        if isinstance(format, Exporter):
            self._own_exporters[format.name.casefold()] = format

    def builtin_importers(self) -> Iterator[Importer]:
        for name, module in IMPORTERS.items():
            if name not in self.own_importers:
                yield import_module(f"mddb.formats.{module}")

    def exporter(self, name: str) -> Exporter:
        wanted = name.casefold()
        if wanted in self._own_exporters:
            return self._own_exporters[wanted]
        if wanted in EXPORTERS:
            return import_module(f"mddb.formats.{EXPORTERS[wanted]}")
        known = [*EXPORTERS, *self._own_exporters]
        hint = suggest(name, known) or f"expected one of {', '.join(known)}"
        raise UsageError(f'unknown format "{name}"; {hint}')
