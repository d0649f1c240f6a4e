"""A function as a `Transformation`."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass

from mddb.errors import MddbError
from mddb.model.document import Document, Tree

VERSION = "1"
"""Stored results outlive the code: raise this whenever a shipped transformation changes."""


@dataclass(frozen=True, slots=True)
class Shipped:
    name: str
    function: Callable[[Document], Tree]
    labels: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    version: str = VERSION

    def apply(self, document: Document) -> Tree:
        return self.function(document) if document.tree else ()


def version_of(*arguments: str | float) -> str:
    return f"{VERSION} {hashlib.sha256(json.dumps(arguments).encode()).hexdigest()[:16]}"


def label_of(given: object, usage: str) -> str:
    """A factory's label argument, which may be written with its `#`."""
    if not (isinstance(given, str) and given.removeprefix("#")):
        raise MddbError(f"a label is missing; write {usage}")
    return given.removeprefix("#")
