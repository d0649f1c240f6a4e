"""Writing a database's documents in some format, to a file, a stream or a folder."""

from __future__ import annotations

import os
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from mddb.database.library import Library
from mddb.database.saving import free_path, saving
from mddb.errors import MddbError
from mddb.formats.registry import Exporter


def export(
    library: Library,
    exporter: Exporter,
    output: str | os.PathLike[str] | BinaryIO,
    uris: Sequence[str] | None,
) -> int:
    """Write some documents or all, and say how many. A folder gets a file for each."""
    store = library.store
    if uris is not None:
        stored = set(store.uris())
        uris = [each if each in stored else os.path.realpath(each) for each in uris]
        if missing := set(uris) - stored:
            raise MddbError(f'there is no document "{min(missing)}"')
    vocabulary = library.vocabulary()
    documents = store.documents(store.uris() if uris is None else uris)
    name = os.path.expanduser(output) if isinstance(output, str | os.PathLike) else ""  # noqa: PTH111
    if not (name.endswith(("/", os.sep)) or os.path.isdir(name)):  # noqa: PTH112
        with saving(output, store.path) as stream:
            return exporter.write(stream, vocabulary, documents)
    count = 0
    for document in documents:
        if exporter.write(content := BytesIO(), vocabulary, [document]):
            ending = getattr(exporter, "suffix", f".{exporter.name}")
            path = free_path(Path(name), Path(document.uri).stem[:50] + ending)
            with saving(path, store.path) as stream:
                stream.write(content.getvalue())
            count += 1
    return count
