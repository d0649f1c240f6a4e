"""Storing what an importer reads, with the documents that it describes."""

from __future__ import annotations

import mimetypes
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from mddb.database.exchange.finding import Finder, Found, same_bytes
from mddb.database.exchange.report import ImportReport
from mddb.database.library import Library
from mddb.errors import DocumentError, MediaError
from mddb.formats.conceptual import size_of
from mddb.formats.registry import Importer
from mddb.formats.source import ImportFile
from mddb.ingest.merging.imported import MEASURED, with_import, without_imports
from mddb.ingest.merging.twins import SYNONYMS
from mddb.model.document import Document
from mddb.model.graph import Graph
from mddb.model.validation import normalised, validate
from mddb.model.vocabulary import Vocabulary, key

_BATCH = 2000
"""Documents that wait to be written, since some formats have a file for each picture."""
_SLACK_SECONDS = 1.0


class Attacher:
    """A file's documents are stored in one transaction, perhaps with other files'."""

    def __init__(self, library: Library, report: ImportReport) -> None:
        self._library, self._report = library, report
        self._finder = Finder(library)
        self._waiting: dict[str, Graph | None] = {}
        self._stored: dict[str, bool] = {}
        self._summaries: dict[str, _Summary] = defaultdict(_Summary)

    def read(self, importer: Importer, file: ImportFile) -> None:
        find = cache(partial(self._finder.find, folder=Path(os.path.abspath(file.path)).parent))  # noqa: PTH100
        file.known = lambda name, kind: _Properties(self, partial(find, name, kind))
        described: dict[str, list[tuple[Found, Document]]] = defaultdict(list)
        with file.record(""):
            for each in importer.read(file):
                if isinstance(each, Vocabulary):
                    self._declare(file, each)
                    continue
                with file.record(each.uri):
                    validate(document := normalised(each))
                    found = find(document.uri, document.kind)
                    described[found.uri].append((found, document))
            file.omit_unread_xml()
        if not described and not file.failures:
            file.note("it describes nothing")
        self._attach(file, described)
        self._report.failures += file.failures
        self._summaries[importer.name].add(file)
        if len(self._waiting) >= _BATCH:
            self._write()

    def finish(self) -> None:
        self._write()
        self._report.documents += len(self._stored)
        self._report.attached += sum(self._stored.values())
        for summary in self._summaries.values():
            self._report.notes += summary.lines()

    def get(self, uri: str) -> Document | None:
        if uri in self._waiting:
            return graph.document if (graph := self._waiting[uri]) else None
        return self._library.get(uri) if self._finder.has(uri) else None

    def _declare(self, file: ImportFile, more: Vocabulary) -> None:
        with file.record("its vocabulary"):
            old = self._library.store.catalog.vocabulary
            if (new := old.extended(normalised(more))) != old:
                self._write()
                with self._library.store.atomic():
                    self._library.set_vocabulary(new)

    def _attach(self, file: ImportFile, described: dict[str, list[tuple[Found, Document]]]) -> None:
        documents = [each for parts in described.values() for _, each in parts]
        types = {key(o.type): o.type for d in documents for u in d.units for o in u.objects}
        self._declare(file, Vocabulary({types[k]: (v,) for k, v in SYNONYMS.items() if k in types}))
        source = file.uri
        replaces = cache(partial(_is_earlier, source))
        due = [uri for uri in described if uri not in self._waiting and self._finder.has(uri)]
        stored = {each.uri: each for each in self._library.store.documents(due)}
        for uri, parts in described.items():
            with file.record(parts[0][1].uri):
                if len({found.alone for found, _ in parts}) > 1:
                    _check_distinct(uri, [found for found, _ in parts])
                old = stored.get(uri) or self.get(uri) or Document(uri, _kind(uri, parts[0][1]))
                for _, each in parts:
                    _check_fit(file, old, each)
                new = with_import(old, [each for _, each in parts], source, replaces)
                self._waiting[uri] = self._library.checked(new)
                self._finder.add(uri, new.kind)
                self._stored[uri] = new.origin is not None
                if new.origin is None and new.kind != "graph":
                    file.note("annotations stand alone, as their file is not ingested")
                if (alone := parts[0][0].alone) != uri:
                    self._absorb(alone, replaces)

    def _absorb(self, uri: str, replaces: Callable[[str], bool]) -> None:
        """Take back what an earlier import left standing alone, now that its file is found."""
        if (old := self.get(uri)) and old.origin is None:
            rest = without_imports(old, replaces)
            if rest != old:
                self._waiting[uri] = self._library.checked(rest) if rest.units else None

    def _write(self) -> None:
        waiting, self._waiting = self._waiting, {}
        if waiting:
            with self._library.store.atomic():
                self._library.write(graph for graph in waiting.values() if graph)
                if gone := [uri for uri, graph in waiting.items() if not graph]:
                    self._library.remove(gone)


class _Properties(Mapping[str, Any]):
    """Those of the document that a name refers to, looked up only if a reader needs them."""

    def __init__(self, attacher: Attacher, find: Callable[[], Found]) -> None:
        self._attacher, self._find = attacher, find

    @cached_property
    def _found(self) -> dict[str, Any]:
        uri = self._find().uri
        document = self._attacher.get(uri)
        found = {} if document is None else {"kind": document.kind, **document.properties}
        if "width" not in found and os.path.isabs(uri) and os.path.isfile(uri):  # noqa: PTH113, PTH117
            from mddb.perception.media.photo import Photo

            found["uri"] = uri
            with suppress(MediaError):
                found["width"], found["height"] = Photo(Path(uri)).picture(0, 16)[1]
        return found

    def __getitem__(self, name: str) -> Any:
        return self._found[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)


def _is_earlier(source: str, other: str) -> bool:
    """Whether a file that was imported before is this one, perhaps since moved or copied."""
    if Path(other).name != Path(source).name:
        return False
    return other == source or not os.path.lexists(other) or same_bytes(other, source)


def _check_distinct(uri: str, names: list[Found]) -> None:
    if not all(each.exact for each in names):
        first, second, *_ = dict.fromkeys(each.alone for each in names)
        raise DocumentError(f'both "{first}" and "{second}" may be {uri}; ingest both files')


def _kind(uri: str, document: Document) -> str:
    media = (mimetypes.guess_type(Path(uri).name)[0] or "").partition("/")[0]
    is_unsaid = document.kind == "document" and media in ("image", "video", "audio")
    return media if is_unsaid else document.kind


def _check_fit(file: ImportFile, stored: Document, new: Document) -> None:
    """Refuse boxes and times that were made for other media, and note what is overruled."""
    objects = [each for unit in new.units for each in unit.objects]
    ours, theirs = size_of(stored), size_of(new)
    if ours and theirs and stored.kind == "image" and any(each.box for each in objects):
        change = ours[0] * theirs[1] / (ours[1] * theirs[0])
        if abs(change - 1) > 0.02 + 2 / min(*ours, *theirs):
            raise DocumentError(
                f"its boxes were drawn on {theirs[0]} x {theirs[1]} pixels, but {stored.uri} shows "
                f"{ours[0]} x {ours[1]}: it is another picture, or was cropped or turned"
            )
    if not stored.origin:
        return
    if isinstance(duration := stored.properties.get("duration"), int | float):
        starts = [each.start for each in objects if each.start is not None]
        if late := [each for each in starts if each > duration + _SLACK_SECONDS]:
            if len(late) > len(starts) / 2:
                raise DocumentError(
                    f"its times reach {max(late):g} s, but {stored.uri} lasts {duration:g} s: it "
                    "is another recording, or they are not seconds from its start"
                )
            file.note("some times lie past the end of their recording")
    shared = (each for each in MEASURED if each in new.properties and each in stored.properties)
    if name := next((e for e in shared if new.properties[e] != stored.properties[e]), None):
        file.note(f"the file's own {name} was kept, not the one given here")


class _Summary:
    """What the files of one format have to report, together."""

    def __init__(self) -> None:
        self._paths: list[Path] = []
        self._notes: Counter[str] = Counter()
        self._omitted: Counter[str] = Counter()

    def add(self, file: ImportFile) -> None:
        self._paths.append(file.path)
        self._notes.update(file.notes)
        self._omitted.update(file.omitted)

    def lines(self) -> Iterator[str]:
        first, *others = self._paths
        where = f"{first} and {len(others)} more" if others else first
        for note, count in self._notes.items():
            yield f"{where}: {note}{f' ({count})' * (count > 1)}"
        if self._omitted:
            listed = ", ".join(f"{what} ({count})" for what, count in self._omitted.most_common())
            yield f"{where}: not imported: {listed}"
