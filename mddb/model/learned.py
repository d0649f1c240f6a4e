"""A trained model as it is stored and exported: JSON and arrays of numbers, never code."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta, field

from mddb.model.document import Name, Value

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


class Array(Value, frozen=True):
    """An array of numbers, little-endian and in row order."""

    dtype: Annotated[str, Meta(pattern="^(b1|[iu][1248]|f[248])$")]
    shape: tuple[Annotated[int, Meta(ge=0)], ...]
    data: bytes

    def __post_init__(self) -> None:
        if len(self.data) != math.prod(self.shape) * int(self.dtype[1:]):
            raise ValueError("the array's data does not fit its shape")

    @classmethod
    def of(cls, values: ArrayLike) -> Array:
        import numpy as np

        array = np.asarray(values)
        if array.dtype.kind not in "biuf":
            raise TypeError(f"a model holds arrays of numbers, not of {array.dtype}")
        dtype = array.dtype.str[1:]
        return cls(dtype, array.shape, array.astype(f"<{dtype}").tobytes())

    def numpy(self) -> NDArray[Any]:
        import numpy as np

        return np.frombuffer(self.data, f"<{self.dtype}").reshape(self.shape).copy()


class Table(Value, frozen=True):
    """Something that `INSPECT` shows of a model."""

    columns: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...] = ()

    def __post_init__(self) -> None:
        if any(len(row) != len(self.columns) for row in self.rows):
            raise ValueError("the table's rows do not fit its columns")


class Model(Value, frozen=True):
    """What a method has learned."""

    method: Name
    settings: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    labels: dict[str, Any] = field(default_factory=dict)
    """The value that each label had among the examples, which may be a number, by its text."""
    several: bool = False
    """Whether an example may have several labels, or none."""
    examples: int = 0
    statement: str = ""
    """The statement that made it."""
    attached: str | None = None
    """The `SELECT` of the newly ingested documents that it is applied to."""
