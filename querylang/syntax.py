"""The syntax tree. Nodes are frozen, and those that an error can point at know their span."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from mddb.errors import QueryError, Span


class Syntax(Struct, frozen=True):
    pass


class Name(Syntax, frozen=True):
    text: str
    span: Span


class Variable(Syntax, frozen=True):
    text: str
    """With its question mark."""
    span: Span


class Literal(Syntax, frozen=True):
    """A constant, or the value given for a parameter."""

    value: Any
    span: Span


def name_of(term: Name | Literal) -> Name:
    """A name, whether written or given as a parameter."""
    if isinstance(term, Name):
        return term
    if not isinstance(term.value, str):
        raise QueryError(f"a name must be text, not {term.value!r}", term.span)
    return Name(term.value, term.span)


# Patterns


class Facet(Syntax, frozen=True):
    quantifier: str | None
    word: Name
    comparison: str | None
    share: Literal | None


class Node(Syntax, frozen=True):
    type: Name | None = None
    variable: Variable | None = None
    names: tuple[Literal, ...] = ()
    words: tuple[Literal, ...] = ()
    facets: tuple[Facet, ...] = ()
    where: Expression | None = None
    """The builder adds it to the `WHERE` that follows the pattern."""


class Relation(Syntax, frozen=True):
    name: Name
    stored: bool


class Link(Syntax, frozen=True):
    relations: tuple[Relation, ...]
    variable: Variable | None
    least: Literal | None
    gap: Literal | None


class Edge(Syntax, frozen=True):
    source: int
    target: int
    """Positions among the pattern's nodes."""
    link: Link


class Pattern(Syntax, frozen=True):
    nodes: tuple[Node, ...] = ()
    edges: tuple[Edge, ...] = ()


# Tree formulas


class Connective(Syntax, frozen=True):
    """`AND`, `OR` or `NOT`, of documents or of elements. With no operands, true or false."""

    operator: str
    operands: tuple[Formula, ...]


class Transformed(Syntax, frozen=True):
    transformations: tuple[Name, ...]
    operand: Formula


class Some(Syntax, frozen=True):
    element: Formula


class Related(Syntax, frozen=True):
    element: Formula
    axis: str
    other: Formula


class Atom(Syntax, frozen=True):
    """A `tag`, an `attribute`, a `label`, or `words` of the text."""

    kind: str
    name: Name
    value: Literal | None = None


Formula = Connective | Transformed | Some | Related | Atom


# Expressions


class Attribute(Syntax, frozen=True):
    owner: Variable | Name
    name: Name
    span: Span


class Operation(Syntax, frozen=True):
    operator: str
    operands: tuple[Expression, ...]
    span: Span


class Call(Syntax, frozen=True):
    function: Name
    distinct: bool
    arguments: tuple[Expression, ...]
    span: Span


class Exists(Syntax, frozen=True):
    pattern: Pattern
    where: Expression | None
    span: Span


class Example(Syntax, frozen=True):
    value: Literal
    is_file: bool


class LooksLike(Syntax, frozen=True):
    examples: tuple[Example, ...]
    least: Literal | None
    span: Span


class Contains(Syntax, frozen=True):
    example: Literal
    span: Span


class Conforms(Syntax, frozen=True):
    model: Name
    span: Span


class Tree(Syntax, frozen=True):
    formula: Formula
    span: Span


Expression = (
    Literal
    | Name
    | Variable
    | Attribute
    | Operation
    | Call
    | Exists
    | LooksLike
    | Contains
    | Conforms
    | Tree
)


# Statements


class Item(Syntax, frozen=True):
    expression: Expression
    alias: Name | None = None


class Order(Syntax, frozen=True):
    expression: Expression
    descending: bool


class Select(Syntax, frozen=True):
    span: Span
    pattern: Pattern = Pattern()
    homomorphic: bool = False
    partial: bool = False
    within: Name | None = None
    where: Expression | None = None
    shrink: bool = False
    project: Name | None = None
    distinct: bool = False
    items: tuple[Item, ...] = ()
    having: Expression | None = None
    order: tuple[Order, ...] = ()
    limit: Literal | None = None
    offset: Literal | None = None


class Explain(Syntax, frozen=True):
    select: Select


class Show(Syntax, frozen=True):
    what: Name


class Transaction(Syntax, frozen=True):
    action: str


class DefineType(Syntax, frozen=True):
    name: Name
    parents: tuple[Name, ...]
    roles: tuple[tuple[Name, Name | None], ...]


class DefineRelation(Syntax, frozen=True):
    name: Name
    parents: tuple[Name, ...]
    traits: dict[str, tuple[Name, ...]]


class DefineConcept(Syntax, frozen=True):
    name: Name
    select: Select


class DefineSynonym(Syntax, frozen=True):
    word: Literal
    meaning: Name


class DefineNear(Syntax, frozen=True):
    distance: Literal | None


class Action(Syntax, frozen=True):
    """A step of a transformation: `LABEL`, `REMOVE`, `UNWRAP`, `KEEP`, or the `CALL` of another."""

    verb: str
    name: Name | None = None
    element: Formula | None = None
    arguments: tuple[Literal, ...] = ()


class DefineTransformation(Syntax, frozen=True):
    name: Name
    actions: tuple[Action, ...]


class Drop(Syntax, frozen=True):
    what: Name
    name: Name


class Address(Syntax, frozen=True):
    uri: Literal
    segment: Literal | None


class Assignment(Syntax, frozen=True):
    owner: Variable | Name
    field: Name
    value: Literal


Target = Select | Address


class InsertDocument(Syntax, frozen=True):
    uri: Literal
    assignments: tuple[Assignment, ...]


class Insert(Syntax, frozen=True):
    pattern: Pattern
    target: Target
    assignments: tuple[Assignment, ...]


class Update(Syntax, frozen=True):
    target: Target
    assignments: tuple[Assignment, ...]


class DeleteDocuments(Syntax, frozen=True):
    target: Target


class DeleteObjects(Syntax, frozen=True):
    variables: tuple[Variable, ...]
    target: Target


class DeleteRelations(Syntax, frozen=True):
    pattern: Pattern
    target: Target


class Mining(Syntax, frozen=True):
    """A statement about rules or a grammar. `syntax_mining` has them."""


class Learning(Syntax, frozen=True):
    """A statement about a trained model. `syntax_learning` has them."""


Definition = (
    DefineType
    | DefineRelation
    | DefineConcept
    | DefineSynonym
    | DefineNear
    | DefineTransformation
    | Drop
)
Edit = InsertDocument | Insert | Update | DeleteDocuments | DeleteObjects | DeleteRelations
Brief = Select | Explain | Show | Transaction | Definition | Edit
Statement = Brief | Learning | Mining
