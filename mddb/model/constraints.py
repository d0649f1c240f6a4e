"""Yan's two semantic constraints: the types that a relation joins, the roles an event needs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from mddb.errors import DocumentError
from mddb.model.graph import Graph
from mddb.model.lattice import Directed, Lattices
from mddb.model.vocabulary import key


class Constraints:
    """A vocabulary's constraints. They bind subtypes, subrelations and inverses too."""

    def __init__(self, lattices: Lattices) -> None:
        self._types = lattices.types
        relations, vocabulary = lattices.relations, lattices.vocabulary
        self._ends: dict[Directed, list[tuple[str, tuple[str, ...]]]] = defaultdict(list)
        for name, declared in vocabulary.relations.items():
            for each in relations.implying(name) if declared.sources or declared.targets else ():
                if declared.sources:
                    self._ends[each].append((f"{name} leads from", declared.sources))
                if declared.targets:
                    self._ends[each.reversed()].append((f"{name} leads to", declared.targets))
        self._roles = [
            (event, role, relations.implying(role), filler)
            for event, roles in vocabulary.roles.items()
            for role, filler in roles.items()
        ]

    def __bool__(self) -> bool:
        return bool(self._ends or self._roles)

    def check(self, graph: Graph) -> None:
        """Refuse a document that breaks one, with the reason."""
        types: dict[int, set[str]] = defaultdict(set)
        for at, each in enumerate(graph.objects):
            types[graph.identities.get(at, at)].update(self._types.supertypes(each.type))
        leaving: dict[int, list[tuple[Directed, int]]] = defaultdict(list)
        for name, source, target, _ in graph.edges:
            source, target = (graph.identities.get(end, end) for end in (source, target))
            leaving[source].append((Directed(key(name)), target))
            leaving[target].append((Directed(key(name), backwards=True), source))
        for node, own in types.items():
            for reason in self._breaches(own, [(way, types[end]) for way, end in leaving[node]]):
                at = graph.members(node)[0]
                each, unit = graph.objects[at], graph.document.units[graph.units[at]]
                raise DocumentError(
                    f'document "{graph.document.uri}": unit "{unit.id}": '
                    f'{each.type} "{each.id}" is refused: {reason}'
                )

    def _breaches(self, own: set[str], edges: list[tuple[Directed, set[str]]]) -> Iterable[str]:
        for way, _ in edges:
            for what, allowed in self._ends.get(way, ()):
                if own.isdisjoint(map(key, allowed)):
                    yield f"{what} {' or '.join(allowed)} only"
        for event, role, ways, filler in self._roles:
            if key(event) in own and not any(w in ways and key(filler) in to for w, to in edges):
                yield f"every {event} needs ({role})->[{filler}]"
