"""Changing a node that a query matched, through the stored objects that make it up."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from mddb.database.targets import Hit
from mddb.errors import QueryError
from mddb.model.document import Object
from mddb.model.editing import Editor
from mddb.model.graph import WHOLE, Graph
from mddb.model.vocabulary import key

_OF_MEANING = ("type", "name", "confidence")


def placed(
    editor: Editor, graph: Graph, hit: Hit, objects: dict[str, Object]
) -> tuple[dict[str, str], str]:
    """Put new objects, and the hit's own, in the user's unit. Give their ids there, and its."""
    firsts = {name: graph.members(node)[0] for name, node in hit.nodes.items()}
    homes = {graph.document.units[graph.units[at]].segment for at in firsts.values()}
    segment = hit.segment
    if homes and not graph.presences:
        if len(homes) > 1:
            raise QueryError("objects in different pictures or pages cannot be related")
        (segment,) = homes
    elif segment is None and len(editor.segments) == 1 and not _is_annotated_whole(graph):
        (segment,) = editor.segments  # Or a photo would be two places.
    unit, around = (
        editor.own_unit(segment),
        editor.segments.get(segment or "", graph.segments[WHOLE]),
    )
    is_narrower = (hit.start, hit.end) != (around.start, around.end)
    ids = {name: editor.stand_in(unit, *address_of(graph, at)) for name, at in firsts.items()}
    for name, each in objects.items():
        if is_narrower and each.start is None and each.end is None:
            each = replace(each, start=hit.start, end=hit.end)
        ids[name] = editor.add(unit, each)
    return ids, unit


def _is_annotated_whole(graph: Graph) -> bool:
    return any(u.segment is None and u.layer == "semantic" for u in graph.document.units)


def aimed_at(graph: Graph, found: list[Hit]) -> Iterator[tuple[str, int]]:
    """Each variable with its node. Beyond a segment, that is its node in every segment."""
    first = len(graph.objects)
    nodes: dict[int, list[int]] = defaultdict(list)
    for number, each in enumerate(graph.joined, first):
        nodes[each.identity].append(number)
    for hit in found:
        for variable, node in hit.nodes.items():
            is_wide = hit.segment is None and node >= first
            for each_node in nodes[graph.joined[node - first].identity] if is_wide else (node,):
                yield variable, each_node


def delete_nodes(editor: Editor, graph: Graph, found: list[Hit]) -> Iterator[object]:
    """Deleting a face in one shot spares the voice of that name, which other shots still have."""
    doomed, first = dict.fromkeys(node for _, node in aimed_at(graph, found)), len(graph.objects)
    elsewhere = {
        at for n, each in enumerate(graph.joined, first) if n not in doomed for at in each.members
    }
    for node in doomed:
        members = graph.members(node)
        segment = graph.joined[node - first].segment if node >= first else None
        own = [at for at in members if graph.homes[graph.units[at]] == segment]
        for at in members:
            if at in own or not own or at not in elsewhere:
                editor.delete(*address_of(graph, at))
        yield graph.identities.get(members[0], node)


def shared_out(
    graph: Graph, node: int, changes: dict[str, Any]
) -> dict[tuple[str, str], dict[str, Any]]:
    """Which of the objects that make up a node each change goes to."""
    members = graph.members(node)
    semantic = [at for at in members if graph.document.units[graph.units[at]].layer == "semantic"]
    if changes.get("name") and "type" not in changes and key(graph.object(node).type) == "voice":
        changes = changes | {"type": "Person"}
    if "box" in changes:
        changes = {"track": None} | changes
    if "text" in changes:
        changes = changes | {"words": None}
    shares: dict[tuple[str, str], dict[str, Any]] = {}
    for field, value in changes.items():
        having = [at for at in members if _has(graph.objects[at], field)]
        if field in ("start", "end"):
            having = list(members)
        elif field in _OF_MEANING:
            having = semantic or list(members)
        for at in having or members[:1]:
            shares.setdefault(address_of(graph, at), {})[field] = value
    return shares


def _has(each: Object, field: str) -> bool:
    return bool(each.box or each.track) if field in ("box", "track") else bool(getattr(each, field))


def address_of(graph: Graph, at: int) -> tuple[str, str]:
    return graph.document.units[graph.units[at]].id, graph.objects[at].id
