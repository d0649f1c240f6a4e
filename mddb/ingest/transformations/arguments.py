"""The arguments from which `DEFINE TRANSFORMATION` makes an analysis."""

from __future__ import annotations

import hashlib
import json

from mddb.errors import MddbError

_VERSION = "1"
"""Raise this whenever `like_image`, `words` or `topic` changes."""


def version_of(*arguments: str | float) -> str:
    return f"{_VERSION} {hashlib.sha256(json.dumps(arguments).encode()).hexdigest()[:16]}"


def label_of(given: object, usage: str) -> str:
    """A label, which may be written with its `#`."""
    if not (isinstance(given, str) and given.removeprefix("#")):
        raise MddbError(f"a label is missing; write {usage}")
    return given.removeprefix("#")
