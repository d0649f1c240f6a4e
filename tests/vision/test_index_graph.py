import io
import itertools
import json
import re
from pathlib import Path

import numpy as np

import mddb
from mddb import Document, Object, Relation, Segment, Unit

RELATIONS = "covers part_of touches disconnected right_of left_of above below near far".split()  # noqa: SIM905
CASES = Path(__file__).parents[1] / "language" / "cases" / "documents.jsonl"


def exported(db, **options):
    db.export(output := io.BytesIO(), "index-graph", **options)
    return output.getvalue().decode()


def test_the_papers_example():
    with mddb.connect(":memory:") as db:
        db.import_files(CASES)
        first, *others = exported(db, uris=["broadcast"]).strip().split("\n\n")
    assert first.splitlines() == [
        '# {"uri": "broadcast", "segment": "s1", "start": 0.0, "end": 5.0}',
        '[Io1]->(vsc)->[Man: "Bill Clinton"]',
        "[Io2]->(vsc)->[Flag]",
        "[Io2]->(has_color)->[<r:40, w:45, b:15, g:0, c:0, gn:0, y:0, p:0, bk:0, s:0, o:0, br:0, "
        "pk:0>]",
        "[Io2]->(has_tx)->[<B:0, C:0, D:0, I:0, L:1, M:0, N:0, S:0, Sp:0, U:0, W:0>]",
        "[Io1]<-(agent_1)<-[<c:1, p:0, t:1, d:0, r:0, l:1, a:0, b:1, n:1, f:0>]->(agent_2)->[Io2]",
        "[Io2]<-(agent_1)<-[<c:0, p:0, t:1, d:0, r:1, l:0, a:1, b:0, n:1, f:0>]->(agent_2)->[Io1]",
    ]
    assert "[Io1]->(strokes)->[Io2]" in others[-1]


def test_names_cannot_pass_for_notation():
    odd = Object("x", "a]->(b)", name='"\n[Io9]')
    with mddb.connect(":memory:") as db:
        db.add(Document("a\nb", units=[Unit("u", "semantic", objects=[odd])]), Document("empty"))
        assert exported(db).strip().splitlines()[1:] == [r'[Io1]->(vsc)->["a]->(b)": "\"\n[Io9]"]']


def document(uri, random, timed):
    """Boxes on a coarse grid, so that sides and centres often tie."""

    def box():
        (x0, x1), (y0, y1) = np.sort(random.integers(0, 11, (2, 2))) / 10
        return x0, y0, x1, y1

    def thing(name):
        if random.random() < 0.15:
            return Object(name, "Dog", name, doubtful=random.random() < 0.5)
        if not timed:
            return Object(name, "Dog", name, box=box())
        *times, end = sorted(random.choice(9, random.integers(2, 5), replace=False))
        track = [(time, *box()) for time in times]
        return Object(name, "Dog", name, track=track, start=times[0], end=end)

    kinds = random.choice(["behind", "near", "hides", "left_of"], 2)
    stored = [Relation(str(x), *random.choice(list("abcd"), (2, 1), replace=False)) for x in kinds]
    segment = Segment("s", start=0, end=8) if timed else Segment("s")
    unit = Unit("u", "semantic", "s", list(map(thing, "abcd")), stored)
    return Document(uri, segments=[segment], units=[unit])


def test_its_relations_are_those_that_queries_find():
    random = np.random.default_rng(0)
    with mddb.connect(":memory:") as db:
        db.execute("DEFINE RELATION hides < covers; DEFINE NEAR 0.3")
        db.add(*(document(str(number), random, number % 2) for number in range(120)))
        queried = {
            (relation, *row)
            for relation in RELATIONS
            for row in db.execute(
                f"SELECT [Dog ?a]->({relation})->[Dog ?b] RETURN uri, ?a.name, ?b.name"
            ).fetchall()
        }
        graphs = exported(db).strip().split("\n\n")
    written = set()
    for graph in graphs:
        uri = json.loads(graph.splitlines()[0][1:])["uri"]
        names = dict(re.findall(r'\[(Io\d)\]->\(vsc\)->\[Dog: "(.)"', graph))
        for a, flags, b in re.findall(r"\[(Io\d)\]<-\(agent_1\)<-\[<(.*)>\].*\[(Io\d)\]", graph):
            holding = itertools.compress(RELATIONS, map(int, re.findall(r"\d", flags)))
            written |= {(relation, uri, names[a], names[b]) for relation in holding}
    assert {each[0] for each in written} == set(RELATIONS)
    assert written == queried
