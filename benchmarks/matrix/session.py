"""The program of a user of the Python API. It has a process of its own, to measure its memory."""

import os
from typing import Any

import mddb

_names: dict[str, Any] = {}


def connect(folder: str, database: str) -> None:
    os.chdir(folder)
    _names["db"] = mddb.connect(database, timeout=None)


def ask(expression: str) -> int | None:
    """How many rows it gives, if it gives rows."""
    answer = eval(expression, _names)
    if isinstance(answer, mddb.Result):
        return answer.rowcount if answer.columns else None
    is_damaged = isinstance(answer, list) and answer
    if is_damaged or not getattr(answer, "ok", True) or getattr(answer, "missing_models", ()):
        raise RuntimeError(answer)
    return None


def close() -> None:
    _names["db"].close()
