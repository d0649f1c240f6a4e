"""Pieces of the statements that `db.models` and `db.mining` write for their callers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from mddb.querylang.parser import name_text

Parameters = Mapping[str, Any] | None
EVERYTHING = "SELECT * WITHIN DOCUMENT"


def option_list(options: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The text of a statement's options, and the parameters that it has for their values."""
    values = {f"_option{at}": each for at, each in enumerate(options.values())}
    pairs = [f"{name_text(each)} = ${at}" for each, at in zip(options, values, strict=True)]
    return f"({', '.join(pairs)})" if pairs else "", values


def bracketed(select: str) -> str:
    """A comment at its end must not swallow the bracket."""
    return f"({select.rstrip().removesuffix(';')}{chr(10) * ('--' in select)})"
