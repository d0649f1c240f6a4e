"""Mined patterns and rules as text of the query language."""

from __future__ import annotations

import string
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mddb.errors import QueryError, Span
from mddb.mining.spatial.patterns import TOGETHER, Arm, Atom, Pattern, Rule
from mddb.model import facets
from mddb.querylang import syntax as s
from mddb.querylang.parser import name_text, parse, string_text

FACETS = (*facets.COLORS, *facets.TEXTURES)
"""A test is one of these words, or a condition in which `{0}` stands for the variable."""


def literal(value: object) -> str:
    if isinstance(value, str):
        return string_text(value)
    return str(value).upper() if isinstance(value, bool) else repr(value)


def escaped(text: str) -> str:
    """Text that stays as it is in a test."""
    return text.replace("{", "{{").replace("}", "}}")


class Node(NamedTuple):
    """A node in parts, to which more can be added."""

    variable: str
    type: str = ""
    names: str = ""
    words: str = ""
    facets: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()

    def __str__(self) -> str:
        parts = [self.type + self.names, self.variable, self.words]
        parts += [f"{{{', '.join(self.facets)}}}"] * bool(self.facets)
        parts += [f"WHERE {' AND '.join(self.conditions)}"] * bool(self.conditions)
        return f"[{' '.join(filter(None, parts))}]"

    def tested(self, tests: Iterable[str]) -> Node:
        tests = sorted(tests)
        return self._replace(
            facets=(*self.facets, *(each for each in tests if each in FACETS)),
            conditions=(
                *self.conditions,
                *(each.format(self.variable) for each in tests if each not in FACETS),
            ),
        )


def subject(node: s.Node, text: str) -> Node:
    """The node that rules are about, as `?a`, in text that runs without the statement's."""
    if node.variable and node.variable.text != "?a" and node.where:
        raise QueryError("the reference object is called ?a", node.variable.span)
    conditions: tuple[str, ...] = ()
    if node.where:
        conditions = (f"({text[slice(*node.where.span)]})",)
        try:
            parse(alone := f"SELECT * WHERE {conditions[0]}", Span(0, len(alone)), {})
        except QueryError:
            message = "a mined pattern must run by itself, so this cannot have parameters"
            raise QueryError(message, node.where.span, "put the condition in FROM") from None
    shades = (
        [f.quantifier, f.word.text, f.comparison, f.share and literal(f.share.value)]
        for f in node.facets
    )
    return Node(
        "?a",
        name_text(node.type.text) if node.type and node.type.text != "*" else "*",
        "".join(f": {literal(each.value)}" for each in node.names),
        " ".join(f"~ {literal(each.value)}" for each in node.words),
        tuple(" ".join(filter(None, each)) for each in shades),  # type: ignore[arg-type]
        conditions,
    )


def pattern_text(reference: Node, pattern: Pattern) -> str:
    """`?a` is the reference object, and `?b`, `?c` and so on are the others."""
    first, *more = _nodes(reference, pattern.own)
    chains = [c for at, arm in enumerate(pattern.arms, 1) for c in _chains(at, arm, frozenset())]
    if chains and chains[0].startswith("[?a]"):
        first += chains.pop(0).removeprefix("[?a]")
    return ", ".join([first, *more, *chains])


def rule_text(reference: Node, rule: Rule) -> str:
    body, whole = rule.body, rule.pattern
    if own := whole.own - body.own:
        head = _nodes(Node("?a"), own)
    else:
        given = body.arms[-1] if len(body.arms) == len(whole.arms) else frozenset()
        head = list(_chains(len(whole.arms), whole.arms[-1], given))
    return f"{pattern_text(reference, body)} => {', '.join(head)}"


def _nodes(node: Node, atoms: Iterable[Atom]) -> list[str]:
    """A node with some atoms. A second type takes a second mention."""
    types = sorted(name_text(atom.name) for atom in atoms if atom.kind == "type")
    node = node.tested(atom.name for atom in atoms if atom.kind == "test")
    first = node._replace(type=types[0]) if types else node
    return [str(first), *(str(Node(node.variable, each)) for each in types[1:])]


def _chains(position: int, arm: Arm, given: Arm) -> Iterator[str]:
    """What an arm says beyond what is `given`."""
    source = "?a"
    for hop in sorted({atom.hop for atom in arm}):
        target = f"?{string.ascii_lowercase[position + hop - 1]}"
        atoms = [atom for atom in arm - given if atom.hop == hop]
        (node,) = _nodes(Node(target), atoms)
        links = sorted(a.name for a in atoms if a.kind == "link" and a.name != TOGETHER)
        if atoms and not links:
            yield node
        for link in links:
            yield f"[{source}]{link}{node}"
            node = f"[{target}]"
        source = target
