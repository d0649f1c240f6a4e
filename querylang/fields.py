"""The fields of a match in SQL. Each table is joined only once something asks for it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from mddb.model.facets import COLORS, TEXTURES
from mddb.querylang import bound as b
from mddb.querylang.match import Match
from mddb.querylang.sql import Context, among, same, select, union
from mddb.storage import schema

_PLACE = {
    "uri": "uri",
    "scene": "scene_name",
    "segment": "segment_name",
    "unit": "unit_name",
    "layer": "layer",
    "page": "page",
}
_DOCUMENT = {
    "uri": "{}.uri",
    "kind": "{}.kind",
    "first_key": "{}.first_key",
    "name": "parse_filename({}.uri, 'system')",
    "folder": "nullif(parse_filename(parse_dirpath({}.uri, 'system'), 'system'), '')",
}
_SCALARS = {"boolean": "BOOLEAN", "integer": "BIGINT", "number": "DOUBLE", "text": "VARCHAR"}
_SIDES = ("x0", "y0", "x1", "y1")
_NODE = ("key", "type", "label", "confidence", *_SIDES)
_BOX = {
    "box_x": "({0}.x0::DOUBLE + {0}.x1) / 2",
    "box_y": "({0}.y0::DOUBLE + {0}.y1) / 2",
    "box_width": "({0}.x1::DOUBLE - {0}.x0)",
    "box_height": "({0}.y1::DOUBLE - {0}.y0)",
}
_DIGITS = 6


@dataclass(slots=True)
class Fields:
    """What expressions can ask of a match, and of those around it within `EXISTS`."""

    context: Context
    scope: b.Scope
    match: Match
    pattern: b.Pattern
    kinds: tuple[bool, ...]
    """Whether the match may be in documents without times, and with them: `timed` values."""
    score: str
    outer: Fields | None = None
    extras: dict[str, str] = field(default_factory=dict)
    """Columns of the row that the match's source gives as they are."""
    holds: str = "NULL::DOUBLE[]"
    """When these very objects match. Others may make up the rest of the row's stretch."""
    is_partial: bool = False
    _aliases: dict[tuple[str, int], str] = field(default_factory=dict)

    def holder(self, number: int) -> Fields | None:
        """The match that has a node or edge. Under `PARTIAL`, none may."""
        if number in self.match.factors:
            return self
        return self.outer and self.outer.holder(number)

    def get(self, wanted: b.Field) -> str:
        if wanted.owner in ("node", "edge"):
            holder = self.holder(wanted.number)
            if holder is None:
                return f"NULL::{_SCALARS.get(wanted.kind, 'JSON')}"
            if wanted.owner == "edge":
                found = holder.match.names if wanted.name == "type" else holder.match.factors
                return (
                    found[wanted.number]
                    if wanted.name == "type"
                    else f"round({found[wanted.number]}::DOUBLE, 12)"
                )
            if wanted.is_property:
                return self._property(wanted, holder._details(wanted.number, "properties"))
            return holder._of_node(wanted.number, wanted.name)
        if self.outer:
            return self.outer.get(wanted)
        if wanted.owner == "row":
            return self._of_row(wanted.name)
        document = self._lookup("documents", "doc", self.match.doc)
        if wanted.is_property:
            return self._property(wanted, f"{document}.properties")
        return _DOCUMENT[wanted.name].format(document)

    def _lookup(self, table: str, column: str, value: str, number: int = -1) -> str:
        """The alias of a row that is joined by one column. Only a node's may be missing."""
        if (table, number) not in self._aliases:
            alias = self._aliases[table, number] = self.context.alias("t")
            if number >= 0:
                self.match.join.optional.append(f"{table} {alias} ON {alias}.{column} = {value}")
            else:
                self.match.join.sources.append(f"{table} {alias}")
                self.match.join.require(f"{alias}.{column} = {value}")
        return self._aliases[table, number]

    def _place(self, column: str) -> str:
        level = schema.SCOPES.index(self.scope)
        rows = f"(SELECT * FROM places WHERE scope = {level})"
        return f"{self._lookup(rows, 'id', self.match.place)}.{column}"

    def _property(self, wanted: b.Field, properties: str) -> str:
        pointer = self.context.value("/" + wanted.name.replace("~", "~0").replace("/", "~1"))
        if wanted.kind == "json":
            return f"nullif(json_extract({properties}, {pointer}), 'null')"
        return f"json_extract_string({properties}, {pointer})::{_SCALARS[wanted.kind]}"

    # Columns of the row

    def _of_row(self, name: str) -> str:
        match = self.match
        if name in self.extras:
            return self.extras[name]
        if name in _PLACE:
            return self._place(_PLACE[name])
        if name in ("start", "end") and True not in self.kinds:
            return self._place(name)
        if name == "start":
            return f"coalesce({_finite(match.lo)}, {self._place('start')})"
        if name == "end":
            end = f"CASE WHEN {match.hi} - {match.lo} < 1e-8 THEN {match.lo} ELSE {match.hi} END"
            return f"coalesce({_finite(end)}, {self._place('end')})"
        if name == "matches":
            return self._for_objects(lambda node: self._of_node(node.number, "object"))
        if name == "why":
            return self._why()
        return f"round({self._measure(name)}, {_DIGITS})"

    def _measure(self, name: str) -> str:
        if name == "score":
            return self.score
        factors, nodes = self.match.factors, self.pattern.nodes
        if name == "likeness":
            found = [factors[node.number] for node in nodes if node.is_condition]
            return f"least({', '.join(found) or 'NULL'})::DOUBLE"
        present = " + ".join(
            ["0", *(f"({factors[node.number]} IS NOT NULL)::INT" for node in nodes)]
        )
        product = " * ".join(["1", *(f"coalesce({self._prominence(node)}, 1)" for node in nodes)])
        specificity = f"least(pow({product}, 1 / greatest({present}, 1)), 1)"
        return specificity if name == "specificity" else f"least({self.score} / {specificity}, 1)"

    def _prominence(self, node: b.Node) -> str:
        """With the relevance of its words, a node's share of the specificity."""
        confidence = f"coalesce({self._row(node.number)}.confidence, 1)"
        return f"{self.match.factors[node.number]} / nullif({confidence}, 0)"

    def _why(self) -> str:
        def of_node(node: b.Node) -> str:
            about = {
                name: self._of_node(node.number, name) for name in ("id", "type", "confidence")
            }
            return _struct(about | {"prominence": f"round({self._prominence(node)}, {_DIGITS})"})

        degrees = (
            _struct(
                {
                    "relation": self.context.value(edge.label),
                    "degree": f"round({self.match.factors[edge.number]}::DOUBLE, {_DIGITS})",
                }
            )
            for edge in self.pattern.edges
        )
        measures = {
            name: self._of_row(name) for name in ("exhaustivity", "specificity", "likeness")
        }
        lists = {"objects": self._for_objects(of_node), "relations": f"[{', '.join(degrees)}]"}
        return _struct(measures | lists)

    def _for_objects(self, describe: Callable[[b.Node], str]) -> str:
        """A list with an entry for each node of the pattern that matched."""
        nodes = [node for node in self.pattern.nodes if not node.is_condition]
        listed = f"[{', '.join(self._if_matched(n.number, describe(n)) for n in nodes)}]"
        return (
            f"list_filter({listed}, lambda each: each IS NOT NULL)" if self.is_partial else listed
        )

    def _if_matched(self, number: int, sql: str) -> str:
        key = self.match.keys[number]
        return f"CASE WHEN {key} IS NOT NULL THEN {sql} END" if self.is_partial else sql

    # Fields of a node

    def _node(self, number: int) -> b.Node:
        return next(node for node in self.pattern.nodes if node.number == number)

    def _row(self, number: int) -> str:
        if number in self.match.rows:
            return self.match.rows[number]
        types = among("type", self._node(number).codes)
        tables = (
            select(
                same(*_NODE, "start", '"end"'), "timed_nodes", [types, f"role & {schema.HEAD} > 0"]
            )
            if timed
            else select(
                same(*_NODE) | dict.fromkeys(("start", '"end"'), "NULL::DOUBLE"), "nodes", [types]
            )
            for timed in self.kinds
        )
        return self._lookup(f"({union(tables)})", "key", self.match.keys[number], number)

    def _details(self, number: int, column: str) -> str:
        if not self.context.catalog.rows.get(schema.details.name):
            return f"NULL::{schema.details.c[column].type.name}"  # type: ignore[attr-defined]
        return f"{self._lookup('details', 'key', self.match.keys[number], number)}.{column}"

    def _of_node(self, number: int, name: str) -> str:
        if name == "identity":
            return self.match.ids[number]
        if name == "key":
            return self.match.keys[number]
        if name in ("name", "text"):
            return self._details(number, name)
        if name == "colors":
            pairs = f"list_zip({list(COLORS)}, {self._details(number, name)})"
            shares = f"list_filter({pairs}, lambda each: each[2] > 0)"
            rounded = f"list_transform({shares}, lambda each: (each[1], round(each[2]::DOUBLE, 4)))"
            measured = f"{self._details(number, name)} NOTNULL"
            return f"CASE WHEN {measured} THEN map_from_entries({rounded}) END"
        if name == "textures":
            bits = self._details(number, name)
            words = f"list_filter({list(TEXTURES)}, lambda each, n: ({bits} >> (n - 1)) & 1 = 1)"
            return f"CASE WHEN {bits} NOTNULL THEN {words} END"
        node = self._node(number)
        if name == "object":
            variable = self.context.value(node.variable) if node.variable else "NULL::VARCHAR"
            names = ("id", "type", "name", "text", "confidence", "box")
            values = {n: self._of_node(number, n) for n in names}
            about = _struct({"variable": variable, **values, "holds": self.holds})
            return self._if_matched(number, about)
        if name == "type" and isinstance(node.stands_for, b.Concept):
            return self.context.value(node.stands_for.name)
        return self._of_row_of(number, name)

    def _of_row_of(self, number: int, name: str) -> str:
        row, catalog = self._row(number), self.context.catalog
        if name in ("start", "end"):
            return _finite(f"{row}.{name}") if True in self.kinds else "NULL::DOUBLE"
        if name == "type":
            codes = self._node(number).codes or range(len(catalog.signatures)) or [0]
            first, spelling = min(codes), catalog.lattices.types.spelling
            names = [spelling(each[0]) for each in catalog.signatures[first : max(codes) + 1]]
            return f"{self.context.values(names, ['VARCHAR'])}[{row}.type - {first - 1}]"
        if name in _BOX:
            return f"round({_BOX[name].format(row)} / {schema.GRID}, {_DIGITS})"
        if name == "box":
            sides = (f"round({row}.{side} / {schema.GRID}, {_DIGITS})" for side in _SIDES)
            return f"CASE WHEN {row}.x0 IS NOT NULL THEN [{', '.join(sides)}] END"
        return f"{row}.{'label' if name == 'id' else name}"


def _finite(time: str) -> str:
    return f"CASE WHEN isfinite({time}) THEN {time} END"


def _struct(entries: dict[str, str]) -> str:
    return "{" + ", ".join(f"'{name}': {sql}" for name, sql in entries.items()) + "}"
