"""Itemsets beside mlxtend, grammars beside AALpy, and spatial and fuzzy rules on unseen documents.

    python benchmarks/mining.py DATA --peer-python PYTHON [--parts itemsets,grammars,rules,fuzzy]

DATA holds scene-graphs/vrd, grammar/generated, pdfs/papers and clips-ucf101. Times are CPU time.
"""

import argparse
import csv
import json
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import graphs_data
import numpy as np

import mddb
from mddb.mining.itemsets import frequent_itemsets

Sample = list[tuple[list[str], bool]]
RECOUNTED = 100


def ask_peer(options: argparse.Namespace, *job: object) -> dict:
    command = [options.peer_python, Path(__file__).with_name("mining_peer.py")]
    return json.loads(subprocess.check_output(command, input=json.dumps(job).encode()))


def baskets(data: Path) -> Iterator[tuple[str, np.ndarray, float]]:
    units = [each["units"][0] for each in graphs_data.vrd(data / "scene-graphs" / "vrd")]
    words = [{part["type"] for part in unit["objects"] + unit["relations"]} for unit in units]
    items = sorted(set().union(*words))
    yield "VRD's labels", np.array([[item in each for item in items] for each in words]), 0.002
    rng = np.random.default_rng(0)
    bundles = rng.random((300, 1000)) < 0.004
    bought = rng.choice(300, (50_000, 3), p=rng.dirichlet(np.ones(300)))
    yield "sparse baskets", bundles[bought].any(1), 0.005
    kinds = rng.random((12, 90)) < 0.3
    yield "dense records", kinds[rng.integers(12, size=8000)] ^ (rng.random((8000, 90)) < 0.1), 0.15


def itemsets(options: argparse.Namespace) -> None:
    for name, rows, support in baskets(options.data):
        began = time.process_time()
        ours = frequent_itemsets(rows, support)
        seconds = time.process_time() - began
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := f"{folder}/rows.npy", rows)
            peer = ask_peer(options, "itemsets", path, support)
        same = ours == {frozenset(items): count for items, count in peer["sets"]}
        print(
            f"{name} {rows.shape}, support {support}: {len(ours):,} itemsets, same: {same}; "
            f"{seconds:.3f} s, FP-growth {peer['seconds']:.2f} s, {peer['seconds'] / seconds:.1f}x",
            flush=True,
        )


def abbadingo(path: Path) -> Sample:
    lines = [line.split() for line in path.read_text().splitlines()[1:]]
    return [(word, label == "1") for label, _, *word in lines]


def random_problem(seed: int) -> tuple[Sample, Sample]:
    """As many and as long words as in grammar/generated, of a random automaton of 20 states."""
    rng = random.Random(seed)
    edges = [{symbol: rng.randrange(20) for symbol in "01"} for _ in range(20)]
    accepting = [rng.random() < 0.5 for _ in edges]
    sample = []
    for number in rng.sample(range(1, 2**14), 607 + 1800):
        word, state = list(f"{number:b}"[1:]), 0
        for symbol in word:
            state = edges[state][symbol]
        sample.append((word, accepting[state]))
    return sample[:607], sample[607:]


def accuracy(train: Sample, test: Sample) -> tuple[float, str]:
    """Each word is a document, with an element for each symbol."""
    with mddb.connect(":memory:") as db:
        for part, sample in ("train", train), ("test", test):
            trees = ([mddb.Element("w"), *(mddb.Element(f"s{e}", 0) for e in w)] for w, _ in sample)
            db.add(
                *(
                    mddb.Document(f"{part}{at}", "markup", {part: sample[at][1]}, tree=tuple(tree))
                    for at, tree in enumerate(trees)
                )
            )
        select, began = "SELECT * WITHIN DOCUMENT WHERE", time.process_time()
        (found,) = db.mining.infer("g", f"{select} doc.train", f"{select} NOT doc.train")
        how = f"{found.states} states, {found.method}, {time.process_time() - began:.1f} s"
        right = f"{select} doc.test AND CONFORMS TO g OR NOT doc.test AND NOT CONFORMS TO g"
        return db.execute(right).rowcount / len(test), how


def grammars(options: argparse.Namespace) -> None:
    folder = options.data / "grammar" / "generated"
    problem = abbadingo(folder / "train.a"), abbadingo(folder / "test.a")
    print("generated:", *accuracy(*problem), ask_peer(options, "grammars", *problem), flush=True)
    found = [
        {"mddb": accuracy(*problem)[0]} | ask_peer(options, "grammars", *problem)
        for problem in map(random_problem, range(100, 110))
    ]
    for name in found[0]:
        each = [one[name] for one in found]
        print(f"10 random: {name} {mean(each):.3f}, {sum(e >= 0.99 for e in each)} reach 0.99")


def report(db: mddb.Database, about: str, seen: str, support: float, confidence: float) -> None:
    """Mine where `seen` holds, then count some of the rules by `SELECT`, there and elsewhere."""

    def counts(pattern: str) -> tuple[int, int]:
        found = dict(map(tuple, db.execute(f"SELECT {pattern} RETURN {seen}, count(?a)")))
        return found.get(True, 0), found.get(False, 0)

    began = time.process_time()
    among = f"SELECT * WITHIN DOCUMENT WHERE {seen}"
    rules = list(db.mining.rules(f"[{about}]", among=among, support=support, confidence=confidence))
    seconds = time.process_time() - began
    total, exact, mined, kept = counts(f"[{about} ?a]")[0], 0, [], []
    for rule in (sample := random.Random(0).sample(rules, min(RECOUNTED, len(rules)))):
        whole, body = counts(rule.pattern), counts(rule.rule.split(" => ")[0])
        exact += (whole[0] / total, whole[0] / body[0]) == (rule.support, rule.confidence)
        if body[1]:
            mined.append(rule.confidence)
            kept.append(whole[1] / body[1])
    print(
        f"{about}: {total} objects, {len(rules)} rules in {seconds:.1f} s; "
        f"{exact} of {len(sample)} recount; "
        f"mean confidence {mean(mined):.2f}, on unseen documents {mean(kept):.2f}",
        flush=True,
    )


def rules(options: argparse.Namespace) -> None:
    with mddb.connect(":memory:") as db:
        papers = sorted((options.data / "pdfs" / "papers").glob("*.pdf"))
        db.ingest(papers, steps=["structure"])
        unseen = json.dumps([each.name for each in papers[2::3]])
        for about in "Title", "SectionTitle", "Caption", "Paragraph":
            report(db, about, f"doc.name NOT IN {unseen}", 0.5, 0.8)
    with mddb.connect(":memory:") as db:
        db.add(*graphs_data.vrd(options.data / "scene-graphs" / "vrd"))
        for about in "Person", "Hat":
            report(db, about, 'uri LIKE "train/%"', 0.1, 0.8)


def fuzzy(options: argparse.Namespace) -> None:
    folder = options.data / "clips-ucf101"
    with mddb.connect(":memory:") as db, (folder / "labels.csv").open() as labels:
        db.ingest(sorted(folder.glob("*/*.mp4")), steps=["structure"])
        for row in csv.DictReader(labels):
            values = {"uri": str(folder / row["file"]), "source": row["label"] + row["group"]}
            db.execute("UPDATE DOCUMENT $uri SET doc.source = $source", values)
        print(*db.models.train("act", "fuzzy", label="doc.folder", group="doc.source"), sep="\n")
        print(*db.models.inspect("act", "rules"), sep="\n")


PARTS = {"itemsets": itemsets, "grammars": grammars, "rules": rules, "fuzzy": fuzzy}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=lambda text: Path(text).resolve())
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--parts", default=",".join(PARTS))
    arguments = parser.parse_args()
    for part in arguments.parts.split(","):
        PARTS[part](arguments)
