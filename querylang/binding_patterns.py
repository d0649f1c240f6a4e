"""Resolving a pattern's types, relations, facets and variables."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Mapping

from msgspec.structs import replace

from mddb.errors import QueryError, suggest
from mddb.model import facets
from mddb.model.builtin import TOP, steps_for
from mddb.model.lattice import Directed
from mddb.model.vocabulary import key
from mddb.model.words import Phrase, name_key, phrases
from mddb.querylang import bound as b
from mddb.querylang import predicates
from mddb.querylang import syntax as s
from mddb.storage.catalog import Catalog

Variables = Mapping[str, b.Node | b.Edge]

MOST_WORDS = 64
MOST_NODES = 64
"""In one statement, with those of its saved queries."""


def text_of(literal: s.Literal, what: str) -> str:
    if not isinstance(literal.value, str):
        raise QueryError(f"{what} must be a string", literal.span)
    return literal.value


def number_of(literal: s.Literal, what: str, most: float = math.inf) -> float:
    value = literal.value
    if type(value) not in (int, float) or not 0 <= value <= min(most, 1e18):
        limits = "0 or more" if most == math.inf else f"from 0 to {most:g}"
        raise QueryError(f"{what} must be a number, {limits}", literal.span)
    return float(value)


def phrases_of(literal: s.Literal) -> tuple[Phrase, ...]:
    if not (found := phrases(text_of(literal, "what follows ~"))):
        raise QueryError("there are no words to search for", literal.span)
    if len({token for each in found for token in each.tokens}) > MOST_WORDS:
        raise QueryError(f"a search may have at most {MOST_WORDS} different words", literal.span)
    return found


def unknown(what: str, name: s.Name, known: Iterable[str], otherwise: str = "") -> QueryError:
    hint = suggest(name.text, known) or otherwise
    return QueryError(f'unknown {what} "{name.text}"', name.span, hint)


class PatternBinder:
    """Binds the patterns of one statement, and notes the steps that they rely on."""

    def __init__(self, catalog: Catalog, concept: Callable[[s.Name], b.Concept]) -> None:
        self.catalog = catalog
        self.steps: set[str] = set()
        self._concept = concept
        self._numbers = itertools.count()
        self._nodes = 0

    def new_node(self, variable: str | None = None) -> b.Node:
        self._nodes += 1
        if self._nodes > MOST_NODES:
            raise QueryError(f"a statement may have at most {MOST_NODES} nodes")
        return b.Node(next(self._numbers), variable)

    def bind(self, pattern: s.Pattern, outer: Variables) -> tuple[b.Pattern, Variables]:
        """The pattern, and all variables that are known within it."""
        nodes: dict[str | int, b.Node] = {}
        numbers = []
        for position, each in enumerate(pattern.nodes):
            name = each.variable.text if each.variable else position
            node = nodes.get(name) or self._first(each.variable, outer)
            nodes[name] = self._narrowed(node, each)
            numbers.append(node.number)
        known = {**outer, **{node.variable: node for node in nodes.values() if node.variable}}
        edges = []
        for edge in pattern.edges:
            edges.append(self._edge(numbers[edge.source], numbers[edge.target], edge.link))
            if variable := edge.link.variable:
                if variable.text in known:
                    raise QueryError(f"{variable.text} is already in use", variable.span)
                known[variable.text] = edges[-1]
        return b.Pattern(tuple(nodes.values()), tuple(edges)), known

    def _first(self, variable: s.Variable | None, outer: Variables) -> b.Node:
        node = self.new_node(variable.text if variable else None)
        if variable is None or variable.text not in outer:
            return node
        other = outer[variable.text]
        if isinstance(other, b.Edge):
            raise QueryError(f"{variable.text} is a relation, not a node", variable.span)
        return replace(node, codes=other.codes, stands_for=other.stands_for, outer=other.number)

    def _narrowed(self, node: b.Node, written: s.Node) -> b.Node:
        if written.type and written.type.text != "*":
            node = self._typed(node, written.type)
        names = tuple(name_key(text_of(each, "a name")) for each in written.names)
        words = tuple(phrase for each in written.words for phrase in phrases_of(each))
        if names or words:
            node = replace(node, names=node.names + names, phrases=node.phrases + words)
        for facet in written.facets:
            node = _with_facet(node, facet)
            self.steps.add("signal")
        return node

    def _typed(self, node: b.Node, name: s.Name) -> b.Node:
        lattices = self.catalog.lattices
        if key(name.text) in lattices.concepts:
            concept = self._concept(name)
            if concept.node is not None:
                return replace(node, concepts=(*node.concepts, concept))
            if node.stands_for is not None:
                raise QueryError("a node can stand for only one concept of places", name.span)
            return replace(node, stands_for=concept)
        self.check_type(name)
        if key(name.text) == key(TOP):
            return node
        self.steps |= steps_for(lattices.types.subtypes(name.text))
        codes = self.catalog.type_codes(name.text)
        return replace(node, codes=codes if node.codes is None else codes & node.codes)

    def check_type(self, name: s.Name) -> None:
        lattices = self.catalog.lattices
        if key(name.text) in lattices.concepts:
            raise QueryError(f"{name.text} is a saved query, and a type must stand here", name.span)
        if name.text not in lattices.types:
            known = (*lattices.types.names.values(), *lattices.concepts.values())
            raise unknown("type", name, known, "SHOW TYPES lists them")

    def check_relation(self, name: s.Name) -> None:
        relations = self.catalog.lattices.relations
        if name.text not in relations:
            raise unknown("relation", name, relations.names.values(), "SHOW RELATIONS lists them")

    def _edge(self, source: int, target: int, link: s.Link) -> b.Edge:
        lattice, codes = self.catalog.lattices.relations, self.catalog.relation_codes
        stored: set[Directed] = set()
        paths: list[b.Path] = []
        computed: dict[tuple[str, bool], b.Computed] = {}
        in_one_picture = True
        for relation in link.relations:
            if relation.name.text == "*":
                stored |= {Directed(each) for each in codes}
                in_one_picture = False
                continue
            self.check_relation(relation.name)
            name = lattice.spelling(relation.name.text)
            implying = lattice.implying(name)
            stored |= implying
            for closure in lattice.closures(name):
                if steps := self._steps(closure.steps):
                    paths.append(b.Path(name, steps, closure.reflexive))
            built_in = [] if relation.stored else sorted(implying)
            for each in built_in:
                if each.key in predicates.SPATIAL or each.key in predicates.TEMPORAL:
                    way = each.key, each.backwards and each.key not in predicates.SYMMETRIC
                    computed.setdefault(way, b.Computed(name, *way))
            in_one_picture &= any(each.key in predicates.SPATIAL for each in built_in)
        temporal = tuple(c for c in computed.values() if c.predicate in predicates.TEMPORAL)
        return b.Edge(
            next(self._numbers),
            source,
            target,
            " | ".join(relation.name.text for relation in link.relations),
            link.variable.text if link.variable else None,
            self._steps(stored),
            tuple(paths),
            tuple(each for each in computed.values() if each.predicate in predicates.SPATIAL),
            temporal,
            in_one_picture and not temporal,
            number_of(link.least, "a degree", most=1) if link.least else None,
            number_of(link.gap, "a gap in seconds") if link.gap else None,
        )

    def _steps(self, relations: Iterable[Directed]) -> b.Steps:
        codes = self.catalog.relation_codes
        used = [(codes[each.key], each.backwards) for each in relations if each.key in codes]
        return b.Steps(
            frozenset(code for code, backwards in used if not backwards),
            frozenset(code for code, backwards in used if backwards),
        )


def _with_facet(node: b.Node, facet: s.Facet) -> b.Node:
    word = facets.facet_word(facet.word.text)
    if word in facets.TEXTURES:
        if facet.quantifier or facet.comparison:
            raise QueryError(
                f"{facet.word.text} is a texture, which has no amount", facet.word.span
            )
        return replace(node, textures=node.textures | 1 << facets.TEXTURES.index(word))
    if word not in facets.COLORS:
        known = (*facets.COLORS, *facets.TEXTURES, *facets.ALIASES)
        raise unknown("colour or texture", facet.word, known, f"expected one of {', '.join(known)}")
    tests: list[tuple[str, float]] = []
    if facet.quantifier:
        few = [(">", 0.0), ("<=", facets.FEW)]
        tests += [(">", facets.MOSTLY)] if facet.quantifier == "mostly" else few
    if facet.comparison and facet.share:
        tests.append((facet.comparison, number_of(facet.share, "a percentage", most=100)))
    color = facets.COLORS.index(word)
    shares = tuple(b.Share(color, *test) for test in tests or [(">=", facets.PRESENT)])
    return replace(node, shares=node.shares + shares)
