"""The kinds of file that can be read, told apart by their content."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from mddb.errors import MediaError
from mddb.ingest.readers.markup import recognise_markup
from mddb.model.document import Document

if TYPE_CHECKING:
    from mddb.ingest.source import FileSource
    from mddb.model.steps import Pixels, Samples

READERS = ("stills", "recordings")
"""Modules, asked in turn, with `recognise(path) -> Reader | None`. Each loads its own decoders."""

_VIDEO = "3g2 3gp asf avi dv flv m2ts m4v mkv mov mp4 mpeg mpg mxf ogv vob webm wmv"
_AUDIO = "aac ac3 aif aiff amr caf flac m4a m4b mka mp2 mp3 oga ogg opus wav wma"
_IMAGE = "avif bmp gif heic heif jp2 jpeg jpg png tif tiff webp"
RECORDING_SUFFIXES = frozenset(f".{each}" for each in f"{_VIDEO} {_AUDIO} ts mts".split())
IMAGE_SUFFIXES = frozenset(f".{each}" for each in _IMAGE.split())
_PLAINLY_RECORDED = re.compile(
    rb"(?s)....ftyp(isom|mp4|qt|M4)|\x1aE\xdf\xa3|RIFF....(AVI|WAVE)|\0\0\x01\xba|OggS|fLaC|ID3"
)
"""The commonest video and sound files, for which the decoders of photos need not be loaded."""
_TEXT = re.compile(rb"(?!P[1-7]\s|YUV4MPEG|#!AMR|NIST_)[^\x00-\x08\x0e-\x1f]*\Z")


class UnknownKindError(MediaError):
    """A file that is not broken, but of a kind that nothing reads."""


class Reader(Protocol):
    """One file of one kind."""

    def outline(self, source: FileSource, document: Document) -> Document:
        """The document with the file's kind, properties, segments and what needs no model."""

    def pictures(self, times: Iterable[float], longest: int) -> Iterator[Pixels]: ...

    def sound(self, source: FileSource) -> Iterator[Samples]: ...


def open_reader(path: Path, passwords: Sequence[str] = ()) -> Reader:
    """The reader for a file. Its name only decides whether being unreadable is a fault."""
    try:
        with path.open("rb") as file:
            head = file.read(512)
    except OSError as error:
        raise MediaError(error.strerror) from error
    suffix = path.suffix.lower()
    if head.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in head):
        from mddb.ingest.readers.pdfs import PdfReader

        return PdfReader(path, passwords)
    expected = head[4:8] == b"ftyp" or suffix in {*RECORDING_SUFFIXES, *IMAGE_SUFFIXES, ".pdf"}
    if suffix in (".ts", ".mts") and b"\0" not in head:
        expected = False  # TypeScript
    # Asking the readers loads the decoders, which a folder's README is not worth.
    if head and (expected or not _TEXT.match(head)):
        for name in READERS[1:] if _PLAINLY_RECORDED.match(head) else READERS:
            reader: Reader | None = import_module(f"{__name__}.{name}").recognise(path)
            if reader is not None:
                return reader
    if markup := None if expected else recognise_markup(path, head):
        return markup
    if expected:
        raise MediaError("damaged, truncated or not in a known format" if head else "empty file")
    raise UnknownKindError("not a video, sound, picture or document file")
