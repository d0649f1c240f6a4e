"""Checking, copying and compacting a database. All rest on building it afresh from its records."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import zip_longest
from pathlib import Path

from mddb.database.library import Library
from mddb.drafts import drafted
from mddb.errors import DocumentError, StorageError
from mddb.model.graph import Graph
from mddb.storage import fingerprints
from mddb.storage.errors import translated
from mddb.storage.failures import stored_failures
from mddb.storage.store import Store

_MOST_LISTED = 20


def check(library: Library) -> list[str]:
    """Every table must hold just what the documents' records give."""
    store, problems = library.store, list[str]()
    beside = store.path.parent if store.path and os.access(store.path.parent, os.W_OK) else None
    try:
        with (
            _files(),
            tempfile.TemporaryDirectory(dir=beside, prefix=".mddb-check-") as scratch,
            _rebuilt(library, Path(scratch, "sound.mddb"), problems.append) as sound,
        ):
            problems += fingerprints.differences(store, sound)
    except StorageError as error:
        problems.append(str(error))
    more = len(problems) - _MOST_LISTED
    return problems[:_MOST_LISTED] + [f"and {more} more"] * (more > 0)


def compact(library: Library) -> None:
    store = _settled(library)
    if store.path is None:
        return
    store.make_writable()
    # Only the writer is here, so what is there already was left by a compaction that was killed.
    scratch = store.path.with_name(f".{store.path.name}.compacting")
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        with _files():
            scratch.mkdir(0o700)
            with _rebuilt(library, draft := scratch / "draft.mddb", _refuse):
                pass
            shutil.copymode(store.path, draft)
            with suppress(PermissionError, AttributeError):
                os.chown(draft, store.path.stat().st_uid, store.path.stat().st_gid)
            with translated(), store.lock.at_rest():
                if store.vectors_file:
                    store.vectors_file.unlink(missing_ok=True)
                draft.replace(store.path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def backup(library: Library, destination: Path) -> Path:
    store = _settled(library)
    if destination.is_dir():
        destination /= store.path.name if store.path else "memory.mddb"
    if os.path.lexists(destination) or os.path.lexists(f"{destination}.wal"):
        raise StorageError(f"{destination} exists; a backup never replaces a file")
    with _files(), drafted(destination) as draft:
        if store.path and os.access(store.path, os.W_OK) and os.access(store.path.parent, os.W_OK):
            with translated(), store.lock.at_rest():
                shutil.copy(store.path, draft)
        else:
            with _rebuilt(library, draft, _refuse):
                pass
    return destination


def _settled(library: Library) -> Store:
    if library.store.in_transaction:
        raise StorageError("this cannot be done in a transaction")
    return library.store


def _refuse(problem: str) -> None:
    raise StorageError(f"{problem}; delete that document, or restore a backup")


@contextmanager
def _files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"cannot write {error.filename or 'a file'}: {error.strerror}"
        ) from error


@contextmanager
def _rebuilt(library: Library, path: Path, report: Callable[[str], None]) -> Iterator[Store]:
    """A new database with all that is sound in another."""
    fresh = Library(Store.acquire(path, create=True))
    try:
        with fresh.store.atomic():
            fresh.set_vocabulary(library.vocabulary())
            fresh.write(_graphs(library.store, fresh, report))
            with fresh.store.writer() as writer:
                writer.replace_failures((), stored_failures(library.store))
            # Names that queries and saved concepts may use stay known.
            known, catalog = library.store.catalog, fresh.store.catalog
            catalog.code_signatures(known.signatures)
            catalog.code_relations(known.relations)
            catalog.document_properties = known.document_properties
            catalog.object_properties = known.object_properties
            catalog.commits = known.commits
        yield fresh.store
    finally:
        fresh.store.release()


def _graphs(source: Store, fresh: Library, report: Callable[[str], None]) -> Iterator[Graph]:
    """Those that can be read. What follows a failure is halved, until its cause stands alone."""
    waiting = [source.uris()]
    while waiting:
        uris, done = waiting.pop(), 0
        try:
            for uri, each in zip_longest(uris, source.documents(uris)):
                if each is None or each.uri != uri:
                    raise StorageError("its record has another uri, or the index has lost it")
                yield fresh.checked(each)
                done += 1
        except (StorageError, DocumentError) as error:
            if source.lock.is_spoilt:
                raise
            if len(uris) == 1:
                report(f'"{uris[0]}" cannot be read: {error}')
            else:
                middle = (done + len(uris)) // 2
                waiting += uris[middle:], uris[done:middle]
