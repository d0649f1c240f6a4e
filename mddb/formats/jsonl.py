"""The exchange format: one document or one vocabulary a line."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec

from mddb.errors import DocumentError
from mddb.formats.source import MOST_BYTES, UNREADABLE, ImportFile, flaw, unpacked
from mddb.model.document import Document
from mddb.model.vocabulary import Vocabulary

name = "jsonl"
suffix = ".jsonl"

_PART = 2**20
_FIELDS = "|".join((*Document.__struct_fields__, *Vocabulary.__struct_fields__))
_LINE = re.compile(rf'^\{{ *"(?:{_FIELDS})" *:', re.MULTILINE)
_DOCUMENT = msgspec.json.Decoder(Document)
_VOCABULARY = msgspec.json.Decoder(Vocabulary)


def accepts(file: ImportFile) -> bool:
    """Whether the file is empty, or one of its first lines starts as a document or vocabulary."""
    return not file.head or (file.head[0] not in "[<" and bool(_LINE.search(file.head)))


def read(path: Path) -> Iterator[tuple[int, Document | Vocabulary | DocumentError]]:
    """What each line holds, or what is wrong with it, after its number. Blank lines are skipped."""
    try:
        with unpacked(path) as file:
            # JSON is UTF-8, but Windows PowerShell redirects output as UTF-16.
            encoding = json.detect_encoding(file.peek(4)[:4])
            lines = io.TextIOWrapper(file, encoding, errors="surrogateescape")
            for number, line in enumerate(iter(lambda: _line(lines), ""), 1):
                if not line.isspace():
                    yield number, _decoded(line)
    except (*UNREADABLE, UnicodeError) as error:
        raise DocumentError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from error


def _line(lines: io.TextIOWrapper) -> str:
    parts = [lines.readline(_PART)]
    while len(parts[-1]) == _PART and parts[-1][-1] != "\n":
        if len(parts) * _PART >= MOST_BYTES:
            raise OSError(None, f"a line is longer than {MOST_BYTES // 2**30} GiB")
        parts.append(lines.readline(_PART))
    return "".join(parts)


def _decoded(line: str) -> Document | Vocabulary | DocumentError:
    try:
        try:
            return _DOCUMENT.decode(line)
        except msgspec.ValidationError:
            fields = msgspec.json.decode(line)
            if not isinstance(fields, dict) or fields.keys().isdisjoint(
                Vocabulary.__struct_fields__
            ):
                raise
            return _DOCUMENT.decode(line) if "uri" in fields else _VOCABULARY.decode(line)
    except msgspec.ValidationError as error:
        return DocumentError(str(error))
    except UnicodeError:
        return DocumentError("it is not UTF-8 text; save the file as UTF-8")
    except (msgspec.DecodeError, RecursionError) as error:
        return DocumentError(f"{flaw(error, line)}; each line must hold one whole JSON object")


def write(output: BinaryIO, vocabulary: Vocabulary, documents: Iterable[Document]) -> int:
    """Write a database, and say how many documents it has."""
    if vocabulary != Vocabulary():
        output.write(msgspec.json.encode(vocabulary) + b"\n")
    count = 0
    for document in documents:
        output.write(msgspec.json.encode(document) + b"\n")
        count += 1
    return count
