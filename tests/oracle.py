"""The slow, obvious twin of the query engine, for the documents and queries of `worlds`.

It tries every assignment of objects to nodes, and treats time as a set of whole seconds.
"""

import itertools
import math
from collections import Counter, defaultdict

from worlds import SPATIAL, TEMPORAL

OPPOSITES = {
    "right_of": "left_of",
    "below": "above",
    "has_part": "part_of",
    "behind": "covers",
    "after": "before",
    "met_by": "meets",
    "overlapped_by": "overlaps",
    "started_by": "starts",
    "contains": "during",
    "finished_by": "finishes",
}
BUILT_IN = {"left_of": {"inverse": "right_of"}, "near": {"symmetric": True}}


def in_space(relation, a, b):
    if relation in OPPOSITES:
        return in_space(OPPOSITES[relation], b, a)
    (ax, ay), (bx, by) = (((e[0] + e[2]) / 2, (e[1] + e[3]) / 2) for e in (a, b))
    columns, rows = (min(a[n + 2], b[n + 2]) - max(a[n], b[n]) for n in (0, 1))
    shared = [max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])]
    contact = columns >= 0 and rows >= 0
    return {
        "left_of": ax < bx,
        "above": ay < by,
        "part_of": shared == a,
        "touches": contact and shared not in (a, b),
        "disconnected": not contact,
        "covers": columns > 0 and rows > 0 and a[3] > b[3],
        "near": math.hypot(ax - bx, ay - by) < 0.204,
        "far": math.hypot(ax - bx, ay - by) >= 0.204,
        "on_top": a[3] <= b[1] and columns > 0,
        "to_right": a[0] >= b[2] and rows > 0,
        "aligned_left": a[0] == b[0],
        "aligned_right": a[2] == b[2],
        "aligned_middle": ax == bx,
    }[relation]


def in_time(relation, a, b):
    if relation in OPPOSITES:
        return in_time(OPPOSITES[relation], b, a)
    (a0, a1), (b0, b1) = a.span, b.span
    return {
        "before": a1 <= b0,
        "meets": a1 == b0,
        "overlaps": a0 < b0 < a1 < b1,
        "starts": a0 == b0 and a1 < b1,
        "during": b0 < a0 and a1 < b1,
        "finishes": b0 < a0 and a1 == b1,
        "equals": a.span == b.span,
        "same_time": bool(a.boxes.keys() & b.boxes.keys()),
    }[relation]


class Thing:
    """One node: some objects, the semantic ones first, during some seconds (or None)."""

    def __init__(self, members, segment, within):
        self.fields = {k: v for each in reversed(members) for k, v in each.items()}
        self.ids = [each["id"] for each in members]
        self.types = {each["type"] for each in members}
        self.words = " ".join(each.get("text", "") for each in members).split()
        self.n = next((each["properties"]["n"] for each in members if "properties" in each), None)
        self.picture = segment.get("id")
        own = segment | self.fields
        self.span = (own["start"], own["end"]) if "start" in own else None
        seconds = [each for each in range(*self.span) if each in within] if self.span else [None]
        self.boxes = {second: self.box_at(second) for second in seconds}

    def box_at(self, second):
        rows = [row[1:] for row in self.fields.get("track", ()) if row[0] <= second]
        return rows[-1] if rows else self.fields.get("box")

    def weight(self):
        box = self.fields.get("box")
        area = (box[2] - box[0]) * (box[3] - box[1]) if box else 1
        return self.fields.get("confidence", 1) * (1 - 0.002 * (1 - area) / (area + 0.02))


def joined(document, units):
    """The objects of some units of one segment, grouped into nodes."""
    groups = [[each] for unit in units for each in unit["objects"]]
    pairs = {(m["from"]["objects"][0], m["to"]["objects"][0]) for m in document["mappings"]}
    partners = Counter(itertools.chain(*pairs))
    for region, meaning in pairs:
        found = {group[0]["id"]: group for group in groups}
        if partners[region] == partners[meaning] == 1 and {region, meaning} <= found.keys():
            found[meaning] += found[region]
            groups.remove(found[region])
    merged = {}
    for first, *rest in groups:
        individual = (first["type"], first["name"].lower()) if "name" in first else first["id"]
        merged.setdefault(individual, []).extend([first, *rest])
    return list(merged.values())


def places(document, scope):
    """Each place's name, its things, and the units that they come from."""
    segments = {each["id"]: each for each in document["segments"]}
    if scope == "unit":
        for unit in document["units"]:
            segment = segments.get(unit.get("segment"), {})
            yield unit["id"], [Thing([e], segment, range(99)) for e in unit["objects"]], [unit]
        return
    named = defaultdict(list)
    for each in segments.values():
        named[{"segment": each["id"], "scene": each["scene"], "document": None}[scope]].append(each)
    for name, shots in named.items():
        seconds = range(shots[0].get("start", 0), shots[-1].get("end", 0))
        things, units = [], []
        for shot in shots:
            own = [unit for unit in document["units"] if unit.get("segment") == shot["id"]]
            things += [Thing(each, shot, seconds) for each in joined(document, own)]
            units += own
        spoken = [e for unit in document["units"] if "segment" not in unit for e in unit["objects"]]
        things += [Thing([each], {}, seconds) for each in spoken]
        yield name, [each for each in things if each.boxes], units


def deduced(declared, stored, *, paths=True):
    """The best degree of each `(relation, a, b)`, by applying every rule until nothing changes."""
    known = {}
    waiting = list(stored)
    while waiting:
        relation, a, b, degree = waiting.pop()
        if degree <= known.get((relation, a, b), 0):
            continue
        known[relation, a, b] = degree
        traits = declared.get(relation, {})
        waiting += [(each, a, b, degree) for each in traits.get("parents", ())]
        turned = [name for name, each in declared.items() if each.get("inverse") == relation]
        turned += [relation] * traits.get("symmetric", False) + [traits.get("inverse")]
        waiting += [(each, b, a, degree) for each in turned if each]
        if paths and traits.get("transitive"):
            both_ways = (relation, 1, 0) in deduced(declared, [(relation, 0, 1, 1)], paths=False)
            waiting += [(relation, each, each, 1) for each in (a, b) if both_ways]
            for (other, c, d), more in list(known.items()):
                for first, last, meet in (a, d, b is c), (c, b, d is a):
                    if other == relation and meet and first is not last:
                        waiting.append((relation, first, last, degree * more))
    return known


class Place:
    def __init__(self, vocabulary, query, things, units):
        self.parents, self.query, self.things = vocabulary["types"], query, things
        of = {name: each for each in things for name in each.ids}
        self.stored = [
            (relation["type"], of[relation["from"][0]], of[target], relation["degree"])
            for unit in units
            for relation in unit["relations"]
            for target in relation["to"]
        ]
        self.known = deduced(vocabulary["relations"] | BUILT_IN, self.stored)
        self.is_wide = query.scope in ("scene", "document")

    def is_a(self, kind, wanted):
        return wanted in (kind, "*") or any(
            self.is_a(e, wanted) for e in self.parents.get(kind, ())
        )

    def suits(self, node, thing):
        colors = thing.fields.get("colors")
        facets = {
            None: True,
            "red": colors and colors["red"] >= 15,
            "red >= 40": colors and colors["red"] >= 40,
            "blue <= 10": colors and colors["blue"] <= 10,
            "mostly red": colors and colors["red"] > 50,
            "few blue": colors and 0 < colors["blue"] <= 20,
            "striped": "lined" in thing.fields.get("textures", ()),
        }
        return (
            any(self.is_a(each, node.type) for each in thing.types)
            and node.name in (None, thing.fields.get("name", "").upper())
            and node.word in (None, *thing.words)
            and facets[node.facet]
        )

    def holds(self, edge, a, b):
        """The degree with which an edge holds at any time, and the seconds when boxes make it."""
        degrees = [self.known.get((each, a, b), 0) for each in edge.relations]
        degrees += [d for _, x, y, d in self.stored if "*" in edge.relations and (x, y) == (a, b)]
        degrees = [each for each in degrees if each >= edge.least - 1e-9]
        seconds = set()
        for each in () if edge.stored or a is b else edge.relations:
            if each in TEMPORAL and a.span and in_time(each, a, b):
                degrees.append(1)
            if each in SPATIAL and a.picture == b.picture:
                both = [s for s in a.boxes if a.boxes[s] and b.boxes.get(s)]
                seconds |= {s for s in both if in_space(each, a.boxes[s], b.boxes[s])}
        if edge.gap is not None and not (
            a.span and max(a.span[0], b.span[0]) - min(a.span[1], b.span[1]) <= edge.gap
        ):
            return 0, set()
        return max(degrees, default=0), seconds

    def when(self, names, edges, bound):
        """The seconds in which a connected part holds, and the product of its degrees."""
        found = {id(e): self.holds(e, bound[e.source], bound[e.target]) for e in edges}
        by_boxes = [each for each in edges if not found[id(each)][0]]
        still = [e for e in edges if e.stored or set(e.relations).isdisjoint(TEMPORAL)]
        for cluster in connected(names, still):
            instants = [found[id(each)][1] for each in by_boxes if each.source in cluster]
            if instants and not set.intersection(*instants):
                return set(), 0
        present = [set(bound[each].boxes) for each in names]
        seconds = set.intersection(*present, *(found[id(each)][1] for each in by_boxes))
        if not seconds:
            spans = [bound[each].span for each in names]
            seconds = set(range(min(each[0] for each in spans), max(each[1] for each in spans)))
        return seconds, math.prod(1 if boxed else degree for degree, boxed in found.values())

    def matches(self, pattern, outer):
        """Each binding, with an unbroken stretch in which it holds, and its score."""
        names = [node.variable for node in pattern.nodes]
        options = [
            [outer[node.variable]]
            if node.variable in outer
            else [each for each in self.things if self.suits(node, each)]
            for node in pattern.nodes
        ]
        for chosen in itertools.product(*options):
            bound = outer | dict(zip(names, chosen, strict=True))
            if len(set(bound.values())) < len(bound) and not self.query.homomorphic:
                continue
            parts = [
                self.when(part, [e for e in pattern.edges if e.source in part], bound)
                for part in connected(names, pattern.edges)
            ]
            product = math.prod(e.weight() for e in chosen) * math.prod(d for _, d in parts)
            for each in itertools.product(*(runs(seconds) for seconds, _ in parts)):
                if seconds := set.union(*each) if self.is_wide else set.intersection(*each):
                    yield bound, seconds, product ** (1 / len(names))

    def passes(self, bound, seconds):
        if self.query.n_below:
            variable, limit = self.query.n_below
            if bound[variable].n is None or bound[variable].n >= limit:
                return False
        wanted, pattern = self.query.exists or (None, None)
        return not pattern or wanted == any(
            self.is_wide or seconds & theirs for _, theirs, _ in self.matches(pattern, bound)
        )


def connected(names, edges):
    parts = [{each} for each in names]
    for edge in edges:
        touched = [each for each in parts if {edge.source, edge.target} & each]
        parts = [each for each in parts if each not in touched] + [set.union(*touched)]
    return parts


def runs(seconds):
    if None in seconds:
        return [seconds]
    starts = [each for each in sorted(seconds) if each - 1 not in seconds]
    return [set(itertools.takewhile(seconds.__contains__, itertools.count(s))) for s in starts]


def answer(vocabulary, documents, query):
    """Each row's score, by the rest of the row. Only photos and pages have theirs worked out."""
    rows = {}
    for document in documents:
        if document["properties"]["year"] == query.year_not:
            continue
        for name, things, units in places(document, query.scope):
            place, groups = Place(vocabulary, query, things, units), defaultdict(list)
            for bound, seconds, score in place.matches(query.pattern, {}):
                if place.passes(bound, seconds):
                    groups[tuple(bound[e].ids[0] for e in query.returned)].append((seconds, score))
            for ids, found in groups.items():
                seconds = set.union(*(each for each, _ in found))
                if None in seconds:
                    rows[document["uri"], name, None, None, *ids] = max(s for _, s in found)
                    continue
                for run in runs(seconds) if query.scope == "segment" else [seconds]:
                    rows[document["uri"], name, min(run), max(run) + 1, *ids] = None
    return rows
