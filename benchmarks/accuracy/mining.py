"""Grammars beside AALpy, and spatial and fuzzy rules on documents that they were not mined from."""

import json
import random
from pathlib import Path
from statistics import mean

import numpy as np

import mddb
from benchmarks.accuracy.words import clips, load
from benchmarks.harness.command import Setting
from benchmarks.harness.remote import Remote
from benchmarks.harness.tables import Table, verdict
from benchmarks.inputs import graphs

Sample = list[tuple[list[str], bool]]
RECOUNTED = 100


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


def accuracy(train: Sample, test: Sample) -> float:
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
        select = "SELECT * WITHIN DOCUMENT WHERE"
        db.mining.infer("g", f"{select} doc.train", f"{select} NOT doc.train")
        right = f"{select} doc.test AND CONFORMS TO g OR NOT doc.test AND NOT CONFORMS TO g"
        return db.execute(right).rowcount / len(test)


def grammars(setting: Setting) -> None:
    def accuracies(problem: tuple[Sample, Sample]) -> list[float]:
        return [accuracy(*problem), *(peer.call("accuracy", e, *problem) for e in ("RPNI", "EDSM"))]

    folder = setting.data / "grammar" / "generated"
    table = Table("Accuracy on unseen words.", "Problem", "mddb", "RPNI", "EDSM", "At least RPNI's")
    with Remote(setting.peers, "peers.aalpy") as peer:
        found = accuracies((abbadingo(folder / "train.a"), abbadingo(folder / "test.a")))
        table.add("`grammar/generated`", *found, verdict(found[0] >= found[1]))
        columns = np.transpose([accuracies(random_problem(seed)) for seed in range(100, 110)])
    table.add("Mean of 10 random automata of 20 states", *columns.mean(1))
    table.add("Those of them learned to 0.99", *(columns >= 0.99).sum(1))


def recounted(db: mddb.Database, about: str, seen: str, support: float) -> list[object]:
    """Mine where `seen` holds, then count some of the rules by `SELECT`, there and elsewhere."""

    def counts(pattern: str) -> tuple[int, int]:
        found = dict(map(tuple, db.execute(f"SELECT {pattern} RETURN {seen}, count(?a)")))
        return found.get(True, 0), found.get(False, 0)

    among = f"SELECT * WITHIN DOCUMENT WHERE {seen}"
    rules = list(db.mining.rules(f"[{about}]", among=among, support=support, confidence=0.8))
    total, exact, mined, kept = counts(f"[{about} ?a]")[0], 0, [], []
    for rule in (sample := random.Random(0).sample(rules, min(RECOUNTED, len(rules)))):
        whole, body = counts(rule.pattern), counts(rule.rule.split(" => ")[0])
        exact += (whole[0] / total, whole[0] / body[0]) == (rule.support, rule.confidence)
        if body[1]:
            mined.append(rule.confidence)
            kept.append(whole[1] / body[1])
    return [about, total, len(rules), f"{exact} of {len(sample)}", mean(mined), mean(kept)]


def rules(setting: Setting) -> None:
    columns = "Objects", "Rules", "Recount exactly", "Mean confidence", "On unseen documents"
    table = Table("Spatial rules, of papers and of VRD.", "About", *columns)
    with mddb.connect(":memory:") as db:
        papers = sorted((setting.data / "pdfs" / "papers").glob("*.pdf"))
        db.ingest(papers, steps=["structure"])
        unseen = json.dumps([each.name for each in papers[2::3]])
        for about in "Title", "SectionTitle", "Caption", "Paragraph":
            table.add(*recounted(db, about, f"doc.name NOT IN {unseen}", 0.5))
    with mddb.connect(":memory:") as db:
        db.add(*graphs.vrd(setting.data / "scene-graphs" / "vrd"))
        for about in "Person", "Hat":
            table.add(*recounted(db, about, 'uri LIKE "train/%"', 0.1))


def fuzzy(setting: Setting) -> None:
    with mddb.connect(":memory:") as db:
        load(db, clips(setting.data / "clips-ucf101"))
        figures = db.models.train("act", "fuzzy", label="doc.label", group="doc.source").rows[0]
        count = db.models.inspect("act", "rules").rowcount
    table = Table("`clips-ucf101`, cross-validated by source video.", "Clips", "Accuracy", "Rules")
    table.add(figures.examples, figures.accuracy, count)
