"""What a statement raises when it is stopped or fails."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from mddb.errors import LimitError, StorageError

_CTRL_C = re.compile(r"[\w :]+ registered as '\w+' failed: .*KeyboardInterrupt", re.DOTALL)
"""How DuckDB reports a Ctrl-C that comes while it asks Python for Arrow's rows."""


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
        if _CTRL_C.match(str(error)):
            raise KeyboardInterrupt from None
        raise StorageError(str(error)) from error
