"""RTTM: who speaks when."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mddb.errors import DocumentError
from mddb.formats.labels import Labels, number
from mddb.formats.source import ImportFile
from mddb.model.document import Document

name = "rttm"

_LINE = re.compile(r"^\s*(?:SPEAKER|LEXEME|SPKR-INFO)[ \t]+\S+[ \t]+\S+[ \t]+[\d.<]", re.MULTILINE)


def accepts(file: ImportFile) -> bool:
    return bool(_LINE.search(file.head))


def read(file: ImportFile) -> Iterator[Document]:
    recordings: dict[str, Labels] = {}
    for at, line in enumerate(file.text.splitlines(), 1):
        fields = [None if each == "<NA>" else each for each in line.split()]
        if not fields or line.lstrip().startswith((";;", "#")):
            continue
        if fields[0] not in ("SPEAKER", "LEXEME"):
            file.omit(f"lines of the type {fields[0]}")
            continue
        with file.record(f"line {at}"):
            if not 8 <= len(fields) <= 10:
                raise DocumentError(f"it has {len(fields)} fields, not 10; names have no spaces")
            _, recording, _, begin, duration, word, _, speaker, confidence = [*fields, None][:9]
            labels = recordings.get(recording or "") or Labels(recording or "", "audio")
            labels.say(
                speaker,
                text=word,
                start=number(begin),
                end=round(number(begin) + number(duration), 6),
                confidence=number(confidence) if confidence else None,
            )
            recordings[labels.uri] = labels
    yield from (each.document() for each in recordings.values())
