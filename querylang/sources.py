"""The rows that one node or one edge of a pattern may match."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from mddb.model.graph import DOUBTFUL, IN_GRAPH, IN_UNIT
from mddb.model.vocabulary import NEAR
from mddb.querylang import bound as b
from mddb.querylang import predicates
from mddb.querylang.sql import FOREVER, Context, Join, among, same, select, union
from mddb.querylang.words import relevant
from mddb.storage import schema

TOLERANCE = "1e-9"
"""Products of degrees and differences of times carry rounding errors."""

_NAMELESS: Sequence[str] = ("NULL", "NULL")
_NODE_COLUMNS = [
    {each.name.replace("end", '"end"'): f"n.{each.name}" for each in table.c}
    for table in (schema.nodes, schema.timed_nodes)
]


@dataclass(frozen=True, slots=True)
class Branch:
    """The search of either the documents that have times, or those that have none.

    Most of what a match in time needs would only slow the search of photos and pages.
    """

    context: Context
    scope: b.Scope
    timed: bool
    homomorphic: bool
    concept: Callable[[b.Concept], str]
    """Names the subquery with a saved query's `place`, `id`, `lo`, `hi` and `score`."""
    doubtful: bool = False

    @property
    def nodes(self) -> str:
        return "timed_nodes" if self.timed else "nodes"

    @property
    def is_wide(self) -> bool:
        return self.scope in ("scene", "doc")

    def view(self, column: str = "view") -> str | None:
        if not self.context.catalog.has_views:
            return None
        wanted = IN_UNIT if self.scope == "unit" else IN_GRAPH
        return f"{column} & {wanted if self.doubtful else wanted | DOUBTFUL} = {wanted}"


def node_rows(branch: Branch, node: b.Node, role: int = schema.STRETCH) -> str:
    """A table with the columns of the branch's nodes."""
    where = [among("type", node.codes)]
    if node.stands_for is not None:
        rows = _moments(branch, node.stands_for)
    else:
        rows = branch.nodes
        where += [branch.view(), f"role & {role} > 0" if branch.timed else None]
    rows = f"({select(_NODE_COLUMNS[branch.timed], rows + ' n', where, offer=True)})"
    for concept in node.concepts:
        changes = "c.score AS weight"
        holds = f"c.id = n.{'id' if branch.timed else 'key'} AND c.place = n.{concept.query.scope}"
        if branch.timed:
            changes += ", greatest(n.t0, c.lo) AS t0, least(n.t1, c.hi) AS t1"
            holds += " AND greatest(n.t0, c.lo) < least(n.t1, c.hi)"
        found = branch.concept(concept)
        rows = f"(SELECT n.* REPLACE ({changes}) FROM {rows} n JOIN {found} c ON {holds})"
    return rows


def _moments(branch: Branch, source: b.Concept | b.Likeness) -> str:
    """Stretches of places, in the shape of nodes. Their negative keys are no object's."""
    context = branch.context
    if isinstance(source, b.Concept):
        found, scope = branch.concept(source), source.query.scope
    else:
        kinds = "INTEGER", "DOUBLE", "DOUBLE", "DOUBLE"
        lists = (
            {
                name: f"unnest({context.values(column.tolist(), [kind])})"
                for name, column, kind in zip(
                    ("place", "lo", "hi", "score"), each[1:], kinds, strict=True
                )
            }
            for each in source.moments()
        )
        found, scope = f"({union(select(each, '(SELECT 1)') for each in lists)})", "segment"
    level = "unit" if "unit" in (branch.scope, scope) else "segment"
    start = f"greatest(m.lo, coalesce(p.start, -{FOREVER}))"
    end = f"least(m.hi, coalesce(p.end, {FOREVER}))"
    key = f"-row_number() OVER (ORDER BY p.id, m.lo, m.hi) * 64 - {context.alias('')}  % 64"
    columns = {"key": key, "id": key, **{each: f"p.{each}" for each in schema.SCOPES}}
    columns |= {"weight": "m.score", "t0": start, "t1": end, "start": start, '"end"': end}
    where = [f"p.scope = {schema.SCOPES.index(level)}", f"p.timed = {branch.timed}"]
    where.append(f"{start} < {end}" if branch.timed else None)  # type: ignore[arg-type]
    rows = select(columns, f"{found} m JOIN places p ON p.{scope} = m.place", where)
    return f"(SELECT * FROM timed_nodes WHERE false UNION ALL BY NAME {rows})"


def restrict(branch: Branch, join: Join, node: b.Node, key: str, weight: str) -> str:
    """Require a node's name, facets and words, and give its factor in the score."""
    context = branch.context
    tests = [f"name_key = {context.value(name)}" for name in node.names]
    for share in node.shares:
        percent = f"{context.value(share.percent)}::FLOAT"
        tests.append(f"colors[{share.color + 1}] {share.comparison} {percent}")
    if node.textures:
        tests.append(f"textures & {node.textures} = {node.textures}")
    if tests:
        join.require(f"{key} IN ({select(same('key'), 'details', tests)})")
    if not node.phrases:
        return weight
    words = context.alias("w")
    join.sources.append(f"({relevant(context, node.phrases)}) {words}")
    join.require(f"{words}.key = {key}")
    return f"{weight} * {words}.relevance"


def edge_rows(branch: Branch, edge: b.Edge, source: b.Node, target: b.Node) -> str:
    """The stored and deduced pairs: `source`, `target`, `degree` and the relation's `name`.

    Without times, they also have their places and their ends' weights, so that most nodes of a
    pattern need no table of their own.
    """
    types = (None, None) if branch.timed else (source.codes, target.codes)
    least = edge.least and f"degree >= {branch.context.value(edge.least)} - {TOLERANCE}"
    names = _NAMELESS
    if edge.variable:
        context, lattice = branch.context, branch.context.catalog.lattices.relations
        stored = context.catalog.relations
        names = [
            f"{context.values(list(map(way, stored)), ['VARCHAR'])}[relation + 1]"
            for way in (lattice.spelling, lattice.opposite)
        ]
    parts = _steps(branch, edge.stored, names, *types, least or None)
    for path in edge.paths:
        named = branch.context.value(path.name) if edge.variable else "NULL"
        where = [among("source_type", types[0]), among("target_type", types[1]), least or None]
        where.append(None if path.reflexive else "source <> target")
        columns = same(*_columns(branch)) | {"name": named}
        parts.append(select(columns, _closure(branch, path), where))
    return f"({union(parts or _steps(branch, b.Steps(frozenset({-1})), names))})"


def _columns(branch: Branch) -> tuple[str, ...]:
    ends = ("source_type", "target_type", "source_weight", "target_weight", *schema.SCOPES)
    return ("source", "target", "degree", *(() if branch.timed else ends))


def _steps(
    branch: Branch,
    steps: b.Steps,
    names: Sequence[str],
    sources: Collection[int] | None = None,
    targets: Collection[int] | None = None,
    least: str | None = None,
) -> list[str]:
    """`names` gives a stored relation's name as it is read forwards, and backwards."""
    parts = []
    for codes, name, first, second in (
        (steps.forwards, names[0], "source", "target"),
        (steps.backwards, names[1], "target", "source"),
    ):
        if codes:
            turned = {"source": first, "target": second}
            columns = {
                each: "e." + turned.get(each[:6], each[:6]) + each[6:] for each in _columns(branch)
            }
            where = [among("relation", codes), branch.view(), least]
            where += [among(f"e.{first}_type", sources), among(f"e.{second}_type", targets)]
            table = "timed_edges e" if branch.timed else "edges e"
            parts.append(select(columns | {"name": name}, table, where, offer=True))
    return parts


def _closure(branch: Branch, path: b.Path) -> str:
    """Every pair that a path joins, with the greatest product of degrees along any."""
    context, names = branch.context, _columns(branch)
    step = context.shared("step", f"MATERIALIZED ({union(_steps(branch, path.steps, _NAMELESS))})")
    degree = "CASE WHEN {0}.source = {1}.target THEN 1 ELSE {2} END" if path.reflexive else "{2}"

    def best(first: str, last: str, product: str) -> dict[str, str]:
        ends = {each: f"{last if each.startswith('target') else first}.{each}" for each in names}
        rest = {each: f"any_value({sql})" for each, sql in ends.items()}
        keys = {"source": ends["source"], "target": ends["target"]}
        return rest | keys | {"degree": f"max({degree.format(first, last, product)})"}

    start = select(best("s", "s", "s.degree"), f"{step} s", rest="GROUP BY 1, 2")
    longer = best("p", "s", "p.degree * s.degree")
    onward = select(
        longer,
        f"{{self}} p JOIN {step} s ON s.source = p.target "
        "LEFT JOIN recurring.{self} k ON k.source = p.source AND k.target = s.target",
        rest=f"GROUP BY 1, 2 HAVING {longer['degree']} > coalesce(max(k.degree), 0)",
    )
    heading = f"({', '.join(names)}) USING KEY (source, target)"
    return context.shared("path", f"({start} UNION ALL {onward})", heading)


def computed_tests(branch: Branch, each: tuple[b.Computed, ...], a: str, z: str) -> list[str]:
    """Whether each computed relation holds from one node's row to another's."""
    near = f"{((branch.context.catalog.vocabulary.near or NEAR) * schema.GRID) ** 2:.17e}"
    tests = []
    for one in each:
        first, second = (z, a) if one.backwards else (a, z)
        if one.predicate in predicates.SPATIAL:
            test = f"{a}.segment = {z}.segment AND " + predicates.SPATIAL[one.predicate]
        else:
            test = (
                f"isfinite({a}.start) AND isfinite({z}.start) AND "
                + predicates.TEMPORAL[one.predicate]
            )
        tests.append(test.format(a=first, b=second, near=near))
    return tests
