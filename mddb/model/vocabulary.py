"""What users declare about types and relations. This is also a vocabulary line of `jsonl`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Annotated, TypeVar

from msgspec import Meta, field

from mddb.errors import DocumentError
from mddb.model.document import Name, Value
from mddb.model.learned import Model

T = TypeVar("T")

NEAR = 0.204
"""Zrigui's distance constant for centres that are spread evenly over the picture."""


@lru_cache(maxsize=65536)
def key(name: str) -> str:
    """A type's or relation's name without its case, spaces, `_` and `-`."""
    return "".join(name.casefold().replace("_", " ").replace("-", " ").split())


def layout_tag(name: str) -> str:
    """The tag of a page label in a layout tree: `section_title` for `SectionTitle`."""
    return "_".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[-_]", " ", name).lower().split())


class RelationType(Value, frozen=True):
    """A relation's place in the lattice, its algebra, and the types that it may join."""

    parents: tuple[Name, ...] = ()
    transitive: bool = False
    symmetric: bool = False
    inverse: Name | None = None
    sources: tuple[Name, ...] = field(default=(), name="from")
    targets: tuple[Name, ...] = field(default=(), name="to")


class Vocabulary(Value, frozen=True):
    """Declarations that extend the built-in lattices."""

    types: dict[Name, tuple[Name, ...]] = field(default_factory=dict)
    """Each type's parents."""
    relations: dict[Name, RelationType] = field(default_factory=dict)
    roles: dict[Name, dict[Name, Name]] = field(default_factory=dict)
    """For a type of event, the relations that it needs and the type that each leads to."""
    concepts: dict[Name, str] = field(default_factory=dict)
    """Saved queries, as text."""
    synonyms: dict[Name, Name] = field(default_factory=dict)
    """Words of plain-language search, and the type, concept or relation that each stands for."""
    transformations: dict[Name, str] = field(default_factory=dict)
    """The statement that defines each."""
    near: Annotated[float, Meta(gt=0)] | None = None
    models: dict[Name, Model] = field(default_factory=dict)
    """Only on their way in or out: a database keeps them apart from its vocabulary."""

    def extended(self, more: Vocabulary) -> Vocabulary:
        """Both vocabularies in one. Parents, roles and algebra add up; the rest is replaced."""
        types, relations, roles = dict(self.types), dict(self.relations), dict(self.roles)
        spellings = {key(name): name for name in types}
        for name, parents in more.types.items():
            name = spellings.setdefault(key(name), name)
            types[name] = _union(types.get(name, ()), parents)
        spellings = {key(name): name for name in relations}
        for name, relation in more.relations.items():
            name = spellings.setdefault(key(name), name)
            relations[name] = _combined(name, relations.get(name, RelationType()), relation)
        spellings = {key(name): name for name in roles}
        for name, needed in more.roles.items():
            name = spellings.setdefault(key(name), name)
            roles[name] = _replaced(roles.get(name, {}), needed)
        return Vocabulary(
            types,
            relations,
            roles,
            _replaced(self.concepts, more.concepts),
            _replaced(self.synonyms, more.synonyms),
            _replaced(self.transformations, more.transformations),
            more.near or self.near,
            _replaced(self.models, more.models),
        )


def without(entries: dict[str, T], *names: str) -> dict[str, T]:
    """The entries that none of the `names` spells."""
    gone = {key(name) for name in names}
    return {name: value for name, value in entries.items() if key(name) not in gone}


def _replaced(old: dict[str, T], new: dict[str, T]) -> dict[str, T]:
    return without(old, *new) | new


def _union(old: tuple[str, ...], new: tuple[str, ...]) -> tuple[str, ...]:
    names: dict[str, str] = {}
    for name in old + new:
        names.setdefault(key(name), name)
    return tuple(names.values())


def _combined(name: str, old: RelationType, new: RelationType) -> RelationType:
    if old.inverse and new.inverse and key(old.inverse) != key(new.inverse):
        raise DocumentError(f"{name} already has the inverse {old.inverse}")
    return RelationType(
        _union(old.parents, new.parents),
        old.transitive or new.transitive,
        old.symmetric or new.symmetric,
        old.inverse or new.inverse,
        new.sources or old.sources,
        new.targets or old.targets,
    )
