"""Documents as networkx graphs."""

from __future__ import annotations

from typing import Any

import networkx as nx
from msgspec.structs import asdict

from mddb.model.document import Document, Object
from mddb.model.graph import WHOLE, Graph


def conceptual_graph(graph: Graph, segment: str | None) -> nx.MultiDiGraph:
    """The nodes that queries see, each by its unit's id and its own, and their stored relations."""
    document = graph.document
    found = nx.MultiDiGraph(uri=document.uri, kind=document.kind, segment=segment)

    def add(number: int, each: Object, types: tuple[str, ...], home: int) -> None:
        where = None if home == WHOLE else graph.segments[home].id
        name = _name(graph, number)
        if segment in (None, where) and not each.doubtful and name not in found:
            found.add_node(name, types=types, segment=where, **_attributes(each))

    for at, each in enumerate(graph.objects):
        if at not in graph.identities:
            add(at, each, (each.type,), graph.homes[graph.units[at]])
    for node in graph.joined:
        add(node.identity, node.object, node.types, node.segment)
    for relation, source, target, degree in graph.edges:
        ends = [_name(graph, graph.identities.get(end, end)) for end in (source, target)]
        if all(end in found for end in ends):
            found.add_edge(*ends, relation, type=relation, degree=degree)
    return found


def layered_graph(document: Document, segment: str | None) -> nx.MultiDiGraph:
    """Each object as it was given, with its `layer`. Edges are relations, and mappings."""
    found = nx.MultiDiGraph(uri=document.uri, kind=document.kind, segment=segment)
    chosen = {unit.id for unit in document.units if segment in (None, unit.segment)}
    pairs = [
        ((each.source.unit, source), (each.target.unit, target))
        for each in document.mappings
        if each.source.unit in chosen or each.target.unit in chosen
        for source in each.source.objects
        for target in each.target.objects
    ]
    reached = {end for pair in pairs for end in pair}
    for unit in document.units:
        for each in unit.objects:
            if (unit.id in chosen or (unit.id, each.id) in reached) and not each.doubtful:
                about = _attributes(each) | {"layer": unit.layer, "segment": unit.segment}
                found.add_node((unit.id, each.id), **about)
        for relation in unit.relations:
            for source in relation.sources:
                for target in relation.targets:
                    if all(end in found for end in ((unit.id, source), (unit.id, target))):
                        about = {"type": relation.type, "degree": relation.degree}
                        found.add_edge((unit.id, source), (unit.id, target), relation.type, **about)
    for pair in pairs:
        if all(end in found for end in pair):
            found.add_edge(*pair, "", mapping=True)
    return found


def _name(graph: Graph, node: int) -> tuple[str, str]:
    first = graph.members(node)[0]
    return graph.document.units[graph.units[first]].id, graph.objects[first].id


def _attributes(each: Object) -> dict[str, Any]:
    return {k: v for k, v in asdict(each).items() if v is not None and k != "doubtful"}
