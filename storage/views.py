"""The SQL views that other programs may rely on. The tables under them may change."""

from __future__ import annotations

from mddb.model.graph import DOUBTFUL, IN_GRAPH, IN_UNIT
from mddb.storage import schema


def _coded(path: str, column: str, name: str) -> str:
    """A join that gives the name of each code, from the catalog."""
    return (
        f"JOIN (SELECT unnest(names) AS {name}, generate_subscripts(names, 1) - 1 AS code FROM "
        f"(SELECT json_extract_string(value, '{path}') AS names FROM {schema.meta.name} "
        f"WHERE name = 'catalog')) c ON c.code = {column}"
    )


def _seen(view: int) -> str:
    return f"view & {view | DOUBTFUL} = {view}"


def _nodes(view: int) -> str:
    columns = "type, key, segment, unit, label, confidence, x0, y0, x1, y1"
    return (
        f'(SELECT {columns}, NULL::DOUBLE AS start, NULL::DOUBLE AS "end" FROM nodes '
        f'WHERE {_seen(view)} UNION ALL SELECT {columns}, start, "end" FROM timed_nodes '
        f"WHERE {_seen(view)} AND role & {schema.HEAD} > 0)"
    )


def _objects(view: int) -> str:
    box = (f"round(n.{side} / {schema.GRID}, 6) AS {side}" for side in ("x0", "y0", "x1", "y1"))
    times = (f'CASE WHEN isfinite(n."{t}") THEN n."{t}" END AS "{t}"' for t in ("start", "end"))
    return (
        f"SELECT {_PLACE}, u.layer, n.label AS id, c.type, d.name, d.text, n.confidence, "
        f"{', '.join((*box, *times))}, coalesce(d.properties, '{{}}')::JSON AS properties "
        f"FROM {_nodes(view)} n {_PLACED} {_coded('$.signatures[*][0]', 'n.type', 'type')} "
        "LEFT JOIN details d ON d.key = n.key"
    )


_PLACE = "u.uri, s.segment_name AS segment, u.unit_name AS unit"
_PLACED = " ".join(
    f"JOIN places {alias} ON {alias}.scope = {schema.SCOPES.index(name)} AND {alias}.id = n.{name}"
    for alias, name in (("u", "unit"), ("s", "segment"))
)
_EDGES = " UNION ALL ".join(
    f"SELECT relation, source, target, degree FROM {table} WHERE {_seen(IN_UNIT)}"
    for table in ("edges", "timed_edges")
)

VIEWS = {
    "mddb_documents": "SELECT uri, kind, coalesce(properties, '{}')::JSON AS properties "
    "FROM documents",
    "mddb_segments": 'SELECT uri, segment_name AS segment, scene_name AS scene, start, "end", page '
    f"FROM places WHERE scope = {schema.SCOPES.index('segment')} AND segment_name IS NOT NULL",
    "mddb_objects": _objects(IN_UNIT),
    "mddb_nodes": _objects(IN_GRAPH),
    "mddb_relations": f"SELECT {_PLACE}, n.label AS source, c.relation, t.label AS target, "
    f"e.degree FROM ({_EDGES}) e JOIN {_nodes(IN_UNIT)} n ON n.key = e.source "
    f"JOIN {_nodes(IN_UNIT)} t ON t.key = e.target {_PLACED} "
    f"{_coded('$.relations[*]', 'e.relation', 'relation')}",
}
