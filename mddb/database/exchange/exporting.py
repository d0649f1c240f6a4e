"""Writing a database's documents in some format, to a file, a stream or a folder."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from mddb.database.library import Library
from mddb.database.saving import free_path, saving
from mddb.errors import MddbError
from mddb.formats.registry import Exporter
from mddb.storage.origins import origins
from mddb.storage.store import Store


def export(
    library: Library,
    exporter: Exporter,
    output: str | os.PathLike[str] | BinaryIO,
    uris: Sequence[str] | None,
) -> int:
    """Write some documents or all, and say how many. A folder gets a file for each."""
    store = library.store
    if uris is not None:
        uris = _stored(store, uris)
    vocabulary = library.vocabulary()
    documents = store.documents(store.uris() if uris is None else uris)
    name = os.path.expanduser(output) if isinstance(output, str | os.PathLike) else ""  # noqa: PTH111
    if not (name.endswith(("/", os.sep)) or os.path.isdir(name)):  # noqa: PTH112
        with saving(output, store.path) as stream:
            return exporter.write(stream, vocabulary, documents)
    stems: Counter[str] = Counter()
    for document in documents:
        if exporter.write(content := BytesIO(), vocabulary, [document]):
            ending = getattr(exporter, "suffix", f".{exporter.name}")
            stems[stem := Path(document.uri).stem[:50]] += 1
            # Or each of a site's thousands of index pages would try the names of all before it.
            number = f"-{stems[stem]}" if stems[stem] > 1 else ""
            path = free_path(Path(name), stem + number + ending)
            with saving(path, store.path) as stream:
                stream.write(content.getvalue())
    return stems.total()


def _stored(store: Store, uris: Sequence[str]) -> list[str]:
    """Each as it is stored. A file's may be given by any path that leads to it."""
    from mddb.ingest.walk import printable

    forms = [
        [printable(form(e)) for form in (str, os.path.abspath, os.path.realpath)] for e in uris
    ]
    stored = origins(store, [form for each in forms for form in each]) if uris else {}
    found = [next((form for form in each if form in stored), each[-1]) for each in forms]
    if missing := set(found) - stored.keys():
        raise MddbError(f'there is no document "{min(missing)}"')
    return list(dict.fromkeys(found))
