"""Ladybug, for graphs.py to drive in the peers' environment: one JSON request a line.

Objects are loaded sorted by type, with types numbered so that a group is a range, and each
relation has a table of its own.
"""

import json
import sys
import time
from collections import defaultdict

import ladybug
import pyarrow as pa

connection = ladybug.Connection(ladybug.Database(sys.argv[1]))
connection.execute(
    "CREATE NODE TABLE O(id INT64 PRIMARY KEY, type INT32, photo INT32, cx INT32, weight FLOAT)"
)
connection.execute("CREATE NODE TABLE Photo(id INT32 PRIMARY KEY, uri STRING)")
tables, counts = set(), {"objects": 0, "photos": 0}


def load(path, codes):
    nodes, edges, photos = [], defaultdict(list), []
    with open(path) as lines:  # noqa: PTH123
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


def run(query):
    began, used = time.perf_counter(), time.process_time()
    rows = connection.execute(query).get_all()
    return time.perf_counter() - began, time.process_time() - used, rows


for line in sys.stdin:
    verb, *arguments = json.loads(line)
    print(json.dumps({"load": load, "run": run}[verb](*arguments)), flush=True)
