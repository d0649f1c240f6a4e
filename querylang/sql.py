"""Assembling SQL. Users' values enter it as parameters, and only our own numbers as text."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from mddb.errors import QueryError
from mddb.storage.catalog import Catalog

FOREVER = "'inf'::DOUBLE"

_OFFER = re.compile("\1(\\w+)\2([^\3]*)\3")
_WORD = re.compile(r"\w+")


class Sql(NamedTuple):
    text: str
    parameters: dict[str, Any]


class Context:
    """The names, parameters and shared subqueries of one statement."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._numbers = itertools.count()
        self._parameters: dict[tuple[type, Any], str] = {}
        self._shared: dict[str, str] = {}

    def alias(self, stem: str) -> str:
        return f"{stem}{next(self._numbers)}"

    def value(self, value: object) -> str:
        """A parameter. Equal values share one, so that `GROUP BY` sees equal expressions."""
        if isinstance(value, str) and not value.isascii():
            _json(value)
        return "$" + self._parameters.setdefault((type(value), value), self.alias("v"))

    def values(self, values: object, structure: object) -> str:
        """A list or mapping, as one parameter. JSON binds many times faster than values do."""
        return f"from_json({self.value(_json(values))}, '{_json(structure)}')"

    def shared(self, stem: str, query: str, columns: str = "") -> str:
        """The name of a subquery that is worked out once. It may refer to itself as `{self}`."""
        return self._shared.setdefault(f"{columns} AS {query}", self.alias(stem))

    def finish(self, query: str) -> Sql:
        if self._shared:
            shared = (name + each.replace("{self}", name) for each, name in self._shared.items())
            query = f"WITH RECURSIVE {', '.join(shared)} {query}"
        query, used = _without_unused(query)
        return Sql(query, {n: value for (_, value), n in self._parameters.items() if n in used})


def _without_unused(query: str) -> tuple[str, set[str]]:
    """A query without the offered columns that nothing refers to, and the words that are left.

    DuckDB would drop them too, but only after they had doubled the time that planning takes.
    """
    offers = defaultdict(list)
    for name, sql in _OFFER.findall(query):
        offers[name].append(sql)
    used = set(_WORD.findall(_OFFER.sub(" ", query)))
    while taken := used & offers.keys():
        used.update(_WORD.findall(" ".join(sql for name in taken for sql in offers.pop(name))))
    return _OFFER.sub(lambda found: found[2] * (found[1] in used), query), used


def _json(value: object) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except (TypeError, UnicodeError) as error:
        raise QueryError(f"a value cannot be used: {error}") from error


@dataclass(slots=True)
class Join:
    """A `FROM` and a `WHERE` in the making. DuckDB chooses the order."""

    sources: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)

    def require(self, *conditions: str | None) -> None:
        self.conditions += filter(None, conditions)

    def select(self, columns: Mapping[str, str], rest: str = "", *, offer: bool = False) -> str:
        sources = " LEFT JOIN ".join([" CROSS JOIN ".join(self.sources), *self.optional])
        return select(columns, sources, self.conditions, rest, offer=offer)


def select(
    columns: Mapping[str, str],
    source: str,
    where: Iterable[str | None] = (),
    rest: str = "",
    *,
    offer: bool = False,
) -> str:
    """With `offer`, each column but the first stays only if the finished query uses its name."""
    listed = ""
    for name, sql in columns.items():
        column = ", " * bool(listed) + (sql if sql == name else f"{sql} AS {name}")
        is_spare = offer and listed and name.isidentifier() and "\1" not in sql
        listed += f"\1{name}\2{column}\3" if is_spare else column
    conditions = " AND ".join(filter(None, where))
    return f"SELECT {listed} FROM {source}{conditions and ' WHERE '}{conditions} {rest}".rstrip()


def same(*names: str) -> dict[str, str]:
    """Columns that keep their names."""
    return {name: name for name in names}


def union(queries: Iterable[str]) -> str:
    first, *others = queries
    return " UNION ALL ".join(f"({each})" for each in (first, *others)) if others else first


def among(column: str, codes: Collection[int] | None) -> str | None:
    """A test for some codes, in the ranges that let a scan skip row groups."""
    if codes is None:
        return None
    ordered = sorted(codes)
    if not ordered:
        return "false"
    if len(ordered) == 1:
        return f"{column} = {ordered[0]}"
    bounds = f"{column} BETWEEN {ordered[0]} AND {ordered[-1]}"
    runs = [
        [code for _, code in run]
        for _, run in itertools.groupby(enumerate(ordered), lambda each: each[1] - each[0])
    ]
    if len(runs) == 1:
        return bounds
    if len(runs) > 8:
        return f"{bounds} AND {column} IN ({', '.join(map(str, ordered))})"
    ranges = " OR ".join(f"{column} BETWEEN {run[0]} AND {run[-1]}" for run in runs)
    return f"{bounds} AND ({ranges})"


def stretches(rows: str, groups: Collection[str], aggregates: Mapping[str, str]) -> str:
    """One row for each unbroken stretch of the spans `lo` to `hi` that a group's rows have."""
    window = f"PARTITION BY {', '.join(groups)} ORDER BY lo"
    reached = f"max(hi) OVER ({window} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)"
    opening = f"SELECT *, lo > {reached} AS opens FROM ({rows})"
    # Not `count(*) FILTER`, which DuckDB works out afresh for each row.
    opened = f"sum(coalesce(opens, false)::INTEGER) OVER ({window})"
    numbered = f"SELECT *, {opened} AS stretch FROM ({opening})"
    columns = {**same(*groups), "lo": "min(lo)", "hi": "max(hi)", **aggregates}
    return select(
        columns, f"({numbered})", rest=f"GROUP BY {', '.join(groups)}, stretch", offer=True
    )
