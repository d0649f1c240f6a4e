"""LanceDB's exact search: no index on the vectors, and a bitmap index on the filter."""

from functools import cache
from pathlib import Path
from typing import Any

import lancedb
import pyarrow as pa
from lancedb.index import Bitmap


def create(folder: Path, vectors: Any, kinds: list[str]) -> None:
    columns = {
        "uri": list(map(str, range(len(vectors)))),
        "kind": kinds,
        "vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
    }
    table = lancedb.connect(folder).create_table("photos", pa.table(columns))
    table.create_index("kind", config=Bitmap())


@cache
def _table(folder: Path) -> Any:
    return lancedb.connect(folder).open_table("photos")


def nearest(folder: Path, vector: Any, kind: str | None) -> list[str]:
    search = _table(folder).search(vector).distance_type("dot").select(["uri", "_distance"])
    if kind:
        search = search.where(f"kind = '{kind}'", prefilter=True)
    return list(search.limit(10).to_arrow()["uri"].to_pylist())
