"""What spatial rules are made of, and what they are mined from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from typing import Literal, NamedTuple

TOGETHER = ""
"""The relation of two objects that are merely seen together."""


class Atom(NamedTuple):
    """A type or test of an object, or the link by which it is reached from the one before."""

    hop: int
    """0 for the reference object, 1 for a neighbour, and 2 for a neighbour's neighbour."""
    kind: Literal["link", "test", "type"]
    name: str


Arm = frozenset[Atom]
"""All that is said of one neighbour and, in a chain, of the object beyond it."""


class Pattern(NamedTuple):
    """Something said of the reference object. Each arm needs objects of its own."""

    own: frozenset[Atom] = frozenset()
    arms: tuple[Arm, ...] = ()


class Rule(NamedTuple):
    """Where the body holds, the whole pattern tends to. Their arms correspond by position."""

    body: Pattern
    pattern: Pattern
    support: float
    confidence: float
    level: int


class Fact(NamedTuple):
    """A relation that holds from one object to another for a while."""

    target: int
    relation: str
    start: float
    end: float


class Scenes(NamedTuple):
    """The objects, as numbers, and what holds of them."""

    references: Mapping[int, int]
    """For each reference object, the thing that it shows. A thing in two shots counts once."""
    facts: Mapping[int, Sequence[Fact]]
    """By their source."""
    types: Mapping[str, Set[int]]
    tests: Mapping[str, Set[int]]
    own_tests: Mapping[str, Set[int]]
    """Those that are asked only of the reference object, such as its page."""


class Level(NamedTuple):
    """A granularity: the types that stand for objects there, and its thresholds."""

    number: int
    types: Sequence[str]
    """Of the task-relevant objects."""
    own_types: Sequence[str]
    support: float
    confidence: float


def is_chain(arm: Arm) -> bool:
    return any(atom.hop == 2 for atom in arm)


def is_loose(arm: Arm) -> bool:
    """Whether no relation ties the neighbour to the reference object."""
    return Atom(1, "link", TOGETHER) in arm


def is_connected(arm: Arm) -> bool:
    """Whether a link leads to each object that an arm speaks of."""
    linked = {atom.hop for atom in arm if atom.kind == "link"}
    return 1 in linked and all(atom.hop in linked for atom in arm)
