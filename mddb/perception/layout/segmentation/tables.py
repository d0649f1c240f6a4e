"""Finding tables: by a grid, by level rules alone, or by nothing but alignment."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import compress, pairwise
from statistics import median

import numpy as np

from mddb.model.document import Box
from mddb.perception.layout import cues
from mddb.perception.layout.geometry import (
    Boxes,
    area,
    clusters,
    grown,
    hull,
    runs,
    shared,
    stacked,
    within,
)
from mddb.perception.layout.segmentation.paragraphs import (
    PROSE,
    Paragraph,
    is_flowing,
    is_mathematical,
    is_prose,
    rows_of,
)
from mddb.perception.layout.sheet import Line


def drawn(paragraphs: Sequence[Paragraph], rules: Boxes, panels: Boxes) -> list[Box]:
    """Tables that have rules or shading. Both may mark parts of one table."""
    if len(rules) + len(panels) < 2:
        return []
    lines = [line for paragraph in paragraphs for line in paragraph]
    grids = stacked(_gridded(lines, rules, panels))
    bands = [box for box in _ruled(paragraphs, rules, panels) if not _surrounds(box, grids)]
    if not len(found := np.vstack([grids, stacked(bands)])):
        return []
    loose = [line for each in paragraphs if not is_prose(each) for line in each]
    found = stacked(_extended(hull(found[group]), loose) for group in clusters(found, 0))
    return [hull(found[group]) for group in clusters(found, 0)]


def _surrounds(band: Box, grids: Boxes) -> bool:
    """Whether rules are the page's, being wider than a grid, or those of grids that stand apart."""
    inside = grids[within(grids, band)]
    narrower = (inside[:, 0] > band[0] + 8) & (inside[:, 2] < band[2] - 8)
    return bool(narrower.any()) or len(runs(inside[:, 1::2].tolist(), 22)) > 1


def _extended(box: Box, lines: Sequence[Line]) -> Box:
    """The box with the rows of cells that adjoin it, such as a header over the first rule."""
    rows = rows_of([line for line in lines if box[0] - 4 < line.x0 and line.x1 < box[2] + 4])
    over = [row for row in reversed(rows) if row[0].y0 < box[1]]
    for side in over, [row for row in rows if row[0].y1 > box[3]]:
        for row in side:
            around = hull(row)
            near = max(around[1] - box[3], box[1] - around[3]) < row[0].size
            if not near or len(row) < 2 or any(map(_is_aside, row)) or row[-1].ems > 1.5 * PROSE:
                break
            box = hull([box, around])
    return box


def _gridded(lines: Sequence[Line], rules: Boxes, panels: Boxes) -> list[Box]:
    """Tables whose cells are outlined or shaded."""
    marks = np.vstack([rules, panels])
    boxes = stacked(lines)
    found = []
    for group in clusters(marks, 2):
        if len(group) < 3:
            continue
        box = hull(marks[group])
        inside = [lines[at] for at in np.flatnonzero(within(boxes, box)).tolist()]
        own = marks[group]
        wide, tall = own[:, 2] - own[:, 0] > 12, own[:, 3] - own[:, 1] > 6
        walls, floors = _edges(own[tall], 0, box), _edges(own[wide], 1, box)
        if not inside or not floors or not _is_grid(inside, walls, floors, box):
            continue
        # A frame may hold a title and notes as well as the table.
        if walls:
            inner = own[tall & (own[:, 2] > box[0] + 5) & (own[:, 2] < box[2] - 5)]
            top, bottom = hull(inner)[1::2] if len(inner) else box[1::2]
            asides = [line for line in inside if _is_aside(line)]
            box = (
                box[0],
                top if any(line.y1 < top + 2 for line in asides) else box[1],
                box[2],
                bottom if any(line.y0 > bottom - 2 for line in asides) else box[3],
            )
        found.append(box)
    return found


def _edges(marks: Boxes, axis: int, box: Box) -> list[float]:
    """The places along an axis, strictly inside the box, where marks begin or end."""
    places = np.unique(marks[:, [axis, axis + 2]].round())
    places = places[(places > box[axis] + 7) & (places < box[axis + 2] - 7)]
    return [start for start, _ in runs(((each, each) for each in places.tolist()), 4)]


def _is_grid(lines: Sequence[Line], walls: list[float], floors: list[float], box: Box) -> bool:
    if len(lines) < 7 and any(map(_is_aside, lines)):
        return False
    if not walls:
        return len(floors) > 1 and _is_tabular(lines, 2) and not _is_other(lines)
    columns = np.searchsorted(walls, [(line.x0 + line.x1) / 2 for line in lines])
    rows = np.searchsorted(floors, [(line.y0 + line.y1) / 2 for line in lines])
    cells = set(zip(rows.tolist(), columns.tolist(), strict=True))
    filled = np.bincount([row for row, _ in cells])
    if sum(area(line.box) for line in lines) < 0.015 * area(box):
        return False
    return bool((filled > 1).sum() > 1 or (filled.max() > 1 and len(floors) > 1))


def _is_aside(line: Line) -> bool:
    return cues.opens_caption(line.text) or bool(cues.SOURCE.match(line.text))


def _is_tabular(lines: Sequence[Line], least: int) -> bool:
    """Whether at least so many rows have several cells, parted by common channels of white."""
    rows = rows_of(lines)
    split = [row for row in rows if len(row) > 1]
    if len(split) < max(least, 0.25 * len(rows)):
        return False
    cells = [line for row in split for line in row]
    if sum(line.ems > PROSE for line in cells) > 0.6 * len(cells):
        return False
    # Headers span columns, so the channels are sought in the body.
    body = split[len(split) // 3 :]
    return len(runs(((line.x0, line.x1) for row in body for line in row), 2)) > 1


def _ruled(paragraphs: Sequence[Paragraph], rules: Boxes, panels: Boxes) -> list[Box]:
    """Tables that lie between level rules of one length."""
    lines = [line for paragraph in paragraphs for line in paragraph]
    prose = np.array([is_prose(paragraph) for paragraph in paragraphs for _ in paragraph], bool)
    boxes = stacked(lines)
    edges = np.vstack([rules, panels[:, [0, 1, 2, 1]], panels[:, [0, 3, 2, 3]]])
    edges = edges[(edges[:, 3] - edges[:, 1] < 4) & (edges[:, 2] - edges[:, 0] > 4)]
    stacks: list[list[Box]] = []
    for rule in sorted((hull(edges[group]) for group in clusters(edges, 1)), key=lambda b: b[1]):
        if rule[2] - rule[0] > 70:
            alike = (s for s in stacks if abs(s[0][0] - rule[0]) + abs(s[0][2] - rule[2]) < 10)
            if stack := next(alike, None):
                stack.append(rule)
            else:
                stacks.append([rule])
    found = []
    for stack in stacks:
        tables: list[list[tuple[Box, list[Line]]]] = [[]]
        for upper, lower in pairwise(stack):
            band = hull([upper, lower])
            chosen = np.flatnonzero(within(boxes, grown(band, 3, 0)))
            inside = [lines[at] for at in chosen]
            if _is_band(inside, int(prose[chosen].sum()), band):
                tables[-1].append((band, inside))
            else:
                tables.append([])
        for bands in tables:
            inside = [line for _, each in bands for line in each]
            if _is_tabular(inside, 2 if len(bands) > 1 else 3) and not _is_other(inside):
                found.append(hull(band for band, _ in bands))
    return found


def _is_band(lines: Sequence[Line], prose: int, band: Box) -> bool:
    """Whether what lies between two rules could be rows of a table."""
    if not lines:
        return band[3] - band[1] < 25
    if any(map(_is_aside, lines)):
        return False
    covered = runs([(band[1], band[1]), (band[3], band[3]), *((e.y0, e.y1) for e in lines)])
    if any(b[0] - a[1] > 45 for a, b in pairwise(covered)):
        return False
    if len(lines) == 1:
        return not prose
    columns = runs(((line.x0, line.x1) for line in lines), 2)
    if len(columns) > 1 and len(lines) < 25:
        return prose < len(lines)
    return prose <= 0.3 * len(lines) and (len(lines) < 4 or _is_tabular(lines, 1))


def aligned(paragraphs: Sequence[Paragraph]) -> list[Box]:
    """Tables without rules: three or more close rows of short cells in common columns."""
    flowing = list(map(is_flowing, paragraphs))
    barriers = stacked(map(hull, compress(paragraphs, flowing)))
    loose = [
        line for each, flows in zip(paragraphs, flowing, strict=True) if not flows for line in each
    ]
    strips = []
    for row in rows_of([line for line in loose if not _is_aside(line)]):
        for left, right in pairwise(row):
            strip = hull([left.box, right.box])
            if min(left.ems, right.ems) < PROSE and not _crosses(barriers, strip, left.size):
                strips.append(grown(strip, 0, 0.9 * left.size))
    reaches, boxes = stacked(strips), stacked(loose)
    found = []
    for group in clusters(reaches, 0):
        inside = [loose[at] for at in np.flatnonzero(within(boxes, hull(reaches[group])))]
        split = [row for row in rows_of(inside) if len(row) > 1]
        wide = sum(len(row) > 2 for row in split)
        sizes = [line.size for line in inside]
        if not inside or max(sizes) > 1.6 * median(sizes):
            continue
        if not _is_tabular(inside, 3 if wide > 1 else 4) or _is_other(inside):
            continue
        cells = [line for row in split for line in row]
        if len(cells) < 3.5 * len(split) and _spans_columns(barriers, hull(cells)):
            continue
        if wide > 1 or sum(line.ems < 0.6 * PROSE for line in cells) > 0.45 * len(cells):
            found.append(hull(cells))
    return found


def _spans_columns(barriers: Boxes, box: Box) -> bool:
    """Whether a box reaches across the gutter between two columns of running text."""
    near = barriers[shared(barriers, grown(box, 0, 60)) > 0]
    return len(runs(near[:, ::2].tolist())) > 1


def contents(paragraphs: Sequence[Paragraph]) -> list[Box]:
    """A table of contents, which is a list: titles with rising page numbers on a right margin."""
    lines = [line for each in paragraphs for line in each]
    folios = [line for line in lines if line.text[-1:].isdecimal() and cues.ENTRY.search(line.text)]
    margins = runs(((line.x1, line.x1) for line in folios), 3) if len(folios) > 3 else []
    found = []
    for low, high in margins:
        column = sorted((e for e in folios if low <= e.x1 <= high), key=lambda line: line.y1)
        numbers = [int(re.split(r"\D", line.text)[-1]) for line in column]
        falls = sum(b < a for a, b in pairwise(numbers))
        if len(column) < 4 or falls > 0.1 * len(column) or len(set(numbers)) < 3:
            continue
        top, bottom = column[0].y0, column[-1].y1
        beside = [e for e in lines if top - 1 < e.y1 - e.size / 2 < bottom and e.x0 < high]
        led = sum(bool(cues.LEADER.search(line.text)) for line in beside) > 0.4 * len(column)
        titled = any(cues.CONTENTS.fullmatch(line.text) for line in lines if line.y1 < top + 1)
        if (led or titled) and len(beside) < 5 * len(column):
            found.append(hull(beside))
    return found


def _crosses(barriers: Boxes, strip: Box, size: float) -> bool:
    """Whether a strip reaches into a column of running text, at its own height or near it."""
    near = barriers[(barriers[:, 1] < strip[3]) & (barriers[:, 3] > strip[1])]
    return bool(((near[:, 0] < strip[2] - size) & (near[:, 2] > strip[0] + size)).any())


def _is_other(lines: Sequence[Line]) -> bool:
    """Code, formulas, contents, indexes, references, notes and addresses line up as tables do."""
    text = " ".join(line.text for line in lines)
    if len(cues.CODE.findall(text)) > 0.05 * len(text):
        return True
    if sum(bool(cues.INDEXED.search(line.text)) for line in lines) > 0.5 * len(lines):
        return True
    cited = sum(bool(cues.CITATION.match(line.text)) for line in lines)
    numbers = sum(bool(cues.NUMBERS.fullmatch(line.text)) for line in lines)
    if 0 < cited < 0.5 * len(rows_of(lines)) and numbers < 0.25 * len(lines):
        return True
    if sum(line.fixed for line in lines) > 0.5 * len(lines) and "(" in text:
        return True
    if sum(is_mathematical([line]) for line in lines) > 0.45 * len(lines):
        return True
    if sum(bool(cues.INSTITUTION.search(line.text.lower())) for line in lines) > 0.3 * len(lines):
        return True
    split = [row for row in rows_of(lines) if len(row) > 1]
    if sum(len(row) == 2 and row[0].ems < 1.8 for row in split) > 0.8 * len(split):
        return sum(row[1].ems > 8 for row in split) > 0.5 * len(split)
    folios = [int(row[-1].text) for row in split if len(row) < 4 and row[-1].text.isdecimal()]
    titled = sum(row[-2].ems > 5 for row in split) > 0.6 * len(split)
    return titled and len(folios) > max(4, 0.7 * len(split)) and folios == sorted(folios)
