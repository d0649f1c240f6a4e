"""Szegő's document-level logic as SQL: semi-joins over the elements of all documents at once."""

from __future__ import annotations

from dataclasses import dataclass

from sqlalchemy import Table

from mddb.errors import QueryError
from mddb.model.vocabulary import key, layout_tag
from mddb.querylang import syntax as s
from mddb.querylang.binding_patterns import phrases_of, text_of
from mddb.querylang.sql import Context
from mddb.querylang.words import in_order
from mddb.storage import schema

TOP = "top"
"""The label that the root has without any transformation."""
MOST_TERMS, MOST_DEPTH = 500, 32

_TRUE = s.Connective("AND", ())


def parts(formula: s.Formula) -> tuple[s.Formula, ...]:
    """The formulas directly within one."""
    match formula:
        case s.Connective(_, operands):
            return operands
        case s.Transformed(_, operand) | s.Some(operand):
            return (operand,)
        case s.Related(element, _, other):
            return element, other
    return ()


def check_size(formula: s.Formula) -> None:
    level, terms = [formula], 0
    for _ in range(MOST_DEPTH):
        terms += len(level)
        level = [part for each in level for part in parts(each)]
    if level or terms > MOST_TERMS:
        raise QueryError(f"a formula may have {MOST_TERMS} terms, nested {MOST_DEPTH} deep")


def is_plain(formula: s.Formula) -> bool:
    """Whether it transforms nothing."""
    return not isinstance(formula, s.Transformed) and all(map(is_plain, parts(formula)))


def tables_read(formula: s.Formula) -> set[Table]:
    """Those that a search for the elements of a formula needs."""
    found = {schema.elements}.union(*map(tables_read, parts(formula)))
    if isinstance(formula, s.Atom) and formula.kind != "tag":
        found.add(schema.marks if formula.kind in ("attribute", "label") else schema.element_texts)
    return found


@dataclass(frozen=True, slots=True)
class TreeCompiler:
    """`prefix` begins the names of the tables, where they are not those of the stored trees."""

    context: Context
    prefix: str = ""

    def holds(self, formula: s.Formula, doc: str) -> str:
        """Whether a plain formula holds of the document whose id is in a column."""
        if isinstance(formula, s.Some):
            return f"({doc} IN (SELECT doc FROM {self.rows(formula.element)}))"
        assert isinstance(formula, s.Connective)
        return _connected(formula, [self.holds(each, doc) for each in formula.operands])

    def rows(self, formula: s.Formula, among: str | None = None) -> str:
        """The elements that satisfy a formula, of all or `among` some."""
        among = among or f"{self.prefix}elements"
        if isinstance(formula, s.Connective) and formula.operator == "AND":
            for each in sorted(formula.operands, key=lambda each: isinstance(each, s.Related)):
                among = self.rows(each, among)
            return among
        if not isinstance(formula, s.Related):
            return f"(SELECT * FROM {among} WHERE {self._test(formula)})"
        these, those = self.rows(formula.element, among), self.rows(formula.other)
        if formula.other == _TRUE:
            wanted = "parent > 0" if formula.axis in ("PARENT", "ANCESTOR") else "children > 0"
            return f"(SELECT * FROM {these} WHERE {wanted})"
        counted = f"(SELECT parent, count(*) AS n FROM {those} GROUP BY parent)"
        reach = "max(last) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING)"
        join = {
            "PARENT": f"SEMI JOIN {those} z ON z.id = a.parent",
            "SOME CHILD": f"SEMI JOIN {those} z ON z.parent = a.id",
            "ALL CHILDREN": f"SEMI JOIN {counted} z ON z.parent = a.id AND z.n = a.children",
            # Of the candidates that open before an element, does any close after it?
            "ANCESTOR": f"ASOF JOIN (SELECT id, {reach} AS reach FROM {those}) z "
            "ON a.id > z.id WHERE z.reach >= a.id",
            "DESCENDANT": f"ASOF JOIN {those} z ON a.id < z.id WHERE z.id <= a.last",
        }[formula.axis]
        return f"(SELECT a.* FROM {these} a {join})"

    def _test(self, formula: s.Formula) -> str:
        context, types = self.context, self.context.catalog.lattices.types
        match formula:
            case s.Connective(_, operands):
                return _connected(formula, [self._test(each) for each in operands])
            case s.Atom("tag", name):
                test = f"tag = {context.value(name.text.lower())}"
                blocks = set(types.subtypes(name.text)).intersection(types.subtypes("Block"))
                tags = {layout_tag(types.spelling(each)) for each in blocks} - {name.text.lower()}
                if not tags:
                    return test
                return f"({test} OR paged AND tag IN {context.values(sorted(tags), ['VARCHAR'])})"
            case s.Atom("attribute", name, value):
                test = f"name = {context.value('@' + name.text.lower())}"
                if value is not None:
                    text = (
                        str(value.value) if type(value.value) is int else text_of(value, "a value")
                    )
                    test += f" AND value = {context.value(text)}"
                return f"id IN (SELECT element FROM {self.prefix}marks WHERE {test})"
            case s.Atom("label", name) if key(name.text) == TOP:
                return "parent = 0"
            case s.Atom("label", name):
                labels = context.values(
                    [f"#{each}" for each in types.subtypes(name.text)], ["VARCHAR"]
                )
                return f"id IN (SELECT element FROM {self.prefix}marks WHERE name IN {labels})"
            case s.Atom(_, _, s.Literal() as words):
                test = " AND ".join(in_order(context, phrase) for phrase in phrases_of(words))
                return f"id IN (SELECT element FROM {self.prefix}element_texts WHERE {test})"
        return f"id IN (SELECT id FROM {self.rows(formula)})"


def _connected(connective: s.Connective, tests: list[str]) -> str:
    if connective.operator == "NOT":
        return f"(NOT {tests[0]})"
    return f"({f' {connective.operator} '.join(tests) or connective.operator == 'AND'})"
