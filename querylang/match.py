"""A pattern's matches in the making, and the rules that every way of finding them shares."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from mddb.model.vocabulary import key
from mddb.querylang import bound as b
from mddb.querylang.sources import TOLERANCE, Branch, computed_tests, edge_rows, node_rows
from mddb.querylang.sql import Join


@dataclass(slots=True)
class Match:
    """A join with a row for each match, and the SQL for what is known of a match."""

    join: Join = field(default_factory=Join)
    place: str = ""
    doc: str = ""
    lo: str = "NULL::DOUBLE"
    hi: str = "NULL::DOUBLE"
    """With `lo`, when the match holds."""
    slotted: str = ""
    """If the match comes once for each slot of time that it touches, the alias of those rows."""
    ids: dict[int, str] = field(default_factory=dict)
    """For each node, what it matched. One thing keeps its id from segment to segment."""
    keys: dict[int, str] = field(default_factory=dict)
    """For each node, the key of its row in the tables."""
    factors: dict[int, str] = field(default_factory=dict)
    """For each node its weight, and for each edge its degree."""
    names: dict[int, str] = field(default_factory=dict)
    """For each edge that has a variable, the relation that it matched."""
    rows: dict[int, str] = field(default_factory=dict)
    """The aliases of those nodes whose own rows are in the join."""

    def product(self) -> str:
        return " * ".join(["1::DOUBLE", *(each for each in self.factors.values() if each != "1")])


@dataclass(frozen=True, slots=True)
class Needs:
    """What a query needs of a pattern's matches, which says how far they may be thinned out."""

    observed: Collection[int]
    """The nodes and edges of which every match counts, and not only the best."""
    may_thin: bool = True
    outside: tuple[b.Node, ...] = ()
    """Within `EXISTS`, the nodes around it, whose objects its own may not take."""

    def is_crossed(self, branch: Branch, pattern: b.Pattern, part: Collection[b.Node]) -> bool:
        """Whether each match of a part meets each match of other nodes, over many segments."""
        has_company = len(part) < len(pattern.nodes) or rivals(branch, part, self.outside) > 0
        return branch.is_wide and has_company


def components(nodes: Iterable[int], edges: Iterable[b.Edge]) -> list[list[int]]:
    """The sets of nodes that edges connect."""
    sets = {number: [number] for number in nodes}
    for edge in edges:
        if sets[edge.source] is not sets[edge.target]:
            joined = sets[edge.source] + sets[edge.target]
            sets.update(dict.fromkeys(joined, joined))
    return [each for number, each in sets.items() if each[0] == number]


def may_coincide(branch: Branch, one: b.Node, other: b.Node) -> bool:
    """Whether something must keep two nodes from matching one object."""
    if branch.homomorphic or one.stands_for is not None or other.stands_for is not None:
        return False
    if one.codes is None or other.codes is None:
        return True
    if branch.timed:  # A thing may have other types in its next segment, but keeps its first.
        signatures = branch.context.catalog.signatures
        ones, others = ({key(signatures[code][0]) for code in e} for e in (one.codes, other.codes))
        return not ones.isdisjoint(others)
    return not one.codes.isdisjoint(other.codes)


def rivals(branch: Branch, nodes: Collection[b.Node], others: Iterable[b.Node]) -> int:
    """How many of the `others`, that are not among some nodes, could take those nodes' objects."""
    numbers = {each.number for each in nodes}
    return sum(
        other.number not in numbers and any(may_coincide(branch, each, other) for each in nodes)
        for other in others
    )


def keep_apart(branch: Branch, match: Match, pairs: Iterable[tuple[b.Node, b.Node]]) -> None:
    for one, other in pairs:
        if may_coincide(branch, one, other):
            match.join.require(f"{match.ids[one.number]} <> {match.ids[other.number]}")


def leaves(pattern: b.Pattern, observed: Collection[int]) -> dict[int, b.Edge | None]:
    """The objects that nothing refers to and at most one edge reaches, with that edge."""
    found: dict[int, b.Edge | None] = {}
    for node in pattern.nodes:
        edges = [e for e in pattern.edges for end in (e.source, e.target) if end == node.number]
        is_free = node.outer is None and node.stands_for is None and not edges[1:]
        if is_free and all(each.number not in observed for each in (node, *edges)):
            found[node.number] = edges[0] if edges else None
    return found


def twins(pattern: b.Pattern, observed: Collection[int]) -> list[tuple[int, int]]:
    """Pairs of leaves that could swap their objects without changing a result."""
    nodes = {node.number: node for node in pattern.nodes}
    shapes = {}
    for number, edge in leaves(pattern, observed).items():
        ends = edge and [end if end != number else -1 for end in (edge.source, edge.target)]
        link = edge and replace(edge, number=0, source=0, target=0)
        shapes[number] = replace(nodes[number], number=0, variable=None), link, ends
    return [(a, z) for a, z in itertools.combinations(shapes, 2) if shapes[a] == shapes[z]]


def order_twins(branch: Branch, match: Match, pairs: Iterable[tuple[int, int]]) -> None:
    """Of all the ways to deal the same objects to twins, keep one."""
    for one, other in pairs:
        if one in match.ids and other in match.ids:
            match.join.require(f"{match.ids[one]} <{'=' * branch.homomorphic} {match.ids[other]}")


def _ever_together(branch: Branch, match: Match, *ends: b.Node) -> str:
    """`same_time` where other edges may hold the rows in the join to other moments."""
    join, rows = Join(["(SELECT 1)"]), []
    for node in ends:
        rows.append(row := match.rows[node.number])
        if node.stands_for is None:
            rows[-1] = alias = branch.context.alias("n")
            join.sources.append(f"{node_rows(branch, node)} {alias}")
            join.require(*(f"{alias}.{each} = {row}.{each}" for each in ("id", branch.scope)))
    join.require(*computed_tests(branch, (b.Computed("", "sametime", False),), *rows))
    return f"EXISTS ({join.select({'1': '1'})})"


def link(branch: Branch, match: Match, edge: b.Edge, nodes: dict[int, b.Node]) -> str | None:
    """Require an edge between two nodes whose rows are in the join.

    Give the test for whether it holds otherwise than by their boxes, if it can.
    """
    join, context = match.join, branch.context
    a, z = match.rows[edge.source], match.rows[edge.target]
    source, target = match.ids[edge.source], match.ids[edge.target]
    in_time = [
        _ever_together(branch, match, nodes[edge.source], nodes[edge.target])
        if each.predicate == "sametime" and len(nodes) > 2
        else computed_tests(branch, (each,), a, z)[0]
        for each in edge.temporal * branch.timed
    ]
    tests = computed_tests(branch, edge.spatial, a, z) + in_time
    apart, as_stored = f"{source} <> {target}", ""
    if edge.variable and tests:
        # Each relation that holds is a binding of its own, so each gets a row.
        alias = context.alias("way")
        join.sources.append(f"range({len(tests) + 1}) {alias}(way)")
        tests = [f"{alias}.way = {at} AND {each}" for at, each in enumerate(tests)]
        in_time, as_stored = tests[len(edge.spatial) :], f" AND {alias}.way = {len(tests)}"
    computed = f"({apart} AND ({' OR '.join(f'({each})' for each in tests)}))" if tests else "false"
    others = [f"({apart} AND {each})" for each in in_time]
    degree, name = "1", "NULL"
    if edge.in_one_picture or (edge.spatial and not branch.timed):
        join.require(f"{a}.segment = {z}.segment")
    if edge.stored or edge.paths:
        alias = context.alias("e")
        rows = f"{edge_rows(branch, edge, nodes[edge.source], nodes[edge.target])} {alias}"
        ends = f"{alias}.source = {source} AND {alias}.target = {target}"
        degree, name = f"{alias}.degree", f"{alias}.name"
        if tests:
            join.optional.append(f"{rows} ON {ends}")
            others.append(f"({alias}.source IS NOT NULL{as_stored})")
            join.require(f"({computed} OR {others[-1]})")
            degree = f"CASE WHEN {computed} THEN 1 ELSE {degree} END"
        else:
            join.sources.append(rows)
            join.require(ends)
    else:
        join.require(computed)
    match.factors[edge.number] = degree
    if edge.variable:
        named = zip((*edge.spatial, *edge.temporal), tests, strict=False)
        cases = "".join(f"WHEN {test} THEN {context.value(each.name)} " for each, test in named)
        match.names[edge.number] = f"CASE {cases}ELSE {name} END" if cases else name
    if edge.gap is not None:
        gap = f"greatest({a}.start, {z}.start) - least({a}.end, {z}.end)"
        known = f"isfinite({a}.start) AND isfinite({z}.start)"
        bounded = f"{known} AND {gap} <= {context.value(edge.gap)} + {TOLERANCE}"
        join.require(bounded if branch.timed else "false")
    return " OR ".join(others) or None
