"""From the syntax tree of a `SELECT` to a bound query."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

import msgspec

from mddb.errors import QueryError
from mddb.model.document import LAYERS, Layer
from mddb.model.vocabulary import key
from mddb.querylang import bound as b
from mddb.querylang import syntax as s
from mddb.querylang.binding_expressions import (
    PLACE_COLUMNS,
    ROW_COLUMNS,
    UNIT_COLUMNS,
    ExpressionBinder,
)
from mddb.querylang.binding_patterns import PatternBinder, number_of
from mddb.querylang.parser import parse, split
from mddb.storage.catalog import Catalog

T = TypeVar("T")

SCOPES: dict[str, b.Scope] = {
    "unit": "unit",
    "segment": "segment",
    "scene": "scene",
    "document": "doc",
}
_LAYERS: dict[str, Layer] = {each: each for each in LAYERS}
_DEFAULT = ("uri", "segment", "start", "end", "page", "score", "matches")
_DEFAULT_UNITS = ("uri", "unit", "layer", "objects")


def choice(what: str, word: s.Name, options: Mapping[str, T]) -> T:
    """The option that a word names."""
    if word.text.casefold() not in options:
        *others, last = options
        hint = f"expected {', '.join(others)} or {last}"
        raise QueryError(f'unknown {what} "{word.text}"', word.span, hint)
    return options[word.text.casefold()]


class Binder:
    """Binds one statement. Afterwards `steps` has the steps whose findings it relies on."""

    def __init__(self, catalog: Catalog, analyses: b.Analyses) -> None:
        self._catalog = catalog
        self._analyses = analyses
        self._open: list[str] = []
        self._scope: b.Scope = "segment"
        self.patterns = PatternBinder(catalog, self.concept)
        self.steps = self.patterns.steps

    def bind(self, select: s.Select, text: str) -> b.Query:
        """`text` is what the statement was parsed from, which names its columns."""
        scope = choice("scope", select.within, SCOPES) if select.within else "segment"
        self._scope = scope
        pattern, variables = self.patterns.bind(select.pattern, {})
        where = ExpressionBinder(self.patterns, self._analyses, variables, PLACE_COLUMNS)
        conditions = []
        for each in _terms(select.where, "AND"):
            alternatives = list(_terms(each, "OR"))
            looks = [one for one in alternatives if isinstance(one, s.LooksLike)]
            if len(looks) == len(alternatives):
                pattern = b.Pattern((*pattern.nodes, where.likeness(looks)), pattern.edges)
            else:
                conditions.append(where.condition(each))
        project = choice("layer", select.project, _LAYERS) if select.project else None
        query = b.Query(
            pattern,
            scope,
            select.homomorphic,
            select.partial,
            b.Operation("boolean", "AND", tuple(conditions)) if conditions else None,
            select.shrink,
            project,
            limit=count_of(select.limit),
            offset=count_of(select.offset) or 0,
        )
        if query.gives_units:
            output = replace(where, variables={}, columns=UNIT_COLUMNS, aliases={})
        else:
            output = replace(where, columns=ROW_COLUMNS, aliases={})
        return _with_output(query, select, output, text)

    def concept(self, name: s.Name) -> b.Concept:
        """A saved query, bound afresh so that it follows the lattice."""
        spelling = self._catalog.lattices.concepts[key(name.text)]
        if spelling in self._open:
            raise QueryError(f"the concept {spelling} is defined by itself", name.span)
        text, scope = self._catalog.vocabulary.concepts[spelling], self._scope
        self._open.append(spelling)
        try:
            found = self._saved(spelling, text)
        except QueryError as error:
            message = f"in the concept {spelling}: {error.message}"
            raise QueryError(message, name.span, error.hint) from error
        self._open.pop()
        self._scope = scope
        if found.node is not None and (scope == "unit") != (found.query.scope == "unit"):
            hint = "a concept of objects and its user are both WITHIN UNIT, or neither is"
            raise QueryError(f"{spelling} does not suit this scope", name.span, hint)
        return found

    def _saved(self, name: str, text: str) -> b.Concept:
        spans = split(text).statements
        select = parse(text, spans[0], {}) if len(spans) == 1 else None
        if not isinstance(select, s.Select):
            raise QueryError("a concept is one SELECT")
        query = self.bind(select, text)
        if query.gives_units or query.partial or query.grouped or select.order or select.limit:
            raise QueryError("a concept takes only a pattern, WITHIN, WHERE and RETURN ?x")
        if not select.items:
            return b.Concept(name, query, None)
        returned = query.items[0].expression
        if select.items[1:] or not isinstance(returned, b.Field) or returned.name != "object":
            raise QueryError("a concept returns one variable, or has no RETURN")
        return b.Concept(name, query, returned.number)


def _with_output(query: b.Query, select: s.Select, binder: ExpressionBinder, text: str) -> b.Query:
    if select.items:
        items = tuple(_item(each, binder, text) for each in select.items)
    else:
        extra = ("unit", "layer") if query.scope == "unit" else ()
        names = _DEFAULT_UNITS if query.gives_units else _DEFAULT + extra
        items = tuple(b.Item(name, b.Field(binder.columns[name], "row", name)) for name in names)
    aliases = {e.alias.text: items[at].expression for at, e in enumerate(select.items) if e.alias}
    binder = replace(binder, aliases=aliases)
    having = binder.condition(select.having) if select.having else None
    order = tuple(
        b.Order(_sort_key(e.expression, binder, items), e.descending) for e in select.order
    )
    expressions = [item.expression for item in items]
    later = [each.expression for each in order]
    grouped = select.distinct or any(map(_aggregates, (*expressions, having, *later)))
    if not select.items and any(map(_aggregates, (having, *later))):
        hint = "say what to group by, as in RETURN uri, segment"
        raise QueryError("an aggregate needs a RETURN", select.span, hint)
    if grouped or having:
        keys = [each for each in expressions if not _aggregates(each)]
        written: list[s.Expression | s.Select] = [each.expression for each in select.items]
        parts = (
            *(written or [select] * len(items)),
            select.having,
            *(each.expression for each in select.order),
        )
        for each, part in zip((*expressions, having, *later), parts, strict=True):
            if each and part and not _is_grouped(each, keys):
                hint = "return it too, or put it in an aggregate such as max(...)"
                raise QueryError("this has no single value in a group", part.span, hint)
    return msgspec.structs.replace(
        query, items=items, grouped=grouped or having is not None, having=having, order=order
    )


def _item(item: s.Item, binder: ExpressionBinder, text: str) -> b.Item:
    written = item.expression
    name = item.alias.text if item.alias else text[written.span.start : written.span.end]
    if not (isinstance(written, s.Call) and written.function.text.casefold() == "snippet"):
        return b.Item(name, binder.bind(written))
    argument, *others = written.arguments
    node = binder.variable(argument) if isinstance(argument, s.Variable) else None
    if others or not isinstance(node, b.Node):
        raise QueryError("snippet takes the variable of a node", written.span)
    return b.Item(name, b.Field("text", "node", "text", node.number), node.phrases)


def _sort_key(
    written: s.Expression, binder: ExpressionBinder, items: tuple[b.Item, ...]
) -> b.Expression:
    if not isinstance(written, s.Literal):
        return binder.bind(written)
    if type(written.value) is not int or not 1 <= written.value <= len(items):
        hint = f"expected an expression, or a column's number from 1 to {len(items)}"
        raise QueryError("a constant gives no order", written.span, hint)
    return items[written.value - 1].expression


def _aggregates(expression: b.Expression | None) -> bool:
    return any(isinstance(each, b.Aggregate) for each in b.walk(expression))


def _is_grouped(expression: b.Expression, keys: list[b.Expression]) -> bool:
    if expression in keys or isinstance(expression, b.Aggregate | b.Constant):
        return True
    return isinstance(expression, b.Operation) and all(
        _is_grouped(each, keys) for each in expression.operands
    )


def _terms(expression: s.Expression | None, operator: str) -> Iterator[s.Expression]:
    if isinstance(expression, s.Operation) and expression.operator in (operator, "()"):
        for each in expression.operands:
            yield from _terms(each, operator)
    elif expression is not None:
        yield expression


def count_of(literal: s.Literal | None) -> int | None:
    if literal is None:
        return None
    number = number_of(literal, "a count of rows")
    if not number.is_integer():
        raise QueryError("a count of rows must be a whole number", literal.span)
    return int(number)
