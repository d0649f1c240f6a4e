"""Resolving and typing expressions."""

from __future__ import annotations

import datetime
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from mddb.errors import QueryError, Span, suggest
from mddb.model.document import Document
from mddb.querylang import bound as b
from mddb.querylang import syntax as s
from mddb.querylang.binding_patterns import (
    PatternBinder,
    Variables,
    number_of,
    phrases_of,
    text_of,
    unknown,
)

LIKELY = 0.5
"""The likeness from which `LOOKS LIKE` holds, unless the query gives another."""

Fields = dict[str, b.Kind]
_TIMES: Fields = {"start": "number", "end": "number"}
_NAMES: Fields = {"uri": "text", "segment": "text", "unit": "text", "layer": "text"}
PLACE_COLUMNS: Fields = _NAMES | _TIMES | {"scene": "text", "page": "integer", "score": "number"}
ROW_COLUMNS: Fields = PLACE_COLUMNS | {
    "matches": "list",
    "why": "object",
    "exhaustivity": "number",
    "specificity": "number",
    "likeness": "number",
}
UNIT_COLUMNS: Fields = _NAMES | _TIMES | {"page": "integer", "objects": "list"}
BOX_FIELDS: Fields = dict.fromkeys(("box_x", "box_y", "box_width", "box_height"), "number")
"""A box's centre and size."""
NODE_FIELDS: Fields = _TIMES | {
    **BOX_FIELDS,
    "id": "text",
    "type": "text",
    "name": "text",
    "text": "text",
    "confidence": "number",
    "box": "list",
    "colors": "object",
    "textures": "list",
}
_EDGE_FIELDS: Fields = {"type": "text", "degree": "number"}
DOC_FIELDS: Fields = {"uri": "text", "kind": "text", "name": "text", "folder": "text"}
ALWAYS_KNOWN: Fields = {"width": "integer", "height": "integer", "duration": "number"}

_NUMERIC = ("integer", "number")
AGGREGATES = ("count", "min", "max", "sum", "avg", "list")
FUNCTIONS: dict[str, tuple[b.Kind, tuple[b.Kind, ...], int]] = {
    "lower": ("text", ("text",), 1),
    "upper": ("text", ("text",), 1),
    "length": ("integer", ("text",), 1),
    "abs": ("number", ("number",), 1),
    "round": ("number", ("number", "integer"), 1),
}
"""Each one's result, its arguments, and how many of them are needed."""
_DESCRIPTIONS = {
    "boolean": "a condition",
    "integer": "a number",
    "number": "a number",
    "text": "text",
    "list": "a list",
    "object": "an object",
}


@dataclass(frozen=True, slots=True)
class ExpressionBinder:
    """Binds the expressions of one clause."""

    patterns: PatternBinder
    analyses: b.Analyses
    variables: Variables
    columns: Fields
    aliases: dict[str, b.Expression] | None = None
    """The names that `RETURN` gave, outside `WHERE`."""

    def condition(self, written: s.Expression) -> b.Expression:
        return _as("boolean", self.bind(written), written.span)

    def bind(self, written: s.Expression) -> b.Expression:
        match written:
            case s.Literal():
                return _constant(written)
            case s.Name():
                return self._column(written)
            case s.Variable():
                found = self.variable(written)
                if isinstance(found, b.Edge):
                    return b.Field("text", "edge", "type", found.number)
                return b.Field("object", "node", "object", found.number)
            case s.Attribute():
                return self._attribute(written)
            case s.Operation():
                return self._operation(written)
            case s.Call():
                return self._call(written)
        if self.aliases is not None:
            raise QueryError("this can stand only in WHERE", written.span)
        match written:
            case s.Exists():
                pattern, variables = self.patterns.bind(written.pattern, self.variables)
                inner = replace(self, variables=variables)
                where = inner.condition(written.where) if written.where else None
                return b.Exists("boolean", pattern, where)
            case s.LooksLike():
                return b.Exists("boolean", b.Pattern((self.likeness([written]),)), None)
            case s.Contains(example):
                given = example.value
                given = given if isinstance(given, Document) else text_of(example, "a uri")
                return b.InDocuments("boolean", self.analyses.containing(given))
            case s.Conforms(model):
                return b.InDocuments("boolean", self.analyses.conforming(model))
            case s.Tree(formula):
                return b.Tree("boolean", formula)

    def likeness(self, alternatives: Iterable[s.LooksLike]) -> b.Node:
        """A node that stands for the moments that look like any of some examples."""
        self.patterns.steps.add("embed")
        examples = tuple(
            self.analyses.looks_like(
                text_of(example.value, "what follows LOOKS LIKE"),
                example.is_file,
                number_of(each.least, "a likeness", most=1) if each.least else LIKELY,
            )
            for each in alternatives
            for example in each.examples
        )
        return msgspec.structs.replace(self.patterns.new_node(), stands_for=b.Likeness(examples))

    def variable(self, written: s.Variable) -> b.Node | b.Edge:
        if written.text not in self.variables:
            hint = suggest(written.text, self.variables)
            if self.columns is UNIT_COLUMNS:
                hint = "after SHRINK or PROJECT a row is a unit; `objects` has the match"
            raise QueryError(f"unknown variable {written.text}", written.span, hint)
        return self.variables[written.text]

    def _column(self, name: s.Name) -> b.Expression:
        if self.aliases and name.text in self.aliases:
            return self.aliases[name.text]
        folded = name.text.casefold()
        if folded in self.columns:
            return b.Field(self.columns[folded], "row", folded)
        if folded in ROW_COLUMNS | UNIT_COLUMNS:
            hint = f"expected one of {', '.join(self.columns)}"
            raise QueryError(f'"{name.text}" cannot be used here', name.span, hint)
        if all(each in self.columns for each in folded.split("-")):
            hint = "a name may contain -, so a subtraction needs spaces around it"
            raise QueryError(f'unknown column "{name.text}"', name.span, hint)
        properties = (*DOC_FIELDS, *self.patterns.catalog.document_properties)
        known = (*self.columns, *(self.aliases or ()), *(f"doc.{each}" for each in properties))
        raise unknown("column", name, known, "text takes quotes")

    def _attribute(self, written: s.Attribute) -> b.Expression:
        catalog, name = self.patterns.catalog, written.name
        if isinstance(written.owner, s.Name):
            if written.owner.text.casefold() != "doc":
                raise unknown("name", written.owner, self.variables, "expected doc or a ?variable")
            stored = {each: {kind} for each, kind in ALWAYS_KNOWN.items()}
            return _field(
                b.Field("null", "doc", ""), name, DOC_FIELDS, stored | catalog.document_properties
            )
        owner = self.variable(written.owner)
        if isinstance(owner, b.Edge):
            return _field(b.Field("null", "edge", "", owner.number), name, _EDGE_FIELDS, {})
        blank = b.Field("null", "node", "", owner.number)
        return _field(blank, name, NODE_FIELDS, catalog.object_properties)

    def _operation(self, written: s.Operation) -> b.Expression:
        operator, parts = written.operator, written.operands
        if operator == "()":
            return self.bind(parts[0])
        if operator in ("AND", "OR", "NOT"):
            return b.Operation("boolean", operator, tuple(map(self.condition, parts)))
        if operator == "~":
            return self._has_words(*parts)
        if operator == "IN":
            return self._member(*parts)
        operands = [self.bind(each) for each in parts]
        if operator == "IS NULL":
            return b.Operation("boolean", operator, tuple(operands))
        kind: b.Kind = "boolean"
        if operator in ("LIKE", "ILIKE"):
            wanted: b.Kind = "text"
        elif operator in ("+", "-", "*", "/", "NEGATE"):
            whole = operator != "/" and all(each.kind == "integer" for each in operands)
            wanted, kind = "number", "integer" if whole else "number"
        else:
            if operator in ("=", "<>"):
                operands = [
                    self._compared(operands[at], operands[1 - at], parts[at].span) for at in (0, 1)
                ]
            wanted = _common(operands)
            if wanted == "json" and operator not in ("=", "<>"):
                wanted = "number"
        typed = (_as(wanted, each, part.span) for each, part in zip(operands, parts, strict=True))
        return b.Operation(kind, operator, tuple(typed))

    def _compared(self, this: b.Expression, other: b.Expression, span: Span) -> b.Expression:
        """Objects are compared by identity, and names of types as the lattice spells them."""
        if isinstance(this, b.Field) and this.name == "object" and other.kind == "object":
            return _identity(this)
        is_type = isinstance(other, b.Field) and other.name == "type" and not other.is_property
        if not (is_type and isinstance(this, b.Constant) and this.kind == "text"):
            return this
        lattices, name = self.patterns.catalog.lattices, s.Name(this.value, span)
        if isinstance(other, b.Field) and other.owner == "edge":
            self.patterns.check_relation(name)
            return b.Constant("text", lattices.relations.spelling(name.text))
        if isinstance(other, b.Field) and other.owner == "node":
            self.patterns.check_type(name)
            return b.Constant("text", lattices.types.spelling(name.text))
        return this

    def _member(self, left: s.Expression, right: s.Expression) -> b.Expression:
        if isinstance(right, s.Attribute):
            item, many = self.bind(left), self.bind(right)
            if many.kind not in ("list", "json") or item.kind not in ("text", *_NUMERIC):
                raise QueryError("IN looks for a number or text in a list", right.span)
            cast = "TEXTS" if item.kind == "text" else "NUMBERS"
            return b.Operation("boolean", f"AMONG {cast}", (item, many))
        if not isinstance(right, s.Literal) or not isinstance(right.value, list):
            raise QueryError("IN takes a list", right.span)
        value = self.bind(left)
        constants = [_constant(s.Literal(each, right.span)) for each in right.value]
        members = [self._compared(each, value, right.span) for each in constants]
        kind = _common([value, *members])
        if kind in ("json", "null"):
            kind = "text"
        listed = [each.value for each in members if isinstance(each, b.Constant)]
        for each in members:
            _as(kind, each, right.span)
        if kind not in ("text", "boolean", *_NUMERIC):
            raise QueryError("IN compares numbers or text", left.span)
        return b.Operation(
            "boolean", "IN", (_as(kind, value, left.span), b.Constant("list", listed))
        )

    def _has_words(self, left: s.Expression, right: s.Expression) -> b.Expression:
        found = self.bind(left)
        if (
            not isinstance(found, b.Field)
            or found.name not in ("text", "object")
            or found.number < 0
        ):
            raise QueryError("~ searches an object's text", left.span, "for other text use ILIKE")
        assert isinstance(right, s.Literal)
        return b.HasWords("boolean", found.number, phrases_of(right))

    def _call(self, written: s.Call) -> b.Expression:
        function, parts = written.function.text.casefold(), written.arguments
        if function in AGGREGATES:
            return self._aggregate(function, written)
        if function == "snippet":
            raise QueryError("snippet(?x) must be an item of RETURN by itself", written.span)
        if function != "coalesce" and function not in FUNCTIONS:
            known = (*AGGREGATES, *FUNCTIONS, "coalesce", "snippet")
            raise unknown("function", written.function, known, f"expected {', '.join(known)}")
        operands = [self.bind(each) for each in parts]
        common = _common(operands)
        kind, kinds, needed = FUNCTIONS.get(function, (common, (common,) * len(parts), 1))
        if written.distinct or not needed <= len(parts) <= len(kinds):
            raise QueryError(f"these arguments do not suit {function}", written.span)
        typed = (_as(k, each, part.span) for k, each, part in zip(kinds, operands, parts))  # noqa: B905
        return b.Operation(kind, function, tuple(typed))

    def _aggregate(self, function: str, written: s.Call) -> b.Expression:
        if self.aliases is None:
            raise QueryError(f"{function} cannot stand in WHERE", written.span, "use HAVING")
        part, *others = written.arguments
        if others:
            raise QueryError(f"{function} takes one argument", written.span)
        if function == "count" and isinstance(part, s.Name) and part.text == "*":
            return b.Aggregate("integer", function, False, None)
        operand = self.bind(part)
        if any(isinstance(each, b.Aggregate) for each in b.walk(operand)):
            raise QueryError("an aggregate cannot stand within another", part.span)
        if function == "count" and isinstance(operand, b.Field) and operand.name == "object":
            return b.Aggregate("integer", function, True, _identity(operand))
        kind: b.Kind = "integer" if function == "count" else "list"
        if function not in ("count", "list"):
            if function in ("sum", "avg") or operand.kind == "json":
                operand = _as("number", operand, part.span)
            kind = "number" if function == "avg" else operand.kind
        return b.Aggregate(kind, function, written.distinct, operand)


def property_spelling(name: str, stored: Collection[str]) -> str | None:
    """The stored property that a name means, whatever its case."""
    return name if name in stored else {e.casefold(): e for e in stored}.get(name.casefold())


def _identity(node: b.Field) -> b.Field:
    return b.Field("integer", "node", "identity", node.number)


def _field(blank: b.Field, name: s.Name, fields: Fields, stored: dict[str, Any]) -> b.Expression:
    """A built-in field, or a property. A document's own `name` or `folder` comes first."""
    folded = name.text.casefold()
    spelling = property_spelling(name.text, stored)
    found = None
    if spelling is not None:
        kinds = {"number"} if stored[spelling] == set(_NUMERIC) else stored[spelling]
        kind: Any = next(iter(kinds)) if len(kinds) == 1 else "json"
        found = b.Field(kind, blank.owner, spelling, blank.number, is_property=True)
    if folded in fields:
        built_in = b.Field(fields[folded], blank.owner, folded, blank.number)
        if found and found.kind == "text" and blank.owner == "doc" and folded in ("name", "folder"):
            return b.Operation("text", "coalesce", (found, built_in))
        return built_in
    if found is None:
        raise unknown("property", name, (*fields, *stored), "SHOW PROPERTIES lists them")
    return found


def _constant(literal: s.Literal) -> b.Constant:
    match value := literal.value:
        case None:
            return b.Constant("null", None)
        case bool():
            return b.Constant("boolean", value)
        case int() if abs(value) < 2**63:
            return b.Constant("integer", value)
        case float():
            return b.Constant("number", value)
        case str():
            return b.Constant("text", value)
        case list():
            return b.Constant("list", value)
        case datetime.date():
            return b.Constant("text", value.isoformat())
    raise QueryError(f"this {type(value).__name__} cannot be a value here", literal.span)


def _common(operands: list[b.Expression]) -> b.Kind:
    """The kind in which to compare some values."""
    kinds = [each.kind for each in operands if each.kind not in ("json", "null")]
    if not kinds:
        return "json" if any(each.kind == "json" for each in operands) else "null"
    return "number" if kinds[0] == "integer" and "number" in kinds else kinds[0]


def _as(kind: b.Kind, value: b.Expression, span: Span) -> b.Expression:
    """A value of a kind. A property that has had several is null where it has another."""
    if value.kind in (kind, "null") or (kind in _NUMERIC and value.kind in _NUMERIC):
        return value
    if value.kind == "json":
        return b.Operation("number" if kind == "integer" else kind, "FROM JSON", (value,))
    raise QueryError(f"expected {_DESCRIPTIONS[kind]}, not {_DESCRIPTIONS[value.kind]}", span)
