"""Carrying out the statements about rules and grammars."""

from __future__ import annotations

from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from mddb.database.mining import grammars
from mddb.database.mining.survey import chosen
from mddb.database.reading import Reader
from mddb.database.result import Result
from mddb.database.work import Turn, Work
from mddb.errors import QueryError, Span
from mddb.mining.grammar.drawing import drawing
from mddb.model.learned import Model
from mddb.querylang import syntax as s
from mddb.querylang import syntax_mining as ms

T = TypeVar("T")


def run(reader: Reader, statement: s.Mining, text: str, span: Span, turn: Turn) -> Result:
    work = Work(reader, turn, text)
    if isinstance(statement, ms.Validate):
        return Result(*_faults(work, statement.name, chosen(work, statement.target)))
    if isinstance(statement, ms.Draw):
        return Result(("svg",), [(_drawn(work, statement),)])
    if isinstance(statement, ms.Infer):
        _check_free(work, statement.name, grammars.METHOD)
        model, notices = grammars.infer(work, statement)
        table = model.tables["summary"]
    else:
        from mddb.database.mining import rules

        assert isinstance(statement, ms.Mine)
        _check_free(work, statement.name, rules.METHOD)
        model, notices = rules.mine(work, statement)
        table = model.tables["rules"]
    if statement.name:
        with work.writing():
            _check_free(work, statement.name, model.method)
            work.library.models.put(
                statement.name.text, replace(model, statement=text[slice(*span)])
            )
    return Result(table.columns, table.rows, notices)


def conforming(reader: Reader, name: s.Name) -> list[int]:
    """The ids of the documents that a grammar accepts, or that break none of some rules."""
    work = Work(reader)
    faulty = {row[0] for row in _faults(work, name, None)[1]}
    return [each.doc for uri, each in work.versions().items() if uri not in faulty]


def _check_free(work: Work, name: s.Name | None, method: str) -> None:
    """A model replaces its namesake only if that is of its own kind."""
    if name and not name.text.strip(" _-"):
        raise QueryError("a name needs more than spaces, _ and -", name.span)
    with work.turn():
        old = name and work.library.models.get(name.text)
    if name and old and old.method != method:
        hint = "choose another name, or DROP MODEL first"
        raise QueryError(f"{name.text} is a model of {old.method}", name.span, hint)


def _faults(
    work: Work, name: s.Name, uris: list[str] | None
) -> tuple[tuple[str, ...], list[tuple[Any, ...]]]:
    """Of some documents, or of all."""
    _, model = work.model(name)
    if model.method == grammars.METHOD:
        every = work.versions() if uris is None else uris
        found = grammars.departures(work, _settings(name, model, grammars.Stored), every)
        return grammars.DEPARTURE_COLUMNS, list(found)
    from mddb.database.mining import rules

    if model.method != rules.METHOD:
        raise QueryError(f"{name.text} is neither a grammar nor a set of rules", name.span)
    settings = _settings(name, model, rules.Stored)
    try:
        breaches = list(rules.breaches(work, settings, uris))
    except QueryError as error:
        raise QueryError(f"in {name.text}: {error.message}", name.span, error.hint) from error
    return rules.BREACH_COLUMNS, sorted(breaches, key=lambda row: (row[0], -row[-1], row[-2]))


def _settings(name: s.Name, model: Model, kind: type[T]) -> T:
    try:
        return msgspec.convert(model.settings, kind)
    except msgspec.ValidationError as error:
        raise QueryError(f"the model {name.text} is damaged: {error}", name.span) from error


def _drawn(work: Work, statement: ms.Draw) -> str:
    name, target = statement.name, statement.target
    _, model = work.model(name)
    if model.method != grammars.METHOD:
        raise QueryError(f"{name.text} is no grammar", name.span)
    settings = _settings(name, model, grammars.Stored)
    if target is None:
        return drawing(settings.grammar)
    found = settings.words(work, chosen(work, target))
    if len(found) != 1:
        span = target.span if isinstance(target, s.Select) else target.uri.span
        raise QueryError(f"a drawing follows one document with a structure, not {len(found)}", span)
    return drawing(settings.grammar, next(iter(found.values())).symbols)
