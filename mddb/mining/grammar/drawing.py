"""An automaton as an SVG picture.

One symbol enters each state, so a state's box can name it and the edges need no labels. The boxes
stand in a column: edges that lead on pass to their right, and those that lead back to their left.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from html import escape
from itertools import pairwise

from mddb.mining.grammar.automaton import END, Grammar
from mddb.mining.grammar.prefixes import POSITIVE, Word

_HEIGHT, _PITCH, _LETTER, _MARGIN = 28, 52, 8, 16
_PLAIN, _TAKEN, _WRONG = "#6b7280", "#1d4ed8", "#dc2626"


def drawing(grammar: Grammar, word: Word | None = None) -> str:
    """The states that accepted words reach. A word's way is blue, and its departure red."""
    edges = grammar.usable()
    rows = {state: row for row, state in enumerate(_in_order(edges))}
    departure = None if word is None else grammar.departures([word])[0]
    way = [] if word is None else [0]
    for symbol in (word or ())[: departure.position if departure else None]:
        way.append(edges[way[-1]][symbol])
    taken = set(pairwise(way))
    labels = {at: f"q{at} {grammar.states[at].symbol if at else 'start'}" for at in rows}
    width = _LETTER * max(map(len, labels.values())) + 24
    spans = [rows[to] - rows[at] for at in rows for to in edges[at].values()]
    left = _MARGIN + _bulge(-min(spans, default=0))
    right = left + width + _bulge(max(spans, default=0)) + _MARGIN
    parts = []
    pairs = [(at, to) for at in rows for to in edges[at].values()]
    for at, to in sorted(pairs, key=taken.__contains__):
        color = _TAKEN if (at, to) in taken else _PLAIN
        parts.append(
            f'<path d="{_path(rows[at], rows[to], left, width)}" fill="none" stroke="{color}" '
            f'stroke-width="{1 + 0.6 * (color == _TAKEN)}" marker-end="url(#to{color[1:]})"/>'
        )
    for at, row in rows.items():
        color = _WRONG if departure and at == departure.state else _TAKEN if at in way else _PLAIN
        for inset in (0, 3) if grammar.states[at].end == POSITIVE else (0,):
            parts.append(
                f'<rect x="{left + inset}" y="{_top(row) + inset}" width="{width - 2 * inset}" '
                f'height="{_HEIGHT - 2 * inset}" rx="{8 - inset}" fill="white" stroke="{color}"/>'
            )
        parts.append(
            _text(left + 12, _top(row) + 18, labels[at], "black" if color == _PLAIN else color)
        )
    bottom = _top(len(rows)) - _PITCH + _HEIGHT + _MARGIN
    if departure:
        found, *expected = (
            "the end" if e == END else e for e in (departure.found, *departure.expected)
        )
        lines = [f"found {found} at {departure.position + 1}", f"expected {', '.join(expected)}"]
        y = _top(rows[departure.state]) + 10
        parts += [_text(right, y + 16 * at, line, _WRONG) for at, line in enumerate(lines)]
        right += _LETTER * max(map(len, lines)) + _MARGIN
    markers = "".join(
        f'<marker id="to{color[1:]}" markerUnits="userSpaceOnUse" markerWidth="9" markerHeight="8" '
        f'refX="8" refY="4" orient="auto"><path d="M0 0L9 4L0 8z" fill="{color}"/></marker>'
        for color in (_PLAIN, _TAKEN)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{right}" height="{bottom}" '
        f'viewBox="0 0 {right} {bottom}" font-family="monospace" font-size="13">'
        f'<defs>{markers}</defs><rect width="100%" height="100%" fill="white"/>'
        f"{''.join(parts)}</svg>"
    )


def _in_order(edges: Sequence[dict[str, int]]) -> list[int]:
    """Reverse postorder, in which only the edges that close a loop lead back."""
    done, seen, stack = [], {0}, [(0, iter(sorted(edges[0].values())))]
    while stack:
        if (to := next((each for each in stack[-1][1] if each not in seen), None)) is None:
            done.append(stack.pop()[0])
        else:
            seen.add(to)
            stack.append((to, iter(sorted(edges[to].values()))))
    return done[::-1]


def _top(row: int) -> int:
    return _MARGIN + row * _PITCH


def _bulge(rows: int) -> int:
    """How far from the boxes an edge swings to pass so many rows."""
    return 24 + round(18 * math.pow(abs(rows), 0.8))


def _path(source: int, target: int, left: int, width: int) -> str:
    if target == source + 1:
        return f"M{left + width // 2} {_top(source) + _HEIGHT}V{_top(target)}"
    side = 1 if target > source else -1
    x = left + width * (side > 0)
    start, end = (_top(row) + _HEIGHT // 2 + by * side for row, by in ((source, 6), (target, -6)))
    far, flare = x + side * _bulge(target - source) * 4 // 3, 12 * (target == source)
    return f"M{x} {start}C{far} {start - flare} {far} {end + flare} {x} {end}"


def _text(x: int, y: int, text: str, color: str) -> str:
    shown = "".join(each if each.isprintable() else " " for each in text)
    return f'<text x="{x}" y="{y}" fill="{color}">{escape(shown)}</text>'
