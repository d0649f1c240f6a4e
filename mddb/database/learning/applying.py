"""`APPLY` and `RETRACT`: storing a model's conclusions, and taking them back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from mddb.database.learning.items import Describer, counted
from mddb.database.library import Library
from mddb.database.result import Result
from mddb.database.targets import Hit
from mddb.errors import MddbError
from mddb.model.conclusions import (
    concluded_labels,
    corrected_places,
    place_of,
    retracted,
    with_conclusions,
    with_property,
)
from mddb.model.document import Document
from mddb.model.learned import Model
from mddb.model.method import Conclusion, Item, Level, Method
from mddb.model.vocabulary import key

_BATCH = 50
_COLUMNS = ("uri", "segment", "start", "end", "page", "label", "confidence")


def level_applied(method: Method[Any]) -> Level:
    return "segment" if method.scans else method.level


def apply(
    library: Library,
    name: str,
    model: Model,
    method: Method[Any],
    found: dict[str, list[Hit]],
    *,
    strict: bool = True,
) -> Result:
    """Store all of the conclusions or none, and give a row for each. If `strict`, it is an error
    that nothing could be described.
    """
    describer = Describer(method, level_applied(method), model.options)
    known = library.store.catalog.document_properties
    spelling = next((each for each in known if each.casefold() == name.casefold()), name)
    rows: list[tuple[Any, ...]] = []
    kept = judged = spared = 0
    with library.store.atomic():
        with _sound(name):
            predict = method.predictor(model)
        graphs = library.graphs(list(found), assets=True)
        while batch := list(islice(graphs, _BATCH)):
            with _sound(name):
                described = [describer.describe(each, found[each.document.uri]) for each in batch]
                features = [each.features for some in described for each in some]
                answers = iter(predict(features) if features else ())
            judged += len(features)
            changed = []
            for graph, some in zip(batch, described, strict=True):
                checked = corrected_places(graph.document, name)
                every = [(each.item, next(answers)) for each in some]
                concluded = [e for e in every if place_of(graph.document, e[0]) not in checked]
                spared += len(every) - len(concluded)
                if every:
                    document = with_conclusions(graph.document, name, concluded)
                    document = _summed_up(document, name, spelling, model, method.level)
                    document = method.revise(document, name, concluded)
                    kept += spelling in document.properties and spelling not in document.concluded
                    changed += [document] * (document != graph.document)
                    rows += _rows(document, model, concluded)
            library.put(changed)
    notices = list(describer.notices())
    if strict and notices and not judged:
        raise MddbError(f"{name} could not be applied: {'; '.join(notices)}")
    if spared:
        what = counted(spared, level_applied(method))
        notices.append(f"left {what} as a user corrected the conclusions; RETRACT clears those")
    if kept:
        notices.append(f"doc.{spelling} stays as the user or the file gave it on {kept:,} of them")
    return Result(_COLUMNS, rows, notices)


def retract(library: Library, name: str, uris: Sequence[str]) -> int:
    """Take a model's conclusions out of some documents, and say how many had any."""
    count = 0
    with library.store.atomic():
        documents = library.store.documents(uris)
        while batch := list(islice(documents, _BATCH)):
            changed = [after for each in batch if (after := retracted(each, name)) != each]
            library.put(changed)
            count += len(changed)
    return count


@contextmanager
def _sound(name: str) -> Iterator[None]:
    """An imported model's settings and arrays may be anything."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise MddbError(
            f"the model {name} does not suit its method ({type(error).__name__}: {error}); "
            "TRAIN it again"
        ) from error


def _summed_up(
    document: Document, name: str, spelling: str, model: Model, level: Level
) -> Document:
    """With the property: a document's label, or a list of all that it or its parts have."""
    # A label that is stored as a type has the type's spelling.
    known = {key(label): value for label, value in model.labels.items()} | model.labels
    labels = concluded_labels(document, name)
    values = [known.get(each, known.get(key(each), each)) for each in labels]
    if level == "document" and not model.several:
        return with_property(document, spelling, values[0]) if values else document
    return with_property(document, spelling, values)


def _rows(
    document: Document, model: Model, concluded: Sequence[tuple[Item, Sequence[Conclusion]]]
) -> Iterator[tuple[Any, ...]]:
    for item, conclusions in concluded:
        at = item.segment
        place = (at.id, at.start, at.end, at.page) if at else (None,) * 4
        for each in conclusions:
            value = model.labels.get(each.label, each.label)
            yield document.uri, *place, value, round(float(each.confidence), 4)
