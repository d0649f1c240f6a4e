"""The `(option = value, ...)` of `TRAIN`, `MINE` and `INFER`."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from mddb.errors import MddbError, QueryError
from mddb.model.method import Options
from mddb.model.vocabulary import key
from mddb.querylang import syntax as s
from mddb.querylang.binder import choice

_KINDS = {bool: "TRUE or FALSE", int: "a whole number from 0", float: "a number", str: "a word"}


def chosen_options(declared: Options, given: Iterable[tuple[s.Name, s.Literal]]) -> dict[str, Any]:
    """Every option's value. Each has the kind of its default."""
    values = {name: each[0] if isinstance(each, tuple) else each for name, each in declared.items()}
    for written, literal in given:
        name = choice("option", written, {each: each for each in declared})
        values[name] = _checked(name, declared[name], literal)
    return values


def check_range(options: Options, name: str, least: float, most: float) -> None:
    if not least <= options[name] <= most:
        raise MddbError(f"{name} must be from {least:g} to {most:g}, not {options[name]:g}")


def _checked(name: str, default: Any, literal: s.Literal) -> Any:
    value = literal.value
    if isinstance(default, tuple):
        word = next((each for each in default if key(each) == key(str(value))), str(value))
        return choice(name, s.Name(word, literal.span), {each: each for each in default})
    if isinstance(default, list) and not isinstance(value, list):
        value = [value]
    elif isinstance(default, float) and type(value) is int:
        value = float(value)
    unfit = (type(value) is int and not 0 <= value < 2**31) or (
        type(value) is float and not math.isfinite(value)
    )
    if unfit or (default is not None and type(value) is not type(default)):
        raise QueryError(f"{name} takes {_KINDS.get(type(default), 'a list')}", literal.span)
    return value
