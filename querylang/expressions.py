"""Bound expressions as SQL."""

from __future__ import annotations

from collections.abc import Callable

from mddb.querylang import bound as b
from mddb.querylang.fields import Fields
from mddb.querylang.words import relevant

Special = Callable[[b.Exists | b.Tree, Fields], str]

_TEMPLATES = {
    "NOT": "NOT {}",
    "NEGATE": "- {}",
    "IS NULL": "{} IS NULL",
    "/": "{} / nullif({}, 0)",
    "AMONG TEXTS": "list_contains(TRY_CAST({1} AS VARCHAR[]), {0})",
    "AMONG NUMBERS": "list_contains(TRY_CAST({1} AS DOUBLE[]), {0})",
    "round": "round({}, {}::INTEGER)",
}
_LISTS = {"text": "VARCHAR", "boolean": "BOOLEAN", "integer": "DOUBLE", "number": "DOUBLE"}
_FROM_JSON = {
    "number": "CASE WHEN json_type({0}) IN ('BIGINT', 'UBIGINT', 'DOUBLE') THEN {0}::DOUBLE END",
    "text": "CASE WHEN json_type({0}) = 'VARCHAR' THEN {0}->>'$' END",
    "boolean": "CASE WHEN json_type({0}) = 'BOOLEAN' THEN {0}::BOOLEAN END",
}


def to_sql(expression: b.Expression, fields: Fields, special: Special | None = None) -> str:
    """`special` compiles the conditions that can stand only in `WHERE`."""
    context = fields.context
    match expression:
        case b.Constant("null"):
            return "NULL"
        case b.Constant("list", values):
            kind = "VARCHAR" if any(isinstance(each, str) for each in values) else "DOUBLE"
            return context.values(values, [kind])
        case b.Constant(_, value):
            return context.value(value)
        case b.Field():
            return fields.get(expression)
        case b.Operation(_, "IN", (operand, b.Constant(_, values))):
            listed = context.values(values, [_LISTS.get(operand.kind, "VARCHAR")])
            return f"({to_sql(operand, fields, special)} IN (SELECT unnest({listed})))"
        case b.Operation(kind, operator, operands):
            parts = [to_sql(each, fields, special) for each in operands]
            return f"({_applied(kind, operator, parts)})"
        case b.Aggregate(_, function, distinct, operand):
            inner = to_sql(operand, fields) if operand else "*"
            order = f" ORDER BY {inner}" if function == "list" else ""
            return f"{function}({'DISTINCT ' * distinct}{inner}{order})"
        case b.HasWords(_, number, phrases):
            key = fields.get(b.Field("integer", "node", "key", number))
            return f"({key} IN (SELECT key FROM ({relevant(context, phrases)})))"
        case b.InDocuments(_, ids):
            listed = context.values(ids, ["INTEGER"])
            return f"({fields.match.doc} IN (SELECT unnest({listed})))"
    assert special is not None
    assert isinstance(expression, b.Exists | b.Tree)
    return special(expression, fields)


def _applied(kind: b.Kind, operator: str, parts: list[str]) -> str:
    if operator == "FROM JSON":
        return _FROM_JSON.get(kind, "{0}").format(f"({parts[0]})")
    if operator in _TEMPLATES:
        return _TEMPLATES[operator].format(*parts, 0)
    if operator.islower():
        return f"{operator}({', '.join(parts)})"
    return f" {operator} ".join(parts)
