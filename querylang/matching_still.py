"""Matching a pattern in documents that have no times: photos, pages and plain graphs."""

from __future__ import annotations

import itertools

from mddb.querylang import bound as b
from mddb.querylang.match import (
    Match,
    Needs,
    components,
    keep_apart,
    leaves,
    link,
    order_twins,
    rivals,
    twins,
)
from mddb.querylang.sources import Branch, edge_rows, node_rows, restrict
from mddb.querylang.sql import same, select
from mddb.storage.schema import SCOPES

MANY_LEAVES = 4
"""From so many on, the combinations of their matches cost more than thinning each one out."""


def match_still(branch: Branch, pattern: b.Pattern, needs: Needs) -> Match:
    arms = leaves(pattern, needs.observed) if needs.may_thin else {}
    arms = {
        number: edge
        for number, edge in arms.items()
        if edge is None or not {edge.source, edge.target} <= arms.keys()
    }
    if len(arms) < MANY_LEAVES:
        loose = (each for each in pattern.nodes if each.number in arms and not arms[each.number])
        arms = {each.number: None for each in loose if needs.is_crossed(branch, pattern, [each])}
    core = b.Pattern(
        tuple(node for node in pattern.nodes if node.number not in arms),
        tuple(edge for edge in pattern.edges if edge not in arms.values()),
    )
    match, homes = _join(branch, core)
    for node in pattern.nodes:
        if node.number in arms:
            needed = rivals(branch, [node], pattern.nodes + needs.outside) + 1
            homes[node.number] = _add_arm(branch, match, pattern, node, arms[node.number], needed)
    first, *others = (homes[each[0]] for each in components(homes, pattern.edges))
    match.place, match.doc = f"{first}.{branch.scope}", f"{first}.doc"
    match.join.require(*(f"{each}.{branch.scope} = {match.place}" for each in others))
    keep_apart(branch, match, itertools.combinations(pattern.nodes, 2))
    order_twins(branch, match, twins(pattern, needs.observed))
    return match


def _join(branch: Branch, pattern: b.Pattern) -> tuple[Match, dict[int, str]]:
    """The match of nodes and edges, and for each node an alias that has its places."""
    match, context = Match(), branch.context
    nodes = {node.number: node for node in pattern.nodes}
    stored = [edge for edge in pattern.edges if not edge.spatial and edge.gap is None]
    computed = [edge for edge in pattern.edges if edge not in stored]
    carried = _ends(stored) - _ends(computed)
    homes: dict[int, str] = {}

    def place(number: int, alias: str, key: str, weight: str) -> None:
        homes[number] = alias
        match.ids[number] = match.keys[number] = key
        match.factors[number] = restrict(branch, match.join, nodes[number], key, weight)

    for number, node in nodes.items():
        if number not in carried or node.concepts or node.stands_for:
            alias = match.rows[number] = context.alias("n")
            match.join.sources.append(f"{node_rows(branch, node)} {alias}")
            place(number, alias, f"{alias}.key", f"{alias}.weight")
    for edge in stored:
        alias = context.alias("e")
        rows = edge_rows(branch, edge, nodes[edge.source], nodes[edge.target])
        match.join.sources.append(f"{rows} {alias}")
        match.factors[edge.number] = f"{alias}.degree"
        if edge.variable:
            match.names[edge.number] = f"{alias}.name"
        for end, number in ("source", edge.source), ("target", edge.target):
            if number in homes:
                match.join.require(f"{alias}.{end} = {match.ids[number]}")
            else:
                place(number, alias, f"{alias}.{end}", f"{alias}.{end}_weight")
    for edge in computed:
        link(branch, match, edge, nodes)
        if branch.scope == "unit":
            match.join.require(f"{homes[edge.source]}.unit = {homes[edge.target]}.unit")
    return match, homes


def _add_arm(
    branch: Branch, match: Match, pattern: b.Pattern, leaf: b.Node, edge: b.Edge | None, needed: int
) -> str:
    """Join only a leaf's best matches: one more than the other nodes could take from it."""
    centres = _ends([edge] if edge else []) - {leaf.number}
    bare = [
        b.Node(n.number, codes=n.codes, stands_for=n.stands_for)
        for n in pattern.nodes
        if n.number in centres
    ]
    arm, homes = _join(branch, b.Pattern((leaf, *bare), (edge,) if edge else ()))
    home = homes[leaf.number]
    columns = {each: f"{home}.{each}" for each in SCOPES}
    columns["centre"] = arm.ids[bare[0].number] if bare else columns[branch.scope]
    columns |= {"leaf": arm.ids[leaf.number], "weight": arm.factors[leaf.number]}
    degree = f"max({arm.factors[edge.number]})" if edge else "1"
    pairs = arm.join.select(columns | {"degree": degree}, "GROUP BY ALL")
    rank = "row_number() OVER (PARTITION BY centre ORDER BY weight * degree DESC, leaf)"
    alias = branch.context.alias("arm")
    best = select(same("*"), f"({pairs})", rest=f"QUALIFY {rank} <= {needed}")
    match.join.sources.append(f"({best}) {alias}")
    match.ids[leaf.number] = match.keys[leaf.number] = f"{alias}.leaf"
    match.factors[leaf.number] = f"{alias}.weight"
    if edge:
        match.factors[edge.number] = f"{alias}.degree"
        match.join.require(f"{alias}.centre = {match.ids[bare[0].number]}")
    return alias


def _ends(edges: list[b.Edge]) -> set[int]:
    return {end for edge in edges for end in (edge.source, edge.target)}
