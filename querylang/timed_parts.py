"""The matches of one connected part of a pattern in time, reshaped before parts are combined."""

from __future__ import annotations

from collections.abc import Sequence

from mddb.querylang.match import Match
from mddb.querylang.sources import Branch
from mddb.querylang.sql import same, select, stretches
from mddb.storage.schema import SCOPES

_SLOT, _MOST_SLOTS = 16, 4096
"""The least seconds in a slot, and the most slots in a place."""


def across(match: Match, function: str, column: str) -> str:
    """A function of one column of all the nodes in a join."""
    return f"{function}({', '.join(f'{alias}.{column}' for alias in match.rows.values())})"


def in_stretches(branch: Branch, part: Match) -> Match:
    """A row for each unbroken stretch in which the same objects match a part."""
    together = f"{part.lo} < {part.hi}"
    groups, best = _columns(part)
    times = {
        "together": together,
        "lo": f"CASE WHEN {together} THEN {part.lo} ELSE {across(part, 'least', 'start')} END",
        "hi": f"CASE WHEN {together} THEN {part.hi} ELSE {across(part, 'greatest', 'end')} END",
    }
    rows = part.join.select(groups | best | times | {"product": part.product()}, offer=True)
    ever = f"max(together) OVER (PARTITION BY {', '.join(groups)})"
    rows = select(same("*"), f"({rows})", rest=f"QUALIFY together = {ever}")
    aggregates = {name: f"arg_max({name}, product)" for name in best}
    return _from_rows(branch, part, stretches(rows, groups, aggregates))


def thinned(branch: Branch, part: Match, needed: int) -> Match:
    """Only the best, the first and the last matches of a part in each place, for so many objects.

    A row of the result shows no more than those, and all combinations would be too many.
    """
    rows = _rows(part)
    ids = ", ".join(f"id{number}" for number in part.ids)
    orders = {"is_best": "product DESC", "is_first": "lo", "is_last": "hi DESC"}

    def rank(partition: str, order: str) -> str:
        return f"row_number() OVER (PARTITION BY {partition} ORDER BY {order}, {ids}, lo)"

    if needed == 1:
        kept = [f"{rank('place', order)} = 1" for order in orders.values()]
    else:  # One object may have many rows.
        marks = {name: f"{rank(f'place, {ids}', order)} = 1" for name, order in orders.items()}
        rows = select(same("*") | marks, f"({rows})")
        kept = [f"{n} AND {rank(f'place, {n}', by)} <= {needed}" for n, by in orders.items()]
    return _from_rows(
        branch, part, select(same("*"), f"({rows})", rest=f"QUALIFY {' OR '.join(kept)}")
    )


def in_slots(branch: Branch, part: Match) -> Match:
    rows = slotted(branch, f"({_rows(part)})", branch.scope, "place", "lo", "hi")
    return _from_rows(branch, part, rows, has_slot=True)


def slotted(branch: Branch, rows: str, scope: str, place: str, start: str, end: str) -> str:
    """Each row once for every `slot` of its place's time that it touches.

    Rows that overlap share a slot. Joining on it spares comparing all pairs in a shot of hours.
    """
    length = '("end" - start)'
    columns = {
        "id": "id",
        "start": "start",
        "width": f"greatest({length} / {_MOST_SLOTS}, {_SLOT})",
    }
    where = [f"scope = {SCOPES.index(scope)}", "timed", f"{length} > {4 * _SLOT}"]
    long = branch.context.shared("long", f"({select(columns, 'places', where)})")
    first, last = (
        f"least(greatest(floor((s.{time} - l.start) / l.width), 0), {_MOST_SLOTS})::INTEGER"
        for time in (start, end)
    )
    slot = f"unnest(generate_series({first}, {last}))"
    source = f"{rows} s LEFT JOIN {long} l ON l.id = s.{place}"
    return f"SELECT s.*, {first} AS first_slot, {slot} AS slot FROM {source}"


def in_one_slot(aliases: Sequence[str]) -> list[str]:
    """The conditions that join `slotted` rows, once: in the first slot that they share."""
    if len(aliases) < 2:
        return []
    first = f"greatest({', '.join(f'{each}.first_slot' for each in aliases)})"
    others = (f"{each}.slot" for each in aliases[1:])
    return [f"{aliases[0]}.slot = {each}" for each in (*others, first)]


def _columns(part: Match) -> tuple[dict[str, str], dict[str, str]]:
    """Those that say what matched and where, and those that say by which rows and how well."""
    groups = {"place": part.place, "doc": part.doc}
    groups |= {f"id{number}": sql for number, sql in part.ids.items()}
    groups |= {f"name{number}": sql for number, sql in part.names.items()}
    best = {f"key{number}": sql for number, sql in part.keys.items()}
    best |= {f"factor{number}": sql for number, sql in part.factors.items()}
    return groups, best


def _rows(part: Match) -> str:
    groups, best = _columns(part)
    times = {"lo": part.lo, "hi": part.hi, "product": part.product()}
    return part.join.select(groups | best | times, offer=True)


def _from_rows(branch: Branch, part: Match, rows: str, *, has_slot: bool = False) -> Match:
    """A part's match, read from a query that has its `_columns`."""
    alias = branch.context.alias("part")
    found = Match(place=f"{alias}.place", doc=f"{alias}.doc", lo=f"{alias}.lo", hi=f"{alias}.hi")
    found.slotted = alias if has_slot else ""
    found.join.sources.append(f"({rows}) {alias}")
    for stem, mine, theirs in (
        ("id", found.ids, part.ids),
        ("key", found.keys, part.keys),
        ("factor", found.factors, part.factors),
        ("name", found.names, part.names),
    ):
        mine.update({number: f"{alias}.{stem}{number}" for number in theirs})
    return found
