"""From words to lines."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from mddb.perception.layout import cues
from mddb.perception.layout.geometry import Boxes, hull
from mddb.perception.layout.sheet import Line


def lines_of(words: Sequence[Line], rules: Boxes) -> list[Line]:
    """Join words that follow each other on a baseline, unless a gap or a rule parts them."""
    walls = rules[rules[:, 3] - rules[:, 1] > np.maximum(6, rules[:, 2] - rules[:, 0])]
    groups: list[list[Line]] = []
    for word in words:
        if groups and _follows(groups[-1], word, walls):
            groups[-1].append(word)
        else:
            groups.append([word])
    # Producers need not write a line in one piece, so pieces are also joined by place.
    lines: list[list[Line]] = []
    rows: dict[int, list[Line]] = {}
    for piece in sorted(map(merged, groups)):
        row = round((piece.y0 + piece.y1) / 8)
        for near in row, row - 1, row + 1:
            if near in rows and _follows(rows[near], piece, walls, 0.6):
                rows[near].append(piece)
                break
        else:
            rows[row] = [piece]
            lines.append(rows[row])
    return _justified(_with_initials([merged(line) for line in lines]))


def _with_initials(lines: list[Line]) -> list[Line]:
    """Give each dropped capital back to the word that it opens."""
    for letter in [line for line in lines if len(line.text) == 1 and line.text.isupper()]:
        beside = [
            line
            for line in lines
            if letter.size > 2.2 * line.size
            and abs(line.x0 - letter.x1) < 1.5 * line.size
            and letter.y0 < line.y1 < letter.y1
        ]
        if len(beside) > 1:
            first = min(beside, key=lambda line: line.y0)
            whole = first._replace(x0=letter.x0, text=letter.text + first.text)
            lines = [whole if line is first else line for line in lines if line is not letter]
    return lines


def _justified(lines: list[Line]) -> list[Line]:
    """Join the pieces of a loose line, which together have the margins of a neighbour."""
    lines = sorted(lines, key=lambda line: line.y1)
    feet = [line.y1 for line in lines]
    gone: set[int] = set()
    models = [line for line in lines if line.ems > 10]
    while models:
        model = models.pop()
        size = model.size
        widest = (5 if model.text else 2.2) * size
        for near, far in (0.9, 2.0), (-2.0, -0.9):
            span = range(bisect(feet, model.y1 + near * size), bisect(feet, model.y1 + far * size))
            row = [at for at in span if lines[at].x0 < model.x1 and lines[at].x1 > model.x0]
            row = sorted(set(row) - gone, key=lines.__getitem__)
            pieces = [lines[at] for at in row]
            if (
                len(row) > 1
                and abs(pieces[0].x0 - model.x0) < 2.1 * size
                and abs(pieces[-1].x1 - model.x1) < 0.25 * size
                and all(0 < b.x0 - a.x1 < widest for a, b in pairwise(pieces))
                and not any(cues.NUMBERS.fullmatch(each.text) for each in pieces[1:])
            ):
                lines[row[0]] = merged(pieces)
                gone.update(row[1:])
                models.append(lines[row[0]])
    return [line for at, line in enumerate(lines) if at not in gone]


def _follows(line: list[Line], word: Line, walls: Boxes, reach: float = 0.95) -> bool:
    last = line[-1]
    size = max(last.size, word.size)
    height = min(last.y1 - last.y0, word.y1 - word.y0)
    if min(last.y1, word.y1) - max(last.y0, word.y0) < 0.35 * height:
        return False
    if size > 2.2 * min(last.size, word.size):
        return False
    gap = max(word.x0 - last.x1, last.x0 - word.x1)
    if gap < 0.45 * size:
        return True
    if gap > 0.55 * size and all(cues.NUMBERS.fullmatch(each.text) for each in (last, word)):
        return False
    if len(line) == 1 and word.x0 > last.x0:
        if cues.is_marker(last.text) and not cues.is_marker(word.text):
            reach = 3.5
        elif word.text[:1].isalpha() and cues.SECTION.fullmatch(last.text):
            reach = 3.0 if last.bold and word.bold else 1.6
    elif len(line) < 4 and cues.CAPTION.fullmatch(" ".join(each.text for each in line)):
        reach = 3.5
    if gap > reach * size:
        return False
    middle = (word.y0 + word.y1) / 2
    between = (walls[:, 2] > min(last.x1, word.x1)) & (walls[:, 0] < max(last.x0, word.x0))
    return not (between & (walls[:, 1] < middle) & (walls[:, 3] > middle)).any()


def merged(parts: Sequence[Line]) -> Line:
    """One line out of several, with the font size that most of their text has."""
    if len(parts) == 1:
        return parts[0]
    weights = [len(part.text) or part.ems for part in parts]
    total = sum(weights)
    left = total / 2
    for size, weight in sorted(zip((part.size for part in parts), weights, strict=True)):
        if (left := left - weight) < 0:
            typical = size
            break
    looks = [
        sum(weight * value for weight, value in zip(weights, values, strict=True)) / total
        if any(values)
        else 0.0
        for values in zip(*(part[6:] for part in parts), strict=True)
    ]
    text = " ".join(part.text for part in parts if part.text)
    return Line(*hull(part[:4] for part in parts), text, typical, *looks)
