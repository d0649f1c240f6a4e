"""What rules are mined from. The query engine finds all of it, so patterns recount exactly."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from mddb.database.mining.spelling import FACETS, Node, escaped, literal
from mddb.database.mining.survey import Survey
from mddb.database.work import Work
from mddb.errors import LimitError
from mddb.mining.clusters import cuts
from mddb.mining.spatial.patterns import TOGETHER, Fact
from mddb.model.lattice import Directed
from mddb.model.vocabulary import key
from mddb.querylang.binding_expressions import BOX_FIELDS, NODE_FIELDS
from mddb.querylang.parser import name_text

MOST_FACTS = 5_000_000
"""About a gigabyte."""

PAGE = "page"
"""The attribute that says where in its document the reference object lies."""

_ON_PAGES = ("on_top", "to_right", "aligned_left", "aligned_right", "aligned_middle")
_IN_PICTURES = ("left_of", "above", "part_of", "touches", "covers", "near")
_IN_TIME = ("before", "during")
_PAGES = (
    "page = 1",
    "page = doc.pages",
    "page = doc.pages - 1",
    "page BETWEEN 2 AND doc.pages - 2",
)
_UNPLACED = ("Media", "Shot", "Photo", "Page", "Recording", "Paged", "Markup")
"""They stand for a whole file or segment, which every object is seen with."""

_VALUES = 30
"""How many values of a text attribute are tried, the commonest first."""
_KEY = [(0, "key")]


class Observer:
    """Objects are known by their keys."""

    def __init__(self, work: Work, reference: Node, uris: Collection[str] | None) -> None:
        self._work, self._reference, self._survey = work, reference, Survey(work, uris)
        self._rows = self._survey.rows
        with work.turn():
            self.catalog = work.store.catalog.copy()
            """As it was when the reference objects were found."""
            rows = self._rows(f"{reference} RETURN page, start, uri", [*_KEY, (0, "identity")])
            self._versions = work.versions({row[4] for row in rows})
        self._found = [(row[0], row[1], row[4]) for row in rows]
        self._are_paged = {row[2] is not None for row in rows}
        self._are_timed = any(row[3] is not None for row in rows)

    def references(self) -> tuple[dict[int, int], int]:
        """The thing that each reference object shows. Documents that have changed since those were
        found were seen only in part: they are left out, and counted.
        """
        changed = self._work.changed(self._versions)
        return {each: thing for each, thing, uri in self._found if uri not in changed}, len(changed)

    def _keys(self, node: Node) -> set[int]:
        return {row[0] for row in self._rows(f"{node} RETURN 1", _KEY)}

    def types(self) -> dict[str, set[int]]:
        """The objects of each type that any has, subtypes before their supertypes."""
        lattice = self.catalog.lattices.types
        used = {name for each in self.catalog.signatures for name in each}
        names = sorted({above for name in used for above in lattice.supertypes(name)})
        names.sort(key=lambda name: -len(lattice.supertypes(name)))
        unplaced = set().union(*(self.catalog.type_codes(name) for name in _UNPLACED))
        found: dict[frozenset[int], set[int]] = {}
        objects = {}
        for name in map(lattice.spelling, names):
            codes = self.catalog.type_codes(name)
            if codes not in found:
                found[codes] = (
                    self._keys(Node("?x", name_text(name))) if codes - unplaced else set()
                )
            objects[name] = found[codes]
        return objects

    def default_relations(self) -> list[str]:
        """The stored ones, and the computed ones that suit where the reference objects are."""
        blocks = self.catalog.lattices.types.subtypes("Block")
        are_blocks = key(self._reference.type) in blocks
        computed = [
            *_ON_PAGES * (are_blocks or True in self._are_paged),
            *_IN_PICTURES * (not are_blocks and False in self._are_paged),
            *_IN_TIME * self._are_timed,
        ]
        return [*computed, *self.catalog.relations]

    def facts(self, relations: Iterable[str], depth: int) -> dict[int, list[Fact]]:
        source = self._reference if depth == 1 else "[* ?a]"
        facts: dict[int, list[Fact]] = defaultdict(list)
        room = MOST_FACTS
        for link in [*self._links(relations), TOGETHER]:
            text = f"{source}{link}[* ?b]" if link else f"{self._reference}, [* ?b]"
            text += f" RETURN start, end LIMIT {room + 1}"
            ends = [*_KEY, (1, "key")]
            has_times = all(edge.spatial for edge in self._survey.bound(text).pattern.edges)
            lasting = set()
            if link and has_times and self._are_timed:
                stored = f"{source}{link.replace('(', '(STORED ', 1)}[* ?b] RETURN 1"
                lasting = {row[:2] for row in self._rows(stored, ends)}
            rows = self._rows(text, ends)
            if (room := room - len(rows)) < 0:
                raise LimitError(
                    f"the objects stand in over {MOST_FACTS:,} relations; "
                    "choose documents with FROM, or name fewer relations"
                )
            for one, other, start, end in rows:
                if not has_times or (one, other) in lasting:
                    start = end = None
                start = -math.inf if start is None else start
                end = math.inf if end is None else max(end, math.nextafter(start, math.inf))
                facts[one].append(Fact(other, link, start, end))
        return facts

    def _links(self, relations: Iterable[str]) -> list[str]:
        """Each relation both ways, unless it is symmetric, and backwards by its inverse's name."""
        lattice = self.catalog.lattices.relations
        meanings = {lattice.implying(name): name for name in reversed(lattice.names.values())}
        links: dict[frozenset[Directed], str] = {}
        for name in map(lattice.spelling, relations):
            forwards = lattice.implying(name)
            backwards = frozenset(each.reversed() for each in forwards)
            links.setdefault(forwards, f"->({name_text(name)})->")
            if backwards in meanings:
                links.setdefault(backwards, f"->({name_text(meanings[backwards])})->")
            links.setdefault(backwards, f"<-({name_text(name)})<-")
        return list(links.values())

    def known_attributes(self) -> list[str]:
        properties = [
            name
            for name, kinds in self.catalog.object_properties.items()
            if name.casefold() not in NODE_FIELDS and name not in (PAGE, "source")
            if kinds and (kinds <= {"integer", "number"} or kinds in ({"text"}, {"boolean"}))
        ]
        return [*BOX_FIELDS, "name", "colors", "textures", PAGE, *sorted(properties)]

    def tests(self, attributes: Sequence[str], bins: int, least: int) -> dict[str, set[int]]:
        """The objects that pass each test, where at least `least` do."""
        fields = [f"{{0}}.{escaped(name_text(name))}" for name in attributes if name != PAGE]
        items = ", ".join(["1", *(each.format("?x") for each in fields)])
        rows = self._rows(f"[* ?x] RETURN {items}", _KEY)
        found: dict[str, set[int]] = {}
        for at, field in enumerate(fields, 2):
            values = {row[0]: row[at] for row in rows if row[at] is not None}
            if field in ("{0}.colors", "{0}.textures"):
                seen = Counter(word for each in values.values() for word in each)
                words = (word for word in FACETS if seen[word] >= least)
                found |= {word: self._keys(Node("?x", "*", facets=(word,))) for word in words}
            else:
                for number, test in _tests_of(field, values, bins):
                    found.setdefault(test, set()).add(number)
        return {test: keys for test, keys in found.items() if len(keys) >= least}

    def page_tests(self) -> dict[str, set[int]]:
        if True not in self._are_paged:
            return {}
        is_counted = self.catalog.document_properties.get("pages") == {"integer"}
        tests = _PAGES if is_counted else ("page = 1", "page > 1")
        return {test: self._keys(self._reference.tested([test])) for test in tests}


def _tests_of(field: str, values: dict[int, Any], bins: int) -> Iterator[tuple[int, str]]:
    """The test that each object's value passes: a range for numbers, unless few differ."""
    distinct = Counter(values.values())
    if len(distinct) <= bins or any(isinstance(each, str) for each in distinct):
        common = sorted(distinct, key=lambda each: (-distinct[each], each))[:_VALUES]
        spelt = {each: f"{field} = {escaped(literal(each))}" for each in common}
        return ((number, spelt[value]) for number, value in values.items() if value in spelt)
    bounds = cuts(list(values.values()), bins)
    if all(isinstance(each, int) for each in distinct):
        bounds = sorted({math.ceil(each) for each in bounds})
    lows = ["", *(f"{field} >= {each!r}" for each in bounds)]
    highs = [*(f"{field} < {each!r}" for each in bounds), ""]
    ranges = [" AND ".join(filter(None, each)) for each in zip(lows, highs, strict=True)]
    return (
        (number, ranges[bisect_right(bounds, value)]) for number, value in values.items() if bounds
    )
