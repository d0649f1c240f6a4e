"""`APPLY` and `RETRACT`: storing a model's conclusions, and taking them back."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from mddb.database.display import counted
from mddb.database.learning.arrivals import unmarked
from mddb.database.learning.items import Described, Describer
from mddb.database.learning.methods import threads_for
from mddb.database.learning.selection import Selection
from mddb.database.result import Result
from mddb.database.work import Work
from mddb.errors import MddbError
from mddb.model.conclusions import (
    concluded_labels,
    corrected_places,
    maker,
    place_of,
    retracted,
    with_conclusions,
    with_property,
)
from mddb.model.document import Document
from mddb.model.learned import Model
from mddb.model.method import Conclusion, Level, Method
from mddb.model.vocabulary import key
from mddb.querylang.binding_expressions import property_spelling
from mddb.storage.versions import Version, batches

_COLUMNS = ("uri", "segment", "start", "end", "page", "label", "confidence")
_UNSTORED_SECONDS = 5.0
"""A slow method stores what it has so often, so that a stop costs little."""


def level_applied(method: Method[Any]) -> Level:
    return "segment" if method.scans else method.level


class _Verdict(NamedTuple):
    """What a model made of one document."""

    before: Document
    after: Document
    rows: list[tuple[Any, ...]]
    spared: int
    """How many items were left as a user had corrected them."""


class Application:
    """One model on its way through some documents. It stores them a few at a time."""

    def __init__(self, work: Work, name: str, model: Model, method: Method[Any]) -> None:
        self._work, self._name, self._model, self._method = work, name, model, method
        self._describer = Describer(work, method, level_applied(method), model.options)
        with work.turn():
            known = work.store.catalog.document_properties
            self._property = property_spelling(name, known) or name
        with self._distrusting():
            self._predict = method.predictor(model)
        # A label that is stored as a type has the type's spelling.
        self._values = {key(label): value for label, value in model.labels.items()} | model.labels
        self._rows: dict[str, list[tuple[Any, ...]]] = {}
        self._spared = self._kept = 0

    @property
    def judged(self) -> int:
        """How many documents had anything that the method could describe."""
        return len(self._rows)

    def run(self, selection: Selection, uris: Collection[str]) -> Result:
        """A row for each conclusion. A document that others change meanwhile is done again."""
        try:
            with self._work.store.loading(), threads_for(self._method):
                while uris:
                    uris = [
                        uri
                        for described in self._described(selection, uris)
                        for uri in self._store(self._verdicts(described), selection.versions)
                    ]
        except MddbError as error:
            if not self.judged:
                raise
            kept = f"the conclusions about {counted(self.judged, 'document')} are stored"
            raise type(error)(f"{error}; {kept}") from error
        rows = [row for uri in selection.hits for row in self._rows.get(uri, ())]
        return Result(_COLUMNS, rows, self._notices())

    def _described(
        self, selection: Selection, uris: Collection[str]
    ) -> Iterator[list[tuple[Document, list[Described]]]]:
        for batch in selection.read(uris):
            found, began = [], time.monotonic()
            for document in batch:
                with self._distrusting():
                    if some := self._describer.describe(document, selection.hits[document.uri]):
                        found.append((document, some))
                if found and (
                    document is batch[-1] or time.monotonic() - began > _UNSTORED_SECONDS
                ):
                    yield found
                    found, began = [], time.monotonic()

    def _verdicts(self, described: list[tuple[Document, list[Described]]]) -> list[_Verdict]:
        with self._distrusting():
            answers = iter(self._predict([e.features for _, some in described for e in some]))
        return [self._verdict(document, some, answers) for document, some in described]

    def _verdict(
        self, document: Document, items: list[Described], answers: Iterator[Sequence[Conclusion]]
    ) -> _Verdict:
        corrected = corrected_places(document, self._name)
        every = [(each.item, next(answers)) for each in items]
        concluded = [each for each in every if place_of(document, each[0]) not in corrected]
        after = self._summed_up(with_conclusions(document, self._name, concluded))
        after = unmarked(self._method.revise(after, self._name, concluded), maker(self._name))
        rows = []
        for item, conclusions in concluded:
            at = item.segment
            place = (at.id, at.start, at.end, at.page) if at else (None,) * 4
            for each in conclusions:
                value = self._model.labels.get(each.label, each.label)
                rows.append((document.uri, *place, value, round(float(each.confidence), 4)))
        return _Verdict(document, after, rows, len(every) - len(concluded))

    def _summed_up(self, document: Document) -> Document:
        """With the property: a document's label, or a list of all that it or its parts have."""
        labels = concluded_labels(document, self._name)
        values = [self._values.get(each, self._values.get(key(each), each)) for each in labels]
        if self._method.level == "document" and not self._model.several:
            return with_property(document, self._property, values[0]) if values else document
        return with_property(document, self._property, values)

    def _store(self, verdicts: list[_Verdict], versions: Mapping[str, Version]) -> list[str]:
        """Give the uris of the documents that were left out because they have changed."""
        stale: set[str] = set()
        if new := [each.after for each in verdicts if each.after != each.before]:
            with self._work.writing():
                stale = self._work.changed({each.uri: versions[each.uri] for each in new})
                self._work.library.put([each for each in new if each.uri not in stale])
        for _, after, rows, spared in verdicts:
            if after.uri not in stale:
                self._rows[after.uri] = rows
                self._spared += spared
                self._kept += self._property in after.properties.keys() - after.concluded.keys()
        return sorted(stale)

    def _notices(self) -> Iterator[str]:
        yield from self._describer.notices()
        if self._spared:
            what = counted(self._spared, level_applied(self._method))
            yield f"left {what} as a user corrected the conclusions; RETRACT clears those"
        if self._kept:
            yield (
                f"doc.{self._property} stays as the user or the file gave it on "
                f"{self._kept:,} of them"
            )

    @contextmanager
    def _distrusting(self) -> Iterator[None]:
        """An imported model's settings and arrays may be anything."""
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            raise MddbError(
                f"the model {self._name} does not suit its method "
                f"({type(error).__name__}: {error}); TRAIN it again"
            ) from error


def retract(work: Work, name: str, versions: Mapping[str, Version]) -> int:
    """Take a model's conclusions out of some documents, and say how many had any."""
    count = 0
    with work.store.loading():
        for batch in batches(versions):
            with work.turn():
                documents = list(work.store.documents(list(batch), assets=False))
            if uris := [each.uri for each in documents if retracted(each, name) != each]:
                with work.writing():
                    work.library.put([retracted(e, name) for e in work.store.documents(uris)])
            count += len(uris)
    return count
