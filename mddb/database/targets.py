"""Finding what a statement that changes documents is aimed at."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from mddb.database.reading import Reader
from mddb.errors import QueryError, suggest
from mddb.querylang import bound as b
from mddb.querylang import syntax as s
from mddb.querylang.binding_patterns import text_of


class Hit(NamedTuple):
    """A place in a document, and the number in its graph of each variable's node."""

    segment: str | None
    start: float | None
    end: float | None
    nodes: dict[str, int]
    values: tuple[Any, ...] = ()


def variables_of(target: s.Target) -> set[str]:
    nodes = target.pattern.nodes if isinstance(target, s.Select) else ()
    return {node.variable.text for node in nodes if node.variable}


def hits(
    reader: Reader,
    target: s.Target,
    variables: Iterable[s.Variable],
    text: str,
    values: Sequence[s.Expression] = (),
) -> dict[str, list[Hit]]:
    """By uri, a hit for each row that the target gives with these variables and values."""
    wanted = {each.text: each for each in variables}
    known = variables_of(target)
    for name, variable in wanted.items():
        edges = target.pattern.edges if isinstance(target, s.Select) else ()
        if any(each.link.variable and each.link.variable.text == name for each in edges):
            hint = "DELETE [?a]->(relation)->[?b] removes it, and INSERT gives a new degree"
            raise QueryError(f"{name} stands for a relation, not an object", variable.span, hint)
        if name not in known:
            raise QueryError(f"unknown variable {name}", variable.span, suggest(name, known))
    if isinstance(target, s.Address):
        return _addressed(reader, target)
    binder = reader.binder()
    query = binder.bind(replace(target, items=(*target.items, *map(s.Item, values))), text)
    if query.grouped or query.gives_units:
        raise QueryError(
            "this SELECT cannot have SHRINK, PROJECT, DISTINCT or an aggregate", target.span
        )
    nodes = {node.variable: node for node in query.pattern.nodes}
    for name, variable in wanted.items():
        if nodes[name].stands_for is not None:
            raise QueryError(f"{name} stands for a place, not an object", variable.span)
    fields = [b.Field("text", "row", name) for name in ("uri", "segment", "start", "end")]
    fields.append(b.Field("integer", "doc", "first_key"))
    fields += [b.Field("integer", "node", "key", nodes[name].number) for name in wanted]
    items = (*(b.Item("", each) for each in fields), *query.items[len(query.items) - len(values) :])
    found: dict[str, list[Hit]] = {}
    rows = reader.rows(replace(query, items=items), binder.steps)
    for uri, segment, start, end, first, *rest in rows:
        keys, given = rest[: len(wanted)], tuple(rest[len(wanted) :])
        if None not in keys:
            numbers = {name: key - first for name, key in zip(wanted, keys, strict=True)}
            home = segment if query.scope in ("segment", "unit") else None
            found.setdefault(uri, []).append(Hit(home, start, end, numbers, given))
    return found


def _addressed(reader: Reader, address: s.Address) -> dict[str, list[Hit]]:
    uri = text_of(address.uri, "a uri")
    if (document := reader.library.get(uri)) is None:
        hint = "the uri of a file is its absolute path; SHOW DOCUMENTS lists them"
        raise QueryError(f'there is no document "{uri}"', address.uri.span, hint)
    names = [each.id for each in document.segments]
    segment = names[0] if len(names) == 1 else None
    if address.segment and (segment := text_of(address.segment, "a segment")) not in names:
        hint = suggest(address.segment.value, names)
        raise QueryError(f'"{uri}" has no segment "{segment}"', address.segment.span, hint)
    return {uri: [Hit(segment, None, None, {})]}
