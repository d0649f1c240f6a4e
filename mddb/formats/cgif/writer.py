"""Writing CGIF, with boxes, times and properties in comments."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import msgspec

from mddb.formats.cgif.syntax import OURS, quoted
from mddb.formats.conceptual import Link, conceptual
from mddb.model.document import Document, Segment
from mddb.model.vocabulary import Vocabulary

name = "cgif"
suffix = ".cgif"


def write(output: BinaryIO, vocabulary: Vocabulary, documents: Iterable[Document]) -> int:
    """Write each document as a context that holds the conceptual graph of each segment."""
    if declared := msgspec.to_builtins(Vocabulary(vocabulary.types, vocabulary.relations)):
        output.write(f"{_comment(declared)}\n".encode())
    count = 0
    for document in documents:
        output.write("".join(f"{line}\n" for line in _lines(document)).encode())
        count += 1
    return count


def _comment(fields: dict[str, Any]) -> str:
    text = msgspec.json.encode(fields).decode().replace("*/", "*\\/")
    return f"/*{OURS}{text}*/ " if fields else ""


def _lines(document: Document) -> Iterator[str]:
    things, links = conceptual(document)
    nodes: dict[str, dict[int, None]] = defaultdict(dict)
    edges: dict[str, list[Link]] = defaultdict(list)
    for node, thing in things.items():
        nodes[thing.segment.id][node] = None
    for link in links:
        home = things[link.source].segment.id
        edges[home].append(link)
        nodes[home][link.target] = None

    def graph(segment: Segment, indent: str) -> Iterator[str]:
        ids: set[str] = set()
        for node in nodes[segment.id]:
            each, place, _ = things[node]
            fields = msgspec.to_builtins(each)
            implied = ["start", "end"] if (each.start, each.end) == (place.start, place.end) else []
            for field in ("type", "name", *implied):
                fields.pop(field, None)
            if each.id in ids:
                fields["id"] = f"{each.id} x{node}"
            ids.add(each.id)
            called = f" {quoted(each.name, always=True)}" if each.name else ""
            yield f"{indent}[{_comment(fields)}{quoted(each.type)}: *x{node}{called}]"
        for kind, source, target, degree in edges[segment.id]:
            comment = _comment({"degree": degree} if degree < 1 else {})
            yield f"{indent}({comment}{quoted(kind)} ?x{source} ?x{target})"

    about = _comment({"kind": document.kind, "properties": document.properties})
    yield f"[{about}Document: {quoted(document.uri, always=True)}"
    yield from graph(Segment(""), "  ")
    for segment in document.segments:
        fields = {"kind": segment.kind, **msgspec.to_builtins(segment)}
        yield f"  [{_comment(fields)}Segment: {quoted(segment.id, always=True)}"
        yield from graph(segment, "    ")
        yield "  ]"
    yield "]"
