"""The methods that `TRAIN` offers, and their options."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pkgutil import resolve_name
from typing import Any

from mddb.errors import MddbError, QueryError
from mddb.model.method import F, Method, Options
from mddb.model.stopping import Check, never
from mddb.model.vocabulary import key
from mddb.querylang import syntax as s
from mddb.querylang.binder import choice

BUILT_IN: dict[str, str] = {
    "fuzzy": "mddb.database.learning.fuzzy:FuzzyMethod",
    "music": "mddb.database.learning.music:MusicMethod",
    "words": "mddb.database.learning.words:WordsMethod",
    "concepts": "mddb.database.learning.concepts:ConceptsMethod",
    "layout": "mddb.database.learning.pages:LayoutMethod",
    "page_labels": "mddb.database.learning.pages:PageLabelsMethod",
}
"""Where each is. A stored model names its method by a key of this table, never by a path."""

_COMMON = {"folds": 5, "seed": 0}
_KINDS = {bool: "TRUE or FALSE", int: "a whole number from 0", float: "a number", str: "a word"}


class BuiltIn(Method[F]):
    """One is made for each statement, and calls that statement's `check` as it computes."""

    def __init__(self, check: Check = never) -> None:
        self.check = check


class Methods:
    def __init__(self) -> None:
        self._known: dict[str, Method[Any] | str] = dict(BUILT_IN)

    def register(self, method: Method[Any]) -> None:
        self._known[method.name.casefold()] = method

    def __contains__(self, name: str) -> bool:
        return name.casefold() in self._known

    def get(self, name: s.Name, check: Check) -> Method[Any]:
        found = choice("method", name, self._known)
        method: Method[Any] = resolve_name(found)(check) if isinstance(found, str) else found
        return method


def threads_for(method: Method[Any]) -> AbstractContextManager[object]:
    """Built-in methods get one thread. Their steps are so small that, on shared cores, more
    threads spend thirty times as long waiting for each other as working.
    """
    if not isinstance(method, BuiltIn):
        return nullcontext()
    from threadpoolctl import ThreadpoolController

    # A pool that has one may be another statement's to restore.
    pools = ThreadpoolController()
    larger = [each["filepath"] for each in pools.info() if each["num_threads"] > 1]
    limit: AbstractContextManager[object] = pools.select(filepath=larger).limit(limits=1)
    return limit


def options_of(method: Method[Any], given: Iterable[tuple[s.Name, s.Literal]]) -> dict[str, Any]:
    return chosen_options({**method.options, **_COMMON}, given)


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
