"""Everything that a user can cause derives from `MddbError`."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from typing import NamedTuple


class MddbError(Exception):
    """The base of all errors that mddb raises."""


class Span(NamedTuple):
    """A stretch of a statement's text, in characters."""

    start: int
    end: int


class QueryError(MddbError):
    """A statement that cannot run. Its message points at the place in the text."""

    def __init__(self, message: str, span: Span | None = None, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.hint = hint
        self.text = ""

    def __str__(self) -> str:
        lines = [self.message]
        if self.span is not None and self.text:
            before = self.text[: self.span.start]
            left = before.rpartition("\n")[2].expandtabs(1)[-60:]
            right = self.text[self.span.start :].partition("\n")[0].rstrip().expandtabs(1)[:100]
            width = max(1, min(self.span.end - self.span.start, len(right)))
            if "\n" in self.text.strip():
                lines[0] += f" on line {len((before + '.').splitlines())}"
            lines += [f"  {left}{right}", f"  {' ' * len(left)}{'^' * width}"]
        if self.hint:
            lines.append(self.hint)
        return "\n".join(lines)


class UsageError(MddbError):
    """The name of a step or a format that there is none of."""


class LimitError(MddbError):
    """A statement that was stopped: cancelled, or past the time or memory allowed."""


class DocumentError(MddbError):
    """A document or vocabulary that breaks the data model. Nothing of it is stored."""


class StorageError(MddbError):
    """A database file that cannot be opened, read or written."""


class MediaError(MddbError):
    """A file that cannot be read or decoded."""


class ModelError(MddbError):
    """A pretrained model that cannot be fetched or loaded."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A hint that names the nearest of the `known` names, or "" if none is near."""
    spellings = {each.casefold(): each for each in known}
    nearest = difflib.get_close_matches(name.casefold(), spellings, n=1, cutoff=0.5)
    return f"did you mean {spellings[nearest[0]]}?" if nearest else ""
