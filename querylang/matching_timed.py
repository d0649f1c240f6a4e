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
from mddb.querylang.timed_parts import across, in_one_slot, in_slots, in_stretches, slotted, thinned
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
            part.lo, part.hi = across(part, "least", "start"), across(part, "greatest", "end")
        elif edges:
            part = in_stretches(branch, part)
        if needs.is_crossed(branch, pattern, nodes):
            is_free = all(each.number not in needs.observed for each in (*nodes, *edges))
            taken = rivals(branch, nodes, pattern.nodes + needs.outside)
            if needs.may_thin and is_free and not (taken and nodes[1:]):
                part = thinned(branch, part, taken + 1)
        elif len(nodes) < len(pattern.nodes) and branch.context.catalog.has_crowds:
            part = in_slots(branch, part)
        keep = [(one, other) for one in pattern.nodes if one.number in match.ids for other in nodes]
        for name in "sources", "optional", "conditions":
            getattr(match.join, name).extend(getattr(part.join, name))
        for name in "ids", "keys", "factors", "names":
            getattr(match, name).update(getattr(part, name))
        keep_apart(branch, match, keep)
        parts.append(part)
    match.place, match.doc = parts[0].place, parts[0].doc
    match.join.require(*(f"{part.place} = {match.place}" for part in parts[1:]))
    match.join.require(*in_one_slot([part.slotted for part in parts if part.slotted]))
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
    at_once = [e for e in part.edges if e.spatial and not (e.temporal or e.stored or e.paths)]
    at_once = at_once if branch.context.catalog.has_crowds else []
    for number, node in nodes.items():
        alias = match.rows[number] = branch.context.alias("n")
        rows = node_rows(branch, node, PIECE if number in boxed else STRETCH)
        if any(number in (edge.source, edge.target) for edge in at_once):
            rows = f"({slotted(branch, rows, 'segment', 'segment', 't0', 't1')})"
        match.join.sources.append(f"{rows} {alias}")
        match.ids[number], match.keys[number] = f"{alias}.id", f"{alias}.key"
        match.factors[number] = restrict(
            branch, match.join, node, f"{alias}.key", f"{alias}.weight"
        )
        if match.place:
            match.join.require(f"{alias}.{branch.scope} = {match.place}")
        else:
            match.place, match.doc = f"{alias}.{branch.scope}", f"{alias}.doc"
    for numbers in components(nodes, at_once):
        match.join.require(*in_one_slot([match.rows[each] for each in numbers]))
    otherwise = {edge.number: link(branch, match, edge, nodes) for edge in part.edges}
    for cluster in components(nodes, (edge for edge in part.edges if not edge.temporal)):
        _at_one_instant(
            match, [e for e in part.edges if e.spatial and e.source in cluster], otherwise
        )
    keep_apart(branch, match, itertools.combinations(part.nodes, 2))
    match.lo, match.hi = across(match, "greatest", "t0"), across(match, "least", "t1")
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
