"""A file that is being imported, as a reader sees it."""

from __future__ import annotations

import gzip
import io
import json
import os
import re
import zlib
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import msgspec

from mddb.errors import DocumentError
from mddb.plaintext import decoded

if TYPE_CHECKING:
    from mddb.formats.xml import Xml

MOST_BYTES = 2**30
"""Of a file that is read whole, after unpacking. `jsonl` is streamed, so there of a line."""
_MEDIA = ("image", "video", "audio", "paged")
_HTML = ("<!doctype html", "<html")
_HEAD = 2**16
_BINARY = re.compile(r"[\x01-\x08]|\0.*\0.")
UNREADABLE = (OSError, EOFError, zlib.error)
_MALFORMED = (
    ArithmeticError,
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
    RecursionError,
    msgspec.MsgspecError,
)


@contextmanager
def unpacked(path: Path) -> Iterator[io.BufferedReader]:
    """A file's bytes, through gzip where it is packed."""
    with path.open("rb") as file:
        if file.peek(2)[:2] == b"\x1f\x8b":
            with gzip.open(file) as inner:
                yield cast(io.BufferedReader, inner)
        else:
            yield file


class ImportFile:
    """A file's content in the form that a reader wants, and the place for what it has to report.

    `known` gives the properties, such as `width` and `fps`, of the media that a name refers to.
    """

    def __init__(
        self, path: Path, known: Callable[[str, str], Mapping[str, Any]] = lambda *_: {}
    ) -> None:
        self.path = path
        self.known = known
        self.failures: list[str] = []
        self.notes: Counter[str] = Counter()
        self.omitted: Counter[str] = Counter()
        self._xml: Xml | None = None

    @property
    def stem(self) -> str:
        """Its name without the endings of its format: `a.jpg` for `a.jpg.mp7.xml.gz`."""
        name = Path(self.path.name.removesuffix(".gz")).stem
        return name.removesuffix(".mp7").removesuffix(".mpeg7") or self.path.name

    @cached_property
    def head(self) -> str:
        """Its first 64 kB without leading space, to recognise it by. Only ASCII is sure."""
        with self._opened() as file:
            data = file.read(_HEAD)
        return data.decode(json.detect_encoding(data), "replace").lstrip()

    @property
    def is_binary(self) -> bool:
        return bool(_BINARY.search(self.head[:256].rstrip("\0")))

    @cached_property
    def data(self) -> bytes:
        with self._opened() as file:
            file.seek(MOST_BYTES)  # This measures a packed file without holding it.
            if file.read(1):
                raise DocumentError(f"it is larger than {MOST_BYTES // 2**30} GiB; split it")
            file.seek(0)
            return file.read()

    @cached_property
    def text(self) -> str:
        try:
            text, is_legacy = decoded(self.data)
        except UnicodeError as error:
            raise DocumentError(str(error)) from error
        if is_legacy:
            self.note("it is not UTF-8, and was read as Windows-1252")
        return text

    @cached_property
    def json(self) -> dict[str, msgspec.Raw] | list[msgspec.Raw] | None:
        """Its JSON, one level deep, so that records are decoded one at a time. Else `None`."""
        if self.head[:1] not in ("{", "[") or self.head[1:].lstrip()[:1] not in '{"]}':
            return None
        try:
            text = self.data.decode(json.detect_encoding(self.data))
            found: dict[str, msgspec.Raw] | list[msgspec.Raw]
            found = msgspec.json.decode(text, type=dict[str, msgspec.Raw] | list[msgspec.Raw])
        except UnicodeError as error:
            raise DocumentError("it is not UTF-8 text; save it as UTF-8") from error
        except (msgspec.MsgspecError, RecursionError) as error:
            raise DocumentError(f"it is not one whole JSON value: {flaw(error, text)}") from error
        return found

    @cached_property
    def first_record(self) -> dict[str, Any]:
        """The first object of its JSON array, to recognise it by."""
        first = (
            msgspec.json.decode(self.json[0]) if self.json and isinstance(self.json, list) else {}
        )
        return first if isinstance(first, dict) else {}

    @property
    def xml(self) -> Xml | None:
        """Its XML, or `None` where it is something else."""
        if not self._xml and self.head[:1] == "<" and not self.head[:20].lower().startswith(_HTML):
            from mddb.formats.xml import Xml

            self._xml = Xml(self.data)
        return self._xml

    def subject(self) -> str:
        """What a file that names no media is about: media with its own stem, or else itself."""
        found = self.known(self.stem, "document").get("kind")
        return self.stem if found in _MEDIA else self.uri

    @property
    def uri(self) -> str:
        return os.fsencode(os.path.realpath(self.path)).decode(errors="replace")

    def frame_rate(self, video: str) -> float:
        """That of the video with a name. It is never guessed, as every time depends on it."""
        if isinstance(fps := self.known(video, "video").get("fps"), int | float) and fps > 0:
            return fps
        raise DocumentError(
            f"it counts frames, and the frame rate of {video} is not known; ingest the video "
            'first, or import a table with the columns "file" and "fps"'
        )

    def note(self, message: str) -> None:
        """Tell the user of something that was assumed or changed."""
        self.notes[message] += 1

    def omit(self, what: str, count: int = 1) -> None:
        """Tell the user of something in the file that is not imported."""
        if count:
            self.omitted[what] += count

    def omit_others(self, record: Mapping[str, Any], read: Container[str], of: str) -> None:
        """Report each field of a record that holds something and was not read."""
        for name, value in record.items():
            if name not in read and value not in (None, "", [], {}):
                self.omit(f'"{name}" of {of}')

    def omit_unread_xml(self) -> None:
        """Report each kind of element that holds something and was not asked for."""
        self.omitted.update(self._xml.unread() if self._xml else ())

    @contextmanager
    def record(self, place: str) -> Iterator[None]:
        """If the block finds its record malformed, report that as a failure and go on."""
        try:
            yield
        except (DocumentError, *_MALFORMED) as error:
            self.failures.append(f"{self.path}{', ' * bool(place)}{place}: {_cause(error)}")

    @contextmanager
    def _opened(self) -> Iterator[io.BufferedReader]:
        try:
            with unpacked(self.path) as file:
                yield file
        except UNREADABLE as error:
            raise DocumentError(f"cannot read it: {getattr(error, 'strerror', error)}") from error


def flaw(error: Exception, text: str) -> str:
    """What is wrong with some JSON, with the text at the place that the error names."""
    if isinstance(error, RecursionError):
        return _cause(error)
    if not (at := re.search(r"\(byte (\d+)\)", str(error))):
        return str(error)
    near = text.encode()[int(at[1]) :][:20].decode(errors="ignore").strip()
    return f"{error} at {near!r}"


def _cause(error: BaseException) -> str:
    if isinstance(error, DocumentError):
        return str(error)
    if isinstance(error, KeyError):
        return f"{error} is missing"
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return f"it does not have the form expected ({error})"
