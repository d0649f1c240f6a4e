"""Queries of our own over some documents, whose rows give the numbers of the objects."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from msgspec.structs import replace

from mddb.database.targets import hits
from mddb.database.work import Work
from mddb.errors import Span
from mddb.querylang import bound as b
from mddb.querylang import syntax as s
from mddb.querylang.parser import parse

Fields = Sequence[tuple[int, str]]
"""Each the position of a node in the pattern, and `key` or `identity`."""


def chosen(work: Work, target: s.Target) -> list[str]:
    """The uris, in order, of the documents in which a target has a row."""
    with work.turn():
        return sorted(hits(work.reader, target, (), work.text))


class Survey:
    """Each query is one turn. An object keeps its number until its document is written again."""

    def __init__(self, work: Work, uris: Collection[str] | None) -> None:
        """Of some documents, or of all."""
        self._work, self._uris = work, uris
        self._docs: list[int] = []
        self._changes = -1

    def bound(self, text: str) -> b.Query:
        """`text` is what follows `SELECT`."""
        written = parse(text := f"SELECT {text}", Span(0, len(text)), {})
        assert isinstance(written, s.Select)
        with self._work.turn():
            return self._work.reader.binder().bind(written, text)

    def rows(self, text: str, fields: Fields) -> list[tuple[Any, ...]]:
        """Led by the fields."""
        with self._work.turn():
            query = self.bound(text)
            nodes = query.pattern.nodes
            first = (b.Field("integer", "node", name, nodes[at].number) for at, name in fields)
            query = replace(query, items=(*(b.Item("", each) for each in first), *query.items))
            if self._uris is not None:
                both = (b.InDocuments("boolean", self._numbers()), *filter(None, [query.where]))
                query = replace(query, where=b.Operation("boolean", "AND", both))
            return self._work.reader.rows(query, set())

    def _numbers(self) -> list[int]:
        if self._changes != self._work.store.changes:
            self._docs = [each.doc for each in self._work.versions(self._uris).values()]
            self._changes = self._work.store.changes
        return self._docs
