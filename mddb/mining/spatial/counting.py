"""Which reference objects a pattern holds of, by arithmetic on long integers.

A situation is a reference object at one instant, and has a slot for each neighbour that it has
then. An arm is a set of slots. Arms hold together where one situation has a different slot for
each, which by Hall's theorem is where any n of them have n slots between them.
"""

from __future__ import annotations

import itertools
import operator
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, reduce

import numpy as np
from numpy.typing import NDArray

from mddb.errors import LimitError
from mddb.mining.itemsets import as_bits
from mddb.mining.spatial.patterns import TOGETHER, Arm, Atom, Fact, Pattern, Scenes, is_chain
from mddb.model.stopping import Check

MOST_SLOTS = 5_000_000
_CACHE_BITS = 2**31

_Slot = tuple[tuple[int, list[str]], ...]
"""For each hop, the object reached and the relations that lead there."""


class _Groups:
    """Consecutive groups of bits. A guard bit after each absorbs the borrow of a subtraction."""

    def __init__(self, sizes: Sequence[int]) -> None:
        lengths = np.array(sizes, np.int64) + 1
        self.ends = np.cumsum(lengths) - 1
        self.width = int(lengths.sum())
        self.guards, self.firsts = self.bits(self.ends), self.bits(self.ends - lengths + 1)

    def bits(self, positions: Sequence[int] | NDArray[np.int64]) -> int:
        flags = np.zeros(self.width, bool)
        flags[np.asarray(positions, np.int64)] = True
        return as_bits(flags)

    def having(self, bits: int, least: int = 1) -> int:
        """The guards of the groups in which so many bits are set."""
        for _ in range(least - 1):
            bits &= (bits | self.guards) - self.firsts
        return ((bits | self.guards) - self.firsts) & self.guards

    def flags(self, guards: int) -> NDArray[np.bool_]:
        packed = np.frombuffer(guards.to_bytes(self.width // 8 + 1, "little"), np.uint8)
        return np.asarray(packed[self.ends >> 3] >> (self.ends & 7) & 1, bool)


class _Slots:
    """The situations of all reference objects, with neighbours `hops` links away."""

    def __init__(self, scenes: Scenes, places: Mapping[int, int], hops: int, check: Check) -> None:
        sizes, owners, position = [], [], 0
        objects: list[list[int]] = [[] for _ in range(hops)]
        links: list[dict[str, list[int]]] = [defaultdict(list) for _ in range(hops)]
        for reference, place in places.items():
            for slots in _situations(scenes.facts, reference, hops):
                check()
                for slot in slots:
                    for hop, (reached, relations) in enumerate(slot):
                        objects[hop].append(reached)
                        for relation in relations:
                            links[hop][relation].append(position)
                    position += 1
                for each in objects:
                    each.append(-1)
                position += 1
                sizes.append(len(slots))
                owners.append(place)
                if position > MOST_SLOTS:
                    raise LimitError(
                        f"the reference objects have over {MOST_SLOTS:,} neighbours; "
                        "mine fewer documents or relations"
                    )
        self.groups, self.owners = _Groups(sizes), np.array(owners, np.int64)
        self.atoms: dict[Atom, int] = {}
        for hop in range(hops):
            reached_objects = np.array(objects[hop], np.int64)
            for name, positions in links[hop].items():
                self.atoms[Atom(hop + 1, "link", name)] = self.groups.bits(positions)
            for atom, holding in _atoms(hop + 1, scenes.types, scenes.tests):
                check()
                self.atoms[atom] = as_bits(np.isin(reached_objects, list(holding)))

    def of(self, arm: Iterable[Atom]) -> int:
        return reduce(operator.and_, (self.atoms.get(atom, 0) for atom in arm))


class Counter:
    """Counts patterns. A set of reference objects is an integer."""

    def __init__(self, scenes: Scenes, depth: int, check: Check) -> None:
        things: dict[int, list[int]] = defaultdict(list)
        for reference, thing in scenes.references.items():
            things[thing].append(reference)
        self._things = _Groups([len(each) for each in things.values()])
        in_order = itertools.chain.from_iterable([*each, None] for each in things.values())
        places = {each: place for place, each in enumerate(in_order) if each is not None}
        self.scenes, self.total = scenes, len(things)
        self.everyone = self._things.bits(list(places.values()))
        self.own = {
            atom: self._things.bits([places[each] for each in holding if each in places])
            for atom, holding in _atoms(0, scenes.types, {**scenes.tests, **scenes.own_tests})
        }
        self.slots = [_Slots(scenes, places, hops, check) for hops in range(1, depth + 1)]
        self._check = check
        room = min(_CACHE_BITS // self._things.width, 300_000)
        self._of_arms = lru_cache(room)(self._of_arms_afresh)

    def size(self, references: int) -> int:
        return self._things.having(references).bit_count()

    def holders(self, pattern: Pattern) -> int:
        self._check()
        found = self._of_arms(pattern.arms) if pattern.arms else self.everyone
        for atom in pattern.own:
            found &= self.own[atom]
        return found

    def count(self, pattern: Pattern) -> int:
        return self.size(self.holders(pattern))

    def _of_arms_afresh(self, arms: tuple[Arm, ...]) -> int:
        slots = self.slots[is_chain(arms[0])]
        each, guards = [slots.of(arm) for arm in arms], slots.groups.guards
        for size in range(1, len(arms) + 1):
            for some in itertools.combinations(each, size):
                guards &= slots.groups.having(reduce(operator.or_, some), size)
        return guards and self._things.bits(slots.owners[slots.groups.flags(guards)])


def _atoms(
    hop: int, types: Mapping[str, Collection[int]], tests: Mapping[str, Collection[int]]
) -> Iterator[tuple[Atom, Collection[int]]]:
    yield from ((Atom(hop, "type", name), objects) for name, objects in types.items())
    yield from ((Atom(hop, "test", name), objects) for name, objects in tests.items())


def _situations(
    facts: Mapping[int, Sequence[Fact]], reference: int, hops: int
) -> Iterator[list[_Slot]]:
    """Facts that share an instant share the latest of their starts, so only starts are tried."""
    sources = {reference, *(fact.target for fact in facts.get(reference, ()) if hops == 2)}
    starting = defaultdict(list)
    for source in sources:
        for fact in facts.get(source, ()):
            starting[fact.start].append((source, fact))
    holding: list[tuple[int, Fact]] = []
    for instant in sorted(starting):
        holding = [each for each in holding + starting[instant] if instant < each[1].end]
        neighbours: dict[int, dict[int, list[str]]] = defaultdict(dict)
        for source, (target, relation, _, _) in holding:
            if hops == 1 or relation != TOGETHER:
                neighbours[source].setdefault(target, []).append(relation)
        first = neighbours[reference].items()
        if hops == 1:
            yield [(each,) for each in first]
        else:
            onward = ((one, two) for one in first for two in neighbours[one[0]].items())
            yield [(one, two) for one, two in onward if two[0] != reference]
