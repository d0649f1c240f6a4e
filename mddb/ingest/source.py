"""A file on disk, as the steps see it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from mddb.ingest.companions import companions_of
from mddb.ingest.markup.links import Site
from mddb.ingest.readers import Reader, open_reader
from mddb.model.steps import SAMPLE_RATE

if TYPE_CHECKING:
    from mddb.model.steps import Pixels, Samples


class FileSource:
    """A `Source` that opens its file on first use, and keeps it open only while it is read.

    `companions` are its subtitle files, by default those beside it.
    `reached` is told how many seconds into the file each read has come, and may raise to stop it.
    `folders` are those being ingested, from which a web page may embed files.
    `passwords` are tried on a PDF. A picture that is `embedded` is a photo whatever it shows.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        companions: Iterable[str] | None = None,
        reached: Callable[[float], None] = lambda _: None,
        folders: Sequence[str] = (),
        passwords: Sequence[str] = (),
        embedded: bool = False,
    ) -> None:
        self.path = Path(path).absolute()
        self.reached = reached
        self.notes: list[str] = []
        self.site = Site(self.path, folders)
        self.embedded = embedded
        self._companions = companions
        self._passwords = passwords

    @cached_property
    def companions(self) -> tuple[Path, ...]:
        given = self._companions
        return companions_of(self.path) if given is None else tuple(map(Path, given))

    @cached_property
    def reader(self) -> Reader:
        return open_reader(self.path, self._passwords)

    def pictures(self, times: Iterable[float], longest: int = 1333) -> Iterator[Pixels]:
        def reported() -> Iterator[float]:
            for time in times:
                self.reached(time)
                yield time

        return self.reader.pictures(reported(), longest)

    def sound(self) -> Iterator[Samples]:
        samples = 0
        for chunk in self.reader.sound(self):
            self.reached(samples / SAMPLE_RATE)
            samples += len(chunk)
            yield chunk

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)
