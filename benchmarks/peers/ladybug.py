"""Scene graphs in Ladybug.

Objects are loaded sorted by type, with types numbered so that a group is a range, and each
relation has a table of its own.
"""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import ladybug
import pyarrow as pa

connection: ladybug.Connection
tables: set[str] = set()
counts: Counter[str] = Counter()


def create(path: Path) -> None:
    global connection
    connection = ladybug.Connection(ladybug.Database(str(path)))
    run(
        "CREATE NODE TABLE O(id INT64 PRIMARY KEY, type INT32, photo INT32, cx INT32, weight FLOAT)"
    )
    run("CREATE NODE TABLE Photo(id INT32 PRIMARY KEY, uri STRING)")


def load(path: Path, codes: dict[str, int]) -> None:
    """An object's weight is its factor in mddb's score, so that both rank alike."""
    nodes, edges, photos = [], defaultdict(list), []
    with path.open() as lines:
        for line in lines:
            if "uri" not in (document := json.loads(line)):
                continue
            photos.append((photo := counts["photos"], document["uri"]))
            counts["photos"] += 1
            (unit,) = document["units"]
            ids = {each["id"]: n for n, each in enumerate(unit["objects"], counts["objects"])}
            counts["objects"] += len(ids)
            for each in unit["objects"]:
                x0, y0, x1, y1 = each["box"]
                area = (x1 - x0) * (y1 - y0)
                weight = each.get("confidence", 1) * (1 - 0.002 * (1 - area) / (area + 0.02))
                centre = round((x0 + x1) * 2**23)
                nodes.append((ids[each["id"]], codes[each["type"]], photo, centre, weight))
            for each in unit["relations"]:
                edges[each["type"]].append((ids[each["from"][0]], ids[each["to"][0]]))
    nodes.sort(key=lambda node: node[1])
    for name, rows in ("O", nodes), ("Photo", photos), *edges.items():
        if name in edges and name not in tables:
            connection.execute(f"CREATE REL TABLE {name}(FROM O TO O)")
            tables.add(name)
        table = pa.table({f"c{at}": column for at, column in enumerate(zip(*rows, strict=True))})
        connection.execute(f"COPY {name} FROM $rows", {"rows": table})


def run(query: str) -> Any:
    return connection.execute(query).get_all()
