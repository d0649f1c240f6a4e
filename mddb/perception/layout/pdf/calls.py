"""Calling one of pdfium's functions for many things at once. The caller holds pdfium's lock.

pdfium answers about one character or object at a time, and ctypes spends far longer on checking
arguments than pdfium on answering. So the functions are called unchecked. Handles are plain
addresses, and answers are written straight into an array whose pointers are made only once.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice, repeat
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

Column = int | Sequence[int]
"""An argument: the same for every call, or one for each. The last is of the second sort."""

_ROWS = 512
_SCRATCH = np.zeros((_ROWS, 4))
"""No answer is longer than four doubles."""


def address(handle: Any) -> int:
    return ctypes.cast(handle, ctypes.c_void_p).value or 0


def result(name: str, handle: int, *indexes: int) -> int:
    """What a function of a handle and some C `int`s returns. A null handle is 0."""
    returned: int = _unchecked(name)[0](ctypes.c_void_p(handle), *indexes)
    return returned


def results(name: str, *columns: Column) -> list[int]:
    """What the function returns for each row of arguments."""
    return list(map(_unchecked(name)[0], *_arguments(name, columns)))


def outputs(
    name: str, kind: type[np.generic], width: int, *columns: Column, default: int = 0
) -> NDArray[np.float64]:
    """For each row of arguments, the `width` numbers that the function writes, if it can.

    Its remaining arguments point to one number each, or to one structure of them all.
    """
    table = np.empty((0 if isinstance(columns[-1], int) else len(columns[-1]), width))
    if not len(table):
        return table
    function, converters = _unchecked(name)
    scratch, arguments = _SCRATCH.view(kind)[:, :width], _arguments(name, columns)
    pointers = _pointers(scratch.itemsize, len(converters) - len(columns))
    for start in range(0, len(table), _ROWS):
        written = scratch[: len(table) - start]
        written.fill(default)
        list(map(function, *[islice(each, _ROWS) for each in arguments], *pointers))
        table[start : start + _ROWS] = written
    table[~(abs(table) < 1e9)] = 0  # Damaged files give numbers that would overflow later.
    return table


def texts(name: str, handles: Sequence[int]) -> list[str]:
    """For each handle, the short string that the function writes, if it can."""
    buffers = [ctypes.create_string_buffer(256) for _ in handles]
    results(name, handles, list(map(ctypes.addressof, buffers)), [256] * len(buffers))
    return [each.value.decode("latin-1") for each in buffers]


@cache
def _unchecked(name: str) -> tuple[Any, list[Callable[[int], Any] | None]]:
    """The function, and what converts each of its arguments unless that is a C `int`."""
    checked = getattr(pdfium, name)
    gives_handle = issubclass(checked.restype, ctypes._Pointer)
    function: Any = ctypes.PYFUNCTYPE(ctypes.c_size_t if gives_handle else checked.restype)(
        address(checked)
    )
    function.argtypes = None
    kinds: Iterable[Any] = (
        ctypes.c_void_p if issubclass(each, ctypes._Pointer) else each for each in checked.argtypes
    )
    return function, [None if each is ctypes.c_int else each.from_param for each in kinds]


def _arguments(name: str, columns: Sequence[Column]) -> list[Iterator[Any]]:
    arguments: list[Iterator[Any]] = []
    for column, convert in zip(columns, _unchecked(name)[1], strict=False):
        if isinstance(column, int):
            arguments.append(repeat(convert(column) if convert else column))
        else:
            arguments.append(map(convert, column) if convert else iter(column))
    return arguments


@cache
def _pointers(step: int, count: int) -> list[list[Any]]:
    """For each of so many numbers, `step` bytes apart, a pointer into each row of the scratch."""
    rows = range(_SCRATCH.ctypes.data, _SCRATCH.ctypes.data + _SCRATCH.nbytes, _SCRATCH.strides[0])
    return [[ctypes.c_void_p.from_param(row + at * step) for row in rows] for at in range(count)]
