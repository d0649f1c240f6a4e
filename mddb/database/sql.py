"""Users' own SQL, which may only read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import duckdb

from mddb.database.reading import Reader
from mddb.database.result import Result
from mddb.errors import QueryError, StorageError
from mddb.storage.views import VIEWS


def run_sql(reader: Reader, text: str, parameters: Mapping[str, Any]) -> Result:
    store = reader.library.store
    try:
        statements = store.raw.extract_statements(text)
        if [each.type for each in statements] != [duckdb.StatementType.SELECT]:
            raise QueryError("SQL may be one SELECT; the query language makes changes")
        for name, query in VIEWS.items() if store.path is None else ():
            store.raw.execute(f"CREATE VIEW IF NOT EXISTS {name} AS {query}")
        fetched = store.run(text, dict(parameters), reader.timeout)
        return Result((each[0] for each in store.raw.description), fetched.rows)
    except (duckdb.Error, StorageError) as error:
        raise QueryError(str(error)) from error
