"""An estimator's fitted state as plain arrays, so that a model is stored without pickling."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

from scipy import sparse

from mddb.model.learned import Array

E = TypeVar("E")

_SPARSE = ("data", "indices", "indptr", "shape")


def arrays_of(estimator: object, part: str) -> dict[str, Array]:
    """The attributes that `fit` set, each named `part.attribute`."""
    arrays: dict[str, Array] = {}
    for name, value in vars(estimator).items():
        if name.endswith("_") and sparse.issparse(value):
            arrays |= {f"{part}.{name}{each}": Array.of(getattr(value, each)) for each in _SPARSE}
        elif name.endswith("_"):
            arrays[f"{part}.{name}"] = Array.of(value)
    return arrays


def restored(estimator: E, part: str, arrays: Mapping[str, Array]) -> E:
    """The estimator, fitted again."""
    own: dict[str, Any] = {
        name.removeprefix(f"{part}."): each.numpy()
        for name, each in arrays.items()
        if name.startswith(f"{part}.")
    }
    for name in [each.removesuffix("indptr") for each in own if each.endswith("_indptr")]:
        *parts, shape = (own[name + each] for each in _SPARSE)
        own[name] = sparse.csr_array(tuple(parts), tuple(shape))
        own[name].check_format()  # SciPy's loops trust the indices, which may be a stranger's.
    vars(estimator).update({name: each for name, each in own.items() if name.endswith("_")})
    return estimator
