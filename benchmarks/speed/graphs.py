"""Graph patterns through `db.execute` beside Ladybug, and the import that fills the database."""

import json
import math
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from statistics import geometric_mean

import mddb
from benchmarks.harness.command import Setting
from benchmarks.harness.processes import MDDB, whole
from benchmarks.harness.remote import Remote
from benchmarks.harness.tables import Race, agree, verdict
from benchmarks.harness.timing import Timed, in_turns, pooled, timed
from benchmarks.inputs import graphs

Types = dict[str, list[str]]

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
# Each cast gives a name to each role in the patterns.
ROLES = "a b x y p q r rare".split()  # noqa: SIM905
GENERATED = ["g0 g1 t2 t9 r0 r1 r2 r30", "g1 g2 t4 t0 r1 r0 r3 r41", "g3 g0 t7 t1 r2 r3 r0 r22"]
VRD = [
    "person wear-able hat person vrd_wear vrd_has vrd_next_to vrd_on_the_top_of",
    "person wheeled sky building vrd_on vrd_next_to vrd_wear vrd_over",
    "wheeled person street car vrd_behind vrd_on vrd_has vrd_beneath",
]


def importing(setting: Setting) -> None:
    source = graphs.lines(setting, 0, count := setting.sized(graphs.PHOTOS, 500))

    def parse() -> None:
        with source.open("rb") as lines:
            for line in lines:
                json.loads(line)

    ours, theirs = in_turns(
        lambda: whole(MDDB, "import", setting.fresh("photos.mddb"), source),
        lambda: timed(parse),
        turns=3,
        budget=30,
    )
    race = Race(f"`mddb import` of {count:,} photos, as a whole process.", "`json.loads`")
    race.within("Time", ours, theirs, 4)
    peak = ours.answer.megabytes
    race.add("Peak memory", f"{peak:,.0f} MB", "", "", "", "under 1 GB", verdict(peak < 1000))


def patterns(setting: Setting) -> None:
    count, types = setting.sized(graphs.PHOTOS, 500), graphs.GENERATED_TYPES
    path = shutil.copyfile(graphs.imported(setting), setting.fresh("photos.mddb"))
    with _ladybug(setting) as peer, mddb.connect(path) as db:
        peer.call("load", graphs.lines(setting, 0, count), _codes(types))
        _race(f"{count:,} photos of 35 objects and 20 relations.", db, peer, types, GENERATED)
        more = graphs.lines(setting, count, count // 5)
        lines = more.read_text().splitlines()[1:]
        for at in range(0, len(lines), 100):
            db.add(*map(json.loads, lines[at : at + 100]))
        peer.call("load", more, _codes(types))
        title = "After a fifth more, 100 at a time. Ladybug gets them sorted, all at once."
        _race(title, db, peer, types, GENERATED)


def vrd(setting: Setting) -> None:
    folder = setting.data / "scene-graphs" / "vrd"
    types: Types = {name: [] for name in json.loads((folder / "objects.json").read_text())}
    types |= {name: [group] for group, names in graphs.VRD_TYPES.items() for name in names.split()}
    source = graphs.write(setting.fresh("vrd.jsonl"), types, graphs.vrd(folder))
    with _ladybug(setting) as peer, mddb.connect(setting.fresh("vrd.mddb")) as db:
        peer.call("load", source, _codes(types))
        assert db.import_files(source).ok
        _race("The real scene graphs of VRD.", db, peer, types, VRD)


def tenfold(setting: Setting) -> None:
    count = setting.sized(graphs.PHOTOS, 500)
    small, large = (mddb.connect(graphs.imported(setting, files)) for files in (1, 10))
    race = Race("Ten times as many photos.", f"{count:,} photos", f"{10 * count:,} photos")
    for name in PATTERNS:
        texts = [_query(name, cast) for cast in GENERATED]
        pairs = [in_turns(partial(_ask, large, each), partial(_ask, small, each)) for each in texts]
        race.within(name.capitalize(), *pooled(pairs, geometric_mean), 10)


@contextmanager
def _ladybug(setting: Setting) -> Iterator[Remote]:
    with Remote(setting.peers, "peers.ladybug") as peer:
        peer.call("create", setting.fresh("ladybug"))
        yield peer


def _race(title: str, db: mddb.Database, peer: Remote, types: Types, casts: list[str]) -> None:
    """Every query counts the photos that match, but for the top ten, which gives scores."""
    race = Race(title, "Ladybug")
    for name in PATTERNS:
        pairs = []
        for cast in casts:
            theirs = partial(peer.timed, "run", _cypher(name, cast, types))
            pairs.append(pair := in_turns(partial(_ask, db, _query(name, cast)), theirs))
            answers = [sorted(row[-1] for row in side.answer) for side in pair]
            if not all(math.isclose(a, b, abs_tol=1e-5) for a, b in zip(*answers, strict=True)):
                agree(*answers, name)
        race.faster(name.capitalize(), *pooled(pairs, geometric_mean), 2)
    race.mean(4)


def _ask(db: mddb.Database, text: str) -> Timed:
    return timed(lambda: db.execute(text).fetchall())


def _roles(cast: str) -> dict[str, str]:
    return dict(zip(ROLES, cast.split(), strict=True))


def _query(name: str, cast: str) -> str:
    ending = "RETURN uri, score LIMIT 10" if name == "top ten" else "RETURN count(*)"
    return f"SELECT {PATTERNS[name][0].format(**_roles(cast))} {ending}"


def _codes(types: Types) -> dict[str, int]:
    """Numbers for the types, such that those of one group form a range."""
    return {name: at for at, name in enumerate(sorted(types, key=types.__getitem__))}


def _cypher(name: str, cast: str, types: Types) -> str:
    def test(found: re.Match[str]) -> str:
        kind = _roles(cast)[found[1]]
        codes = [at for each, at in _codes(types).items() if kind in (each, *types[each])]
        return f"{found[2]}.type >= {min(codes)} AND {found[2]}.type <= {max(codes)}"

    return re.sub(r"{(\w):(\w)}", test, PATTERNS[name][1]).format(**_roles(cast))
