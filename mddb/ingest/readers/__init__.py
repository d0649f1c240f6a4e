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

EDITION = 1
"""Raise it when more kinds can be read, so that files that were skipped get another look."""

_VIDEO = "3g2 3gp asf avi dv flv m2ts m4v mkv mov mp4 mpeg mpg mxf ogv vob webm wmv"
_AUDIO = "aac ac3 aif aiff amr caf flac m4a m4b mka mp2 mp3 oga ogg opus wav wma"
_IMAGE = "avif bmp gif heic heif jp2 jpeg jpg png tif tiff webp"
_RAW = "3fr arw cr2 cr3 dcr dng erf iiq kdc mef mos nef nrw orf pef raf rw2 sr2 srf srw"
RECORDING_SUFFIXES = frozenset(f".{each}" for each in f"{_VIDEO} {_AUDIO} ts mts".split())
IMAGE_SUFFIXES = frozenset(f".{each}" for each in _IMAGE.split())
_RAW_SUFFIXES = frozenset(f".{each}" for each in _RAW.split())
_RAW_START = re.compile(rb"(?s)II|MM|....ftypcrx ")
"""Most raw files are TIFF, and would pass for the small preview that they start with."""
_PLAINLY_RECORDED = re.compile(
    rb"(?s)....ftyp(isom|mp4|qt|M4)|\x1aE\xdf\xa3|RIFF....(AVI|WAVE)|\0\0\x01\xba|OggS|fLaC|ID3"
)
"""The commonest video and sound files, for which the decoders of photos need not be loaded."""
_TEXT = re.compile(rb"(?!P[1-6]\s+(#|\d+\s+\d)|YUV4MPEG|#!AMR|NIST_)[^\x00-\x08\x0e-\x1f]*\Z")
_HEAD = 1024
"""PDF viewers look for a file's signature in so many bytes."""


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
            head = file.read(_HEAD)
    except OSError as error:
        raise MediaError(error.strerror) from error
    suffix = path.suffix.lower()
    if head.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in head):
        from mddb.ingest.readers.pdfs import PdfReader

        return PdfReader(path, passwords)
    if suffix in _RAW_SUFFIXES and _RAW_START.match(head):
        raise UnknownKindError("a camera's raw file; export it as JPEG or TIFF")
    is_text = _TEXT.match(head)
    is_typescript = is_text and suffix in (".ts", ".mts")
    is_named = suffix in {*RECORDING_SUFFIXES, *IMAGE_SUFFIXES, ".pdf"} and not is_typescript
    expected = is_named or head[4:8] == b"ftyp"
    # Asking the readers loads the decoders, which a folder's README is not worth.
    if head and (expected or not is_text):
        for name in ("recordings",) if _PLAINLY_RECORDED.match(head) else ("stills", "recordings"):
            reader: Reader | None = import_module(f"{__name__}.{name}").recognise(path)
            if reader is not None:
                return reader
    if expected:
        raise MediaError(_damage(head))
    if markup := recognise_markup(path, head):
        return markup
    raise UnknownKindError("not a video, sound, picture or document file")


def load_reader(suffix: str) -> None:
    """Load the decoders that a file with some suffix is likely to need."""
    readers = {"recordings": RECORDING_SUFFIXES, "stills": IMAGE_SUFFIXES, "pdfs": {".pdf"}}
    for name, suffixes in readers.items():
        if suffix.lower() in suffixes:
            import_module(f"{__name__}.{name}")


def _damage(head: bytes) -> str:
    """What is wrong with a file that is named like media, and that no reader knows."""
    if not head:
        return "empty file"
    if not any(head):
        return "it starts with zeros, as a file does whose copying or download was broken off"
    if _TEXT.match(head) and head.isascii():  # A server's error page, or a pointer of Git LFS.
        return f'it holds text, not media: "{" ".join(head.decode().split())[:50]}"'
    return "damaged, truncated or not in a known format"
