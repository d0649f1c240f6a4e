"""Carrying out the statements about models."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace
from sqlalchemy import select

from mddb.database.learning.applying import apply, level_applied, retract
from mddb.database.learning.catalogue import inspected, stored
from mddb.database.learning.items import selected
from mddb.database.learning.methods import Methods, options_of
from mddb.database.reading import Reader
from mddb.database.result import Result
from mddb.errors import MddbError, QueryError, Span
from mddb.model.learned import Model
from mddb.model.method import Method
from mddb.querylang import syntax as s
from mddb.querylang import syntax_learning as ls
from mddb.querylang.parser import parse
from mddb.storage import schema

EVERYTHING = "SELECT * WITHIN DOCUMENT"
_RESERVED = ("uri", "kind", "name", "folder", "width", "height", "duration")


class Learner:
    """The caller holds the store's lock."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._library = reader, reader.library
        self.methods = Methods()

    def run(self, statement: s.Learning, text: str, span: Span) -> Result:
        match statement:
            case ls.Train():
                return self._train(statement, text, span)
            case ls.Apply(name, target):
                spelling, model = stored(self._reader, name)
                method = self._method(name, model)
                found = selected(self._reader, target, level_applied(method), text)
                return apply(self._library, spelling, model, method, found)
            case ls.Retract(name, some):
                uris = self._library.store.uris()
                uris = list(selected(self._reader, some, "document", text)) if some else uris
                if not (count := retract(self._library, name.text, uris)):
                    stored(self._reader, name)
                return Result(("retracted",), [(count,)])
            case ls.Inspect(name, table):
                return inspected(stored(self._reader, name)[1], table)
            case ls.Attach():
                self._attach(statement, text, span)
            case ls.Detach(name):
                spelling, model = stored(self._reader, name)
                self._library.models.put(spelling, replace(model, attached=None))
        return Result()

    def label_arrivals(self, since: int) -> Iterator[tuple[str, str]]:
        """Apply the attached models to the documents that were written from the number `since`
        on. Gives messages, each after the model that it is about.
        """
        documents = schema.documents.c
        query = select(documents.uri).where(documents.doc >= since)
        arrived = {uri for (uri,) in self._library.store.read(query)}
        for spelling in self._library.models.names(attached=True) if arrived else ():
            try:
                name = s.Name(spelling, Span(0, 0))
                model = stored(self._reader, name)[1]
                method, text = self._method(name, model), model.attached or ""
                found = selected(self._reader, _saved(text), level_applied(method), text)
                new = {uri: rows for uri, rows in found.items() if uri in arrived}
                result = apply(self._library, spelling, model, method, new, strict=False)
                yield from ((f"model {spelling}", each) for each in result.notices)
            except MddbError as error:
                yield f"model {spelling}", f"it was not applied: {error}"

    def _train(self, statement: ls.Train, text: str, span: Span) -> Result:
        from mddb.database.learning.training import train

        name = statement.name
        if name.text.casefold() in _RESERVED or not name.text.strip(" _-"):
            raise QueryError(f"a model cannot set doc.{name.text}", name.span, "rename the model")
        method = self.methods.get(statement.method)
        options = options_of(method, statement.options)
        model, notices = train(self._reader, statement, text, method, options)
        with self._library.store.atomic():
            old = self._library.models.get(name.text)
            attached = old.attached if old and old.method == model.method else None
            written = text[span.start : span.end]
            self._library.models.put(
                name.text, replace(model, statement=written, attached=attached)
            )
        return Result(model.tables["scores"].columns, model.tables["scores"].rows, notices)

    def _attach(self, statement: ls.Attach, text: str, span: Span) -> None:
        spelling, model = stored(self._reader, statement.name)
        method, given = self._method(statement.name, model), statement.select
        saved = text[given.span.start : span.end - 1].strip() if given else EVERYTHING
        try:
            parsed = _saved(saved)
        except QueryError as error:
            message = "a saved statement cannot have parameters"
            raise QueryError(message, given.span if given else None) from error
        selected(self._reader, given or parsed, level_applied(method), text if given else saved)
        self._library.models.put(spelling, replace(model, attached=saved))

    def _method(self, name: s.Name, model: Model) -> Method[object]:
        if model.method not in self.methods:
            raise QueryError(
                f"{name.text} is a model of {model.method}, which is no method that labels",
                name.span,
                "register your own methods with db.models.register",
            )
        return self.methods.get(s.Name(model.method, name.span))


def _saved(text: str) -> s.Select:
    statement = parse(text, Span(0, len(text)), {})
    if not isinstance(statement, s.Select):
        raise QueryError("a model is attached to a SELECT")
    return statement
