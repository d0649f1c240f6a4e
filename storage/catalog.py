"""What a database knows of itself: its vocabulary, the codes in its tables, and its counts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import msgspec
from msgspec import Struct, field

from mddb.model.builtin import SPEECH
from mddb.model.constraints import Constraints
from mddb.model.lattice import Lattices
from mddb.model.vocabulary import Vocabulary, key

Signature = tuple[str, ...]
"""The types of a node, its own first. A joined node has several."""

_KINDS = {bool: "boolean", int: "integer", float: "number", str: "text"}
_DERIVED = ("lattices", "constraints", "speech", "signature_codes", "relation_codes", "_coded")


class Catalog(Struct, dict=True):
    """Stored as one JSON value, in the same transaction as the rows that it describes."""

    vocabulary: Vocabulary = Vocabulary()
    signatures: list[Signature] = field(default_factory=list)
    """By type code. Codes follow the lattice's preorder as of their table's last sorting."""
    relations: list[str] = field(default_factory=list)
    """By relation code."""
    document_properties: dict[str, set[str]] = field(default_factory=dict)
    object_properties: dict[str, set[str]] = field(default_factory=dict)
    """Each property that has been stored, with the kinds of value that it has had."""
    labels: set[str] = field(default_factory=set)
    """Those that stored trees have had, untransformed."""
    rows: dict[str, int] = field(default_factory=dict)
    disorder: dict[str, int] = field(default_factory=dict)
    """For each table, how many rows were added out of order or deleted since it was sorted."""
    pending: dict[str, int] = field(default_factory=dict)
    """For each step, how many documents it suits and has not run on."""
    timed_documents: int = 0
    texts: int = 0
    tokens: int = 0
    has_views: bool = False
    """Whether any node has been stored that some queries must not see."""
    has_crowds: bool = True
    """Whether a segment may have too many rows with times for a query to compare all pairs."""
    commits: int = 0
    next_place: int = 1
    next_key: int = 1
    next_element: int = 1

    @cached_property
    def lattices(self) -> Lattices:
        used = (name for signature in self.signatures for name in signature)
        return Lattices(self.vocabulary, used, self.relations)

    @cached_property
    def constraints(self) -> Constraints:
        return Constraints(self.lattices)

    @cached_property
    def speech(self) -> frozenset[str]:
        return frozenset(self.lattices.types.subtypes(SPEECH))

    @cached_property
    def signature_codes(self) -> dict[Signature, int]:
        return {tuple(map(key, each)): code for code, each in enumerate(self.signatures)}

    @cached_property
    def relation_codes(self) -> dict[str, int]:
        return {key(name): code for code, name in enumerate(self.relations)}

    @cached_property
    def _coded(self) -> dict[str, list[int]]:
        codes: dict[str, list[int]] = {}
        for signature, code in self.signature_codes.items():
            for each in signature:
                codes.setdefault(each, []).append(code)
        return codes

    def copy(self) -> Catalog:
        """One that can be changed apart from this one."""
        twin = msgspec.json.decode(msgspec.json.encode(self), type=Catalog)
        twin.__dict__.update(self.__dict__)
        return twin

    def forget(self) -> None:
        """Drop what was derived from the vocabulary and the codes, after a change to them."""
        for name in _DERIVED:
            self.__dict__.pop(name, None)

    def type_codes(self, name: str) -> frozenset[int]:
        """The codes of the nodes that a type matches."""
        subtypes = self.lattices.types.subtypes(name)
        return frozenset(code for each in subtypes for code in self._coded.get(each, ()))

    def code_signatures(self, signatures: Sequence[Signature]) -> list[int]:
        """The code of each. New ones are numbered in preorder."""
        keys = [tuple(map(key, each)) for each in signatures]
        new: dict[Signature, Signature] = {}
        for keyed, each in zip(keys, signatures, strict=True):
            if keyed not in self.signature_codes:
                new.setdefault(keyed, each)
        if new:
            self.signatures += self._in_preorder(new.values())
            self.forget()
        return [self.signature_codes[each] for each in keys]

    def code_relations(self, names: Sequence[str]) -> list[int]:
        """The code of each, new or old."""
        new = {key(name): name for name in reversed(names) if key(name) not in self.relation_codes}
        if new:
            self.relations += sorted(new.values())
            self.forget()
        return [self.relation_codes[key(name)] for name in names]

    def renumber(self) -> list[int]:
        """Put all type codes in preorder, and give the new code of each old one."""
        spelling = self.lattices.types.spelling
        old = [tuple(map(spelling, each)) for each in self.signatures]
        self.signatures = self._in_preorder(old)
        self.forget()
        return self.code_signatures(old)

    def _in_preorder(self, signatures: Iterable[Signature]) -> list[Signature]:
        ranks = self.lattices.types.preorder
        return sorted(signatures, key=lambda each: ranks.get(key(each[0]), len(ranks)))


def note_kinds(known: dict[str, set[str]], properties: dict[str, Any]) -> None:
    """Record the names of some properties, and the kinds of their values."""
    for name, value in properties.items():
        kinds = known.setdefault(name, set())
        if value is not None:
            huge = type(value) is int and abs(value) >= 2**63
            kinds.add("json" if huge else _KINDS.get(type(value), "json"))
