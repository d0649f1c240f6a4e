"""Graph patterns through `db.execute` beside Ladybug, and the import that fills the database.

    python benchmarks/graphs.py DATA --peer-python PEERS/bin/python [--parts import patterns ...]

Every query counts the photos that match, but for the top ten, and both engines must agree.
Files that take long to make are kept in --work.
"""

from __future__ import annotations

import argparse
import json
import re
import resource
import shutil
import statistics
import subprocess
import sys
import time
import timeit
from pathlib import Path

import graphs_data as data

import mddb

PHOTOS, ROUNDS = 100_000, 9
DISTINCT = "RETURN count(DISTINCT a.photo)"

# Each has mddb's text, then Cypher. {a} is a type, {p} a relation, and {a:x} tests x's type.
PATTERNS = {
    "node": ("[{a}]", f"MATCH (a:O) WHERE {{a:a}} {DISTINCT}"),
    "rare edge": (
        "[{x}]->({rare})->[{y}]",
        f"MATCH (a:O)-[:{{rare}}]->(b:O) WHERE {{x:a}} AND {{y:b}} {DISTINCT}",
    ),
    "general edge": (
        "[{a}]->({p})->[{b}]",
        f"MATCH (a:O)-[:{{p}}]->(b:O) WHERE {{a:a}} AND {{b:b}} {DISTINCT}",
    ),
    "path": (
        "[{a}]->({p})->[?b]->({q})->[{b}]",
        f"MATCH (a:O)-[:{{p}}]->(b:O)-[:{{q}}]->(c:O) WHERE {{a:a}} AND {{b:c}} {DISTINCT}",
    ),
    "star": (
        "[{a} ?a]->({p})->[{b}], [?a]->({q})->[?c], [?a]->({r})->[?d]",
        "MATCH (a:O)-[:{p}]->(b:O), (a)-[:{q}]->(c:O), (a)-[:{r}]->(d:O) WHERE {a:a} AND {b:b} "
        f"AND b.id <> c.id AND b.id <> d.id AND c.id <> d.id {DISTINCT}",
    ),
    "triangle": (
        "[{a} ?a]->({p})->[?b]->({q})->[?c], [?a]->({r})->[?c]",
        f"MATCH (a:O)-[:{{p}}]->(b:O)-[:{{q}}]->(c:O), (a)-[:{{r}}]->(c) WHERE {{a:a}} {DISTINCT}",
    ),
    "spatial": (
        "[{x}]->(left_of)->[{b}]",
        "MATCH (a:O), (b:O) WHERE {x:a} AND {b:b} AND a.photo = b.photo AND a.cx < b.cx "
        + DISTINCT,
    ),
    "top ten": (
        "[{a}]->({p})->[{b}]",
        "MATCH (a:O)-[:{p}]->(b:O) WHERE {a:a} AND {b:b} "
        "WITH a.photo AS photo, max(a.weight * b.weight) AS best ORDER BY best DESC LIMIT 10 "
        "MATCH (p:Photo) WHERE p.id = photo RETURN p.uri, sqrt(best)",
    ),
}
ROLES = "a b x y p q r rare".split()  # noqa: SIM905
GENERATED = ["g0 g1 t2 t9 r0 r1 r2 r30", "g1 g2 t4 t0 r1 r0 r3 r41", "g3 g0 t7 t1 r2 r3 r0 r22"]
VRD = [
    "person wear-able hat person vrd_wear vrd_has vrd_next_to vrd_on_the_top_of",
    "person wheeled sky building vrd_on vrd_next_to vrd_wear vrd_over",
    "wheeled person street car vrd_behind vrd_on vrd_has vrd_beneath",
]


class Ladybug:
    def __init__(self, python: str, folder: Path, types: dict[str, list[str]]) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        self._types = types
        self._codes = {name: at for at, name in enumerate(sorted(types, key=types.get))}
        command = [python, Path(__file__).with_name("graphs_peer.py"), folder / "graph"]
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        self.process = subprocess.Popen(command, text=True, **pipes)

    def ask(self, *request: object) -> list:
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def load(self, path: Path) -> None:
        self.ask("load", str(path), self._codes)

    def cypher(self, template: str, names: dict[str, str]) -> str:
        def test(found: re.Match) -> str:
            name = names[found[1]]
            codes = [at for each, at in self._codes.items() if name in (each, *self._types[each])]
            return f"{found[2]}.type >= {min(codes)} AND {found[2]}.type <= {max(codes)}"

        return re.sub(r"{(\w):(\w)}", test, template).format(**names)


def timed(db: mddb.Database, text: str) -> tuple[float, float, list]:
    began, used = time.perf_counter(), time.process_time()
    rows = db.execute(text).fetchall()
    return time.perf_counter() - began, time.process_time() - used, rows


def query(name: str, names: dict[str, str]) -> str:
    ending = "RETURN uri, score LIMIT 10" if name == "top ten" else "RETURN count(*)"
    return f"SELECT {PATTERNS[name][0].format(**names)} {ending}"


def compare(title: str, db: mddb.Database, peer: Ladybug, casts: list[str]) -> None:
    print(f"\n{title}: ms in mddb, in Ladybug, the ratio, and the ratio of CPU time")
    ratios = []
    for name, (_, cypher) in PATTERNS.items():
        best = []
        for cast in casts:
            names = dict(zip(ROLES, cast.split(), strict=True))
            texts = query(name, names), peer.cypher(cypher, names)
            turns = [(timed(db, texts[0]), peer.ask("run", texts[1])) for _ in range(ROUNDS)]
            ours, theirs = zip(*turns, strict=True)
            answers = [sorted(row[-1] for row in runs[0][2]) for runs in (ours, theirs)]
            assert all(abs(a - b) < 1e-5 for a, b in zip(*answers, strict=True)), (name, answers)
            best.append([min(run[at] for run in runs) for at in (0, 1) for runs in (ours, theirs)])
        wall, peer_wall, cpu, peer_cpu = map(statistics.geometric_mean, zip(*best, strict=True))
        ratios.append(peer_wall / wall)
        times = f"{wall * 1e3:8.1f}{peer_wall * 1e3:8.1f}"
        print(f"{name:13}{times}{ratios[-1]:7.1f}{peer_cpu / cpu:7.1f}")
    print(f"geometric mean {statistics.geometric_mean(ratios):.1f}")


def photos(work: Path, first: int, count: int) -> Path:
    if not (path := work / f"photos-{first}-{count}.jsonl").exists():
        data.write(path, [{"types": data.GENERATED_TYPES}], data.generated(first, count))
    return path


def imported(work: Path, count: int) -> Path:
    if not (path := work / f"photos-{count}.mddb").exists():
        with mddb.connect(path) as db:
            db.import_files(*(photos(work, first, PHOTOS) for first in range(0, count, PHOTOS)))
    return path


def importing(options: argparse.Namespace) -> None:
    source, target = photos(options.work, 0, PHOTOS), options.work / f"photos-{PHOTOS}.mddb"
    target.unlink(missing_ok=True)

    def parsing() -> None:
        with source.open("rb") as lines:
            for line in lines:
                json.loads(line)

    # Its best CPU time, so that a slow disk cannot flatter the ratio.
    theirs = min(timeit.repeat(parsing, timer=time.process_time, number=1, repeat=3))
    began = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name("mddb"), "import", target, source], check=True)
    ours = time.perf_counter() - began
    memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
    print(f"import {ours:.1f} s, json.loads {theirs:.1f} s: {ours / theirs:.1f}x, {memory:.0f} MB")


def patterns(options: argparse.Namespace) -> None:
    work = options.work
    peer = Ladybug(options.peer_python, work / "peer", data.GENERATED_TYPES)
    peer.load(photos(work, 0, PHOTOS))
    with (
        mddb.connect(shutil.copy(imported(work, PHOTOS), work / "growing.mddb")) as db,
        peer.process,
    ):
        compare(f"{PHOTOS:,} photos", db, peer, GENERATED)
        more = photos(work, PHOTOS, PHOTOS // 5)
        lines = more.read_text().splitlines()[1:]
        for at in range(0, len(lines), 100):
            db.add(*map(json.loads, lines[at : at + 100]))
        peer.load(more)
        compare(
            "A fifth more, 100 at a time (Ladybug gets them sorted, at once)", db, peer, GENERATED
        )


def vrd(options: argparse.Namespace) -> None:
    folder = options.data / "scene-graphs" / "vrd"
    types = {name: [] for name in json.loads((folder / "objects.json").read_text())}
    types |= {name: [group] for group, names in data.VRD_TYPES.items() for name in names.split()}
    source = data.write(options.work / "vrd.jsonl", [{"types": types}], data.vrd(folder))
    peer = Ladybug(options.peer_python, options.work / "peer", types)
    peer.load(source)
    with mddb.connect(":memory:") as db, peer.process:
        assert db.import_files(source).ok
        compare("VRD", db, peer, VRD)


def tenfold(options: argparse.Namespace) -> None:
    names = dict(zip(ROLES, GENERATED[0].split(), strict=True))
    print(f"\nms at {PHOTOS:,} photos, at ten times as many, and the growth")
    small, large = (mddb.connect(imported(options.work, size * PHOTOS)) for size in (1, 10))
    for name in PATTERNS:
        one, ten = (
            min(timed(db, query(name, names))[0] for _ in range(ROUNDS)) for db in (small, large)
        )
        print(f"{name:13}{one * 1e3:8.1f}{ten * 1e3:8.1f}{ten / one:7.1f}")


PARTS = {"import": importing, "patterns": patterns, "vrd": vrd, "tenfold": tenfold}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--work", type=Path, default=Path("build/graphs"))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    for part in arguments.parts:
        PARTS[part](arguments)
