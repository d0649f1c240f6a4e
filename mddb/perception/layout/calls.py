"""Calling one of pdfium's functions for many things at once. The caller holds pdfium's lock.

pdfium answers about one character or object at a time, and ctypes spends far longer on checking
pointers than pdfium on answering. So handles are passed as plain addresses, and answers are written
straight into an array.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray


def address(handle: Any) -> int:
    return ctypes.cast(handle, ctypes.c_void_p).value or 0


@cache
def plain(name: str) -> Callable[..., Any]:
    """A function of pdfium that takes and gives addresses for pointers, and `None` for null."""
    function = getattr(pdfium, name)
    kinds = (
        ctypes.c_void_p if issubclass(each, ctypes._Pointer) else each
        for each in (function.restype, *function.argtypes)
    )
    return ctypes.PYFUNCTYPE(*kinds)(address(function))


def results(name: str, *columns: Iterable[Any]) -> list[Any]:
    """What the function returns for each row of arguments."""
    return list(map(plain(name), *columns))


def outputs(
    name: str, kind: type[np.generic], width: int, *columns: Sequence[Any], default: int = 0
) -> NDArray[np.float64]:
    """For each row of arguments, the `width` numbers that the function writes, if it can.

    Its remaining arguments point to one number each, or to one structure of them all.
    """
    table = np.full((len(columns[0]), width), default, kind)
    start, function = table.ctypes.data, plain(name)
    pointers = (
        range(start + at * table.itemsize, start + table.nbytes, width * table.itemsize)
        for at in range(len(getattr(pdfium, name).argtypes) - len(columns))
    )
    for _ in map(function, *columns, *pointers):
        pass
    # Damaged files give numbers that would overflow later.
    return np.where(abs(table) < 1e9, table, 0).astype(np.float64)
