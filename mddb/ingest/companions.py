"""Which subtitle files belong to which recording, judged by their names."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from mddb.ingest.readers import IMAGE_SUFFIXES, RECORDING_SUFFIXES

SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")
_FOLDERS = ("sub", "subs", "subtitles")
_SILENT_SUFFIXES = {*SUBTITLE_SUFFIXES, *IMAGE_SUFFIXES, ".pdf", ".txt"} - {".gif", ".webp"}
_JOINED = re.compile(r"[-_](?=[a-z]{2}\.\w+$)")
"""What may stand in place of the dot before a language."""
_LANGUAGE = re.compile(r"\.([a-z]{2,3}(?:[-_][A-Za-z]{2,4})?)(?=\.)|^[-_]([a-z]{2})(?=\.)")
_TRACK = re.compile(r"^\d+_")
"""The number of a track, as in `2_English.srt`."""


def companions_of(path: Path) -> tuple[Path, ...]:
    """The subtitle files that belong to a file."""
    names = listed(path.parent)
    found = companions(path.parent, names, names)
    return tuple(path.parent / name for name in found.get(path.name, ()))


def companions(
    folder: str | Path, names: Sequence[str], below: Sequence[str]
) -> dict[str, list[str]]:
    """The subtitle files of each of a folder's files that has some, as paths from that folder.

    `a.b.en.srt` goes with `a.b.mp4` if there is one, or else with `a.mp4`, or else with `a.xyz`.
    `below` are the folders in it, of which one such as `Subs` is searched too.
    """
    below = [each for each in below if each.lower() in _FOLDERS]
    joined = "/".join(names).lower()
    if not below and not any(suffix in joined for suffix in SUBTITLE_SUFFIXES):
        return {}
    recordings: dict[str, list[str]] = defaultdict(list)
    others: dict[str, list[str]] = defaultdict(list)
    for name in names:
        stem, suffix = os.path.splitext(_folded(name))  # noqa: PTH122
        if suffix not in _SILENT_SUFFIXES:
            owners = recordings if suffix in RECORDING_SUFFIXES else others
            for key in {stem, stem + suffix}:
                owners[key].append(name)
    found: dict[str, list[str]] = defaultdict(list)
    for name in filter(_is_subtitles, names):
        for owner in _named(name, recordings) or _named(name, others):
            found[owner].append(name)
    for each in below:
        for owner, name in _apart(Path(folder, each), recordings):
            found[owner].append(f"{each}/{name}")
    return found


def _apart(folder: Path, recordings: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """The recording and the path of each file in a folder of subtitles that has a recording."""
    names = listed(folder)
    for name in names:
        for owner in recordings.get(_folded(name), ()):
            inside = filter(_is_subtitles, listed(folder / name))
            yield from ((owner, f"{name}/{each}") for each in inside)
    names = list(filter(_is_subtitles, names))
    named = [(owner, name) for name in names for owner in _named(name, recordings)]
    yield from named
    # A lone film's may be named after their languages alone. A number suggests another episode.
    if not named and len(films := {each for some in recordings.values() for each in some}) == 1:
        plain = [name for name in names if not re.search(r"\d", _TRACK.sub("", name))]
        yield from ((film, name) for film in films for name in plain)


def _named(subtitles: str, owners: dict[str, list[str]]) -> list[str]:
    """The owners of the longest stem that a subtitle file's name starts with."""
    folded = _folded(subtitles)
    ends = [each.start() for mark in (r"\.", _JOINED) for each in re.finditer(mark, folded)]
    stems = (folded[:end] for end in sorted(ends, reverse=True))
    return next((owners[stem] for stem in stems if stem in owners), [])


def listed(folder: Path) -> list[str]:
    """The names in a folder, if it can be read, without the `._` files of a Mac."""
    try:
        return sorted(each for each in os.listdir(folder) if not each.startswith("._"))  # noqa: PTH208
    except OSError:
        return []


def ending(companion: Path, owner: Path) -> str:
    """What a subtitle file's name has beyond its recording's stem, such as `.en.srt`."""
    name, stem = _composed(companion.name), _composed(owner.stem)
    if companion.parent == owner.parent or _named(name, {_folded(stem): [stem]}):
        return name[len(stem) :]
    return f".{_TRACK.sub('', name)}"


def language_of(companion: Path, owner: Path) -> str | None:
    found = _LANGUAGE.search(ending(companion, owner).removeprefix(owner.suffix))
    return found and (found[1] or found[2])


def _is_subtitles(name: str) -> bool:
    return name.lower().endswith(SUBTITLE_SUFFIXES)


def _folded(name: str) -> str:
    return _composed(name).casefold()


def _composed(name: str) -> str:
    """A Mac writes `é` as two characters, and other systems as one."""
    return unicodedata.normalize("NFC", name)
