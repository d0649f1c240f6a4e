"""The `Database` that programs hold."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self

import msgspec

from mddb.database import exchange
from mddb.database.cursor import Cursor
from mddb.database.library import Library
from mddb.database.moments import Moment
from mddb.database.moments.viewer import Viewer
from mddb.database.reading import Reader
from mddb.database.result import Result, Row
from mddb.database.statements.definitions import define
from mddb.database.statements.edits import edit
from mddb.database.statements.listing import show
from mddb.errors import DocumentError, MddbError, QueryError, Span, StorageError
from mddb.formats.registry import Exporter, Formats, Importer
from mddb.model.document import Document
from mddb.model.steps import Detector, Step
from mddb.model.transformation import Transformation
from mddb.querylang import syntax
from mddb.querylang.parser import parse, split
from mddb.storage.store import Store

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import networkx as nx

    from mddb.database.ingestion import Progress, Report
    from mddb.database.learning.facade import Models
    from mddb.database.mining.facade import Mining
    from mddb.database.statements.completion import Completion
    from mddb.querylang.plain import Translation

PathLike = str | os.PathLike[str]

TIMEOUT = 60.0


def connect(path: PathLike, *, create: bool = True, timeout: float | None = TIMEOUT) -> Database:
    """Open the database in a file, or a new one that lives in memory for `":memory:"`.

    A query is stopped after `timeout` seconds; `None` lets it run.
    """
    if not os.fspath(path):
        raise StorageError("the database needs a path")
    file = None if path == ":memory:" else Path(os.path.realpath(Path(path).expanduser()))
    return Database(Store.acquire(file, create=create), timeout)


class Database:
    """An open database. Threads may share one; they take turns, a statement or transaction each."""

    def __init__(self, store: Store, timeout: float | None) -> None:
        self._store = store
        self._library = Library(store)
        self._reader = Reader(self._library, timeout)
        self._formats = Formats()
        self._viewer = Viewer(self._library, self._turn)
        self._in_transaction = False
        self._is_closed = False

    @property
    def path(self) -> Path | None:
        return self._store.path

    @property
    def timeout(self) -> float | None:
        """How many seconds a query may run."""
        return self._reader.timeout

    @timeout.setter
    def timeout(self, seconds: float | None) -> None:
        self._reader.timeout = seconds

    @cached_property
    def models(self) -> Models:
        """The trained models: `train`, `apply`, `inspect`, `attach`, `drop` and more."""
        from mddb.database.learning.facade import Models

        return Models(self._reader, self.execute, self._turn)

    @property
    def mining(self) -> Mining:
        """Spatial rules and grammars: `rules`, `infer`, `validate` and `draw`."""
        from mddb.database.mining.facade import Mining

        return Mining(self.execute)

    @property
    def in_transaction(self) -> bool:
        return self._in_transaction

    # Statements

    def execute(self, text: str, parameters: Mapping[str, Any] | None = None) -> Result:
        """Run one statement, or several that end in `;`, and give the last one's result."""
        result = None
        for result in self.execute_each(text, parameters):  # noqa: B007
            pass
        if result is None:
            raise QueryError("there is no statement to run")
        return result

    def executemany(self, text: str, parameters: Iterable[Mapping[str, Any]]) -> None:
        """Run a statement once for each set of parameters, in one transaction."""
        with self._turn(), nullcontext() if self._in_transaction else self.transaction():
            for each in parameters:
                self.execute(text, each)

    def cursor(self) -> Cursor:
        """For code that expects the DB-API's cursors."""
        return Cursor(self)

    def execute_each(
        self, text: str, parameters: Mapping[str, Any] | None = None
    ) -> Iterator[Result]:
        """Run the statements of a script one by one. None runs unless all of them parse."""
        if not isinstance(parameters, Mapping | None):
            raise QueryError('parameters go by name: {"thing": "Dog"} for $thing')
        try:
            spans = split(text).statements
            statements = [parse(text, span, parameters or {}) for span in spans]
            for statement, span in zip(statements, spans, strict=True):
                result = self._run(statement, text, span)
                result.viewer = self._viewer
                yield result
        except QueryError as error:
            error.text = text
            raise
        except RecursionError:
            raise QueryError("the statement is nested too deeply") from None

    def _run(self, statement: syntax.Statement, text: str, span: Span) -> Result:
        """Statements that compute for long take their own turns. Any other has one throughout."""
        if isinstance(statement, syntax.Learning):
            return self.models.learner.run(statement, text, span)
        if isinstance(statement, syntax.Mining):
            from mddb.database.mining.statements import run

            return run(self._reader, statement, text, span, self._turn)
        with self._turn():
            return self._run_in_turn(statement, text, span)

    def _run_in_turn(self, statement: syntax.Brief, text: str, span: Span) -> Result:
        if isinstance(statement, syntax.Select):
            return self._reader.select(statement, text)
        if isinstance(statement, syntax.Explain):
            return self._reader.explain(statement.select, text)
        if isinstance(statement, syntax.Show):
            return show(self._reader, statement.what)
        if isinstance(statement, syntax.Edit):
            return edit(self._reader, statement, text)
        if isinstance(statement, syntax.Transaction):
            actions = {"BEGIN": self.begin, "COMMIT": self.commit, "ROLLBACK": self.rollback}
            actions[statement.action]()
        else:
            define(self._reader, statement, text, span)
        return Result()

    def translate(self, request: str) -> Translation:
        """The query that a request in plain English means, and the words that it left out."""
        from mddb.database.holdings import Holdings
        from mddb.querylang.plain import translate

        with self._turn():
            return translate(request, Holdings(self._reader))

    def search(self, request: str) -> Result:
        """Answer a request in plain English. The result's notices name any words left out."""
        translation = self.translate(request)
        result = self.execute(translation.query)
        result.notices += translation.notices
        return result

    def sql(self, text: str, parameters: Mapping[str, Any] | None = None) -> Result:
        """Run one DuckDB `SELECT` over the views, such as `mddb_objects`."""
        from mddb.database.sql import run_sql

        with self._turn():
            result = run_sql(self._reader, text, parameters or {})
        result.viewer = self._viewer
        return result

    def complete(self, text: str) -> list[Completion]:
        """What may stand at the end of an unfinished statement, for an editor to offer."""
        from mddb.database.statements.completion import complete

        return complete(text, self.execute)

    def interrupt(self) -> None:
        """From another thread, stop the running query. It raises `LimitError`."""
        self._store.interrupt()

    # Documents

    def add(self, *documents: Document | Mapping[str, Any]) -> None:
        """Store all or none of some documents, or dicts in `jsonl` form. Namesakes are replaced."""
        try:
            values = [
                each if isinstance(each, Document) else msgspec.convert(each, Document)
                for each in documents
            ]
        except msgspec.ValidationError as error:
            raise DocumentError(f"bad document: {error}") from error
        with self._turn():
            self._library.put(values)

    def get(self, uri: PathLike) -> Document | None:
        """The document that has a uri, with its thumbnails."""
        with self._turn():
            return self._library.get(os.fspath(uri))

    def moment(self, row: Row | Mapping[str, Any]) -> Moment:
        """What a row points at. A dict needs a `uri`, and may have any other column of a row."""
        return next(self._viewer.moments([dict(row)]))

    def graph(
        self, uri: PathLike, segment: str | None = None, *, layers: bool = False
    ) -> nx.MultiDiGraph:
        """The graph that queries see, or with `layers` each unit's objects and their mappings."""
        from mddb.database import graphs

        (guide,) = self._viewer.guides([os.fspath(uri)]).values()
        if segment is not None:
            guide.segment(segment)
        if layers:
            return graphs.layered_graph(guide.document, segment)
        return graphs.conceptual_graph(guide.graph, segment)

    def documents(self) -> Iterator[Document]:
        """Every document, read a few at a time."""
        with self._turn():
            return self._store.documents(self._store.uris())

    def ingest(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        steps: Iterable[str] | None = None,
        skip: Iterable[str] = (),
        jobs: int | None = None,
        executor: Executor | str | None = None,
        timeout: float | None = 600.0,
        retry: bool = False,
        prune: bool = False,
        progress: Callable[[Progress], None] | None = None,
        passwords: str | Iterable[str] = (),
    ) -> Report:
        """Analyse the files under some paths, doing only what has not been done.

        The steps run in `jobs` worker processes, or in this one if that is 0, or on an `executor`:
        a Dask client, its scheduler's address or any `concurrent.futures.Executor`. A step that
        makes no progress for `timeout` seconds is stopped. A file that crashed or hung a step is
        left alone until it changes, or until `retry`.
        `prune` removes the documents whose files are gone from under the paths.
        Each of the `passwords` is tried on any PDF that needs one. None is stored.
        """
        from mddb.database.ingestion import Note, ingest
        from mddb.ingest.steps import Plan

        with self._turn():
            plan = Plan(list(self._steps.values()), steps, skip)
        with self._store.loading():
            report = ingest(
                self._library,
                [paths] if isinstance(paths, str | os.PathLike) else paths,
                plan,
                jobs=jobs,
                executor=executor,
                timeout=timeout,
                retry=retry,
                prune=prune,
                progress=progress,
                passwords=[passwords] if isinstance(passwords, str) else list(passwords),
            )
        notes = [Note(*each) for each in self.models.learner.label_arrivals()]
        return replace(report, notes=(*report.notes, *notes))

    def import_files(self, *paths: PathLike) -> exchange.ImportReport:
        """Read `jsonl` or annotations, from files or folders. A bad record is reported alone."""
        with self._turn(), self._store.loading():
            # Annotations are merged into stored documents, so no other process may come between.
            self._store.make_writable()
            return exchange.import_files(self._library, self._formats, map(Path, paths))

    def export(
        self,
        output: PathLike | BinaryIO,
        to: str = "jsonl",
        *,
        uris: Iterable[PathLike] | None = None,
    ) -> int:
        """Write all documents or some to a file, a folder or a binary stream, and say how many."""
        uris = [uris] if isinstance(uris, str | os.PathLike) else uris
        chosen = None if uris is None else list({os.fspath(each): None for each in uris})
        with self._turn():
            return exchange.export(self._library, self._formats.exporter(to), output, chosen)

    # Upkeep

    def check(self) -> list[str]:
        """What is damaged or out of step in the database. `compact` mends the search tables."""
        from mddb.database.upkeep import check

        with self._turn():
            return check(self._library)

    def backup(self, destination: PathLike) -> Path:
        """Copy the database as it is at one moment, to a new file or into a folder."""
        from mddb.database.upkeep import backup

        with self._turn():
            return backup(self._library, Path(destination).expanduser())

    def compact(self) -> None:
        """Build the file afresh from its documents, with no trace of what was deleted."""
        from mddb.database.upkeep import compact

        with self._turn():
            compact(self._library)

    # Plug-ins

    def register_step(self, step: Step) -> None:
        """Add a step to ingestion, in place of any that has its name."""
        if not isinstance(step, Step):
            raise MddbError("a step needs a name, a version, needs, accepts() and run()")
        self._steps[step.name] = step

    def register_detector(self, name: str, detector: Detector, floor: float = 0.0) -> None:
        """Add a step that finds and tracks objects with a detector of one's own.

        Those less sure than `floor` are doubtful. The name `objects` replaces the built-in one.
        """
        from mddb.ingest.objects import ObjectsStep

        if name != "objects" and not isinstance(self._steps.get(name), ObjectsStep | None):
            raise MddbError(f"{name} is another step; give the detector a name of its own")
        self.register_step(ObjectsStep(detector, floor, name))

    def register_format(self, format: Importer | Exporter) -> None:
        """Add a format to import or export, or both, in place of any that has its name."""
        self._formats.register(format)

    def register_transformation(self, transformation: Transformation) -> None:
        """Add a transformation for `TREE(<<name>> ...)`, in place of any that has its name."""
        self._reader.forest.registry.register(transformation)

    @cached_property
    def _steps(self) -> dict[str, Step]:
        from mddb.ingest.steps import builtin_steps

        return {step.name: step for step in builtin_steps()}

    # Transactions

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """Store all writes of a block or, if it raises, none."""
        self.begin()
        try:
            yield self
        except BaseException:
            if self._in_transaction:
                self.rollback()
            raise
        if self._in_transaction:
            self.commit()

    def begin(self) -> None:
        with self._turn():
            if self._in_transaction:
                raise StorageError("a transaction is open already")
            self._store.begin()
            self._in_transaction = True

    def commit(self) -> None:
        """Keep the open transaction's writes. Outside one, each write is kept at once."""
        self._end(self._store.commit)

    def rollback(self) -> None:
        with self._turn():
            if not self._in_transaction:
                raise StorageError("there is no transaction to roll back; BEGIN starts one")
            self._end(self._store.rollback)

    def _end(self, action: Callable[[], None]) -> None:
        with self._turn():
            if self._in_transaction:
                self._in_transaction = False
                action()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        if self._is_closed:
            raise MddbError("the database is closed")
        with self._store.lock:
            if self._store.in_transaction and not self._in_transaction:
                raise StorageError("another connection of this thread has a transaction open")
            yield

    def close(self) -> None:
        """Let go of the file. An open transaction is rolled back."""
        with self._store.lock.mutex:
            if not self._is_closed:
                if self._in_transaction:
                    self.rollback()
                self._is_closed = True
                self._store.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
