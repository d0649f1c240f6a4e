"""The step that needs no model: metadata, shots, keyframes and subtitles."""

from __future__ import annotations

from mddb.ingest.source import FileSource
from mddb.model.document import Document
from mddb.model.steps import Source


class StructureStep:
    """Gives a bare document its kind, properties and segments. Every other step builds on it."""

    name = "structure"
    version = "1"
    needs: tuple[str, ...] = ()

    def accepts(self, document: Document) -> bool:
        return True

    def run(self, source: Source, document: Document) -> Document:
        file = source if isinstance(source, FileSource) else FileSource(source.path)
        return file.reader.outline(file, document)
