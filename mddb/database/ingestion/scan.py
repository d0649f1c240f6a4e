"""The files on disk beside the documents in the database, judged without opening any file."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

from mddb.database.ingestion.skipped import Skipped
from mddb.ingest.markup.links import restamped
from mddb.ingest.steps import STRUCTURE, Plan
from mddb.ingest.walk import Found, printable, walk
from mddb.model.document import Origin
from mddb.storage.origins import origins, stamps
from mddb.storage.store import Store


class Scan:
    def __init__(
        self, store: Store, plan: Plan, paths: Iterable[str | os.PathLike[str]], *, retry: bool
    ) -> None:
        self._store, self._plan = store, plan
        roots = [os.path.abspath(os.path.expanduser(each)) for each in paths]  # noqa: PTH100, PTH111
        self._roots = set(roots)
        self.folders = sorted(os.path.realpath(e) for e in self._roots if os.path.isdir(e))  # noqa: PTH112
        self.stamps: dict[str, str] = {}
        """Of every document that came from a file."""
        self.origins: dict[str, Origin | None] = {}
        """Of the documents that have been looked up. One that did not come from a file has none."""
        self.volume = cache(_volume)
        unfinished: set[str] = set()
        for steps, files in stamps(store):
            self.stamps |= files
            if plan.due(Origin("", steps), ""):
                unfinished.update(files)
        self._found, self.problems = walk(roots, store.path)
        self._cache = Skipped(store.path, plan.version(STRUCTURE))
        self.skipped: dict[str, str] = {}
        """The stamps of the files that are known to be of a kind that nothing reads."""
        known, was_skipped = self.stamps.get, ({} if retry else self._cache.stamps).get
        doubted = []
        for path, (companions, stamp, named) in self._found.items():
            if (stored := known(path)) is None and was_skipped(path) == stamp and not named:
                self.skipped[path] = stamp
            elif stored != stamp or path in unfinished:
                doubted.append(self._restamped(Found(path, companions, stamp, named)))
        self.files = [f for f in doubted if known(f.path) != f.stamp or f.path in unfinished]
        """Those that are new, changed or not through all steps."""
        self.unchanged = len(self._found) - len(self.files) - len(self.skipped)
        self.look_up([each.path for each in self.files])

    def look_up(self, uris: Iterable[str]) -> None:
        if new := [each for each in uris if each not in self.origins and each == printable(each)]:
            self.origins |= origins(self._store, new)

    def due(self, file: Found, left_out: Iterable[str] = ()) -> list[str]:
        return self._plan.due(self.origins.get(file.path), file.stamp, left_out)

    def covers(self, path: str) -> bool:
        """Whether a path is one of those that were given, or lies under one."""
        while path not in self._roots:
            if (above := os.path.dirname(path)) == path:  # noqa: PTH120
                return False
            path = above
        return True

    def remember_skipped(self) -> None:
        unseen = (each for each in self._cache.stamps.items() if each[0] not in self._found)
        elsewhere = {path: stamp for path, stamp in unseen if not self.covers(path)}
        self._cache.save(elsewhere | self.skipped)

    def absent(self, paths: Collection[str]) -> tuple[list[str], list[str]]:
        """Those of some files under the given paths that are missing, and that are offline."""
        unseen = (each for each in paths if each not in self._found)
        # A quick test first, since a library may hold a million documents elsewhere.
        starts = tuple(self._roots) if len(self._roots) < 100 else ""
        gone = sorted(e for e in unseen if e.startswith(starts) and self.covers(e) and is_gone(e))
        self.look_up(gone)
        is_offline, missing, offline = cache(self._is_offline), list[str](), list[str]()
        for path in gone:
            origin = self.origins.get(path)
            away = is_offline(Path(path).parent, origin.volume if origin else "")
            (offline if away else missing).append(path)
        return missing, offline

    def _is_offline(self, folder: Path, volume: str) -> bool:
        """An unmounted disk leaves no folder, an empty one or a dead link."""
        if volume and not os.path.ismount(volume):
            return True
        for each in (folder, *folder.parents):
            if os.path.lexists(each):
                try:
                    with os.scandir(each) as entries:
                        return next(entries, None) is None
                except OSError:
                    return True
            if str(each) in self._roots and not self.covers(str(each.parent)):
                return True
        return True

    def _restamped(self, file: Found) -> Found:
        """A web page has changed if a file that it embeds has."""
        stored = self.stamps.get(file.path, "")
        return file._replace(stamp=restamped(file.path, file.stamp, stored, self.folders))


def is_gone(path: str) -> bool:
    """Not so a file that merely cannot be reached, for want of permission or of its server."""
    try:
        Path(path).stat()
    except (FileNotFoundError, NotADirectoryError):
        return not os.path.lexists(path)
    except (OSError, ValueError):
        pass
    return False


def _volume(folder: str) -> str:
    real = Path(os.path.realpath(folder))
    mount = next((each for each in (real, *real.parents) if os.path.ismount(each)), real)
    return "" if str(mount) == "/" else printable(str(mount))
