"""Finding the files under some paths, by their names and `stat` alone."""

from __future__ import annotations

import os
import stat
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mddb.ingest.readers import IMAGE_SUFFIXES, RECORDING_SUFFIXES

_SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")
_MEDIA_SUFFIXES = tuple(IMAGE_SUFFIXES | RECORDING_SUFFIXES)
_JUNK = frozenset(
    (".ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "@eadir")
) | {"$recycle.bin", "system volume information", "lost+found", "__pycache__"}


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


def walk(
    paths: Iterable[str | os.PathLike[str]], database: Path | None
) -> Iterator[Found | Problem]:
    """Each file once, in order of name. Links are followed last, so a file keeps its own path."""
    walker = _Walker(database)
    seen: set[str] = set()
    for each in walker.under([os.path.abspath(path) for path in paths]):  # noqa: PTH100
        if each.path not in seen:
            seen.add(each.path)
            yield each


def stamp(path: str, companions: Iterable[str]) -> str:
    """A text that changes when a file or one of its companions does."""
    marks = [_mark(path)]
    for each in companions:
        with suppress(OSError):  # Reading it will say what is wrong.
            marks.append(f"{os.path.basename(each)!a} {_mark(each)}")  # noqa: PTH119
    return ", ".join(marks)


def companions_of(path: Path) -> tuple[Path, ...]:
    """The subtitle files beside a file that belong to it."""
    try:
        names = sorted(each.name for each in path.parent.iterdir())
    except OSError:
        return ()
    return tuple(path.with_name(name) for name in _companions(names).get(path.name, ()))


def _mark(path: str) -> str:
    status = os.stat(path)  # noqa: PTH116 (a Path for each file would double a rescan's time)
    return f"{status.st_size} {status.st_mtime_ns}"


def _companions(names: list[str]) -> dict[str, list[str]]:
    """`a.b.en.srt` goes with `a.b.mp4` if there is one, or else with `a.mp4`, or else `a.xyz`."""
    subtitles = [name for name in names if name.lower().endswith(_SUBTITLE_SUFFIXES)]
    recordings: dict[str, list[str]] = defaultdict(list)
    others: dict[str, list[str]] = defaultdict(list)
    for name in names if subtitles else ():
        stem, suffix = os.path.splitext(name.casefold())  # noqa: PTH122
        if suffix not in _SUBTITLE_SUFFIXES:
            owners = recordings if suffix in RECORDING_SUFFIXES else others
            for key in {stem, stem + suffix}:
                owners[key].append(name)
    companions: dict[str, list[str]] = defaultdict(list)
    for name in subtitles:
        parts = name.casefold().split(".")
        stems = [".".join(parts[:count]) for count in range(len(parts) - 1, 0, -1)]
        claims = (each[stem] for each in (recordings, others) for stem in stems if stem in each)
        for owner in next(claims, ()):
            companions[owner].append(name)
    return companions


class _Walker:
    def __init__(self, database: Path | None) -> None:
        self._database = database.resolve() if database else None
        self._folders: set[tuple[int, int]] = set()
        self._links: deque[str] = deque()
        self._beside: dict[str, dict[str, list[str]]] = {}

    def under(self, paths: list[str]) -> Iterator[Found | Problem]:
        for path in paths:
            yield from self._named(Path(path))
        while self._links:
            yield from self._tree(self._links.popleft())

    def _named(self, path: Path) -> Iterator[Found | Problem]:
        try:
            mode = path.stat().st_mode
        except (OSError, ValueError) as error:
            yield Problem(str(path), getattr(error, "strerror", None) or str(error))
            return
        if stat.S_ISDIR(mode):
            yield from self._tree(str(path))
        elif not stat.S_ISREG(mode):
            yield Problem(str(path), "not a regular file")
        elif not self._passed_over(str(path), path.name, path.is_symlink()):
            folder = str(path.parent)
            if folder not in self._beside:
                self._beside[folder] = {}
                with suppress(OSError):
                    self._beside[folder] = _companions(sorted(os.listdir(folder)))  # noqa: PTH208
            beside = self._beside[folder]
            if not any(path.name in names for names in beside.values()):
                yield _found(str(path), path.name, beside, named=True)

    def _tree(self, root: str) -> Iterator[Found | Problem]:
        folders = [root]
        while folders:
            folder = folders.pop()
            try:
                entries = self._entries(folder)
            except OSError as error:
                yield Problem(folder, error.strerror or str(error))
                continue
            files = []
            below: list[str] = []
            for entry in entries:
                if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
                    if not entry.name.startswith("."):
                        (self._links if entry.is_symlink() else below).append(entry.path)
                elif _is_file(entry):
                    files.append(entry)
            folders += reversed(below)
            beside = _companions([entry.name for entry in files])
            claimed = {name for names in beside.values() for name in names}
            yield from (_found(e.path, e.name, beside) for e in files if e.name not in claimed)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        """What a folder holds, or nothing if it was reached before by another way."""
        status = Path(folder).stat()
        if (identity := (status.st_dev, status.st_ino)) in self._folders and status.st_ino:
            return []
        self._folders.add(identity)
        with os.scandir(folder) as entries:
            kept = [e for e in entries if not self._passed_over(e.path, e.name, e.is_symlink())]
        return sorted(kept, key=lambda entry: entry.name)

    def _passed_over(self, path: str, name: str, link: bool) -> bool:
        """Junk and databases. Merely opening a database file would drop its holder's lock."""
        lower = name.lower()
        if lower in _JUNK or lower.startswith("._") or lower.endswith(".mddb"):
            return True
        database = self._database
        if database is None or not (link or database.name in name):
            return False
        real = Path(os.path.realpath(path))
        beside = real.parent == database.parent and not real.name.lower().endswith(_MEDIA_SUFFIXES)
        side_names = f"{database.name}.", f"{database.name}-", f".{database.name}."
        return real == database or (beside and real.name.startswith(side_names))


def _is_file(entry: os.DirEntry[str]) -> bool:
    """A regular file, or a dead link that is named like a media file and so is worth reporting."""
    if not entry.is_symlink():
        return entry.is_file()
    dead = not os.path.exists(entry)  # noqa: PTH110
    return entry.name.lower().endswith(_MEDIA_SUFFIXES) if dead else entry.is_file()


def _found(
    path: str, name: str, beside: dict[str, list[str]], named: bool = False
) -> Found | Problem:
    companions = tuple(path.removesuffix(name) + each for each in beside.get(name, ()))
    try:
        return Found(path, companions, stamp(path, companions), named)
    except OSError as error:
        return Problem(path, error.strerror or str(error))
