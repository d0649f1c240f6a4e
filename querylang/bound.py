"""A query whose names have been resolved against one database, and whose values are typed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from msgspec import Struct

from mddb.model.document import Document, Layer
from mddb.model.words import Phrase
from mddb.querylang import syntax

if TYPE_CHECKING:
    from numpy.typing import NDArray

Scope = Literal["doc", "scene", "segment", "unit"]
Kind = Literal["boolean", "integer", "number", "text", "list", "object", "json", "null"]
"""`json` is a property that has had values of several kinds, or lists or mappings."""


class Bound(Struct, frozen=True):
    pass


class Moments(NamedTuple):
    """Scored stretches of segments, in columns. A time that is NaN is the segment's."""

    docs: NDArray[Any]
    segments: NDArray[Any]
    starts: NDArray[Any]
    ends: NDArray[Any]
    scores: NDArray[Any]


class Example(Protocol):
    """A text or a picture. Stored pictures are compared with it only when they are asked for."""

    def moments(self, docs: NDArray[Any] | None) -> Moments:
        """Where the pictures of some documents, or of all, are enough like it."""


class Analyses(Protocol):
    """What a query needs from outside SQL."""

    def looks_like(self, example: str, is_file: bool, least: float) -> Example:
        """A text or a picture file, and the least likeness that counts."""

    def conforming(self, model: syntax.Name) -> Sequence[int]:
        """The ids of the documents that a stored grammar or set of rules finds no fault in."""

    def containing(self, example: str | Document) -> Sequence[int]:
        """The ids of the documents that contain all of another, given whole or by its uri."""


class Share(Bound, frozen=True):
    """A test of one colour's percentage."""

    color: int
    comparison: str
    percent: float


class Part(Bound, frozen=True):
    """A node or an edge."""

    number: int
    """Unique in the whole statement."""


class Node(Part, frozen=True):
    variable: str | None = None
    codes: frozenset[int] | None = None
    """The type codes that it may have, unless it may have any."""
    names: tuple[str, ...] = ()
    phrases: tuple[Phrase, ...] = ()
    shares: tuple[Share, ...] = ()
    textures: int = 0
    concepts: tuple[Concept, ...] = ()
    """Saved queries that must each return it."""
    stands_for: Concept | Likeness | None = None
    """If it is no object, but a stretch of a segment that this finds."""
    outer: int | None = None
    """Within `EXISTS`, the node outside that has the same variable."""

    @property
    def is_condition(self) -> bool:
        """Whether it comes from `LOOKS LIKE`, and not from the pattern."""
        return isinstance(self.stands_for, Likeness)


class Concept(Bound, frozen=True):
    name: str
    query: Query
    node: int | None
    """The node that it returns, if it is a concept of objects and not of places."""


class Likeness(Bound, frozen=True):
    examples: tuple[Example, ...]
    docs: NDArray[Any] | None = None
    """The only documents that are worth searching, if that is known."""

    def moments(self) -> list[Moments]:
        return [each.moments(self.docs) for each in self.examples]


class Steps(Bound, frozen=True):
    """The codes of stored relations, to be read forwards and backwards."""

    forwards: frozenset[int] = frozenset()
    backwards: frozenset[int] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.forwards or self.backwards)


class Path(Bound, frozen=True):
    """A transitive relation."""

    name: str
    steps: Steps
    reflexive: bool


class Computed(Bound, frozen=True):
    """A built-in predicate, for the sake of the relation that the query calls `name`."""

    name: str
    predicate: str
    backwards: bool


class Edge(Part, frozen=True):
    source: int
    target: int
    label: str
    variable: str | None = None
    stored: Steps = Steps()
    paths: tuple[Path, ...] = ()
    spatial: tuple[Computed, ...] = ()
    temporal: tuple[Computed, ...] = ()
    in_one_picture: bool = False
    """Whether each of its alternatives is a spatial relation, stored or computed."""
    least: float | None = None
    gap: float | None = None


class Pattern(Bound, frozen=True):
    nodes: tuple[Node, ...] = ()
    edges: tuple[Edge, ...] = ()


class Constant(Bound, frozen=True):
    kind: Kind
    value: Any


class Field(Bound, frozen=True):
    """A built-in field or a property, of the result `row`, its `doc`, a `node` or an `edge`."""

    kind: Kind
    owner: Literal["row", "doc", "node", "edge"]
    name: str
    number: int = -1
    is_property: bool = False


class Operation(Bound, frozen=True):
    kind: Kind
    operator: str
    operands: tuple[Expression, ...]


class Aggregate(Bound, frozen=True):
    kind: Kind
    function: str
    distinct: bool
    operand: Expression | None


class HasWords(Bound, frozen=True):
    kind: Kind
    node: int
    phrases: tuple[Phrase, ...]


class Exists(Bound, frozen=True):
    kind: Kind
    pattern: Pattern
    where: Expression | None


class InDocuments(Bound, frozen=True):
    kind: Kind
    ids: Sequence[int]


class Tree(Bound, frozen=True):
    kind: Kind
    formula: syntax.Formula


Expression = Constant | Field | Operation | Aggregate | HasWords | Exists | InDocuments | Tree


class Item(Bound, frozen=True):
    name: str
    expression: Expression
    snippet: tuple[Phrase, ...] | None = None


class Order(Bound, frozen=True):
    expression: Expression
    descending: bool


class Query(Bound, frozen=True):
    pattern: Pattern
    scope: Scope
    homomorphic: bool = False
    partial: bool = False
    where: Expression | None = None
    shrink: bool = False
    project: Layer | None = None
    items: tuple[Item, ...] = ()
    grouped: bool = False
    having: Expression | None = None
    order: tuple[Order, ...] = ()
    limit: int | None = None
    offset: int = 0

    @property
    def gives_units(self) -> bool:
        return self.shrink or self.project is not None


def walk(*expressions: Expression | None) -> Iterator[Expression]:
    """The expressions and all within them."""
    for each in expressions:
        if each is not None:
            yield each
        if isinstance(each, Operation):
            yield from walk(*each.operands)
        elif isinstance(each, Aggregate):
            yield from walk(each.operand)
        elif isinstance(each, Exists):
            yield from walk(each.where)


def mentioned(*expressions: Expression | None) -> set[int]:
    """The numbers of the nodes and edges that some expressions refer to."""
    numbers = set()
    for each in walk(*expressions):
        if isinstance(each, Field) and each.number >= 0:
            numbers.add(each.number)
        elif isinstance(each, HasWords):
            numbers.add(each.node)
        elif isinstance(each, Exists):
            numbers |= {node.outer for node in each.pattern.nodes if node.outer is not None}
    return numbers
