"""The SQL views that other programs may rely on. The tables under them may change."""

from __future__ import annotations

from mddb.model.graph import DOUBTFUL, IN_UNIT
from mddb.storage import schema


def _coded(path: str, column: str, name: str) -> str:
    """A join that gives the name of each code, from the catalog."""
    return (
        f"JOIN (SELECT unnest(names) AS {name}, generate_subscripts(names, 1) - 1 AS code FROM "
        f"(SELECT json_extract_string(value, '{path}') AS names FROM {schema.meta.name} "
        f"WHERE name = 'catalog')) c ON c.code = {column}"
    )


_SEEN = f"view & {IN_UNIT | DOUBTFUL} = {IN_UNIT}"
_COLUMNS = "type, key, unit, label, confidence, x0, y0, x1, y1"
_NODES = (
    f'(SELECT {_COLUMNS}, NULL::DOUBLE AS start, NULL::DOUBLE AS "end" FROM nodes WHERE {_SEEN} '
    f'UNION ALL SELECT {_COLUMNS}, start, "end" FROM timed_nodes '
    f"WHERE {_SEEN} AND role & {schema.HEAD} > 0)"
)
_UNIT = f"JOIN places u ON u.scope = {schema.SCOPES.index('unit')} AND u.id = n.unit"
_PLACE = "u.uri, u.segment_name AS segment, u.unit_name AS unit"
_BOX = ", ".join(f"round(n.{s} / {schema.GRID}, 6) AS {s}" for s in ("x0", "y0", "x1", "y1"))
_TIMES = ", ".join(
    f'CASE WHEN isfinite(n."{t}") THEN n."{t}" END AS "{t}"' for t in ("start", "end")
)
_EDGES = " UNION ALL ".join(
    f"SELECT relation, source, target, degree FROM {table} WHERE {_SEEN}"
    for table in ("edges", "timed_edges")
)

VIEWS = {
    "mddb_documents": "SELECT uri, kind, coalesce(properties, '{}')::JSON AS properties "
    "FROM documents",
    "mddb_segments": 'SELECT uri, segment_name AS segment, scene_name AS scene, start, "end", page '
    f"FROM places WHERE scope = {schema.SCOPES.index('segment')} AND segment_name IS NOT NULL",
    "mddb_objects": f"SELECT {_PLACE}, u.layer, n.label AS id, c.type, d.name, d.text, "
    f"n.confidence, {_BOX}, {_TIMES}, coalesce(d.properties, '{{}}')::JSON AS properties "
    f"FROM {_NODES} n {_UNIT} {_coded('$.signatures[*][0]', 'n.type', 'type')} "
    "LEFT JOIN details d ON d.key = n.key",
    "mddb_relations": f"SELECT {_PLACE}, n.label AS source, c.relation, t.label AS target, "
    f"e.degree FROM ({_EDGES}) e JOIN {_NODES} n ON n.key = e.source "
    f"JOIN {_NODES} t ON t.key = e.target {_UNIT} "
    f"{_coded('$.relations[*]', 'e.relation', 'relation')}",
}
