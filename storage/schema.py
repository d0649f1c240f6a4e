"""The tables of a database. `meta`, `models`, `failures`, `documents`, `assets` and `vectors` are
the truth; the rest are search tables, derived from them.

There are no foreign keys, as DuckDB's forbid deleting a child and its parent in one transaction.
"""

from __future__ import annotations

from typing import Any

from sqlalchemy import Column, Index, MetaData, Table

from mddb.storage.dialect import Native

DUCKDB_FORMAT = "v2.0.0"

ROW_GROUP = 122_880
"""How many rows DuckDB stores together, and can skip together."""

SCOPES = ("doc", "scene", "segment", "unit")
"""The columns that name the places that a row lies in. `places.scope` is a position here."""

GRID = 2**24
"""Boxes are whole numbers of this many steps a side. A power of two keeps the centres of boxes
that tie in pixels tied, whatever the rounding of their fractions."""

HEAD, STRETCH, PIECE = 1, 2, 4
"""The bits of `timed_nodes.role`: a node's one representative row, a row for each unbroken
stretch of its presence, and a row for each time in which its box stays the same."""

LATE = 62
"""`postings.positions` has a bit for each position before this one, and this one for any other."""

metadata = MetaData()

_TYPES = {
    "packed": ("INTEGER", "bitpacking"),
    "id": ("BIGINT", "bitpacking"),
    "weight": ("FLOAT", "uncompressed"),
    "bytes": ("BLOB", "uncompressed"),
}


def _columns(**types: str) -> list[Column[Any]]:
    """Naming a compression spares DuckDB trying each of them on every row group."""
    chosen = {name: _TYPES.get(kind, (kind, None)) for name, kind in types.items()}
    return [
        Column(name, Native(kind), info={"compression": method}, quote=True)
        for name, (kind, method) in chosen.items()
    ]


def _table(name: str, /, **types: str) -> Table:
    return Table(name, metadata, *_columns(**types))


_PLACED = dict.fromkeys(SCOPES, "packed")
_TIMES = {"start": "DOUBLE", "end": "DOUBLE"}
_NODE = {
    "type": "INTEGER",
    "key": "id",
    "view": "UTINYINT",
    **_PLACED,
    "weight": "weight",
    "confidence": "DOUBLE",
    **dict.fromkeys(("x0", "y0", "x1", "y1", "cx", "cy"), "packed"),
    "label": "VARCHAR",
}
_EDGE = {"relation": "INTEGER", "source": "id", "target": "id", "view": "UTINYINT"}
_ASSET = {"doc": "INTEGER", "position": "INTEGER", "segment": "VARCHAR", "place": "INTEGER"}

meta = Table("mddb_meta", metadata, *_columns(name="VARCHAR", value="VARCHAR"))
models = _table("models", name="VARCHAR", attached="BOOLEAN", record="bytes")
failures = _table(
    "failures", path="VARCHAR", step="VARCHAR", cause="VARCHAR", stamp="VARCHAR", time="VARCHAR"
)
documents = _table(
    "documents",
    doc="INTEGER",
    uri="VARCHAR",
    kind="VARCHAR",
    properties="VARCHAR",
    origin="VARCHAR",
    timed="BOOLEAN",
    first_key="BIGINT",
    has_tree="BOOLEAN",
    record="bytes",
)
Index("documents_by_uri", documents.c.uri, unique=True)
assets, vectors = (
    _table(name, **_ASSET, kind="VARCHAR", **_TIMES, step="VARCHAR", data="bytes", **more)
    for name, more in (("assets", {}), ("vectors", {"digest": "BIGINT"}))
)
places = _table(
    "places",
    scope="UTINYINT",
    id="packed",
    **_PLACED,
    timed="BOOLEAN",
    listed="BOOLEAN",
    uri="VARCHAR",
    scene_name="VARCHAR",
    segment_name="VARCHAR",
    unit_name="VARCHAR",
    layer="VARCHAR",
    **_TIMES,
    page="INTEGER",
)
nodes = _table("nodes", **_NODE)
edges = _table(
    "edges",
    **_EDGE,
    source_type="packed",
    target_type="packed",
    **_PLACED,
    degree="DOUBLE",
    source_weight="weight",
    target_weight="weight",
)
timed_nodes = _table(
    "timed_nodes", **_NODE, id="id", role="UTINYINT", t0="DOUBLE", t1="DOUBLE", **_TIMES
)
timed_edges = _table("timed_edges", **_EDGE, doc="packed", degree="DOUBLE")
details = _table(
    "details",
    key="id",
    doc="packed",
    name="VARCHAR",
    name_key="VARCHAR",
    text="VARCHAR",
    tokens="VARCHAR",
    length="INTEGER",
    properties="VARCHAR",
    colors="FLOAT[]",
    textures="INTEGER",
)
postings = _table(
    "postings",
    term="VARCHAR",
    key="id",
    doc="packed",
    frequency="packed",
    length="packed",
    positions="id",
)
elements = _table(
    "elements",
    tag="VARCHAR",
    id="id",
    doc="packed",
    parent="id",
    last="id",
    children="packed",
    paged="BOOLEAN",
)
marks = _table("marks", name="VARCHAR", element="id", doc="packed", value="VARCHAR")
"""Elements' attributes as `@name`, and their labels as `#name`."""
element_texts = _table("element_texts", element="id", doc="packed", tokens="VARCHAR")
transformed = _table("transformed", doc="INTEGER", chain="VARCHAR", tree="bytes")
"""The cache: what a chain of transformations made of a document's tree. `chain` is a hash of the
chain and, after a space, one of what it read."""

ORDER: dict[Table, tuple[str, ...]] = {
    places: ("scope", "id"),
    nodes: ("type", "key"),
    edges: ("relation", "source_type", "target_type", "source"),
    timed_nodes: ("type", "key"),
    timed_edges: ("relation", "source"),
    postings: ("term", "key"),
    elements: ("tag", "id"),
    marks: ("name", "element"),
}
"""What search tables are sorted by, so that a filter skips most of their row groups."""

TYPE_COLUMNS = ("type", "source_type", "target_type")
OF_DOCUMENTS = [table for table in metadata.tables.values() if "doc" in table.c]
