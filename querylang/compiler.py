"""From a bound query to SQL: the selected places, then `RETURN`, `ORDER BY` and `LIMIT`."""

from __future__ import annotations

from collections.abc import Sequence

from mddb.querylang import bound as b
from mddb.querylang.expressions import to_sql
from mddb.querylang.fields import Fields
from mddb.querylang.match import Match
from mddb.querylang.selection import Selection, Trees
from mddb.querylang.sql import Context, Sql
from mddb.storage import schema
from mddb.storage.catalog import Catalog

_SCORE = b.Field("number", "row", "score")


def compile_query(query: b.Query, catalog: Catalog, trees: Trees) -> Sql:
    """A query that has neither `SHRINK` nor `PROJECT`."""
    context = Context(catalog)
    selection = Selection(context, trees)
    pattern = query.pattern
    bindings = b.mentioned(*(item.expression for item in query.items), query.having)
    if query.grouped:
        bindings |= b.mentioned(*(each.expression for each in query.order))
    for edge in pattern.edges:
        if edge.number in bindings:
            bindings |= {edge.source, edge.target}
    rows = selection.places(query, bindings)
    match = Match(place="r.place", doc="r.doc", lo="r.lo", hi="r.hi")
    ties = ["place", "lo"] if True in selection.kinds else ["place"]
    for each in (*pattern.nodes, *pattern.edges):
        number, is_node = each.number, isinstance(each, b.Node)
        match.factors[number] = f"r.factor{number}"
        if is_node:
            match.ids[number], match.keys[number] = f"r.id{number}", f"r.key{number}"
        else:
            match.names[number] = f"r.name{number}"
        if number in bindings:
            ties.append(f"id{number}" if is_node else f"name{number}")
    by_score = query.order in ((), (b.Order(_SCORE, descending=True),))
    if query.limit is not None and by_score and not query.grouped:
        # Look up names and boxes only for the rows that will be returned.
        best = f"ORDER BY score DESC, {', '.join(ties)} LIMIT {query.limit + query.offset}"
        rows = f"SELECT * FROM ({rows}) {best}"
    match.join.sources.append(f"({rows}) r")
    fields = Fields(context, query.scope, match, pattern, selection.kinds, "r.score")
    fields.is_partial = query.partial
    if True in selection.kinds:
        fields.holds = "CASE WHEN isfinite(r.until - r.since) THEN [r.since, r.until] END"
    order = () if by_score and not query.grouped else query.order
    return _output(query, fields, order, ["r.score DESC", *(f"r.{each}" for each in ties)])


def compile_documents(query: b.Query, catalog: Catalog, trees: Trees) -> Sql:
    """The ids of the documents that have a match."""
    context = Context(catalog)
    return context.finish(
        f"SELECT DISTINCT doc FROM ({Selection(context, trees).places(query, ())})"
    )


def compile_matched(query: b.Query, catalog: Catalog, trees: Trees) -> Sql:
    """What `SHRINK` and `PROJECT` start from: each `uri`, with the `nodes` in any match.

    Nodes are numbered as in the document's graph. `units` has the names of those in the places
    that match, for a pattern that has no objects.
    """
    context = Context(catalog)
    rows = Selection(context, trees).objects(query)
    level = schema.SCOPES.index("unit")
    return context.finish(
        "SELECT d.uri, list(DISTINCT m.key - d.first_key) FILTER (m.key > 0), "
        "list(DISTINCT u.unit_name) FILTER (u.id NOTNULL) "
        f"FROM ({rows}) m JOIN documents d USING (doc) "
        f"LEFT JOIN (SELECT * FROM places WHERE scope = {level}) u "
        f"ON u.{query.scope} = CASE WHEN coalesce(m.key, 0) <= 0 THEN m.place END "
        "GROUP BY d.doc, d.uri ORDER BY d.doc"
    )


def compile_units(
    query: b.Query, catalog: Catalog, units: Sequence[tuple[str, str, list[str]]]
) -> Sql:
    """The rows of the kept `units`, each given as its uri, its name and its objects."""
    context = Context(catalog)
    structure = [{"uri": "VARCHAR", "unit": "VARCHAR", "objects": ["VARCHAR"]}]
    listed = [{"uri": uri, "unit": unit, "objects": objects} for uri, unit, objects in units]
    match = Match(place="r.id", doc="r.doc")
    match.join.sources.append(
        f"(SELECT p.id, p.doc, k.objects FROM (SELECT unnest({context.values(listed, structure)}, "
        "max_depth := 2)) k JOIN places p ON p.uri = k.uri AND p.unit_name = k.unit "
        f"AND p.scope = {schema.SCOPES.index('unit')}) r"
    )
    fields = Fields(context, "unit", match, b.Pattern(), (), "1", extras={"objects": "r.objects"})
    return _output(query, fields, query.order, ["r.id"])


def _output(query: b.Query, fields: Fields, order: Sequence[b.Order], ties: list[str]) -> Sql:
    columns = {f"c{at}": to_sql(item.expression, fields) for at, item in enumerate(query.items)}
    clauses = []
    if query.grouped:
        keys = [
            str(position)
            for position, item in enumerate(query.items, 1)
            if not any(isinstance(each, b.Aggregate) for each in b.walk(item.expression))
        ]
        clauses.append(f"GROUP BY {', '.join(keys) or '()'}")
        if query.having:
            clauses.append(f"HAVING {to_sql(query.having, fields)}")
        is_distinct = len(keys) == len(query.items) and not query.gives_units
        ties = ["max(r.score) DESC", *keys] if is_distinct else keys
    given = [
        f"{to_sql(each.expression, fields)} {'DESC' if each.descending else 'ASC'} NULLS LAST"
        for each in order
    ]
    if given or ties:
        clauses.append(f"ORDER BY {', '.join(given + ties)}")
    if query.limit is not None:
        clauses.append(f"LIMIT {query.limit} OFFSET {query.offset}")
    return fields.context.finish(fields.match.join.select(columns, " ".join(clauses)))
