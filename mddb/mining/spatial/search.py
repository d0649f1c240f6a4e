"""The frequent patterns of one level."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from mddb.mining.spatial.counting import Counter
from mddb.mining.spatial.patterns import TOGETHER, Arm, Atom, Level, Pattern, is_chain, is_loose


class Space:
    """The patterns of at most `length` links and tests that hold of `least` reference objects."""

    def __init__(self, counter: Counter, level: Level, least: int, length: int) -> None:
        self._counter, self._level, self._least, self._length = counter, level, least, length
        self._additions: dict[tuple[bool, Atom], list[Atom]] = {}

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

    def additions(self, arm: Arm) -> list[Atom]:
        """The links, then the tests, that could tell more about an arm's objects."""
        chain = is_chain(arm)
        found = [each for atom in arm if atom.kind == "type" for each in self._about(atom, chain)]
        return sorted(set(found) - arm, key=lambda atom: (atom.kind, atom))

    def _about(self, typed: Atom, chain: bool) -> list[Atom]:
        """A test that every neighbour of a type passes tells nothing."""
        if (chain, typed) not in self._additions:
            atoms = self._counter.slots[chain].atoms
            self._additions[chain, typed] = [
                atom
                for atom, bits in sorted(atoms.items())
                if atom.hop == typed.hop and atom.kind != "type" and atom.name != TOGETHER
                if (both := bits & atoms[typed]).bit_count() >= self._least
                if atom.kind == "link" or both != atoms[typed]
            ]
        return self._additions[chain, typed]

    def _is_frequent(self, arm: Arm) -> bool:
        return (
            self._counter.slots[is_chain(arm)].of(arm).bit_count() >= self._least
            and self._counter.count(Pattern(arms=(arm,))) >= self._least
        )

    def _arms(self) -> Iterator[Arm]:
        for name in self._level.types:
            typed = Atom(1, "type", name)
            for arm in self._started(frozenset(), typed):
                yield from self._completed(arm)
                if len(self._counter.slots) > 1 and self._length > 1:
                    for other in self._level.types:
                        for chain in self._started(arm, Atom(2, "type", other)):
                            yield from self._completed(chain)
            if self._is_frequent(loose := frozenset({typed, Atom(1, "link", TOGETHER)})):
                tests = [atom for atom in self.additions(loose) if atom.kind == "test"]
                yield from self._grown(loose, tests)

    def _started(self, arm: Arm, typed: Atom) -> Iterator[Arm]:
        """An arm with one more object, reached by one link."""
        for atom in self._about(typed, chain=bool(arm)):
            if atom.kind == "link" and self._is_frequent(longer := arm | {typed, atom}):
                yield longer

    def _completed(self, arm: Arm) -> Iterator[Arm]:
        """So that no arm comes twice, its first links are the least of their hops."""
        first = {atom.hop: atom for atom in arm if atom.kind == "link"}
        return self._grown(arm, [atom for atom in self.additions(arm) if atom > first[atom.hop]])

    def _grown(self, arm: Arm, atoms: Sequence[Atom]) -> Iterator[Arm]:
        yield arm
        if _length(arm) < self._length:
            atoms = [atom for atom in atoms if self._is_frequent(arm | {atom})]
            for at, atom in enumerate(atoms, 1):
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
