"""The rows that a statement gives."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar

from mddb.database import tabular
from mddb.database.saving import saving
from mddb.errors import MddbError

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from mddb.database.library import Library


class Row(tuple[Any, ...]):
    """A tuple whose values also go by their columns' names: `row.uri`, `row["?p.name"]`."""

    __slots__ = ()
    _columns: ClassVar[tuple[str, ...]] = ()

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, str):
            if at not in self._columns:
                raise KeyError(at)
            at = self._columns.index(at)
        return super().__getitem__(at)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"no column {name}; there are {', '.join(self._columns)}")

    def keys(self) -> tuple[str, ...]:
        """The columns' names, so that `dict(row)` works."""
        return self._columns

    def __repr__(self) -> str:
        return f"Row({', '.join(f'{n}={v!r}' for n, v in zip(self._columns, self, strict=True))})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _row, (self._columns, tuple(self))


@lru_cache(maxsize=256)
def _row_type(columns: tuple[str, ...]) -> type[Row]:
    named = {
        name: property(itemgetter(at))
        for at, name in reversed(list(enumerate(columns)))
        if name != "keys" and not name.startswith("_")
    }
    return type("Row", (Row,), {"__slots__": (), "_columns": columns, **named})


def _row(columns: tuple[str, ...], values: tuple[Any, ...]) -> Row:
    return _row_type(columns)(values)


class Result:
    """All the rows of a statement. Fetching goes through them once, as with a DB-API cursor."""

    FORMATS = ("csv", "json", "jsonl", "parquet")
    library: Library | None = None

    def __init__(
        self,
        columns: Iterable[str] = (),
        rows: Sequence[tuple[Any, ...]] = (),
        notices: Iterable[str] = (),
    ) -> None:
        self.columns = tuple(columns)
        self.notices = tuple(notices)
        """What the user should know about the answer, such as steps that have not run."""
        self._rows = rows
        self._unread = map(partial(tuple.__new__, _row_type(self.columns)), rows)

    @property
    def description(self) -> list[tuple[Any, ...]]:
        return [(name, *[None] * 6) for name in self.columns]

    @property
    def rowcount(self) -> int:
        return len(self._rows)

    @property
    def rows(self) -> list[Row]:
        return [_row(self.columns, each) for each in self._rows]

    def __iter__(self) -> Iterator[Row]:
        return self._unread  # type: ignore[return-value]

    def fetchone(self) -> Row | None:
        return next(iter(self), None)

    def fetchmany(self, size: int = 1) -> list[Row]:
        return list(itertools.islice(self, size))

    def fetchall(self) -> list[Row]:
        return list(self)

    def df(self) -> pd.DataFrame:
        """All the rows as a pandas data frame."""
        try:
            import pandas as pd
        except ImportError as error:
            raise MddbError("df() needs pandas: install it, or use arrow()") from error
        return pd.DataFrame.from_records(list(self._rows), columns=self.columns)

    def arrow(self) -> pa.Table:
        """All the rows as an Arrow table. A column of mixed kinds of value is JSON text."""
        import pyarrow as pa

        arrays = []
        for at in range(len(self.columns)):
            values = [row[at] for row in self._rows]
            try:
                arrays.append(pa.array(values))
            except (pa.ArrowException, OverflowError):
                arrays.append(pa.array([None if v is None else json.dumps(v) for v in values]))
        return pa.table(arrays, names=self.columns)

    def save(self, output: str | os.PathLike[str] | BinaryIO, format: str | None = None) -> None:
        """Write all the rows to a file or a binary stream. A file's suffix implies the format."""
        if format is None and isinstance(output, str | os.PathLike):
            format = Path(output).suffix[1:].lower()
        if format not in self.FORMATS:
            raise MddbError(f"a result is saved as one of {', '.join(self.FORMATS)}; name which")
        with saving(output, self.library.path if self.library else None) as stream:
            if format == "parquet":
                from pyarrow import parquet

                table = self.arrow().rename_columns(tabular.distinct(self.columns))
                parquet.write_table(table, stream)
            else:
                getattr(tabular, f"write_{format}")(stream, self.columns, self._rows)

    def __repr__(self) -> str:
        return f"<Result of {self.rowcount} rows: {', '.join(self.columns)}>"
