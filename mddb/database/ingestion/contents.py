"""Files that hold what another holds or held: moved ones, touched ones and duplicates."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from mddb.database.ingestion.scan import Scan, is_gone
from mddb.database.library import Library
from mddb.ingest.content import own_digest
from mddb.ingest.markup.links import restamped
from mddb.ingest.merging.annotations import findings
from mddb.ingest.stamps import media_of, own_stamp, size_of
from mddb.ingest.steps import Plan
from mddb.ingest.walk import Found
from mddb.model.document import Document, Origin
from mddb.storage.versions import batches, versions_of

_LARGER = 4
"""Moves are written in so many times the usual batch, which others wait a moment for."""


class Contents:
    """Only a file whose size another file or document has too is read before its analysis."""

    def __init__(self, library: Library, plan: Plan, scan: Scan) -> None:
        self._library, self._plan, self._scan = library, plan, scan
        self._get = lru_cache(1)(lambda uri, _: library.get(uri))
        sizes = Counter(size_of(each.stamp) for each in scan.files)
        alike = [uri for uri, at in scan.stamps.items() if size_of(at) in sizes] if sizes else []
        scan.look_up(alike)
        self._stored = {uri: o for uri in alike if (o := scan.origins.get(uri)) and o.digest}
        sizes.update(size_of(each.stamp) for each in self._stored.values())
        self.digests: dict[str, str] = {}
        """Of files as they are now."""
        self.unidentified: set[str] = set()
        """The files whose digests `relink` needs."""
        for file in scan.files:
            if (origin := self._stored.get(file.path)) and origin.stamp == file.stamp:
                self.digests[file.path] = origin.digest
            elif sizes[size_of(file.stamp)] > 1:
                self.unidentified.add(file.path)
        self._donors: dict[str, tuple[str, Origin]] = {}

    def relink(self) -> list[tuple[str, str]]:
        """Let each document follow its content, and give the old and new uris of those that moved.

        The scan's files and origins are brought up to date.
        """
        scan, moves = self._scan, self._moves()
        # Files that took each other's names can only move together.
        entangled = {each for old, new in moves.items() if new in moves for each in (old, new)}
        entangled -= {old for old, new in moves.items() if old == new}
        simple = [old for old in moves if old not in entangled]
        files = {each.path: each for each in scan.files}
        parts = batches(versions_of(self._library.store, simple), _LARGER) if simple else ()
        for olds in filter(None, map(sorted, (entangled, *parts))):
            with self._library.store.atomic():
                documents = [
                    self._moved(each, files[moves[each.uri]])
                    for each in self._library.store.documents(olds)
                ]
                # In this order they inherit the old ones' cached transformations.
                self._library.put(documents, are_normal=True)
                self._library.remove(list(set(olds) - {each.uri for each in documents}))
            for old in olds:
                del scan.stamps[old], scan.origins[old], self._stored[old]
            for each in documents:
                assert each.origin
                scan.origins[each.uri] = self._stored[each.uri] = each.origin
                scan.stamps[each.uri], file = each.origin.stamp, files[each.uri]
                files[each.uri] = file._replace(stamp=self._stamp(file, each.origin))
        scan.files = list(files.values())
        for uri, origin in self._stored.items():
            self.offer(uri, origin)
        return sorted((old, new) for old, new in moves.items() if old != new)

    def offer(self, uri: str, origin: Origin) -> None:
        """Of the documents of one content, the one that has come furthest gives its findings."""
        best = self._donors.get(origin.digest)
        if best is None or best[0] == uri or len(self._due(origin)) < len(self._due(best[1])):
            self._donors[origin.digest] = uri, origin

    def copy(self, file: Found) -> Document | None:
        """The findings of another file with the same content, if they save a step."""
        uri, origin = self._donors.get(self.digests.get(file.path, ""), (file.path, None))
        if not origin or uri == file.path or len(self._due(origin)) >= len(self._scan.due(file)):
            return None
        donor = self._get(uri, (origin.stamp, *origin.steps.items()))
        # A user's corrections are in the steps' units, and are meant for that document.
        if not donor or not donor.origin or donor.corrections:
            return None
        if (own := self._carried(donor.origin, file)) is None:
            return None
        properties = {
            name: donor.properties[name] for name in own.properties if name in donor.properties
        }
        copied = findings(donor, self._plan.needs)
        return replace(copied, uri=file.path, properties=properties, origin=own, concluded={})

    def _due(self, origin: Origin) -> list[str]:
        return self._plan.due(origin, origin.stamp)

    def _moves(self) -> dict[str, str]:
        """The new uri by the old. A file that was merely touched moves to where it is."""
        moves: dict[str, str] = {}
        arrivals, vacated = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
        for file in self._scan.files:
            if file.path in self.unidentified and (digest := self.digests.get(file.path)):
                origin = self._stored.get(file.path)
                if not origin or own_digest(origin.digest) != own_digest(digest):
                    arrivals[own_digest(digest)].append(file.path)
                elif self._carried(origin, file):
                    moves[file.path] = file.path
        for uri, origin in self._stored.items():
            if own_digest(origin.digest) in arrivals and self._has_left(uri, origin):
                vacated[own_digest(origin.digest)].append(uri)
        for digest, olds in vacated.items():
            moves.update(_paired(sorted(olds), arrivals[digest]))
        # No document is written over: one that stays keeps out the one that would take its place.
        comers = {new: old for old, new in moves.items()}
        for stays in [new for new in comers if new in self._scan.origins and new not in moves]:
            while stays in comers:
                del moves[stays := comers[stays]]
        return moves

    def _has_left(self, uri: str, origin: Origin) -> bool:
        if digest := self.digests.get(uri):
            return own_digest(digest) != own_digest(origin.digest)
        try:
            return Path(uri).stat().st_size != size_of(origin.stamp)
        except (OSError, ValueError):
            return is_gone(uri)

    def _moved(self, document: Document, file: Found) -> Document:
        """If the files that are read with it differ, it keeps its stamp, and so is read again."""
        origin = document.origin and (self._carried(document.origin, file) or document.origin)
        return replace(document, uri=file.path, origin=origin)

    def _carried(self, origin: Origin, file: Found) -> Origin | None:
        """An origin as a file's, if that file's analysis would read the same bytes."""
        stamp = self._stamp(file, origin)
        same_media = media_of(stamp) == media_of(origin.stamp)
        if origin.digest != self.digests[file.path] or not same_media:
            return None
        volume = self._scan.volume(os.path.dirname(file.path))  # noqa: PTH120
        return replace(origin, stamp=stamp, volume=volume)

    def _stamp(self, file: Found, origin: Origin) -> str:
        return restamped(file.path, own_stamp(file.stamp), origin.stamp, self._scan.folders)


def _paired(olds: Sequence[str], news: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Among files of one content, those whose paths end most alike belong together."""
    parts = {each: Path(each).parts[::-1] for each in (*olds, *news)}
    for length in range(max(map(len, parts.values())), -1, -1):
        free = defaultdict(list)
        for each in reversed(news):
            free[parts[each][:length]].append(each)
        unpaired = []
        for old in olds:
            if alike := free.get(parts[old][:length]):
                yield old, alike.pop()
            else:
                unpaired.append(old)
        olds, news = unpaired, sorted(each for alike in free.values() for each in alike)
