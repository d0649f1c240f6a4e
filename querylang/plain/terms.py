"""A request as a row of terms, and a place in that row."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from mddb.errors import QueryError, Span
from mddb.querylang.plain import english


class Term(NamedTuple):
    """A word or phrase. `kind` is one of `english.MARKERS`, or says what `value` is."""

    kind: str
    value: Any
    text: str
    """As it was written."""
    start: int

    @property
    def word(self) -> str:
        return self.text.casefold()

    @property
    def is_picture(self) -> bool:
        """Whether it names a whole picture or file, as "shots" does."""
        return self.kind == "kind" or self.word.removesuffix("s") in english.PICTURES

    def refusal(self, hint: str) -> QueryError:
        span = Span(self.start, self.start + len(self.text))
        return QueryError(f'cannot search for "{self.text}" here', span, hint)


END = Term("end", None, "", 0)


class Terms:
    """To look ahead and come back, note `at` and set it again."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self._terms, self.at = terms, 0

    def adjacent(self, ahead: int = 0) -> Term:
        """The very next term, or one that lies further on or, if `ahead` is negative, back."""
        return self._terms[at] if 0 <= (at := self.at + ahead) < len(self._terms) else END

    def peek(self, ahead: int = 0) -> Term:
        """As `adjacent`, but passing over fillers such as "the"."""
        rest = (each for each in self._terms[self.at :] if each.kind != "filler")
        return next(islice(rest, ahead, None), END)

    def take(self, *kinds: str) -> Term | None:
        """Move past the next term that is no filler, if it is of one of these kinds."""
        if (found := self.peek()).kind not in kinds:
            return None
        self.at = self._terms.index(found, self.at) + 1
        return found

    def take_next(self) -> Term:
        return self.take(self.peek().kind) or END

    def since(self, at: int) -> Sequence[Term]:
        return self._terms[at : self.at]
