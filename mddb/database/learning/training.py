"""`TRAIN`: gathering examples, cross-validating a method on them, and fitting it to all."""

from __future__ import annotations

import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from mddb.classify.evaluation import confusion, folds_of, scores
from mddb.database.display import counted
from mddb.database.learning.items import Described, Describer
from mddb.database.learning.selection import Selection
from mddb.database.work import Work
from mddb.errors import QueryError
from mddb.model.batches import sliced
from mddb.model.conclusions import is_concluded, is_guess
from mddb.model.learned import Model, Table
from mddb.model.method import Method, Options
from mddb.model.vocabulary import key
from mddb.querylang import syntax as s
from mddb.querylang.syntax_learning import Train

MOST_LABELS = 500
MOST_DOCUMENTS = 10_000
"""Kernel machines compare every pair of examples."""
_TESTED = 400
"""So many examples are predicted at once."""


@dataclass(slots=True)
class Examples:
    features: list[Any] = field(default_factory=list)
    labels: list[tuple[str, ...]] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    uris: list[str] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)
    several: bool = False
    notices: list[str] = field(default_factory=list)


def train(
    work: Work, statement: Train, method: Method[Any], options: Options
) -> tuple[Model, list[str]]:
    """The model with its cross-validated figures, and what the user should know of them."""
    examples = _gathered(work, statement, method, options)
    _validate(examples, statement, method)
    options = {**options, "several": examples.several}

    def fit(among: Sequence[int]) -> Model:
        features, labels = ([e[at] for at in among] for e in (examples.features, examples.labels))
        values = {name: examples.values[name] for name in sorted({n for e in labels for n in e})}
        work.check()
        model = method.fit(features, labels, options)
        return replace(
            model,
            method=method.name,
            options=dict(options),
            labels=values,
            several=examples.several,
        )

    found: dict[int, tuple[str, ...]] = {}
    for seen, unseen in _folds(examples, options):
        predict = method.predictor(fit(seen))
        for some in sliced(unseen, _TESTED):
            work.check()
            for at, each in zip(some, predict([examples.features[at] for at in some]), strict=True):
                found[at] = tuple(one.label for one in each[: None if examples.several else 1])
    model = fit(range(len(examples.labels)))
    truth, given = [examples.labels[at] for at in found], list(found.values())
    tables = {"scores": Table(*scores(truth, given)), "confusion": Table(*confusion(truth, given))}
    model = replace(model, tables=tables | model.tables, examples=len(examples.labels))
    return model, examples.notices


def _gathered(work: Work, statement: Train, method: Method[Any], options: Options) -> Examples:
    name, label, group = statement.name.text, statement.label, statement.group
    values = [label, group] if group else [label]
    selection = Selection(work, statement.examples, method.level, values)
    if not (found := selection.hits):
        raise QueryError("the SELECT gives no examples", statement.examples.span)
    if method.level == "document" and len(found) > MOST_DOCUMENTS:
        message = f"{len(found):,} documents are too many to learn from"
        raise QueryError(message, statement.examples.span, f"add LIMIT {MOST_DOCUMENTS}")
    examples, describer = Examples(), Describer(work, method, method.level, options)
    own_property = any(key(each) == key(name) for each in _properties(label))
    unlabelled = guessed = untaught = 0
    taught: dict[str, list[Described]] = defaultdict(list)
    for document in itertools.chain.from_iterable(selection.read(found)):
        rows = [hit for hit in found[document.uri] if hit.values[0] not in (None, "")]
        if own_property and any(
            key(each) == key(name) and is_concluded(document, each) for each in document.concluded
        ):
            guessed += 1
        elif not rows:
            unlabelled += 1
        else:
            for each in describer.describe(document, rows):
                if is_guess(document, name, each.item):
                    guessed += 1
                elif method.teaches(each.features, options):
                    taught[document.uri].append(each)
                else:
                    untaught += 1
    for uri in sorted(taught):  # So that figures do not depend on which file was ingested first.
        for each in taught[uri]:
            _add(examples, each, uri, statement)
    examples.notices += describer.notices()
    if untaught:
        examples.notices.append(
            f"left out {counted(untaught, method.level)} that {method.untaught}"
        )
    if unlabelled:
        examples.notices.append(f"left out {counted(unlabelled, 'document')} with no label")
    if guessed:
        examples.notices.append(f"left out {counted(guessed, 'label')} that {name} itself gave")
    return examples


def _properties(expression: s.Expression) -> Iterator[str]:
    if isinstance(expression, s.Attribute):
        yield expression.name.text
    for each in (*getattr(expression, "operands", ()), *getattr(expression, "arguments", ())):
        yield from _properties(each)


def _add(examples: Examples, described: Described, uri: str, statement: Train) -> None:
    labels = {}
    for value, *_ in (hit.values for hit in described.hits):
        examples.several |= isinstance(value, list)
        for each in value if isinstance(value, list) else [value]:
            if not isinstance(each, str | int | float):
                hint = "for an object, write ?x.type or ?x.name"
                raise QueryError(
                    "a label is a word, a number or a list", statement.label.span, hint
                )
            if each != "":
                labels[each if isinstance(each, str) else json.dumps(each)] = each
    examples.several |= len(labels) > 1
    examples.values |= labels
    examples.features.append(described.features)
    examples.labels.append(tuple(sorted(labels)))
    group = described.hits[0].values[1:]
    examples.groups.append(uri if group in ((), (None,)) else repr(group))
    examples.uris.append(uri)


def _validate(examples: Examples, statement: Train, method: Method[Any]) -> None:
    counts = Counter(name for each in examples.labels for name in each)
    span, hint = statement.label.span, "\n".join(examples.notices)
    if not counts:
        raise QueryError("no example is left to learn from", statement.examples.span, hint)
    if len(counts) == 1:
        message = f'every example has the label "{next(iter(counts))}"; learning needs two or more'
        raise QueryError(message, span, hint)
    if len(counts) > MOST_LABELS:
        raise QueryError(f"there are {len(counts):,} labels; the most is {MOST_LABELS}", span)
    if examples.several and not method.several:
        raise QueryError(
            f"{method.name} takes one label for each {method.level}, not several", span
        )
    if rare := [name for name, count in counts.items() if count < method.fewest]:
        message = f'too few examples: "{rare[0]}" has one, and each label needs two or more'
        raise QueryError(message, span, hint or "add examples, or leave the label out with WHERE")


def _folds(examples: Examples, options: Options) -> list[tuple[list[int], list[int]]]:
    if options["folds"] == 1:
        raise QueryError("folds must be 2 or more, or 0 to go without figures")
    if not options["folds"]:
        return []
    folds = folds_of(
        examples.labels, (examples.groups, examples.uris), options["folds"], options["seed"]
    )
    homes = defaultdict(set)
    for number, (_, unseen) in enumerate(folds):
        for name in (name for at in unseen for name in examples.labels[at]):
            homes[name].add(number)
    usable = [
        (seen, unseen)
        for seen, unseen in folds
        if len({name for at in seen for name in examples.labels[at]}) > 1
    ]
    if not usable:
        examples.notices.append(
            "there are no figures: they need each label in two documents or groups, as none may "
            "lie on both sides of a fold"
        )
    elif alone := sorted(name for name, numbers in homes.items() if len(numbers) == 1):
        examples.notices.append(
            f"the figures cannot be fair to {', '.join(alone[:5])}: all examples lie in one fold"
        )
    return usable
