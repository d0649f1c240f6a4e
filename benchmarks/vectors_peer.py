"""LanceDB's exact search, for vectors.py to run in the peers' environment.

Its argument is the folder of that script's arrays. Prints one line of JSON for each filter.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import lancedb
import numpy as np
import pyarrow as pa
from lancedb.index import Bitmap


def main() -> None:
    folder, *kinds = Path(sys.argv[1]), *sys.argv[2:]
    db = lancedb.connect(folder / "lance")
    if not (folder / "lance" / "photos.lance").exists():
        vectors = np.load(folder / "vectors.npy")
        columns = {
            "uri": list(map(str, range(len(vectors)))),
            "kind": np.load(folder / "kinds.npy"),
            "vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
        }
        db.create_table("photos", pa.table(columns)).create_index("kind", config=Bitmap())
    table = db.open_table("photos")
    for kind in kinds:
        seconds, found = [], []
        for vector in np.load(folder / "queries.npy"):
            began = time.perf_counter()
            search = table.search(vector).distance_type("dot").select(["uri", "_distance"])
            if kind != "*":
                search = search.where(f"kind = '{kind}'", prefilter=True)
            found.append(search.limit(10).to_arrow()["uri"].to_pylist())
            seconds.append(time.perf_counter() - began)
        print(json.dumps({"seconds": statistics.median(seconds), "found": found}))


if __name__ == "__main__":
    main()
