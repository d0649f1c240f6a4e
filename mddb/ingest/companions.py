"""Which subtitle files belong to which recording, judged by their names."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from mddb.ingest.readers import IMAGE_SUFFIXES, RECORDING_SUFFIXES

SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")
_SILENT_SUFFIXES = {*SUBTITLE_SUFFIXES, *IMAGE_SUFFIXES, ".pdf", ".txt"} - {".gif", ".webp"}
_JOINED = re.compile(r"[-_](?=[a-z]{2}\.\w+$)")
"""What may stand in place of the dot before a language."""
_LANGUAGE = re.compile(r"\.([a-z]{2,3}(?:[-_][A-Za-z]{2,4})?)(?=\.)|^[-_]([a-z]{2})(?=\.)")


def companions_of(path: Path) -> tuple[Path, ...]:
    """The subtitle files beside a file that belong to it."""
    try:
        names = sorted(each.name for each in path.parent.iterdir())
    except OSError:
        return ()
    return tuple(path.with_name(name) for name in companions(names).get(path.name, ()))


def companions(names: list[str]) -> dict[str, list[str]]:
    """The subtitle files of each of a folder's files that has some.

    `a.b.en.srt` goes with `a.b.mp4` if there is one, or else with `a.mp4`, or else with `a.xyz`.
    """
    listed = "/".join(names).lower()
    if not any(suffix in listed for suffix in SUBTITLE_SUFFIXES):
        return {}
    recordings: dict[str, list[str]] = defaultdict(list)
    others: dict[str, list[str]] = defaultdict(list)
    for name in names:
        stem, suffix = os.path.splitext(_composed(name).casefold())  # noqa: PTH122
        if suffix not in _SILENT_SUFFIXES:
            owners = recordings if suffix in RECORDING_SUFFIXES else others
            for key in {stem, stem + suffix}:
                owners[key].append(name)
    found: dict[str, list[str]] = defaultdict(list)
    for name in (each for each in names if each.lower().endswith(SUBTITLE_SUFFIXES)):
        folded = _composed(name).casefold()
        ends = [each.start() for mark in (r"\.", _JOINED) for each in re.finditer(mark, folded)]
        stems = [folded[:end] for end in sorted(ends, reverse=True)]
        claims = (each[stem] for each in (recordings, others) for stem in stems if stem in each)
        for owner in next(claims, ()):
            found[owner].append(name)
    return found


def ending(companion: Path, owner: Path) -> str:
    """What a subtitle file's name has beyond its recording's stem, such as `.en.srt`."""
    return _composed(companion.name)[len(_composed(owner.stem)) :]


def language_of(companion: Path, owner: Path) -> str | None:
    found = _LANGUAGE.search(ending(companion, owner).removeprefix(owner.suffix))
    return found and (found[1] or found[2])


def _composed(name: str) -> str:
    """A Mac writes `é` as two characters, and other systems as one."""
    return unicodedata.normalize("NFC", name)
