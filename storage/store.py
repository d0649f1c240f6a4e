"""An open database: its connection, its catalog and its transactions."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple
from weakref import WeakValueDictionary

import duckdb
import msgspec
from sqlalchemy import ClauseElement, Connection, Executable, select, update

from mddb.errors import LimitError, QueryError, StorageError
from mddb.model.batches import sliced
from mddb.model.document import Document
from mddb.model.graph import Graph
from mddb.model.stopping import Check
from mddb.storage import fetching, file, migrations, schema
from mddb.storage.access import Access
from mddb.storage.catalog import Catalog
from mddb.storage.dialect import core
from mddb.storage.errors import cancelled, too_slow, translated
from mddb.storage.sorting import keep_sorted
from mddb.storage.watchdog import watched
from mddb.storage.writer import Writer

if TYPE_CHECKING:
    import pyarrow as pa

_CATALOG = schema.meta.c.name == "catalog"
_CATALOG_TEXT = f"SELECT value FROM {schema.meta.name} WHERE name = 'catalog'"
_OF_FILES = duckdb.FatalException, duckdb.IOException, duckdb.InternalException
_FETCH = 20_000
_OF_VALUES = (duckdb.ConversionException, duckdb.OutOfRangeException, duckdb.BinderException)

MOST_VALUES = 50_000_000
"""The most rows times columns that a result may have: a few gigabytes of Python objects."""


class Fetched(NamedTuple):
    rows: list[tuple[Any, ...]]
    types: list[str]


class Store:
    """The one handle that a process has on a database file, as DuckDB allows no second.

    Hold `lock` while using a store: a transaction holds it from start to end. Whenever it is free,
    or a first write reopens the file, another process may have a turn.
    """

    _open: ClassVar[WeakValueDictionary[Path, Store]] = WeakValueDictionary()
    _opening = threading.Lock()

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.vectors_file = path and path.with_name(f"{path.name}.vectors")
        self.lock = Access(path, self._opened)
        self.in_transaction = False
        self.changes = 0
        """Rises whenever the contents may have changed, for those who cache something of them."""
        self._interrupts = 0
        """Rises with each `interrupt`, for work outside SQL to notice."""
        self._users = self._loads = 0
        self._is_broken = False
        self._stored: str | None = None
        with self.lock, translated():
            if path and migrations.stored(path, self.raw) < migrations.current():
                self.make_writable()

    @property
    def raw(self) -> duckdb.DuckDBPyConnection:
        return self.lock.connection

    @classmethod
    def acquire(cls, path: Path | None, *, create: bool) -> Store:
        """The store of a file, or a new one in memory. Each call needs a `release`."""
        with cls._opening:
            if path is None:
                store = cls(None)
            elif found := cls._open.get(path):
                store = found
            else:
                if not file.exists(path):
                    if not create:
                        raise StorageError(f"there is no database at {path}")
                    file.create(path)
                store = cls._open[path] = cls(path)
            store._users += 1
            return store

    def release(self) -> None:
        with self.lock.mutex, self._opening:
            self._users -= 1
            if not self._users:
                if self.path:
                    del self._open[self.path]
                with translated():
                    self.lock.close()

    def _opened(self) -> None:
        self._sql: Connection = core(self.raw)
        self._load_catalog()

    def _load_catalog(self) -> None:
        """If nobody has written since it was last read, all that was derived from it stays."""
        try:
            ((stored,),) = self.raw.execute(_CATALOG_TEXT).fetchall()
            if stored != self._stored:
                self.catalog = msgspec.json.decode(stored, type=Catalog)
                self._stored = stored
                self.changes += 1
        except (msgspec.MsgspecError, duckdb.Error, ValueError, TypeError) as error:
            raise StorageError(f"the catalog of {self.path} is damaged: {error}") from error

    def make_writable(self, patience: float | None = None) -> None:
        self.lock.acquire(writable=True, patience=patience)
        self.lock.release()

    def begin(self) -> None:
        self.lock.acquire(writable=True)
        try:
            with self._guarded():
                self.raw.begin()
        except BaseException:
            with suppress(duckdb.Error):  # Ctrl-C may have come once it had begun.
                self.raw.rollback()
            self.lock.release()
            raise
        self.in_transaction = True
        self._is_broken = False
        self._stored = None

    def commit(self) -> None:
        """Make the transaction's writes last. If that fails, they are rolled back.

        If the search tables are then sorted, other processes may have a turn.
        """
        try:
            with self.writer():
                self.catalog.commits += 1
                # This also fails loudly in an aborted transaction, whose COMMIT would not.
                stored = msgspec.json.encode(self.catalog).decode()
                self._sql.execute(update(schema.meta).where(_CATALOG).values(value=stored))
                self.raw.commit()
        except BaseException:
            self.rollback()
            raise
        self.in_transaction, self._stored = False, stored
        self.lock.release()
        self._sort()

    def rollback(self) -> None:
        self.in_transaction = False
        try:
            with suppress(duckdb.TransactionException):  # A failed COMMIT has ended it.
                self.raw.rollback()
            self._load_catalog()
        except BaseException as error:
            self.lock.is_spoilt = True
            if not isinstance(error, duckdb.Error | StorageError):
                raise
        finally:
            self.lock.release()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """After a full disk or the like, DuckDB refuses all else until the file is reopened."""
        try:
            with translated():
                yield
        except StorageError as error:
            self.lock.is_spoilt |= isinstance(error.__cause__, _OF_FILES)
            raise
        except RuntimeError as error:
            if str(error) != "Query interrupted":  # How DuckDB's binding reports Ctrl-C.
                raise
            self.lock.interrupt()  # Its other threads would go on.
            raise KeyboardInterrupt from None
        finally:
            if self._sql.invalidated:  # Core gives up on a connection after Ctrl-C.
                self._sql = core(self.raw)

    @contextmanager
    def writer(self) -> Iterator[Writer]:
        """The writer of the open transaction. After an error, that can only be rolled back."""
        if self._is_broken:
            raise StorageError("a write in this transaction failed, so none of it can be kept")
        self.changes += 1
        self._is_broken = True
        with self._guarded():
            yield Writer(self.raw, self._sql, self.catalog)
        self._is_broken = False

    def bar_commit(self) -> None:
        """The open transaction holds half a statement, so it can only be rolled back."""
        self._is_broken = True

    def put_briefly(self, graphs: Callable[[], Iterable[Graph]]) -> None:
        """Store documents in a short transaction, having made their rows before it.

        If anything is written in between, `graphs` is called again within the transaction.
        """
        from mddb.storage.rows import buffered

        with self.lock:
            changes, catalog = self.changes, self.catalog.copy()
        buffers = list(buffered(graphs(), catalog))
        with self.atomic():
            if self.changes != changes:
                catalog = self.catalog
                buffers = list(buffered(graphs(), catalog))
            self.catalog = catalog
            with self.writer() as writer:
                writer.put(buffers)

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """The open transaction, or else one that lasts as long as the block."""
        with self.lock.mutex:
            if self.in_transaction:
                yield
                return
            self.begin()
            try:
                yield
            except BaseException:
                self.rollback()
                raise
            self.commit()

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Sort the search tables once, after all the transactions of a block."""
        with self.lock.mutex:
            self._loads += 1
            before = dict(self.catalog.disorder)
        try:
            yield
        finally:
            with self.lock.mutex:
                self._loads -= 1
        if self.catalog.disorder != before:
            self._sort()

    def _sort(self) -> None:
        with self.lock.mutex:
            if not (self._loads or self.in_transaction):
                self._loads += 1
                try:
                    keep_sorted(self)
                finally:
                    self._loads -= 1

    def give_way(self, *, writable: bool, patience: float) -> None:
        """Between transactions, let any waiting process go first, then hold the file as asked."""
        if self.path and not self.in_transaction:
            with translated():
                if self.lock.is_wanted or self.lock.is_spoilt or self.lock.is_writable > writable:
                    self.lock.close()
                self.lock.acquire(writable=writable, patience=patience)
                self.lock.release()

    def run(self, sql: str, parameters: dict[str, Any], seconds: float | None) -> Fetched:
        """Run a compiled query, for at most so many seconds."""
        check = self.limit(seconds)
        rows: list[tuple[Any, ...]] = []
        with self.lock, self._guarded(), watched(self.lock.interrupt, seconds):
            try:
                cursor = self.raw.execute(sql, parameters)
                types = [str(column[1]) for column in cursor.description]
                while some := cursor.fetchmany(_FETCH):
                    rows += some
                    if len(rows) * len(types) > MOST_VALUES:
                        raise LimitError(f"a result may have {MOST_VALUES:,} values; add LIMIT")
                    check()
            except _OF_VALUES as error:
                raise QueryError(str(error).partition("\n")[0]) from error
            except duckdb.Error:
                check()
                raise
        return Fetched(rows, types)

    def limit(self, seconds: float | None) -> Check:
        """What stops work outside SQL, at an `interrupt` or after so many seconds from now."""
        began, interrupts = time.monotonic(), self._interrupts

        def check() -> None:
            if self._interrupts != interrupts:
                raise cancelled()
            if seconds and time.monotonic() - began > seconds:
                raise too_slow(seconds)

        return check

    def interrupt(self) -> None:
        """Stop the running statement. Any thread may call this, without the lock."""
        self._interrupts += 1
        self.lock.interrupt()

    def read(self, query: Executable) -> Sequence[Any]:
        with self.lock, self._guarded():
            return self._sql.execute(query).all()

    def arrow(self, query: ClauseElement) -> pa.Table:
        """The rows of a query without parameters, as Arrow."""
        with self.lock, self._guarded():
            return self.raw.sql(str(query.compile(self._sql))).to_arrow_table()

    @contextmanager
    def streamed(self, query: str, rows: int) -> Iterator[pa.RecordBatchReader]:
        """The rows of a query, so many at a time."""
        with self.lock, self._guarded():
            yield self.raw.sql(query).to_arrow_reader(rows)

    @contextmanager
    def lent(self, tables: dict[str, pa.Table]) -> Iterator[None]:
        """Let queries see some Arrow tables for a while."""
        with translated():
            for name, table in tables.items():
                self.raw.register(name, table)
        try:
            yield
        finally:
            with suppress(duckdb.Error):
                for name in tables:
                    self.raw.unregister(name)

    def uris(self) -> list[str]:
        """Of all documents, in the order in which they were last written."""
        documents = schema.documents.c
        return [uri for (uri,) in self.read(select(documents.uri).order_by(documents.doc))]

    def documents(self, uris: Sequence[str], *, assets: bool = True) -> Iterator[Document]:
        """Those that exist, in the order asked for, read a few at a time."""
        for wanted in sliced(uris, fetching.LOOKED_UP):
            fetch = fetching.Fetch(wanted, assets)
            while fetch.waiting:
                with self.lock, self._guarded():
                    found = fetch.more(self.raw, self._sql, self.catalog, self.changes)
                yield from found
