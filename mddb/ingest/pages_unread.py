"""Keeping account of the pages that could not be read, so that none passes for an empty one."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from mddb.model.document import Document
from mddb.model.steps import Source

AWAITS_OCR = "there is no text layer, and the step ocr has not run"
_UNREAD = "unread"


def with_unread(source: Source, document: Document, causes: Mapping[int, str | None]) -> Document:
    """The document with the cause why each of some pages is unread, or `None` as it now is read.

    The user is told too, unless OCR is still to come.
    """
    segments, numbers = [], defaultdict(list)
    for each in document.segments:
        if each.page is not None and each.page in causes:
            facts = {
                name: fact for name, fact in (each.properties or {}).items() if name != _UNREAD
            }
            if cause := causes[each.page]:
                facts[_UNREAD] = cause
                numbers[cause].append(each.page)
            each = replace(each, properties=facts)
        segments.append(each)
    for cause, pages in numbers.items():
        if cause != AWAITS_OCR:
            source.note(f"page{'s' * (len(pages) > 1)} {_ranges(pages)} not read: {cause}")
    count = sum(_UNREAD in (each.properties or ()) for each in segments)
    properties = {**document.properties, "unread_pages": count}
    return replace(document, segments=tuple(segments), properties=properties)


def _ranges(numbers: list[int]) -> str:
    """Ascending numbers, written as 1-3, 7."""
    groups = itertools.groupby(enumerate(numbers), lambda each: each[1] - each[0])
    runs = ([number for _, number in group] for _, group in groups)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
