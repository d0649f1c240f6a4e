"""A transformation of Szegő's logic. Built-in ones are made as users' own are."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mddb.errors import MddbError
from mddb.model.document import Document, Element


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

    def __post_init__(self) -> None:
        if isinstance(self.labels, str) or isinstance(self.needs, str):
            raise MddbError('labels and needs are lists of names: write labels=["name"]')
