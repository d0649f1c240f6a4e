"""mlxtend's FP-growth."""

from typing import Any

import pandas as pd
from mlxtend.frequent_patterns import fpgrowth

_last: dict[str, Any] = {}


def mine(rows: Any, support: float) -> None:
    _last.update(found=fpgrowth(pd.DataFrame(rows), support), rows=len(rows))


def counts() -> dict[frozenset[int], int]:
    """The last result in mddb's form. Converting it is no part of the peer's time."""
    pairs = zip(_last["found"].itemsets, _last["found"].support, strict=True)
    return {frozenset(map(int, items)): round(share * _last["rows"]) for items, share in pairs}
