"""The words outside the vocabulary, and the likeness or the text search that stands in for them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from mddb.querylang.parser import string_text
from mddb.querylang.plain.terms import Term

_NAMING = "type", "facet", "unknown", "number"


@dataclass(slots=True)
class Leftovers:
    unknown: list[Term] = field(default_factory=list)
    """All that the user is told were not understood."""
    wanted: list[Term] = field(default_factory=list)
    """Those of them that describe what is sought."""
    unseen: set[Term] = field(default_factory=set)
    """Any terms that say nothing of how a picture looks, such as dates and what is said."""

    def want(self, terms: Sequence[Term]) -> None:
        self.unknown += terms
        self.wanted += terms

    def names(self, terms: Sequence[Term]) -> list[Term]:
        """Those of some terms that name or describe something that may be seen."""
        return [
            x for x in terms if (x.kind in _NAMING or x in self.unknown) and x not in self.unseen
        ]

    def likeness(self, terms: Sequence[Term]) -> str:
        """The condition that a picture looks as some terms say, in their own words."""
        first, last = (self.names(terms)[at].start for at in (0, -1))
        said = (x.text for x in terms if first <= x.start <= last and x not in self.unseen)
        return f"LOOKS LIKE {string_text(' '.join(said).replace(' ,', ','))}"
