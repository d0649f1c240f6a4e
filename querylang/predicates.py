"""The computed relations, as SQL over the rows `{a}` and `{b}` of two nodes.

Their opposites follow from the built-in lattice.
"""

from mddb.storage.schema import GRID

ALIGNED = round(0.01 * GRID)

_INSIDE = "({a}.x0 >= {b}.x0 AND {a}.y0 >= {b}.y0 AND {a}.x1 <= {b}.x1 AND {a}.y1 <= {b}.y1)"
_OUTSIDE = _INSIDE.format(a="{b}", b="{a}")
_CONTACT = "({a}.x0 <= {b}.x1 AND {b}.x0 <= {a}.x1 AND {a}.y0 <= {b}.y1 AND {b}.y0 <= {a}.y1)"
_SHARE_COLUMNS = "{a}.x0 < {b}.x1 AND {b}.x0 < {a}.x1"
_SHARE_ROWS = "{a}.y0 < {b}.y1 AND {b}.y0 < {a}.y1"
_DISTANCE = " + ".join(
    f"({{a}}.{axis} - {{b}}.{axis})::DOUBLE * ({{a}}.{axis} - {{b}}.{axis})"
    for axis in ("cx", "cy")
)

SPATIAL = {
    "leftof": "{a}.cx < {b}.cx",
    "above": "{a}.cy < {b}.cy",
    "partof": _INSIDE,
    "touches": f"{_CONTACT} AND NOT {_INSIDE} AND NOT {_OUTSIDE}",
    "disconnected": f"NOT {_CONTACT}",
    "covers": f"{_SHARE_COLUMNS} AND {_SHARE_ROWS} AND {{a}}.y1 > {{b}}.y1",
    "near": f"{_DISTANCE} < {{near}}",
    "far": f"{_DISTANCE} >= {{near}}",
    "ontop": f"{{a}}.y1 <= {{b}}.y0 AND {_SHARE_COLUMNS}",
    "toright": f"{{a}}.x0 >= {{b}}.x1 AND {_SHARE_ROWS}",
    "alignedleft": f"abs({{a}}.x0 - {{b}}.x0) <= {ALIGNED + 1}",
    "alignedright": f"abs({{a}}.x1 - {{b}}.x1) <= {ALIGNED + 1}",
    "alignedmiddle": f"abs({{a}}.cx - {{b}}.cx) <= {ALIGNED + 1}",
}

TEMPORAL = {
    "before": "{a}.end <= {b}.start",
    "meets": "{a}.end = {b}.start",
    "overlaps": "{a}.start < {b}.start AND {b}.start < {a}.end AND {a}.end < {b}.end",
    "starts": "{a}.start = {b}.start AND {a}.end < {b}.end",
    "during": "{a}.start > {b}.start AND {a}.end < {b}.end",
    "finishes": "{a}.start > {b}.start AND {a}.end = {b}.end",
    "equals": "{a}.start = {b}.start AND {a}.end = {b}.end",
    "sametime": "{a}.t0 < {b}.t1 AND {b}.t0 < {a}.t1",
}

SYMMETRIC = frozenset(
    "touches disconnected near far alignedleft alignedright alignedmiddle equals sametime".split()  # noqa: SIM905
)
