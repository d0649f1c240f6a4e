"""The methods that `TRAIN` offers."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pkgutil import resolve_name
from typing import Any

from mddb.database.statements.options import chosen_options
from mddb.model.method import F, Method
from mddb.model.stopping import Check, never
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
