"""The JSON API. docs/page.md describes each answer."""

from __future__ import annotations

import io
import itertools
import re
import time
from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any, Literal
from urllib.parse import urlencode

import msgspec
from msgspec import Meta, Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

import mddb
from mddb.shell.examples import EXAMPLES
from mddb.shell.web.box import reading_query
from mddb.shell.web.exchange import Place, as_json, database, parameters

if TYPE_CHECKING:
    import networkx as nx

MOST_NODES = 2000
_ALIKE = 200


class _Search(Struct, frozen=True):
    q: str
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=1, le=500)] = 24
    thumbnails: bool = False
    format: Literal["csv", "json", "jsonl", "parquet"] = "csv"


def overview(request: Request) -> Response:
    db = database(request)
    types = [
        dict(row) | {"query": f"SELECT [{mddb.name_text(row.type)}]"}
        for row in db.execute("SHOW TYPES")
    ]
    held = {each["type"] for each in types if each["objects"]}
    patterns = {query: set(re.findall(r"\[(\w+)", query)) for query in EXAMPLES.values()}
    examples = [
        {"about": about, "query": query}
        for about, query in EXAMPLES.items()
        if patterns[query] and patterns[query] <= held
    ]
    counts = {row[0]: row[1] for row in db.execute("SHOW COUNTS")}
    name = db.path.name if db.path else "memory"
    return as_json({"name": name, "counts": counts, "types": types, "examples": examples})


def _may_add(db: mddb.Database, query: str, keyword: str) -> bool:
    is_select = query.upper().startswith("SELECT")
    return is_select and keyword in (each.text for each in db.complete(f"{query} {keyword}"))


def search(request: Request) -> Response:
    db, given, began = database(request), parameters(request, _Search), time.perf_counter()
    query, unknown = reading_query(db, given.q)
    if is_paged := _may_add(db, query, "LIMIT"):
        try:
            result = db.execute(f"{query} LIMIT {given.limit + 1} OFFSET {given.offset}")
        except mddb.QueryError as error:
            error.text = query
            raise
    else:
        result = db.execute(query)
    start = 0 if is_paged else given.offset
    stop = start + given.limit
    more = result.rowcount > stop
    chosen = result.rows[start:stop]
    try:
        moments = [_described(each, given.thumbnails) for each in result.moments(start, stop)]
    except mddb.MddbError:  # Such as rows of counts, which lie nowhere.
        moments = None
    answer = {
        "query": query,
        "unknown": unknown,
        "notices": result.notices,
        "columns": result.columns,
        "rows": [tuple(row) for row in chosen],
        "cells": [list(map(mddb.shown, result.columns, row)) for row in chosen],
        "moments": moments,
        "more": more,
        "seconds": round(time.perf_counter() - began, 3),
    }
    return as_json(answer)


def _described(moment: mddb.Moment, thumbnail: bool) -> dict[str, Any]:
    names = "uri", "kind", "segment", "start", "end", "page", "time", "keyframe"
    marks = [each._asdict() for each in moment.marks]
    found = {name: getattr(moment, name) for name in names} | {"marks": marks, "link": link(moment)}
    return found | {"thumbnail": moment.stored_thumbnail()} if thumbnail else found


def link(moment: mddb.Moment) -> str:
    """What follows `#` in the address that opens a moment."""
    place = {name: getattr(moment, name) for name in ("uri", "segment", "start", "end")}
    pairs = [(name, value) for name, value in place.items() if value is not None]
    marks = [("mark", f"{each.color[1:]} {each.id}") for each in moment.marks]
    return urlencode(pairs + marks)


def count(request: Request) -> Response:
    db = database(request)
    query, _ = reading_query(db, parameters(request, _Search).q)
    if _may_add(db, query, "RETURN"):
        return as_json({"rows": db.execute(f"{query} RETURN count(*)").rows[0][0]})
    return as_json({"rows": db.execute(query).rowcount})


def rows(request: Request) -> Response:
    db, given, data = database(request), parameters(request, _Search), io.BytesIO()
    db.execute(reading_query(db, given.q)[0]).save(data, given.format)
    headers = {"Content-Disposition": f'attachment; filename="results.{given.format}"'}
    return Response(data.getvalue(), headers=headers, media_type="application/octet-stream")


def similar(request: Request) -> Response:
    """By its looks where they are stored, and otherwise by the things in it."""
    db, given = database(request), parameters(request, Place)
    graph, document = db.graph(given.uri, given.segment), db.get(given.uri)
    embedded = {x.segment for x in document.assets if x.kind == "embedding"} if document else ()
    if embedded and given.segment in (None, *embedded):
        example = given.uri if given.segment is None else f"{given.uri}#{given.segment}"
        looks = f"LOOKS LIKE FILE {mddb.string_text(example)} >= 0"
        return as_json({"query": f"SELECT * WHERE {looks} LIMIT {_ALIKE}"})
    seen = (x["type"] for _, x in graph.nodes(data=True) if "box" in x or "track" in x)
    nodes = [f"[{mddb.name_text(name)}]" for name, _ in Counter(seen).most_common(3)]
    if not nodes:
        raise HTTPException(404, "there is nothing to compare: ingest with the step embed")
    return as_json({"query": f"SELECT {'PARTIAL ' * (len(nodes) > 1)}{', '.join(nodes)}"})


def document(request: Request) -> Response:
    db, uri = database(request), parameters(request, Place).uri
    graph, found = db.graph(uri), db.get(uri)
    assert found
    said = sorted(
        (each["start"], node)
        for node, each in graph.nodes(data=True)
        if "text" in each and "start" in each and "track" not in each and "box" not in each
    )
    transcript = []
    for _, node in said:
        speakers = [a for a, _, kind in graph.in_edges(node, "type") if str(kind).lower() == "says"]
        speaker = _node(graph, speakers[0]) if speakers else None
        transcript.append(_node(graph, node) | {"speaker": speaker})
    pictured = {each.segment for each in found.assets if each.kind == "thumbnail"}
    segments = [msgspec.to_builtins(s) | {"pictured": s.id in pictured} for s in found.segments]
    about = {"uri": uri, "kind": found.kind, "properties": found.properties}
    return as_json(about | {"segments": segments, "transcript": transcript})


def segment(request: Request) -> Response:
    db, given = database(request), parameters(request, Place)
    graphs = {
        name: _listed(db.graph(given.uri, given.segment, layers=name == "layers"))
        for name in ("graph", "layers")
    }
    return as_json(graphs)


def _node(graph: nx.MultiDiGraph, node: tuple[str, str]) -> dict[str, Any]:
    return {"unit": node[0], **graph.nodes[node]}


def _listed(graph: nx.MultiDiGraph) -> dict[str, Any]:
    numbers = {node: at for at, node in enumerate(itertools.islice(graph, MOST_NODES))}
    edges = [
        {"from": numbers[source], "to": numbers[target], **about}
        for source, target, about in graph.edges(numbers, data=True)
        if target in numbers
    ]
    nodes = [_node(graph, each) for each in numbers]
    return {"nodes": nodes, "edges": edges, "omitted": len(graph) - len(nodes)}
