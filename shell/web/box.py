"""What the page's box may run. Any link can fill it, so it only reads, and only the database."""

from __future__ import annotations

import itertools
import os
import re

import mddb
from mddb.shell.requests import is_request

_READING = ("SELECT", "SHOW", "EXPLAIN", "MINE", "INSPECT")
_TOKEN = re.compile(r"""--[^\r\n]*|(?:"[^"]*")+|(?:'[^']*')+|`[^`]*`|[A-Za-z]+|[^\s\ufeff\u200b]""")


def reading_query(db: mddb.Database, text: str) -> tuple[str, tuple[str, ...]]:
    """The statement that a text is or means, and the words of a request that it leaves out."""
    query, unknown = db.translate(text) if is_request(db, text) else (text, ())
    spans = mddb.split_statements(query).statements
    if len(spans) != 1:
        raise mddb.QueryError("the page runs one statement at a time")
    query = query[spans[0].start : spans[0].end]
    tokens = [each for each in _TOKEN.findall(query) if not each.startswith("--")]
    if not query.upper().startswith(_READING):
        hint = f"expected {', '.join(_READING)} or plain words; the shell makes changes"
        raise mddb.QueryError(f'the page only reads, and cannot run "{tokens[0]}"', hint=hint)
    for before, token in itertools.pairwise(tokens):
        if before.upper().endswith("FILE") and (quote := token[0]) in "\"'":
            _check_example(db, token[1:-1].replace(quote * 2, quote))
    return query, unknown


def _check_example(db: mddb.Database, name: str) -> None:
    """`LOOKS LIKE FILE` would read any file."""
    uris = [name]
    if not os.path.lexists(os.path.expanduser(name)):  # noqa: PTH111
        uris += [name[:at] for at, each in enumerate(name[:4096]) if each == "#"]
    if not any(found and found.origin for found in map(db.get, uris)):
        raise mddb.QueryError("on the page, an example must be the uri of an ingested file")
