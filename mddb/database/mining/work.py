"""A statement that runs many queries and a search, under one time limit."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from typing import Any

from msgspec.structs import replace
from sqlalchemy import select

from mddb.database.reading import Reader
from mddb.database.targets import hits
from mddb.errors import LimitError, Span
from mddb.querylang import bound as b
from mddb.querylang import syntax as s
from mddb.querylang.parser import parse
from mddb.storage import schema

Documents = dict[int, str]
"""The uris of some documents, by their ids."""


class Work:
    """The caller holds the store's lock."""

    def __init__(self, reader: Reader, text: str = "") -> None:
        self.reader, self.text = reader, text
        self.store = reader.library.store
        self.steps: set[str] = set()
        self._began, self._interrupts = time.monotonic(), self.store.interrupts

    def check(self) -> None:
        if self.store.interrupts != self._interrupts:
            raise LimitError("the statement was cancelled")
        if (seconds := self.reader.timeout) and time.monotonic() - self._began > seconds:
            raise LimitError(
                f"the statement was stopped at its time limit of {seconds:g} seconds; "
                "ask for less, or allow more time"
            )

    def documents(self, target: s.Target | None = None) -> Documents:
        """Those in which a target has a row, or all."""
        wanted = hits(self.reader, target, (), self.text) if target else None
        columns = schema.documents.c
        rows = self.store.read(select(columns.doc, columns.uri).order_by(columns.uri))
        return {doc: uri for doc, uri in rows if wanted is None or uri in wanted}

    def bound(self, text: str) -> b.Query:
        written = parse(text := f"SELECT {text}", Span(0, len(text)), {})
        assert isinstance(written, s.Select)
        binder = self.reader.binder()
        query = binder.bind(written, text)
        self.steps |= binder.steps
        return query

    def rows(
        self, query: b.Query, among: Collection[int] | None, fields: Sequence[tuple[int, str]]
    ) -> list[tuple[Any, ...]]:
        """A query's rows in some documents, led by fields of the nodes at some positions."""
        self.check()
        nodes = query.pattern.nodes
        leading = (b.Item("", b.Field("integer", "node", f, nodes[at].number)) for at, f in fields)
        query = replace(query, items=(*leading, *query.items))
        if among is not None:
            both = (b.InDocuments("boolean", list(among)), *filter(None, [query.where]))
            query = replace(query, where=b.Operation("boolean", "AND", both))
        return self.reader.rows(query, self.steps)
