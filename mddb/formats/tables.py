"""CSV tables: properties of files, or labels with a box or a time."""

from __future__ import annotations

import csv
import io
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from mddb.errors import DocumentError
from mddb.formats.cells import seconds, typed
from mddb.formats.labels import Labels, around, given, number
from mddb.formats.source import ImportFile
from mddb.model.document import Box, Document
from mddb.model.vocabulary import key

name = "csv"

_ROLES = {
    "file": "file sourcefile filename filepath path uri image imagename imagepath video audio "
    "media",
    "type": "type label class category classname",
    "start": "start starts starttime startseconds startsec begin onset startms in timecodein",
    "end": "end ends endtime endseconds endsec stop offset endms out timecodeout",
    "duration": "duration durationms",
    "x0": "x0 xmin",
    "y0": "y0 ymin",
    "x1": "x1 xmax",
    "y1": "y1 ymax",
    "x": "x left",
    "y": "y top",
    "w": "w width",
    "h": "h height",
    "text": "text transcript",
    "speaker": "speaker",
    "confidence": "confidence score",
}
_FILE_NAME = re.compile(r"[^\n]*[^\s.]\.(?!com$|org$|net$)[A-Za-z][A-Za-z0-9]{1,3}")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+")
_FIRST_ROWS = 30
_STILL = ("image", "paged", "markup")
_SHADOWED = ("name", "kind", "uri", "folder")


class _Header(NamedTuple):
    delimiter: str
    row: int
    """How many rows lie above it, such as a title."""
    file: int


def accepts(file: ImportFile) -> bool:
    return file.head[0] not in "{<" and bool(_header(file.head))


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, after their line numbers."""
    stream = io.StringIO(unicodedata.normalize("NFC", text.rstrip("\x1a").replace("\0", "")), None)
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if any(cells := [each.strip() for each in row]) and not row[0].startswith("# "):
                yield reader.line_num, cells
    except csv.Error as error:
        raise DocumentError(f"line {reader.line_num}: {error}; check its quotes") from error


def _header(text: str) -> _Header | None:
    """The widest early row that names a column of files, or else lies above one of file names."""
    found = []
    for delimiter in ",;\t|":
        rows = []
        # The text may be cut off, and be parted by another delimiter.
        with suppress(DocumentError):
            for _, row in itertools.islice(_rows(text[:65536], delimiter), _FIRST_ROWS):
                rows.append(row)
        for at, row in enumerate(rows):
            if (cells := sum(map(bool, row))) > 1 and not any(map(_FILE_NAME.fullmatch, row)):
                below = [each for each in rows[at + 1 :] if len(each) == len(row)]
                is_table = len(below) > 0.6 * len(rows[at + 1 :])
                named = _column(row, "file")
                files = (c for c in range(len(row)) if _are_files([each[c] for each in below]))
                column = next(files, None) if named is None and is_table else named
                if column is not None and row[column]:
                    found.append(((named is None, -cells, at), _Header(delimiter, at, column)))
    return min(found)[1] if found else None


def _are_files(cells: list[str]) -> bool:
    return sum(bool(_FILE_NAME.fullmatch(each)) for each in cells) > len(cells) / 2


def _column(names: list[str], role: str) -> int | None:
    keys = [key(re.sub(r"[()\[\]]", "", each)) for each in names]
    return next((keys.index(each) for each in _ROLES[role].split() if each in keys), None)


def read(file: ImportFile) -> Iterator[Document]:
    if (header := _header(file.text)) is None:
        raise DocumentError('it has no header with a column "file"')
    yield from _Table(file, header).documents()


class _Table:
    def __init__(self, file: ImportFile, header: _Header) -> None:
        self._file = file
        (_, names), *rows = itertools.islice(_rows(file.text, header.delimiter), header.row, None)
        file.omit("rows above the header", header.row)
        self._names = ["_".join(each.casefold().split()) for each in names]
        self._repeated = {name for name, count in Counter(self._names).items() if count > 1}
        padded = [
            (line, row + [""] * (len(names) - len(row))) for line, row in rows if row != names
        ]
        by_name = _are_files([row[header.file] for _, row in padded])
        self._rows = []
        for line, row in padded:
            with file.record(f"line {line}"):
                if any(row[len(names) :]):
                    raise DocumentError(
                        f"it has more cells than the header; quote those with {header.delimiter!r}"
                    )
                if not (name := row[header.file]):
                    raise DocumentError(f'its cell "{names[header.file]}" is empty')
                if by_name and not re.search(r"[./\\]", name) and not file.known(name, "document"):
                    file.omit(f'the row "{name}", which names no file')
                else:
                    self._rows.append((line, row))
        roles = {role: _column(names, role) for role in _ROLES} | {"file": header.file}
        self._roles = {role: at for role, at in roles.items() if at is not None}
        if twice := self._repeated & {self._names[at] for at in self._roles.values()} - {""}:
            raise DocumentError(f'it has two columns "{min(twice)}"; rename one')
        columns = [
            (name, [row[at] * (at != header.file) for _, row in self._rows])
            for at, name in enumerate(self._names)
        ]
        self._values = typed(file, columns, header.delimiter)
        sides = (each for each in (("x0", "y0", "x1", "y1"), (*"xywh",)) if self._has(*each))
        self._sides = next(sides, ())
        self._fractions = all(
            not isinstance(value, int | float) or value <= 1.0
            for side in self._sides
            for value in self._values[self._roles[side]]
        )

    def _has(self, *roles: str) -> bool:
        return all(role in self._roles for role in roles)

    def _is_timed(self) -> bool:
        """Whether a row is a moment. Its start may also be a date, or the year a ledger begins."""
        if not (self._rows and self._has("start")):
            return False
        name, start = (self._rows[0][1][self._roles[role]] for role in ("file", "start"))
        is_still = self._file.known(name, "document").get("kind") in _STILL
        has_more = any(map(self._has, ("end", "duration", "type")))
        return has_more and not is_still and not _DATE.match(start)

    def documents(self) -> Iterator[Document]:
        named = [row[self._roles["file"]] for _, row in self._rows]
        timed = self._is_timed()
        for role in () if timed else ("start", "end", "duration"):
            self._roles.pop(role, None)
        kinds = [row[self._roles["type"]] for _, row in self._rows] if self._has("type") else named
        several = len({*zip(named, kinds, strict=True)}) > len({*named})
        if several and not (timed or self._sides):
            self._file.note("some files have several labels, so labels were imported as objects")
        files: dict[str, Labels] = {}
        for at, ((line, row), name) in enumerate(zip(self._rows, named, strict=True)):
            with self._file.record(f"line {line}"):
                labels = files.get(name) or Labels(name, "document")
                cells = {c: v[at] for c, v in enumerate(self._values) if v[at] is not None}
                for column in [each for each in cells if not self._names[each]]:
                    self._file.omit("cells under no heading", cells.pop(column) is not None)
                if timed or self._sides or several:
                    self._label(labels, row, cells)
                else:
                    self._describe(labels, cells)
                files[name] = labels
        return (each.document() for each in files.values())

    def _named(self, cells: dict[int, Any]) -> dict[str, Any]:
        """Columns of one name, as catalogues have for subjects, give a list."""
        found: dict[str, Any] = {}
        for column, value in cells.items():
            name = self._names[column]
            found[name] = [*found.get(name, ()), value] if name in self._repeated else value
        return found

    def _describe(self, labels: Labels, cells: dict[int, Any]) -> None:
        found = given(self._named(cells))
        for name in _SHADOWED:
            if name in found:
                found[f"given_{name}"] = found.pop(name)
                self._file.note(f'doc.{name} is taken, so the column "{name}" is doc.given_{name}')
        for name, value in found.items():
            if labels.properties.get(name, value) != value:
                raise DocumentError(f'an earlier row gives {labels.uri} another "{name}"')
        labels.properties |= found

    def _label(self, labels: Labels, row: list[str], cells: dict[int, Any]) -> None:
        def take(role: str) -> Any:
            return cells.pop(self._roles.get(role, -1), None)

        def word(role: str) -> str | None:
            return None if take(role) is None else row[self._roles[role]]

        def time(role: str) -> float | None:
            found = seconds(take(role), lambda: self._file.frame_rate(labels.uri))
            is_milli = found and key(self._names[self._roles[role]].strip(")]")).endswith("ms")
            return found / 1000 if found and is_milli else found

        kind, text, start, end = word("type"), word("text"), time("start"), time("end")
        if start is None and end is not None:
            raise DocumentError("it has an end and no start")
        if start is not None and end is None:
            end = round(start + (time("duration") or 0), 6)
        sides = [take(side) for side in self._sides]
        fields: dict[str, Any] = {"text": text, "start": start, "end": end}
        if any(each is not None for each in sides):
            if "w" not in self._sides:
                labels.sized(take("w"), take("h"), {})
            fields["box"] = self._box(labels, [number(each) for each in sides])
        confidence = cells.get(self._roles.get("confidence", -1))
        if isinstance(confidence, int | float) and 0 <= confidence <= 1:
            fields["confidence"] = take("confidence")
        spoken = start is not None and key(kind or "speech") == "speech"
        speaker = word("speaker") if spoken else None
        fields["properties"] = self._named(cells)
        if spoken and (kind or text or speaker):
            labels.say(speaker, **fields)
        elif kind or "box" in fields or start is not None:
            labels.add(kind or ("Region" if "box" in fields else "Annotation"), **fields)
        else:
            self._file.omit("rows without a label, a box or a time")

    def _box(self, labels: Labels, sides: list[float]) -> Box:
        x0, y0, x1, y1 = sides
        xs, ys = ((x0, x0 + x1), (y0, y0 + y1)) if "w" in self._sides else ((x0, x1), (y0, y1))
        if self._fractions:
            return around(xs, ys, 1, 1)
        if "width" not in labels.properties:
            labels.sized(0, 0, self._file.known(labels.uri, "image"))
        return labels.box(xs, ys)
