"""What a statement raises when it is stopped or fails."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from mddb.errors import LimitError, StorageError


def cancelled() -> LimitError:
    return LimitError("the statement was cancelled")


def too_slow(seconds: float) -> LimitError:
    return LimitError(
        f"the statement was stopped at its time limit of {seconds:g} seconds; "
        "ask for less, or allow more time with --timeout, .timeout or db.timeout"
    )


@contextmanager
def translated() -> Iterator[None]:
    """DuckDB's errors as ours."""
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise LimitError("the statement needs more memory than it is allowed") from error
    except duckdb.InterruptException as error:
        raise cancelled() from error
    except duckdb.Error as error:
        raise StorageError(str(error)) from error
