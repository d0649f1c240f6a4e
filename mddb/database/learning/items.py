"""From the rows of a `SELECT` to a method's items, and their features."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from mddb.database.display import counted
from mddb.database.targets import Hit
from mddb.database.work import Work
from mddb.errors import MediaError
from mddb.model.document import Document, Members
from mddb.model.graph import graph_of
from mddb.model.method import Item, Level, Method, Options


class Described(NamedTuple):
    item: Item
    features: Any
    hits: list[Hit]


class Describer:
    """Gives items their features, and counts those that can have none."""

    def __init__(self, work: Work, method: Method[Any], level: Level, options: Options) -> None:
        self._method, self._level, self._options = method, level, options
        self._work = work
        self._lacking: dict[str, int] = {}
        self._unread: dict[str, str] = {}

    def describe(self, document: Document, hits: list[Hit]) -> list[Described]:
        self._work.check()
        grouped: dict[object, tuple[Item, list[Hit]]] = {}
        for identity, item, hit in self._items(document, hits):
            grouped.setdefault(identity, (item, []))[1].append(hit)
        items = [item for item, _ in grouped.values()]
        try:
            features = self._method.describe(document, items, self._options)
        except MediaError as error:
            self._unread[document.uri] = f"{document.uri}: {error}"
            return []
        self._lacking[document.uri] = sum(each is None for each in features)
        return [
            Described(item, each, rows)
            for (item, rows), each in zip(grouped.values(), features, strict=True)
            if each is not None
        ]

    def notices(self) -> Iterator[str]:
        if lacking := sum(self._lacking.values()):
            yield f"left out {counted(lacking, self._level)} that {self._method.lacking}"
        if self._unread:
            first = next(iter(self._unread.values()))
            yield f"left out {counted(len(self._unread), 'unreadable file')}, such as {first}"

    def _items(self, document: Document, hits: list[Hit]) -> Iterator[tuple[object, Item, Hit]]:
        """The items of each hit, after what tells them from the document's other items."""
        if self._level == "object":
            graph = graph_of(document, self._work.store.catalog.speech)
            for hit in hits:
                (node,) = hit.nodes.values()
                members = sorted(graph.members(node))
                home = graph.homes[graph.units[members[0]]]
                places = tuple(
                    Members(document.units[graph.units[at]].id, (graph.objects[at].id,))
                    for at in members
                )
                segment = graph.segments[home] if home else None
                yield members[0], Item(segment, graph.object(node), places), hit
        elif self._level == "segment" and document.segments:
            by_id = {each.id: each for each in document.segments}
            for hit in hits:
                names = by_id.keys() if hit.segment is None else by_id.keys() & {hit.segment}
                yield from ((name, Item(by_id[name]), hit) for name in names)
        else:
            yield from ((None, Item(), hit) for hit in hits)
