"""From lines to paragraphs."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from statistics import median

import numpy as np

from mddb.model.document import Box
from mddb.perception.layout import cues
from mddb.perception.layout.geometry import Boxes, clusters, grown, hull, shared, stacked, within
from mddb.perception.layout.sheet import Line

Paragraph = list[Line]

PROSE = 15
"""The least width of a column of running text, in multiples of its font size."""


def paragraphs_of(lines: Sequence[Line], rules: Boxes) -> list[Paragraph]:
    """Chain each line to the one above it, while style and spacing stay the same."""
    lines = sorted(lines, key=lambda line: (line.y1, line.x0))
    above = _lines_above(lines, rules)
    gaps = defaultdict(list)
    for line, upper in zip(lines, above, strict=True):
        if upper >= 0 and lines[upper].ems > PROSE and are_alike(lines[upper], line):
            gaps[round(line.size)].append((line.y1 - lines[upper].y1) / line.size)
    leading = {
        size: sorted(each)[len(each) // 3] if len(each) > 2 else min(*each, 1.4)
        for size, each in gaps.items()
    }
    paragraphs: list[Paragraph] = []
    ending: dict[int, Paragraph] = {}
    for at, (line, upper) in enumerate(zip(lines, above, strict=True)):
        if upper in ending and _continues(ending[upper], line, leading.get(round(line.size), 1.3)):
            ending[at] = ending.pop(upper)
            ending[at].append(line)
        else:
            ending[at] = [line]
            paragraphs.append(ending[at])
    return paragraphs


def _lines_above(lines: Sequence[Line], rules: Boxes) -> list[int]:
    """For lines sorted from the top, the nearest one over each with no rule between, or -1."""
    feet = [line.y1 for line in lines]
    level = sorted(rules[rules[:, 2] - rules[:, 0] > 30][:, [1, 0, 2]].tolist())
    heights = [y for y, _, _ in level]
    found = []
    for x0, y0, x1, y1, _, size, *_ in lines:
        span = range(bisect_left(feet, y1 - 2.6 * size), bisect_left(feet, y1 - 0.55 * size))
        over = [at for at in span if lines[at].x0 < x1 and lines[at].x1 > x0]
        # Of the pieces of one row, the first. A superscript or a limit is no row.
        over = [at for at in over if lines[at].size > 0.75 * size or lines[at].ems > 3] or over
        at = next((at for at in over if feet[at] > feet[over[-1]] - 1), -1)
        if at >= 0 and level:
            between = level[bisect_right(heights, feet[at]) : bisect_left(heights, y0 + 1)]
            if any(left < x0 + 2 and right > lines[at].x1 + 2 for _, left, right in between):
                at = -1
        found.append(at)
    return found


def are_alike(a: Line, b: Line) -> bool:
    return abs(a.size - b.size) <= (0.23 if a.rough else 0.07) * max(a.size, b.size)


def _continues(paragraph: Paragraph, line: Line, leading: float) -> bool:
    last, size = paragraph[-1], line.size
    pitch = (line.y1 - last.y1) / size
    if line.rough and _runs_on(last, line) and pitch < 1.5 * max(leading, 1.2):
        return True
    if not are_alike(last, line) or pitch > max(leading, 1.1) * 1.15 + 0.1:
        return False
    right = max(line.x1, *(each.x1 for each in paragraph[-4:]))
    centred = abs(last.x0 + last.x1 - line.x0 - line.x1) < size and abs(last.x0 - line.x0) > size
    short = right - last.x1 > 2 * size and not centred
    ended = short or last.text.endswith((".", ":", "?", "!", ";", "。"))
    restyled = abs(last.bold - line.bold) > 0.7 or abs(last.colored - line.colored) > 0.9
    if line.rough and not line.text:
        restyled = restyled and (short or line.ems < 0.8 * last.ems)
    if restyled and (ended or not line.text[:1].islower()):
        return False
    if short and abs(last.italic - line.italic) > 0.9 and not line.text[:1].islower():
        return False
    shift = (line.x0 - last.x0) / size
    # A dash may also come first in a line in the midst of a sentence.
    midway = line.text[:1] in "-–—" and len(paragraph) > 1 and abs(shift) < 0.2
    if (cues.BULLET.match(line.text) and not midway) or cues.SOURCE.match(line.text):
        return False
    if cues.opens_item(line.text) and (ended or cues.opens_item(paragraph[0].text)):
        return False
    if short and cues.opens_caption(line.text):
        return False
    if centred:
        return len(paragraph) < 2 or abs(paragraph[-2].x0 - last.x0) > 0.2 * size
    if len(paragraph) > 1 and abs(shift) > 0.7:
        return not ended and abs(shift) < 6 and line.text[:1].islower()
    if len(paragraph) == 1 and cues.opens_caption(last.text) and line.text[:1].islower():
        return True  # Its later lines may hang under its title, however long its label is.
    if len(paragraph) == 1 and (abs(shift) > 7 or (shift > 0.7 and right - last.x1 > 6 * size)):
        return False
    # A line that stops far short of the margin, where the next word would have fitted.
    return not (line.ems > PROSE and right - last.x1 > max(9 * size, 0.35 * (right - last.x0)))


def _runs_on(last: Line, line: Line) -> bool:
    """Whether a sentence plainly goes on, which counts for more than a size measured from ink."""
    flush = (
        -0.5 * line.size < last.x0 - line.x0 < 4 * line.size and last.x1 > line.x1 - 3 * line.size
    )
    return flush and last.ems > 5 and last.text[-1:].isalpha() and line.text[:1].islower()


def listings(lines: Sequence[Line], rules: Boxes) -> list[Box]:
    """Program text in a font of fixed pitch, whose rows would otherwise pass for a table's."""
    if len(fixed := [line for line in lines if line.fixed > 0.9]) < 2:
        return []
    found = []
    for group in clusters(stacked(grown(e.box, 0, 0.8 * e.size) for e in fixed), 0):
        found.append(hull(fixed[at] for at in group.tolist()))
    # Comments and indented parts stand apart, but no other text comes between.
    others = stacked(line for line in lines if line.fixed <= 0.9 and line.ems > 3)
    joined: list[Box] = []
    for box in sorted(found, key=lambda box: box[1])[:200]:
        for at, other in enumerate(joined):
            joint = hull([box, other])
            apart = max(box[0] - other[2], other[0] - box[2], 3 * (box[1] - other[3]))
            if apart < 60 and not shared(others, grown(joint, 0, -2)).any():
                joined[at] = joint
                break
        else:
            joined.append(box)
    boxes = stacked(fixed)
    texts = ("".join(e.text for e in compress(fixed, within(boxes, box))) for box in joined)
    level = rules[rules[:, 2] - rules[:, 0] > 30]
    return [
        grown(box, 3, 2)
        for box, text in zip(joined, texts, strict=True)
        if box[3] - box[1] > 14
        and sum(map(text.count, "{}=;[]()_")) > 0.02 * len(text)
        # With rules between its rows, it is a column of a table.
        and np.count_nonzero(shared(level, grown(box, 0, -4))) < 2
    ]


def is_prose(paragraph: Paragraph) -> bool:
    """Whether it is running text, which no table or figure should take in."""
    if len(paragraph) == 1:
        return paragraph[0].ems > 2 * PROSE
    width = median([(line.x1 - line.x0) / line.size for line in paragraph[:-1]])
    return width > (PROSE if len(paragraph) > 2 else 1.3 * PROSE)


def is_flowing(paragraph: Paragraph) -> bool:
    """The same for a narrow column, whose sentences run on from line to line."""
    carried = sum(line.text[:1].islower() and line.ems > 4 for line in paragraph)
    return is_prose(paragraph) or carried > max(3, 0.6 * len(paragraph))


def is_mathematical(lines: Sequence[Line]) -> bool:
    """Whether they are mostly in a font for mathematics, or have operators and few words."""
    text = " ".join([line.text for line in lines])
    if sum([line.math * len(line.text) for line in lines]) > 0.3 * len(text):
        return True
    if not cues.OPERATOR.search(text):
        return bool(cues.EQUATION_NUMBER.match(text))
    return sum([len(e) for e in text.split() if len(e) > 3 and e.isalpha()]) < 0.4 * len(text)


def rows_of(lines: Sequence[Line]) -> list[list[Line]]:
    """The lines by row from the top, and in each row from the left."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.y0 + line.y1):
        if rows and line.y0 + line.y1 - rows[-1][0].y0 - rows[-1][0].y1 < line.size:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row) for row in rows]
