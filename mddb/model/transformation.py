"""A transformation of Szegő's logic. Built-in ones are made as users' own are."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec

from mddb.errors import MddbError
from mddb.model.document import Document, Element

Reads = Literal["tree", "contents", "document"]
READS: dict[Reads, tuple[str, ...]] = {
    "tree": ("kind", "tree"),
    "contents": ("segments", "units", "mappings", "assets"),
    "document": ("uri", "properties", "corrections", "concluded"),
}
"""How much of a document a transformation may read: these fields and those listed before them."""


@dataclass(frozen=True, slots=True)
class Transformation:
    """A pure function of a stored document. Its results are cached by content and version."""

    name: str
    apply: Callable[[Document], Sequence[Element]]
    """Gives a new tree. `document.tree` is what the transformations before it gave."""
    labels: Sequence[str] = ()
    """The labels that it may set, so that a misspelt `#label` is an error."""
    needs: Sequence[str] = ()
    """The steps whose findings it reads, so that a result can say where they are missing."""
    version: str = "1"
    """Stored results outlive the code: change this whenever `apply` changes."""
    reads: Reads = "document"
    """All that `apply` is given. Its results outlive any edit of the rest."""

    def __post_init__(self) -> None:
        if isinstance(self.labels, str) or isinstance(self.needs, str):
            raise MddbError('labels and needs are lists of names: write labels=["name"]')
        if self.reads not in tuple(READS):
            raise MddbError(f"reads is one of {', '.join(READS)}")


def digests(document: Document) -> dict[Reads, str]:
    """A hash of each amount of a document that a transformation may read."""
    running, found = hashlib.sha256(), {}
    for reads, fields in READS.items():
        running.update(msgspec.json.encode([getattr(document, name) for name in fields]))
        found[reads] = running.hexdigest()[:32]
    return found
