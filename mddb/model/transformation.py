"""The protocol of TSDL's transformations. Built-in ones use it as users' own do."""

from __future__ import annotations

from typing import Protocol

from mddb.model.document import Document, Tree


class Transformation(Protocol):
    """A pure function of a stored document. Its results are cached by content and version."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str: ...

    @property
    def needs(self) -> tuple[str, ...]:
        """The steps whose findings it reads, so that a result can say where they are missing."""

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that it may set, so that a misspelt `#label` is an error."""

    def apply(self, document: Document) -> Tree:
        """A new tree. `document.tree` is what the transformations before it gave."""
