"""Seeded random lattices, documents and queries, on a coarse grid so that ties are common."""

from dataclasses import dataclass, field

TYPES = [f"T{n}" for n in range(5)]
RELATIONS = [f"r{n}" for n in range(4)]
SPATIAL = [
    "left_of",
    "right_of",
    "above",
    "below",
    "part_of",
    "has_part",
    "touches",
    "disconnected",
    "covers",
    "behind",
    "near",
    "far",
    "on_top",
    "to_right",
    "aligned_left",
    "aligned_right",
    "aligned_middle",
]
TEMPORAL = [
    "before",
    "after",
    "meets",
    "met_by",
    "overlaps",
    "overlapped_by",
    "starts",
    "started_by",
    "during",
    "contains",
    "finishes",
    "finished_by",
    "equals",
    "same_time",
]
WORDS = ["sun", "sea", "sand"]
FACETS = ["red", "red >= 40", "blue <= 10", "mostly red", "few blue", "striped"]


def vocabulary(rng):
    types = {name: rng.sample(TYPES[:n], rng.randint(0, min(n, 2))) for n, name in enumerate(TYPES)}
    relations = {
        name: {
            "parents": rng.sample(RELATIONS[:n], rng.random() < 0.4 and n > 0),
            "transitive": rng.random() < 0.3,
            "symmetric": rng.random() < 0.2,
        }
        for n, name in enumerate(RELATIONS)
    }
    if rng.random() < 0.5:
        relations["r3"]["inverse"] = rng.choice(RELATIONS[:3])
    return {"types": types, "relations": relations}


def box(rng):
    (x0, x1), (y0, y1) = (sorted(rng.sample(range(9), 2)) for _ in "xy")
    return [x0 / 8, y0 / 8, x1 / 8, y1 / 8]


def text(rng):
    return " ".join(rng.choices(WORDS, k=rng.randint(1, 3)))


def thing(rng, name, segment, may_be_named):
    found = {"id": name, "type": rng.choice(TYPES)}
    options = {
        "box": (0.8, box(rng)),
        "confidence": (0.5, rng.choice([0.5, 0.8, 0.9])),
        "name": (0.3 * may_be_named, rng.choice(["Ann", "ann", "Bo"])),
        "text": (0.3, text(rng)),
        "colors": (0.5, {"red": rng.choice([0, 15, 40, 60]), "blue": rng.choice([0, 10, 30])}),
        "textures": (0.3, rng.choice([["lined"], []])),
        "properties": (0.5, {"n": rng.randint(0, 2)}),
    }
    found |= {key: value for key, (chance, value) in options.items() if rng.random() < chance}
    if "start" in segment:
        start, end = segment["start"], segment["end"]
        if rng.random() < 0.7:
            found["start"], found["end"] = start, end = sorted(rng.sample(range(start, end + 1), 2))
        if rng.random() < 0.5:
            found.pop("box", None)
            times = sorted({start, *rng.choices(range(start, end), k=2)})
            found["track"] = [[time, *box(rng)] for time in times]
    return found


def unit(rng, name, layer, segment, most):
    may_be_named = layer == "semantic" and "start" not in segment
    objects = [thing(rng, f"{name}{n}", segment, may_be_named) for n in range(rng.randint(1, most))]
    ids = [each["id"] for each in objects]
    relations = []
    for _ in range(rng.randint(0, 4) if ids[1:] else 0):
        source, *targets = rng.sample(ids, min(len(ids), rng.choice([2, 2, 3])))
        kind = rng.choice([*RELATIONS, *RELATIONS, "left_of", "near"])
        degree = rng.choice([1, 1, 0.9, 0.5])
        relations.append({"type": kind, "from": [source], "to": targets, "degree": degree})
    about = {"id": name, "layer": layer, "segment": segment["id"]}
    return about | {"objects": objects, "relations": relations}


def document(rng, uri):
    is_timed = rng.random() < 0.5
    segments, units, mappings = [], [], []
    for n in range(rng.randint(1, 3)):
        where = {"start": 5 * n, "end": 5 * n + 5} if is_timed else {"page": n + 1}
        segments.append(segment := {"id": f"s{n}", "scene": f"c{n // 2}", **where})
        units.append(meaning := unit(rng, f"m{n}", "semantic", segment, 4))
        if rng.random() < 0.6:
            units.append(regions := unit(rng, f"g{n}", "structural", segment, 2))
            for _ in range(rng.randint(0, 2) * (not is_timed)):
                source, target = (
                    {"unit": each["id"], "objects": [rng.choice(each["objects"])["id"]]}
                    for each in (regions, meaning)
                )
                mappings.append({"from": source, "to": target})
    for n in range(rng.randint(0, 2) * is_timed):
        start, end = sorted(rng.sample(range(segments[-1]["end"] + 1), 2))
        said = {"id": f"w{n}", "type": "Speech", "text": text(rng), "start": start, "end": end}
        units.append({"id": f"w{n}", "layer": "semantic", "objects": [said], "relations": []})
    about = {"uri": uri, "properties": {"year": rng.randint(0, 2)}}
    return about | {"segments": segments, "units": units, "mappings": mappings}


@dataclass
class Node:
    variable: str
    type: str = "*"
    name: str | None = None
    word: str | None = None
    facet: str | None = None

    def __str__(self):
        name, word = self.name and f': "{self.name}"', self.word and f' ~ "{self.word}"'
        facet = self.facet and f" {{{self.facet}}}"
        return f"[{self.type}{name or ''} {self.variable}{word or ''}{facet or ''}]"


@dataclass
class Edge:
    source: str
    target: str
    relations: list[str]
    stored: bool = False
    least: float = 0
    gap: int | None = None

    def __str__(self):
        link = " | ".join("STORED " * self.stored + each for each in self.relations)
        link += f" >= {self.least}" * bool(self.least)
        link += f" WITHIN {self.gap}s" * (self.gap is not None)
        return f"[{self.source}]->({link})->[{self.target}]"


@dataclass
class Pattern:
    nodes: list[Node]
    edges: list[Edge]

    def __str__(self):
        return ", ".join(map(str, [*self.nodes, *self.edges]))


@dataclass
class Query:
    pattern: Pattern
    scope: str = "segment"
    homomorphic: bool = False
    exists: tuple[bool, Pattern] | None = None
    n_below: tuple[str, int] | None = None
    year_not: int | None = None
    returned: list[str] = field(default_factory=list)

    def __str__(self):
        where = ["TRUE"]
        if self.exists:
            where.append(f"{'' if self.exists[0] else 'NOT '}EXISTS ({self.exists[1]})")
        if self.n_below:
            where.append("{}.n < {}".format(*self.n_below))
        if self.year_not is not None:
            where.append(f"doc.year <> {self.year_not}")
        items = ["uri", {"document": "kind"}.get(self.scope, self.scope), "start", "end"]
        items += [f"{each}.id" for each in self.returned]
        return (
            f"SELECT {'HOMOMORPHIC ' * self.homomorphic}{self.pattern} WITHIN {self.scope} "
            f"WHERE {' AND '.join(where)} RETURN {', '.join(items)}, score"
        ).replace("uri, kind", "uri, NULL")


def node(rng, variable):
    found = Node(variable, rng.choice([*TYPES, *TYPES[:2] * 2, "*", "*", "Speech"]))
    found.name = "ANN" if rng.random() < 0.05 else None
    found.word = rng.choice(WORDS) if rng.random() < 0.1 else None
    found.facet = rng.choice(FACETS) if rng.random() < 0.1 else None
    return found


def edge(rng, source, target):
    pool = rng.choice([RELATIONS, RELATIONS, SPATIAL, SPATIAL, TEMPORAL, ["left_of", "right_of"]])
    relations = [rng.choice(pool)]
    if rng.random() < 0.2:
        relations.append(rng.choice([*RELATIONS, *pool, "*"]))
    found = Edge(source, target, relations, stored=rng.random() < 0.05)
    found.least = 0.6 if rng.random() < 0.1 else 0
    found.gap = rng.randint(0, 3) if pool is TEMPORAL and rng.random() < 0.3 else None
    return found


def query(rng):
    size = rng.choice([1, 2, 2, 2, 3, 3, 3, 5])
    names = [f"?{letter}" for letter in "abcde"[:size]]
    nodes = [node(rng, each) for each in names]
    pairs = [rng.sample(names, 2) for _ in range(rng.randint(0, size) if size > 1 else 0)]
    if size == 5:  # A star, whose arms the planner thins out.
        nodes = [Node(each, rng.choice(["*", "T0"])) for each in names]
        pairs = [("?a", each) for each in names[1:] if rng.random() < 0.4]
    found = Query(Pattern(nodes, [edge(rng, *pair) for pair in pairs]))
    found.scope = rng.choice(["segment"] * 3 + ["unit"] + ["scene", "document"] * (size < 5))
    found.homomorphic = rng.random() < 0.15
    found.returned = rng.sample(names, rng.randint(0, min(size, 2)))
    if rng.random() < 0.25 and size < 5:
        outer = rng.choice(names)
        inner = Pattern([node(rng, "?x")], [])
        if rng.random() < 0.7:
            inner = Pattern([*inner.nodes, Node(outer)], [edge(rng, *rng.sample([outer, "?x"], 2))])
        found.exists = rng.random() < 0.5, inner
    if rng.random() < 0.15:
        found.n_below = rng.choice(names), rng.randint(1, 2)
    if rng.random() < 0.1:
        found.year_not = rng.randint(0, 2)
    return found
