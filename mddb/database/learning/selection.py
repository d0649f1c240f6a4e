"""The documents that a statement's `SELECT` gives, read a few at a time."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from mddb.database.targets import Hit, hits
from mddb.database.work import Work
from mddb.errors import QueryError
from mddb.model.document import Document
from mddb.model.method import Level
from mddb.querylang import syntax as s
from mddb.storage.versions import batches


class Selection:
    """Rows name objects by their positions, so those of a changed document are asked for again."""

    def __init__(
        self,
        work: Work,
        target: s.Target,
        level: Level,
        values: Sequence[s.Expression] = (),
        text: str | None = None,
    ) -> None:
        """Rows carry the `values`. `text` is the target's, if that is not in the statement."""
        variables = [_subject(target, values)] if level == "object" else []
        self._work = work
        self._ask = partial(hits, work.reader, target, variables, text or work.text, values)
        with work.turn():
            self.hits: dict[str, list[Hit]] = self._ask()
            self.versions = work.versions(self.hits)

    def read(self, uris: Collection[str]) -> Iterator[list[Document]]:
        """Batches of those of some documents that are selected. Each fits `hits` and `versions`."""
        for batch in batches({uri: self.versions[uri] for uri in uris if uri in self.versions}):
            with self._work.turn():
                if self._work.changed(batch):
                    self._refresh()
                found = list(self._work.store.documents([e for e in batch if e in self.versions]))
            yield found

    def _refresh(self) -> None:
        changed, found = self._work.changed(self.versions), self._ask()
        for uri in changed:
            del self.hits[uri], self.versions[uri]
        self.hits |= {uri: found[uri] for uri in changed if uri in found}
        self.versions |= self._work.versions(changed & found.keys())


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
