"""The files that a page shows, and which of them it may have read."""

from __future__ import annotations

import hashlib
import itertools
import json
import os
import re
import stat
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from mddb.ingest import stamps
from mddb.model.document import Tree

REMOTE, MISSING, OUTSIDE = "remote", "missing", "outside the ingested folders"
DATA = "data:"

_ADDRESSES = {
    **dict.fromkeys(("img", "source"), ("data-src", "src", "srcset", "data-srcset")),
    **dict.fromkeys(("audio", "video", "embed", "input", "track"), ("src",)),
    **dict.fromkeys(("image", "graphic", "inline-graphic", "media"), ("href",)),
    **dict.fromkeys(("enclosure", "content", "thumbnail"), ("url",)),
    **dict.fromkeys(("imagedata", "audiodata", "videodata"), ("fileref",)),
    "object": ("data",),
}
"""The attributes that name a medium, best first, in HTML, SMIL, SVG, JATS, RSS and DocBook."""
_CANDIDATE = re.compile(r"(\S*[^\s,])(?:,+\s|\s[^,]*,?|,*$)")
"""An address of a `srcset`, with the width or density after it."""
_ESCAPED = {ord(each): f"%{ord(each):02X}" for each in "%#:"}


class Reference(NamedTuple):
    """An element that shows one medium, which any of several addresses may give."""

    position: int
    addresses: list[str]
    subtitles: list[str]


def references(tree: Tree) -> list[Reference]:
    found: dict[int, Reference] = {}
    offered: dict[int, list[str]] = {}
    for at in [at for at, each in enumerate(tree) if each.tag in _ADDRESSES]:
        element = tree[at]
        addresses = list(_addresses(element.tag, element.attributes or {}))
        player = found.get(element.parent)
        if element.tag == "track":
            spoken = (element.attributes or {}).get("kind", "") in ("", "subtitles", "captions")
            if player and spoken:
                player.subtitles.extend(addresses)
        elif element.tag != "source":
            found[at] = Reference(at, addresses + offered.get(element.parent, []), [])
        elif player:
            player.addresses.extend(addresses)
        else:  # A <picture> offers its sources to the <img> that follows them.
            offered.setdefault(element.parent, []).extend(addresses)
    return [each for each in found.values() if each.addresses]


def _addresses(tag: str, attributes: dict[str, str]) -> Iterator[str]:
    for name in _ADDRESSES[tag]:
        if value := attributes.get(name, "").strip():
            yield from _CANDIDATE.findall(value) if name.endswith("srcset") else [value]


def base_of(tree: Tree) -> str:
    """The folder in a page's `<base>`. A saved page's remote one does not apply to its files."""
    head = itertools.takewhile(lambda each: each.tag != "body", tree)
    href = next(
        ((each.attributes or {}).get("href", "") for each in head if each.tag == "base"), ""
    )
    return "" if ":" in href or href.startswith("//") else href[: href.rfind("/") + 1]


def data_name(address: str) -> str | None:
    """The name of the medium that an address holds in itself, if it does."""
    if address[: len(DATA)].lower() != DATA:
        return None
    return DATA + hashlib.sha256(address.encode()).hexdigest()[:12]


def path_of(page: Path, name: str) -> Path:
    """The file of a medium. Names are relative, so that a folder can move."""
    return Path(os.path.normpath(page.parent / unquote(name)))


class Unreadable(Exception):
    """An address that is `REMOTE`, `MISSING` or `OUTSIDE`."""


class Site:
    """The files that a page may read: those that, past all links, lie in its own folder or in
    one of the ingested `folders`.
    """

    def __init__(self, page: Path, folders: Sequence[str]) -> None:
        self._page = page
        self._folders = folders
        self._marks: dict[str, str] = {}

    def locate(self, address: str, base: str = "") -> str:
        """The name of the file at an address, on which the page's stamp depends from now on.

        `base` is the folder that the page gives for its addresses.
        """
        try:
            url = urlsplit(address.replace("\\", "/"))
        except ValueError:
            raise Unreadable(REMOTE) from None
        if (url.scheme, url.netloc) not in (("", ""), ("file", ""), ("file", "localhost")):
            raise Unreadable(REMOTE)
        given = Path(unquote(base).replace("\0", "?"), unquote(url.path).replace("\0", "?"))
        path = self._page.parent / given
        if given.anchor and not url.scheme:
            # The root of a saved site is some folder above the page.
            rooted = [top / path.relative_to(path.anchor) for top in self._page.parents]
            inside = [each for each in rooted if self._is_inside(each)] or [path]
            path = next((each for each in inside if self._is_there(each)), inside[-1])
        return self.admit(path)

    def admit(self, path: Path) -> str:
        name = Path(os.path.relpath(path, self._page.parent)).as_posix().translate(_ESCAPED)
        mark = self._marks[name] = self._mark(name)
        if mark in (MISSING, OUTSIDE):
            raise Unreadable(mark)
        return name

    def stamp(self, own: str) -> str:
        """The page's own stamp, and the state of each file that it asked for."""
        return stamps.with_media(own, json.dumps(self._marks) if self._marks else "")

    def recheck(self, marks: dict[str, str]) -> None:
        """A file that was let in once stays in, though the page now comes with fewer folders."""
        for name, old in marks.items():
            same = old != OUTSIDE and _state(path_of(self._page, name)) == old
            self._marks[name] = old if same else self._mark(name)

    def _mark(self, name: str) -> str:
        path = path_of(self._page, name)
        if path.suffix.lower() == ".mddb":  # Merely opening a database drops its holder's lock.
            return MISSING
        return _state(path) if self._is_inside(path) else OUTSIDE

    def _is_there(self, path: Path) -> bool:
        return self._is_inside(path) and _state(path) != MISSING

    def _is_inside(self, path: Path) -> bool:
        return os.path.join(os.path.realpath(path), "").startswith(self._roots)  # noqa: PTH118

    @cached_property
    def _roots(self) -> tuple[str, ...]:
        folders = (str(self._page.parent), *self._folders)
        return tuple(os.path.join(os.path.realpath(each), "") for each in folders)  # noqa: PTH118


def restamped(page: str, own: str, stored: str, folders: Sequence[str]) -> str:
    """A file's `own` stamp, with the present state of the files that its `stored` one lists."""
    if not (marks := stamps.media_of(stored)):
        return own
    site = Site(Path(page), folders)
    site.recheck(json.loads(marks))
    return site.stamp(own)


def _state(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return MISSING
    return stamps.mark(status) if stat.S_ISREG(status.st_mode) else MISSING
