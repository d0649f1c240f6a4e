"""Finding the files under some paths, by their names and `stat` alone."""

from __future__ import annotations

import os
import re
import stat
from collections import deque
from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from mddb.ingest.companions import companions, listed
from mddb.ingest.readers import IMAGE_SUFFIXES, RECORDING_SUFFIXES
from mddb.ingest.stamps import mark, stamp

_MEDIA_SUFFIXES = tuple(IMAGE_SUFFIXES | RECORDING_SUFFIXES)
_NAME = attrgetter("name")
_JUNK = frozenset(
    (".ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "@eadir")
) | {"$recycle.bin", "system volume information", "lost+found", "__pycache__"}
_ODD = re.compile("|".join([r"/\._", r"\.mddb/", *(re.escape(f"/{each}/") for each in _JUNK)]))
"""Finds junk and databases among names in lower case, each with a slash on both sides."""


class Found(NamedTuple):
    """A file, and the subtitle files that are read with it."""

    path: str
    companions: tuple[str, ...]
    stamp: str
    named: bool = False
    """Whether the user gave this path, and not a folder above it."""


class Problem(NamedTuple):
    """A path and what is wrong with it."""

    path: str
    cause: str


Facts = tuple[tuple[str, ...], str, bool]
"""A `Found` but for its path. A rescan needs few of its files as objects."""


def walk(paths: Iterable[str], database: Path | None) -> tuple[dict[str, Facts], list[Problem]]:
    """The files under some absolute paths, in order of name, and what could not be listed.

    Links are followed last, so a file keeps its own path.
    """
    walker = _Walker(database)
    walker.walk(paths)
    return walker.found, list(dict.fromkeys(walker.problems))


def printable(text: str) -> str:
    """A file's name with any bytes that are not UTF-8 spelt out."""
    return text if text.isascii() else os.fsencode(text).decode(errors="backslashreplace")


class _Walker:
    def __init__(self, database: Path | None) -> None:
        self._database = database.resolve() if database else None
        self._folders: set[tuple[int, int]] = set()
        self._links: deque[str] = deque()
        self._beside: dict[str, dict[str, list[str]]] = {}
        self._claimed: set[str] = set()
        self.found: dict[str, Facts] = {}
        self.problems: list[Problem] = []

    def walk(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._named(Path(path))
        while self._links:
            self._tree(self._links.popleft())
        for path in self._claimed:  # Last, as subtitles may be reached before their recording.
            self.found.pop(path, None)

    def _named(self, path: Path) -> None:
        try:
            mode = path.stat().st_mode
        except (OSError, ValueError) as error:
            self._fail(str(path), error)
            return
        if stat.S_ISDIR(mode):
            self._tree(str(path))
        elif not stat.S_ISREG(mode):
            self.problems.append(Problem(str(path), "not a regular file"))
        elif not self._passed_over(str(path), path.name, path.is_symlink()):
            folder = str(path.parent)
            if folder not in self._beside:
                names = listed(path.parent)
                self._beside[folder] = self._claim(folder, names, names)
            if str(path) not in self.found:
                self._add(str(path), path.name, self._beside[folder], named=True)

    def _tree(self, root: str) -> None:
        folders, found = [root], self.found
        while folders:
            folder = folders.pop()
            try:
                entries = self._entries(folder)
            except OSError as error:
                self._fail(folder, error)
                continue
            files = []
            below: list[str] = []
            folder_names = []
            for entry in entries:
                if entry.is_file(follow_symlinks=False):
                    files.append(entry)
                elif os.path.isdir(entry):  # noqa: PTH112
                    folder_names.append(entry.name)
                    if not entry.name.startswith("."):
                        (self._links if entry.is_symlink() else below).append(entry.path)
                elif entry.is_symlink() and self._leads_to_file(entry):
                    files.append(entry)
            folders += reversed(below)
            beside = self._claim(folder, [entry.name for entry in files], folder_names)
            for entry in files:
                if (path := entry.path) in found or path in self._claimed:
                    continue
                if beside:
                    self._add(path, entry.name, beside)
                    continue
                try:
                    found[path] = (), mark(os.stat(path)), False  # noqa: PTH116
                except OSError as error:
                    self._fail(path, error)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        """What a folder holds, or nothing if it was reached before by another way."""
        status = Path(folder).stat()
        if (identity := (status.st_dev, status.st_ino)) in self._folders and status.st_ino:
            return []
        self._folders.add(identity)
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=_NAME)
        # Most folders have nothing to pass over, which one search of all their names shows.
        names = f"/{'/'.join(map(_NAME, entries))}/"
        if _ODD.search(names.lower()) or (self._database and self._database.name in names):
            return [e for e in entries if not self._passed_over(e.path, e.name, False)]
        return entries

    def _passed_over(self, path: str, name: str, link: bool) -> bool:
        """Junk and databases. Merely opening a database file would drop its holder's lock."""
        if _ODD.search(f"/{name.lower()}/"):
            return True
        database = self._database
        if database is None or not (link or database.name in name):
            return False
        real = Path(os.path.realpath(path))
        beside = real.parent == database.parent and not real.name.lower().endswith(_MEDIA_SUFFIXES)
        side_names = f"{database.name}.", f"{database.name}-", f".{database.name}."
        return real == database or (beside and real.name.startswith(side_names))

    def _leads_to_file(self, link: os.DirEntry[str]) -> bool:
        """Or is dead, but named like a media file and so worth reporting."""
        if self._passed_over(link.path, link.name, True):
            return False
        dead = not os.path.exists(link)  # noqa: PTH110
        return link.name.lower().endswith(_MEDIA_SUFFIXES) if dead else link.is_file()

    def _claim(self, folder: str, names: list[str], below: list[str]) -> dict[str, list[str]]:
        """The companions of a folder's files, which are then no files of their own."""
        beside, start = companions(folder, names, below), os.path.join(folder, "")  # noqa: PTH118
        self._claimed.update(start + name for each in beside.values() for name in each)
        return beside

    def _add(self, path: str, name: str, beside: dict[str, list[str]], named: bool = False) -> None:
        paths = tuple(path.removesuffix(name) + each for each in beside.get(name, ()))
        try:
            self.found[path] = paths, stamp(path, paths), named
        except OSError as error:
            self._fail(path, error)

    def _fail(self, path: str, error: Exception) -> None:
        self.problems.append(Problem(path, getattr(error, "strerror", None) or str(error)))
