"""The rows that a statement gives."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar, Self

from mddb.database import tabular
from mddb.database.moments import cutting
from mddb.database.saving import saving
from mddb.errors import MddbError

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from PIL.Image import Image

    from mddb.database.moments import Moment
    from mddb.database.moments.viewer import Viewer


class Row(tuple[Any, ...]):
    """A tuple whose values also go by their columns' names: `row.uri`, `row["?p.name"]`."""

    __slots__ = ()
    _columns: ClassVar[tuple[str, ...]] = ()
    _viewer: ClassVar[Viewer | None] = None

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

    def moment(self) -> Moment:
        """Where the row lies and what matched there, going by its columns."""
        return next(_moments(self._viewer, self._columns, [self]))

    def picture(self, longest: int = 1600, *, boxes: bool = True) -> Image:
        """The photo, the page or the frame, with a box around each matched object."""
        return Row.moment(self).picture(longest, boxes=boxes)

    def crops(self) -> list[Image]:
        """A picture of each matched object that has a box."""
        return Row.moment(self).crops()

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


def _moments(
    viewer: Viewer | None, columns: Sequence[str], rows: Iterable[tuple[Any, ...]]
) -> Iterator[Moment]:
    if viewer is None:
        raise MddbError("a copied row has no database; give it to db.moment")
    return viewer.moments([dict(zip(columns, row, strict=True)) for row in rows])


class Result:
    """All the rows of a statement. Fetching goes through them once, as with a DB-API cursor."""

    FORMATS = ("csv", "json", "jsonl", "parquet")
    MOMENT_FORMATS = cutting.FORMATS
    MOMENT_SUFFIXES = cutting.SUFFIXES
    arraysize = 1
    viewer: Viewer | None = None
    """Set by the database that gave the rows."""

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

    @property
    def description(self) -> list[tuple[Any, ...]] | None:
        return [(name, *[None] * 6) for name in self.columns] or None

    @property
    def rowcount(self) -> int:
        return len(self._rows)

    @cached_property
    def rows(self) -> list[Row]:
        """All the rows, whatever has been fetched."""
        return list(self._each())

    def _each(self) -> Iterator[Row]:
        own = {"__slots__": (), "_viewer": self.viewer}
        return map(partial(tuple.__new__, type("Row", (_row_type(self.columns),), own)), self._rows)

    @cached_property
    def _unread(self) -> Iterator[Row]:
        return self._each()

    def __iter__(self) -> Iterator[Row]:
        return self._unread

    def fetchone(self) -> Row | None:
        return next(self._unread, None)

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return list(itertools.islice(self._unread, self.arraysize if size is None else size))

    def fetchall(self) -> list[Row]:
        return list(self._unread)

    def close(self) -> None:
        """Fetch no more. A result holds nothing open, so this is never needed."""
        self._unread = iter(())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def moments(self, start: int = 0, stop: int | None = None) -> Iterator[Moment]:
        """The moment of each row, or of a slice of them, whatever has been fetched."""
        return _moments(self.viewer, self.columns, self._rows[start:stop])

    def df(self) -> pd.DataFrame:
        """All the rows as a pandas data frame."""
        try:
            import pandas as pd
        except ImportError as error:
            raise MddbError("df() needs pandas: install it, or use arrow()") from error
        return pd.DataFrame.from_records(list(self._rows), columns=self.columns)

    def arrow(self) -> pa.Table:
        """All the rows as an Arrow table. A column of mixed kinds of value is JSON text."""
        return tabular.arrow(self.columns, self._rows)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Lets Polars and DuckDB take a result as it is."""
        return self.arrow().__arrow_c_stream__(requested_schema)

    def save(self, output: str | os.PathLike[str] | BinaryIO, format: str | None = None) -> None:
        """Write all the rows to a file or a binary stream. A file's suffix implies the format."""
        if format is None and isinstance(output, str | os.PathLike):
            format = Path(output).suffix[1:].lower()
        if format not in self.FORMATS:
            raise MddbError(f"name the format of the rows: {', '.join(self.FORMATS)}")
        with saving(output, self.viewer.library.path if self.viewer else None) as stream:
            tabular.WRITERS[format](stream, self.columns, self._rows)

    def export(
        self, output: str | os.PathLike[str], to: str | None = None
    ) -> cutting.MomentsReport:
        """Write the matched moments: `clips` or `crops` to a folder, or a `sheet`, `edl` or `xml`.

        The suffix of a file implies its format.
        """
        path = Path(output).expanduser()
        to = to or self.MOMENT_SUFFIXES.get(path.suffix.lower())
        if to not in self.MOMENT_FORMATS:
            raise MddbError(f"name the format of the moments: {', '.join(self.MOMENT_FORMATS)}")
        moments = self.moments()
        assert self.viewer is not None
        return cutting.Cutter(self.viewer, moments, self.rowcount, path).run(to)

    def __repr__(self) -> str:
        return f"<Result of {self.rowcount} rows: {', '.join(self.columns)}>"

    def _repr_html_(self) -> str:
        from mddb.database.moments import notebook

        try:
            moments = list(self.moments(0, notebook.ROWS))
        except MddbError:
            moments = []
        return notebook.html(self.columns, self._rows, moments, self.notices)
