"""The exact top ten of 200,000 vectors through `LOOKS LIKE`, beside LanceDB's exact search.

    python benchmarks/vectors.py FOLDER --peer-python PYTHON

FOLDER keeps the generated data between runs, about 2.5 GB. Each photo has a random unit vector of
SigLIP's width and one object. Both sides have each text's vector before they are timed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import mddb
from mddb.perception.siglip import Siglip

COUNT, WIDTH = 200_000, 768
SHARES = {"Person": 0.5, "Car": 0.39, "Dog": 0.1, "Zebra": 0.01}
FILTERS = ("*", "Person", "Dog", "Zebra")
TEXTS = ("a beach", "a red bus", "snow", "a birthday cake", "a rainy street", "a violin", "night")
QUERY = "SELECT {} WHERE LOOKS LIKE $text >= 0 RETURN uri ORDER BY likeness DESC LIMIT 10"


def photos(folder: Path) -> Iterator[mddb.Document]:
    random = np.random.default_rng(0)
    vectors = random.standard_normal((COUNT, WIDTH), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    kinds = random.choice(list(SHARES), COUNT, p=list(SHARES.values()))
    np.save(folder / "vectors.npy", vectors)
    np.save(folder / "kinds.npy", kinds)
    for number, (vector, kind) in enumerate(zip(vectors, kinds.tolist(), strict=True)):
        yield mddb.Document(
            str(number),
            segments=(mddb.Segment("photo"),),
            units=(mddb.Unit("objects", "semantic", "photo", (mddb.Object("o1", kind),)),),
            assets=(mddb.Asset("embedding", "photo", vector.tobytes()),),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer-python", required=True)
    arguments = parser.parse_args()
    folder, path = arguments.folder, arguments.folder / "photos.mddb"
    if not path.exists():
        folder.mkdir(exist_ok=True)
        with mddb.connect(path) as db:
            db.add(*photos(folder))
    np.save(folder / "queries.npy", list(map(Siglip().concept, TEXTS)))

    path.with_name(f"{path.name}.vectors").unlink(missing_ok=True)
    script = "import mddb, sys; mddb.connect(sys.argv[1]).execute(sys.argv[2], {'text': 'a dog'})"
    for what in "making the file of vectors", "with the file":
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", script, path, QUERY.format("*")], check=True)
        print(f"process start to first answer, {what}: {time.perf_counter() - began:.2f} s")

    peer = [arguments.peer_python, Path(__file__).with_name("vectors_peer.py"), folder, *FILTERS]
    theirs = map(json.loads, subprocess.check_output(peer).splitlines())
    with mddb.connect(path) as db:
        for text in TEXTS:
            db.execute(QUERY.format("*"), {"text": text})
        for kind, other in zip(FILTERS, theirs, strict=True):
            query, seconds, found = QUERY.format(kind if kind == "*" else f"[{kind}]"), [], []
            for text in TEXTS:
                began = time.perf_counter()
                found.append([uri for (uri,) in db.execute(query, {"text": text}).fetchall()])
                seconds.append(time.perf_counter() - began)
            mine = statistics.median(seconds)
            print(
                f"{kind:7}{SHARES.get(kind, 1):5.0%} of photos: mddb {1000 * mine:.0f} ms, LanceDB "
                f"{1000 * other['seconds']:.0f} ms, ratio {other['seconds'] / mine:.1f}, "
                f"same rows: {found == other['found']}"
            )


if __name__ == "__main__":
    main()
