"""Finding the document that an annotation file means by the name that it gives."""

from __future__ import annotations

import filecmp
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from sqlalchemy import select

from mddb.database.library import Library
from mddb.errors import DocumentError
from mddb.storage import schema

_ADDRESS = re.compile(r"[A-Za-z][\w+.-]+:/|file:")
_ROOTED = re.compile(r"/|[A-Za-z]:/|\.\./")
_FOLDERS = ("", "images", "data", "JPEGImages", "..", "../images", "../JPEGImages")
"""Where annotation tools keep media, from the folder of their annotation files."""


class Found(NamedTuple):
    uri: str
    alone: str
    """The uri that its annotations have while there is no such file."""
    exact: bool = True
    """Whether more than the end of the name says that it is this document."""


class Finder:
    """The documents of a library by their file names, with and without the extension."""

    def __init__(self, library: Library) -> None:
        columns = schema.documents.c
        self._kinds: dict[str, str] = {}
        self._ingested: set[str] = set()
        self._named: dict[str, list[str]] = defaultdict(list)
        query = select(columns.uri, columns.kind, columns.origin != "")
        for uri, kind, ingested in library.store.read(query):
            self.add(uri, kind)
            if ingested:
                self._ingested.add(uri)

    def add(self, uri: str, kind: str) -> None:
        if uri not in self._kinds:
            self._kinds[uri] = kind
            name = _folded(_parts(uri)[-1])
            for each in {name, name.rpartition(".")[0] or name}:
                self._named[each].append(uri)

    def has(self, uri: str) -> bool:
        return uri in self._kinds

    def find(self, reference: str, kind: str, folder: Path) -> Found:
        """By its path from the annotation file's folder, or else by the end of its path."""
        path = _path(reference)
        is_remote = _ADDRESS.match(reference) and not reference.startswith("file:")
        alone = reference if is_remote else path
        nearby = [os.path.normpath(os.path.join(folder, each, path)) for each in _FOLDERS]  # noqa: PTH118
        if _ROOTED.match(path):  # A path from another machine, of a file that has come along.
            nearby.append(str(folder / _parts(path)[-1]))
        if nearby[0] in self._ingested:
            return Found(nearby[0], alone)
        on_disk = next((each for each in nearby if os.path.isfile(each)), None)  # noqa: PTH113
        if on_disk in self._ingested:
            return Found(on_disk, alone)
        named = list(self._namesakes(path, kind))
        if on_disk:
            copies = [
                each for each in named if each in self._ingested and same_bytes(each, on_disk)
            ]
            named = copies or [on_disk]
        elif ingested := [each for each in named if each in self._ingested]:
            named = ingested
        elif alone in self._kinds or _ROOTED.match(path):
            # Two paths on other machines that end alike need not be one file.
            named = [each for each in named if each == alone or not _ROOTED.match(_path(each))]
            named = [alone] if alone in named else named
        if len(named) > 1:
            named = _likeliest(named, path, folder)
        if len(named) > 1:
            raise DocumentError(
                f'"{reference}" may be {" or ".join(sorted(named)[:3])}; name it with its folder '
                "and extension, or put the annotation file beside it"
            )
        return (
            Found(named[0], alone, named[0] in (*nearby[: len(_FOLDERS)], alone))
            if named
            else Found(alone, alone)
        )

    def _namesakes(self, path: str, kind: str) -> Iterator[str]:
        """A relative path must be the end of a uri. Any other may have come from elsewhere."""
        *folders, name = map(_folded, _parts(path))
        folders = [] if _ROOTED.match(path) else folders
        for uri in self._named.get(name, ()):
            *above, whole = map(_folded, _parts(uri))
            suits = whole == name or _suits(kind, self._kinds[uri])
            if suits and above[len(above) - len(folders) :] == folders:
                yield uri


def _likeliest(uris: list[str], path: str, folder: Path) -> list[str]:
    """Those that end most like the path; of those, any under the folder or else its parent."""
    wanted = _parts(path)[::-1]

    def likeness(uri: str) -> tuple[int, bool, bool, bool]:
        parts = _parts(uri)[::-1]
        alike = [_folded(a) == _folded(b) for a, b in zip(parts, wanted, strict=False)]
        inside = (Path(uri).is_relative_to(each) for each in (folder, folder.parent))
        return [*alike, False].index(False), next(inside), next(inside), parts[0] == wanted[0]

    best = max(map(likeness, uris))
    return [each for each in uris if likeness(each) == best]


def _suits(wanted: str, kind: str) -> bool:
    recordings = ("audio", "video")
    if wanted == "document":  # A photo and its XML sidecar are both ingested, and share a stem.
        return kind not in ("markup", "graph")
    return kind in (wanted, "document") or {wanted, kind} == {*recordings}


def _path(reference: str) -> str:
    if _ADDRESS.match(reference):
        try:
            reference = unquote(urlsplit(reference).path) or reference
        except ValueError:
            return reference
    return reference.replace("\\", "/").removeprefix("./") or reference


def _parts(uri: str) -> list[str]:
    return _path(uri).split("/")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def same_bytes(one: str, other: str) -> bool:
    try:
        return filecmp.cmp(one, other, shallow=False)
    except (OSError, ValueError):
        return False
