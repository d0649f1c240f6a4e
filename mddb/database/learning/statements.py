"""Carrying out the statements about models."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from mddb.database.learning import arrivals
from mddb.database.learning.applying import Application, level_applied, retract
from mddb.database.learning.catalogue import inspected
from mddb.database.learning.methods import Methods, options_of, threads_for
from mddb.database.learning.selection import Selection
from mddb.database.reading import Reader
from mddb.database.result import Result
from mddb.database.statements.phrasing import EVERYTHING
from mddb.database.work import Turn, Work
from mddb.errors import MddbError, QueryError, Span
from mddb.model.conclusions import maker
from mddb.model.learned import Model
from mddb.model.method import Method
from mddb.querylang import syntax as s
from mddb.querylang import syntax_learning as ls
from mddb.querylang.parser import parse

_RESERVED = ("uri", "kind", "name", "folder", "width", "height", "duration")


class Learner:
    """It takes its own turns with the database, so the caller holds none."""

    def __init__(self, reader: Reader, turn: Turn) -> None:
        self._reader, self._turn, self._models = reader, turn, reader.library.models
        self.methods = Methods()

    def run(self, statement: s.Learning, text: str, span: Span) -> Result:
        # Reading a whole library may rightly take hours, so only its queries have a time limit.
        work = Work(self._reader, self._turn, text, timed=False)
        match statement:
            case ls.Train():
                return self._train(work, statement, span)
            case ls.Apply(name, target):
                return self._apply(work, name, target)
            case ls.Retract(name, some):
                versions = Selection(work, some, "document").versions if some else work.versions()
                if not (count := retract(work, name.text, versions)):
                    work.model(name)
                return Result(("retracted",), [(count,)])
            case ls.Inspect(name, table):
                return inspected(work.model(name)[1], table)
            case ls.Attach(name, select):
                self._attach(work, name, self._attachable(work, name, select, span))
            case ls.Detach(name):
                self._attach(work, name, None)
        return Result()

    def label_arrivals(self) -> list[tuple[str, str]]:
        """Apply the attached models to what has been ingested and they have not seen, with no
        time limit. Gives messages, each after the model that it is about.
        """
        work = Work(self._reader, self._turn, timed=False)
        with work.turn():
            attached = {maker(each): each for each in self._models.names(attached=True)}
        messages: list[tuple[str, str]] = []
        for mark in arrivals.marks(work):
            arrived, name = arrivals.marked(work, mark), attached.get(mark)
            try:
                notices = self._label(work, s.Name(name, Span(0, 0)), arrived) if name else ()
                arrivals.unmark(work, arrived, mark)
            except MddbError as error:
                work.check()  # A stop is no fault of the model's.
                notices = [f"it was not applied, and the next ingest will try again: {error}"]
            messages += [(f"model {name}" if name else mark, each) for each in notices]
        return messages

    def _label(self, work: Work, name: s.Name, uris: Collection[str]) -> Sequence[str]:
        spelling, model = work.model(name)
        method, text = self._method(work, name, model), model.attached or EVERYTHING
        selection = Selection(work, _saved(text), level_applied(method), text=text)
        return Application(work, spelling, model, method).run(selection, uris).notices

    def _apply(self, work: Work, name: s.Name, target: s.Target) -> Result:
        spelling, model = work.model(name)
        method = self._method(work, name, model)
        selection = Selection(work, target, level_applied(method))
        application = Application(work, spelling, model, method)
        result = application.run(selection, list(selection.hits))
        if result.notices and not application.judged:
            raise MddbError(f"{spelling} could not be applied: {'; '.join(result.notices)}")
        return result

    def _train(self, work: Work, statement: ls.Train, span: Span) -> Result:
        from mddb.database.learning.training import train

        name = statement.name
        if name.text.casefold() in _RESERVED or not name.text.strip(" _-"):
            raise QueryError(f"a model cannot set doc.{name.text}", name.span, "rename the model")
        method = self.methods.get(statement.method, work.check)
        with threads_for(method):
            model, notices = train(work, statement, method, options_of(method, statement.options))
        model = replace(model, statement=work.text[span.start : span.end])
        with work.writing():
            old = self._models.get(name.text)
            attached = old.attached if old and old.method == model.method else None
            self._models.put(name.text, replace(model, attached=attached))
        return Result(model.tables["scores"].columns, model.tables["scores"].rows, notices)

    def _attachable(self, work: Work, name: s.Name, select: s.Select | None, span: Span) -> str:
        """The text of a `SELECT` that has been seen to run, and to suit the model."""
        level = level_applied(self._method(work, name, work.model(name)[1]))
        saved = work.text[select.span.start : span.end - 1].strip() if select else EVERYTHING
        try:
            parsed = _saved(saved)
        except QueryError as error:
            message = "a saved statement cannot have parameters"
            raise QueryError(message, select.span if select else None) from error
        Selection(work, select or parsed, level, text=None if select else saved)
        return saved

    def _attach(self, work: Work, name: s.Name, select: str | None) -> None:
        with work.writing():
            spelling, model = work.model(name)
            self._models.put(spelling, replace(model, attached=select))

    def _method(self, work: Work, name: s.Name, model: Model) -> Method[object]:
        if model.method not in self.methods:
            raise QueryError(
                f"{name.text} is a model of {model.method}, which is no method that labels",
                name.span,
                "register your own methods with db.models.register",
            )
        return self.methods.get(s.Name(model.method, name.span), work.check)


def _saved(text: str) -> s.Select:
    statement = parse(text, Span(0, len(text)), {})
    if not isinstance(statement, s.Select):
        raise QueryError("a model is attached to a SELECT")
    return statement
