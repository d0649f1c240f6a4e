"""From the rows of a `SELECT` to a method's items, and their features."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from mddb.database.reading import Reader
from mddb.database.targets import Hit, hits
from mddb.errors import MediaError, QueryError
from mddb.model.document import Document, Members
from mddb.model.graph import Graph
from mddb.model.method import Item, Level, Method, Options
from mddb.querylang import syntax as s


class Described(NamedTuple):
    item: Item
    features: Any
    hits: list[Hit]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def selected(
    reader: Reader, target: s.Target, level: Level, text: str, values: Sequence[s.Expression] = ()
) -> dict[str, list[Hit]]:
    """By uri, the rows of a target, with the values of some expressions."""
    variables = [_subject(target, values)] if level == "object" else []
    return hits(reader, target, variables, text, values)


def _subject(target: s.Target, values: Sequence[s.Expression]) -> s.Variable:
    """The variable that is returned, or else that the label is of, or else the first."""
    if isinstance(target, s.Select):
        written = [*(each.expression for each in target.items), *values]
        named = [each.owner if isinstance(each, s.Attribute) else each for each in written]
        for each in (*named, *(node.variable for node in target.pattern.nodes)):
            if isinstance(each, s.Variable):
                return each
    span = target.span if isinstance(target, s.Select) else target.uri.span
    raise QueryError("this method works on objects", span, "name them, as in SELECT [Block ?x]")


class Describer:
    """Gives items their features, and counts those that can have none."""

    def __init__(self, method: Method[Any], level: Level, options: Options) -> None:
        self._method, self._level, self._options = method, level, options
        self._lacking = 0
        self._unread: Counter[str] = Counter()

    def describe(self, graph: Graph, found: list[Hit]) -> list[Described]:
        grouped: dict[object, tuple[Item, list[Hit]]] = {}
        for hit in found:
            for identity, item in self._items(graph, hit):
                grouped.setdefault(identity, (item, []))[1].append(hit)
        items = [item for item, _ in grouped.values()]
        try:
            features = self._method.describe(graph.document, items, self._options)
        except MediaError as error:
            self._unread[f"{graph.document.uri}: {error}"] += 1
            return []
        self._lacking += sum(each is None for each in features)
        return [
            Described(item, each, rows)
            for (item, rows), each in zip(grouped.values(), features, strict=True)
            if each is not None
        ]

    def notices(self) -> Iterator[str]:
        if self._lacking:
            yield f"left out {counted(self._lacking, self._level)} that {self._method.lacking}"
        if self._unread:
            first = next(iter(self._unread))
            yield f"left out {counted(len(self._unread), 'unreadable file')}, such as {first}"

    def _items(self, graph: Graph, hit: Hit) -> Iterator[tuple[object, Item]]:
        document = graph.document
        if self._level == "document":
            yield None, Item()
        elif self._level == "segment":
            places = document.segments if hit.segment or document.segments else graph.segments
            yield from (
                (each.id, Item(each if document.segments else None))
                for each in places
                if hit.segment in (None, each.id)
            )
        else:
            (node,) = hit.nodes.values()
            members = sorted(graph.members(node))
            home = graph.homes[graph.units[members[0]]]
            places_of = tuple(_place(document, graph, at) for at in members)
            segment = graph.segments[home] if home else None
            yield members[0], Item(segment, graph.object(node), places_of)


def _place(document: Document, graph: Graph, at: int) -> Members:
    return Members(document.units[graph.units[at]].id, (graph.objects[at].id,))
