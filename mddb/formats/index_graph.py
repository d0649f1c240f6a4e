"""Each segment's index graph in the notation of Zrigui et al., one basic graph a line."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

from mddb.formats.conceptual import conceptual
from mddb.model.document import Box, Document, Object, Segment
from mddb.model.facets import COLORS, TEXTURES, facet_word
from mddb.model.graph import graph_of
from mddb.model.lattice import Directed, Lattices
from mddb.model.presence import Piece, presence
from mddb.model.vocabulary import NEAR, Vocabulary, key

name = "index-graph"
suffix = ".txt"

_COLORS = dict(
    zip(COLORS, ["r", "w", "b", "g", "c", "gn", "y", "p", "bk", "s", "o", "br", "pk"], strict=True)
)
_TEXTURES = dict(
    zip(TEXTURES, ["B", "C", "D", "I", "L", "M", "N", "S", "Sp", "U", "W"], strict=True)
)
_SPATIAL = {
    "covers": "c", "part_of": "p", "touches": "t", "disconnected": "d", "right_of": "r",
    "left_of": "l", "above": "a", "below": "b", "near": "n", "far": "f",
}  # fmt: skip
_GRID = 2**24
"""Queries compare boxes in whole steps of this many a side, and so must this."""

Pair = tuple[int, int]


def write(output: BinaryIO, vocabulary: Vocabulary, documents: Iterable[Document]) -> int:
    """Write the segments that show any object, and say how many documents they are of."""
    lattices, count = Lattices(vocabulary), 0
    for document in documents:
        if lines := "".join(f"{line}\n" for line in _document(document, lattices)):
            output.write(lines.encode())
            count += 1
    return count


def _document(document: Document, lattices: Lattices) -> Iterator[str]:
    things, links = conceptual(document)
    joined = graph_of(document, speech=()).joined
    first_joined = sum(len(unit.objects) for unit in document.units)
    heard = {*lattices.types.subtypes("Speech"), *lattices.types.subtypes("Voice")}
    shown: dict[str, list[int]] = {}
    pieces: dict[int, Sequence[Piece]] = {}
    for node, (each, segment, unit) in things.items():
        whole = joined[node - first_joined].presence if node >= first_joined else None
        pieces[node] = [x for x in (whole or presence(each, segment)).pieces if x.box]
        if (pieces[node] or unit.layer == "semantic") and key(each.type) not in heard:
            shown.setdefault(segment.id, []).append(node)

    implying = {word: lattices.relations.implying(word) for word in _SPATIAL}
    stored: dict[Pair, set[str]] = {}
    others: dict[int, list[tuple[str, int]]] = {}
    for kind, source, target, _ in links:
        for pair, backwards in ((source, target), False), ((target, source), True):
            words = {word for word in _SPATIAL if Directed(key(kind), backwards) in implying[word]}
            stored.setdefault(pair, set()).update(words)
        if key(kind) not in map(key, _SPATIAL):
            others.setdefault(source, []).append((kind, target))

    near = (lattices.vocabulary.near or NEAR) * _GRID
    order = {each.id: position for position, each in enumerate(document.segments)}
    for _, nodes in sorted(shown.items(), key=lambda each: order.get(each[0], -1)):
        io = {node: f"[Io{number}]" for number, node in enumerate(nodes, 1)}
        yield _heading(document, things[nodes[0]].segment)
        for node in nodes:
            yield from (f"{io[node]}->{each}" for each in _facets(things[node].object))
            for kind, target in others.get(node, ()):
                if target in io:
                    yield f"{io[node]}->({_word(kind)})->{io[target]}"
        for a, b in itertools.permutations(nodes, 2):
            found = dict.fromkeys(
                _spatial(*boxes, near) for boxes in _together(pieces[a], pieces[b])
            )
            for computed in found or [frozenset()]:
                if holding := computed | stored.get((a, b), set()):
                    concept = _concept(_SPATIAL, dict.fromkeys(holding, 1))
                    yield f"{io[a]}<-(agent_1)<-{concept}->(agent_2)->{io[b]}"
        yield ""


def _heading(document: Document, segment: Segment) -> str:
    place = {"uri": document.uri, "segment": segment.id or None}
    times = {"start": segment.start, "end": segment.end, "page": segment.page}
    given = {name: value for name, value in (place | times).items() if value is not None}
    return f"# {json.dumps(given, ensure_ascii=False)}"


def _facets(each: Object) -> Iterator[str]:
    referent = f": {json.dumps(each.name, ensure_ascii=False)}" if each.name else ""
    yield f"(vsc)->[{_word(each.type)}{referent}]"
    if each.colors is not None:
        shares = dict.fromkeys(COLORS, 0.0)
        for word, share in each.colors.items():
            shares[facet_word(word)] += share
        yield f"(has_color)->{_concept(_COLORS, shares)}"
    if each.textures is not None:
        yield f"(has_tx)->{_concept(_TEXTURES, dict.fromkeys(map(facet_word, each.textures), 1))}"


def _word(text: str) -> str:
    """A name, quoted if it could be read as notation."""
    return text if text.isidentifier() else json.dumps(text, ensure_ascii=False)


def _concept(letters: dict[str, str], values: dict[str, float]) -> str:
    listed = ", ".join(f"{letter}:{values.get(word, 0):g}" for word, letter in letters.items())
    return f"[<{listed}>]"


def _together(these: Sequence[Piece], those: Sequence[Piece]) -> Iterator[tuple[Box, Box]]:
    """Two objects' boxes at each time that both are seen."""
    i = j = 0
    while i < len(these) and j < len(those):
        a, b = these[i], those[j]
        if a.box and b.box and a.start < b.end and b.start < a.end:
            yield a.box, b.box
        i, j = (i + 1, j) if a.end <= b.end else (i, j + 1)


def _spatial(first: Box, second: Box, near: float) -> frozenset[str]:
    """The relations from one box to another, as querylang/predicates.py has them in SQL."""
    (ax0, ay0, ax1, ay1, ax, ay), (bx0, by0, bx1, by1, bx, by) = (
        [round(side * _GRID) for side in (x0, y0, x1, y1, (x0 + x1) / 2, (y0 + y1) / 2)]
        for x0, y0, x1, y1 in (first, second)
    )
    inside = bx0 <= ax0 and by0 <= ay0 and ax1 <= bx1 and ay1 <= by1
    around = ax0 <= bx0 and ay0 <= by0 and bx1 <= ax1 and by1 <= ay1
    gap = max(ax0 - bx1, bx0 - ax1, ay0 - by1, by0 - ay1)
    is_near = math.dist((ax, ay), (bx, by)) < near
    holds = {
        "covers": gap < 0 and ay1 > by1,
        "part_of": inside,
        "touches": gap <= 0 and not inside and not around,
        "disconnected": gap > 0,
        "right_of": ax > bx,
        "left_of": ax < bx,
        "above": ay < by,
        "below": ay > by,
        "near": is_near,
        "far": not is_near,
    }
    return frozenset(word for word, held in holds.items() if held)
