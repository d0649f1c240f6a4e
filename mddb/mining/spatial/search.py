"""The frequent patterns of one level."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from mddb.mining.spatial.counting import Counter
from mddb.mining.spatial.patterns import TOGETHER, Arm, Atom, Level, Pattern, is_chain, is_loose

TELLING = 0.25
"""A neighbour is tested only for what is so much commoner in its relation than in its type."""


class Space:
    """The patterns of at most `length` links and tests that hold of `least` reference objects."""

    def __init__(self, counter: Counter, level: Level, least: int, length: int) -> None:
        self._counter, self._level, self._least, self._length = counter, level, least, length
        self._links, self._tests = cache(self._links_afresh), cache(self._tests_afresh)
        self._share = cache(self._share_afresh)

    def patterns(self) -> Iterator[Pattern]:
        counter = self._counter
        own = [
            Pattern(frozenset({atom}))
            for atom, holders in sorted(counter.own.items())
            if atom.kind == "test"
            or (atom.name in self._level.own_types and holders != counter.everyone)
        ]
        arms = (Pattern(arms=(arm,)) for arm in self._arms())
        parts = []
        for part in (each for source in (own, arms) for each in source):
            if counter.size(holders := counter.holders(part)) >= self._least:
                yield part
                if (cost := len(part.own) + sum(map(_length, part.arms))) < self._length:
                    parts.append((part, cost, holders))
        parts.sort(key=lambda each: each[1])
        for at, (part, cost, holders) in enumerate(parts):
            yield from self._joined(part, holders, parts, at, self._length - cost)

    def links(self, arm: Arm) -> list[Atom]:
        """Those that could tie an arm's objects further."""
        chain = is_chain(arm)
        typed = (atom for atom in sorted(arm) if atom.kind == "type")
        return [link for each in typed for link in self._links(each, chain) if link not in arm]

    def tests(self, arm: Arm) -> list[Atom]:
        """Those that could tell more about an arm's objects."""
        types = {atom.hop: atom for atom in arm if atom.kind == "type"}
        links = (atom for atom in arm if atom.kind == "link")
        found = {e for link in links for e in self._tests(link, types[link.hop], is_chain(arm))}
        return sorted(found - arm)

    def _links_afresh(self, typed: Atom, chain: bool) -> list[Atom]:
        atoms = self._counter.slots[chain].atoms
        return [
            atom
            for atom, bits in sorted(atoms.items())
            if atom.hop == typed.hop and atom.kind == "link" and atom.name != TOGETHER
            if (bits & atoms[typed]).bit_count() >= self._least
        ]

    def _tests_afresh(self, link: Atom, typed: Atom, chain: bool) -> list[Atom]:
        """Among many neighbours, one passes nearly any test by chance."""
        slots = self._counter.slots[chain]
        total = (linked := slots.of((link, typed))).bit_count()
        return [
            atom
            for atom, bits in slots.atoms.items()
            if atom.hop == typed.hop and atom.kind == "test"
            if (passing := (bits & linked).bit_count()) >= self._least
            if passing / total - TELLING >= self._share(typed.name, atom.name)
        ]

    def _share_afresh(self, kind: str, test: str) -> float:
        """Of the objects of a type, the share that pass a test."""
        scenes = self._counter.scenes
        return len(scenes.types[kind] & scenes.tests[test]) / len(scenes.types[kind])

    def _is_frequent(self, arm: Arm) -> bool:
        return (
            self._counter.slots[is_chain(arm)].of(arm).bit_count() >= self._least
            and self._counter.count(Pattern(arms=(arm,))) >= self._least
        )

    def _arms(self) -> Iterator[Arm]:
        chains = self._level.types if len(self._counter.slots) > 1 else ()
        for name in self._level.types:
            typed = Atom(1, "type", name)
            for arm in self._grown(frozenset({typed}), self._links(typed, False)):
                yield from self._tested(arm)
                for other in (Atom(2, "type", each) for each in chains):
                    for chain in self._grown(arm | {other}, self._links(other, True)):
                        yield from self._tested(chain)
            if self._is_frequent(loose := frozenset({typed, Atom(1, "link", TOGETHER)})):
                yield from self._tested(loose)

    def _tested(self, arm: Arm) -> Iterator[Arm]:
        yield arm
        yield from self._grown(arm, self.tests(arm))

    def _grown(self, arm: Arm, atoms: Sequence[Atom]) -> Iterator[Arm]:
        """The frequent arms that have one or more of some atoms added."""
        if _length(arm) < self._length:
            atoms = [atom for atom in atoms if self._is_frequent(arm | {atom})]
            for at, atom in enumerate(atoms, 1):
                yield arm | {atom}
                yield from self._grown(arm | {atom}, atoms[at:])

    def _joined(
        self,
        pattern: Pattern,
        holders: int,
        parts: Sequence[tuple[Pattern, int, int]],
        first: int,
        room: int,
    ) -> Iterator[Pattern]:
        """A pattern with more parts, from the one that it last took on: an arm may repeat."""
        counter = self._counter
        for at in range(first, len(parts)):
            part, cost, theirs = parts[at]
            if cost > room:
                break
            if part.own & pattern.own or counter.size(holders & theirs) < self._least:
                continue
            if part.arms and pattern.arms and not may_join(part.arms[0], pattern.arms[0]):
                continue
            longer = Pattern(pattern.own | part.own, pattern.arms + part.arms)
            if counter.size(found := counter.holders(longer)) >= self._least:
                yield longer
                yield from self._joined(longer, found, parts, at, room - cost)


def may_join(one: Arm, other: Arm) -> bool:
    """A chain stands alone. Loose arms go only with each other, as time binds them otherwise."""
    return not is_chain(one) and not is_chain(other) and is_loose(one) == is_loose(other)


def _length(arm: Arm) -> int:
    return sum(atom.kind != "type" for atom in arm)
