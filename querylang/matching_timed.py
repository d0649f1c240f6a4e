"""Matching a pattern in documents that have times, where a match holds for a while.

A connected part of a pattern holds while all its objects are there and its spatial relations
hold. If that never happens, as with `before`, it holds from the first start to the last end.
"""

from __future__ import annotations

import itertools

from mddb.querylang import bound as b
from mddb.querylang.match import (
    Match,
    Needs,
    components,
    keep_apart,
    link,
    order_twins,
    rivals,
    twins,
)
from mddb.querylang.sources import Branch, node_rows, restrict
from mddb.querylang.sql import same, select, stretches
from mddb.storage.schema import PIECE, STRETCH


def match_timed(branch: Branch, pattern: b.Pattern, needs: Needs) -> Match:
    pairs = twins(pattern, needs.observed)
    match, parts = Match(), []
    for numbers in components((node.number for node in pattern.nodes), pattern.edges):
        nodes = tuple(node for node in pattern.nodes if node.number in numbers)
        edges = tuple(edge for edge in pattern.edges if edge.source in numbers)
        part = _join(branch, b.Pattern(nodes, edges))
        order_twins(branch, part, pairs)
        if any(map(_is_sequence, edges)):
            part.lo, part.hi = _across(part, "least", "start"), _across(part, "greatest", "end")
        elif edges:
            part = _in_stretches(branch, part)
        is_free = all(each.number not in needs.observed for each in (*nodes, *edges))
        if needs.may_thin and is_free and needs.is_crossed(branch, pattern, nodes):
            taken = rivals(branch, nodes, pattern.nodes + needs.outside)
            part = part if taken and nodes[1:] else _thinned(branch, part, taken + 1)
        keep = [(one, other) for one in pattern.nodes if one.number in match.ids for other in nodes]
        for name in "sources", "optional", "conditions":
            getattr(match.join, name).extend(getattr(part.join, name))
        for name in "ids", "keys", "factors", "names":
            getattr(match, name).update(getattr(part, name))
        keep_apart(branch, match, keep)
        parts.append(part)
    match.place, match.doc = parts[0].place, parts[0].doc
    match.join.require(*(f"{part.place} = {match.place}" for part in parts[1:]))
    order_twins(branch, match, pairs)
    starts, ends = (", ".join(getattr(part, end) for part in parts) for end in ("lo", "hi"))
    if branch.is_wide:
        match.lo, match.hi = f"least({starts})", f"greatest({ends})"
    else:
        match.lo, match.hi = f"greatest({starts})", f"least({ends})"
        match.join.require(f"{match.lo} < {match.hi}" if parts[1:] else None)
    return match


def _join(branch: Branch, part: b.Pattern) -> Match:
    """A row for each combination of the pieces of a connected part's objects."""
    match = Match()
    nodes = {node.number: node for node in part.nodes}
    boxed = {end for edge in part.edges if edge.spatial for end in (edge.source, edge.target)}
    for number, node in nodes.items():
        alias = match.rows[number] = branch.context.alias("n")
        rows = node_rows(branch, node, PIECE if number in boxed else STRETCH)
        match.join.sources.append(f"{rows} {alias}")
        match.ids[number], match.keys[number] = f"{alias}.id", f"{alias}.key"
        match.factors[number] = restrict(
            branch, match.join, node, f"{alias}.key", f"{alias}.weight"
        )
        if match.place:
            match.join.require(f"{alias}.{branch.scope} = {match.place}")
        else:
            match.place, match.doc = f"{alias}.{branch.scope}", f"{alias}.doc"
    otherwise = {edge.number: link(branch, match, edge, nodes) for edge in part.edges}
    for cluster in components(nodes, (edge for edge in part.edges if not edge.temporal)):
        _at_one_instant(
            match, [e for e in part.edges if e.spatial and e.source in cluster], otherwise
        )
    keep_apart(branch, match, itertools.combinations(part.nodes, 2))
    match.lo, match.hi = _across(match, "greatest", "t0"), _across(match, "least", "t1")
    return match


def _is_sequence(edge: b.Edge) -> bool:
    """Whether one end is always over when the other begins."""
    in_turn = all(each.predicate in ("before", "meets") for each in edge.temporal)
    return bool(edge.temporal) and in_turn and not (edge.spatial or edge.stored or edge.paths)


def _at_one_instant(match: Match, edges: list[b.Edge], otherwise: dict[int, str | None]) -> None:
    def bounds(column: str) -> str:
        return ", ".join(
            f"CASE WHEN {other} THEN NULL ELSE {match.rows[end]}.{column} END"
            if (other := otherwise[edge.number])
            else f"{match.rows[end]}.{column}"
            for edge in edges
            for end in (edge.source, edge.target)
        )

    for edge in edges:
        if not otherwise[edge.number]:  # Implied, but it can thin out the first join.
            a, z = match.rows[edge.source], match.rows[edge.target]
            match.join.require(f"{a}.t0 < {z}.t1 AND {z}.t0 < {a}.t1")
    if edges:
        match.join.require(f"coalesce(greatest({bounds('t0')}) < least({bounds('t1')}), true)")


def _across(match: Match, function: str, column: str) -> str:
    return f"{function}({', '.join(f'{alias}.{column}' for alias in match.rows.values())})"


def _in_stretches(branch: Branch, part: Match) -> Match:
    """A row for each unbroken stretch in which the same objects match a part."""
    together = f"{part.lo} < {part.hi}"
    groups, best = _columns(part)
    times = {
        "together": together,
        "lo": f"CASE WHEN {together} THEN {part.lo} ELSE {_across(part, 'least', 'start')} END",
        "hi": f"CASE WHEN {together} THEN {part.hi} ELSE {_across(part, 'greatest', 'end')} END",
    }
    rows = part.join.select(groups | best | times | {"product": part.product()}, offer=True)
    ever = f"max(together) OVER (PARTITION BY {', '.join(groups)})"
    rows = select(same("*"), f"({rows})", rest=f"QUALIFY together = {ever}")
    aggregates = {name: f"arg_max({name}, product)" for name in best}
    return _from_rows(branch, part, stretches(rows, groups, aggregates))


def _thinned(branch: Branch, part: Match, needed: int) -> Match:
    """Only the best, the first and the last matches of a part in each place, for so many objects.

    A row of the result shows no more than those, and all combinations would be too many.
    """
    groups, best = _columns(part)
    times = {"lo": part.lo, "hi": part.hi, "product": part.product()}
    rows = part.join.select(groups | best | times, offer=True)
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


def _columns(part: Match) -> tuple[dict[str, str], dict[str, str]]:
    """Those that say what matched and where, and those that say by which rows and how well."""
    groups = {"place": part.place, "doc": part.doc}
    groups |= {f"id{number}": sql for number, sql in part.ids.items()}
    groups |= {f"name{number}": sql for number, sql in part.names.items()}
    best = {f"key{number}": sql for number, sql in part.keys.items()}
    best |= {f"factor{number}": sql for number, sql in part.factors.items()}
    return groups, best


def _from_rows(branch: Branch, part: Match, rows: str) -> Match:
    """A part's match, read from a query that has its `_columns`."""
    alias = branch.context.alias("part")
    found = Match(place=f"{alias}.place", doc=f"{alias}.doc", lo=f"{alias}.lo", hi=f"{alias}.hi")
    found.join.sources.append(f"({rows}) {alias}")
    for stem, mine, theirs in (
        ("id", found.ids, part.ids),
        ("key", found.keys, part.keys),
        ("factor", found.factors, part.factors),
        ("name", found.names, part.names),
    ):
        mine.update({number: f"{alias}.{stem}{number}" for number in theirs})
    return found
