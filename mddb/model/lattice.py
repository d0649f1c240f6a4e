"""The orders on types and on relations, from the built-in vocabulary, a user's, and the data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple, TypeVar

from mddb.errors import DocumentError
from mddb.model.builtin import BUILTIN, TOP
from mddb.model.vocabulary import Vocabulary, key

T = TypeVar("T", bound=Hashable)


def reach(start: T, links: Mapping[T, Iterable[T]]) -> list[T]:
    """`start` and all that `links` lead to from it, in preorder."""
    seen: dict[T, None] = {}
    stack = [start]
    while stack:
        if (each := stack.pop()) not in seen:
            seen[each] = None
            stack.extend(links.get(each, ()))
    return list(seen)


class Hierarchy:
    """Names, each with any number of parents. Methods take any spelling and give keys."""

    def __init__(self, parents: Mapping[str, Iterable[str]], others: Iterable[str]) -> None:
        self.names: dict[str, str] = {}
        self.parents: dict[str, list[str]] = {}
        self.children: dict[str, list[str]] = defaultdict(list)
        for name in (*parents, *(each for above in parents.values() for each in above), *others):
            self.names.setdefault(key(name), name)
        for name, above in parents.items():
            self.parents[key(name)] = [key(each) for each in above]
            for each in above:
                self.children[key(each)].append(key(name))

    def __contains__(self, name: str) -> bool:
        return key(name) in self.names

    def spelling(self, name: str) -> str:
        """The spelling that a name was first given."""
        return self.names.get(key(name), name)

    def check(self) -> None:
        """Refuse a name that lies under itself."""
        try:
            TopologicalSorter(self.parents).prepare()
        except CycleError as error:
            cycle = " < ".join(self.names[each] for each in reversed(error.args[1]))
            raise DocumentError(f"a name cannot lie under itself: {cycle}") from error


class TypeLattice(Hierarchy):
    """Types. One that is given no parent lies under the top type."""

    def __init__(self, vocabulary: Vocabulary, used: Iterable[str]) -> None:
        joined = [t for each in vocabulary.relations.values() for t in each.sources + each.targets]
        fillers = [t for roles in vocabulary.roles.values() for t in roles.values()]
        super().__init__(vocabulary.types, (*joined, *vocabulary.roles, *fillers, *used))
        for each in self.names:
            if each != key(TOP) and not self.parents.get(each):
                self.parents[each] = [key(TOP)]
                self.children[key(TOP)].append(each)

    def subtypes(self, name: str) -> list[str]:
        """A type and all under it."""
        return reach(key(name), self.children)

    def supertypes(self, name: str) -> list[str]:
        """A type and all over it, whether or not the lattice knows it yet."""
        return reach(key(name), self.parents) if name in self else [key(name), key(TOP)]

    @cached_property
    def preorder(self) -> dict[str, int]:
        """A numbering in which a type's subtypes form a range, or a few with several parents."""
        return {each: rank for rank, each in enumerate(self.subtypes(TOP))}


class Directed(NamedTuple):
    """A relation, read forwards or backwards."""

    key: str
    backwards: bool = False

    def reversed(self) -> Directed:
        return Directed(self.key, not self.backwards)


class Closure(NamedTuple):
    """Relations along which paths count as one step."""

    steps: frozenset[Directed]
    reflexive: bool


class RelationLattice(Hierarchy):
    """Relations. Inverses and symmetry are equivalences between their directed readings."""

    def __init__(self, vocabulary: Vocabulary, used: Iterable[str]) -> None:
        declared = vocabulary.relations
        inverses = [each.inverse for each in declared.values() if each.inverse]
        roles = [role for needed in vocabulary.roles.values() for role in needed]
        parents = {name: each.parents for name, each in declared.items()}
        super().__init__(parents, (*inverses, *roles, *used))
        self.declared = {key(name): each for name, each in declared.items()}
        self._implied_by: dict[Directed, list[Directed]] = defaultdict(list)
        for name, each in self.declared.items():
            for this in Directed(name), Directed(name, backwards=True):
                for parent in each.parents:
                    self._implied_by[Directed(key(parent), this.backwards)].append(this)
                if each.symmetric:
                    self._implied_by[this].append(this.reversed())
                if each.inverse:
                    other = Directed(key(each.inverse), not this.backwards)
                    self._implied_by[this].append(other)
                    self._implied_by[other].append(this)

    def implying(self, name: str) -> frozenset[Directed]:
        """The relations of which a single step makes this one hold."""
        return frozenset(reach(Directed(key(name)), self._implied_by))

    def opposite(self, name: str) -> str:
        """The name of a relation read backwards, which is its own unless it has an inverse."""
        pairs = [(own, key(each.inverse)) for own, each in self.declared.items() if each.inverse]
        inverses = {second: first for first, second in pairs} | dict(pairs)
        return self.spelling(inverses.get(key(name), name))

    def closures(self, name: str) -> set[Closure]:
        """The sets of relations of which any path makes this one hold."""
        found = set()
        for each in self.implying(name):
            if each.key in self.declared and self.declared[each.key].transitive:
                steps = frozenset(reach(each, self._implied_by))
                found.add(Closure(steps, each.reversed() in steps))
        return found


class Lattices:
    """Both lattices of a database."""

    def __init__(
        self, vocabulary: Vocabulary, types: Iterable[str] = (), relations: Iterable[str] = ()
    ) -> None:
        self.vocabulary = BUILTIN.extended(vocabulary)
        self.types = TypeLattice(self.vocabulary, types)
        self.relations = RelationLattice(self.vocabulary, relations)
        self.concepts = {key(name): name for name in vocabulary.concepts}

    def check(self) -> None:
        """Refuse cycles, empty names, and a name that is both a type and a saved query."""
        self.types.check()
        self.relations.check()
        if "" in self.types.names or "" in self.relations.names:
            raise DocumentError("a name needs more than spaces, _ and -")
        if clashes := [name for name in self.concepts.values() if name in self.types]:
            raise DocumentError(f"{clashes[0]} cannot be both a type and a concept")
