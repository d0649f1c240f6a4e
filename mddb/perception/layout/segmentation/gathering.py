"""Joining paragraphs that belong together: into a caption, a formula or a list."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from mddb.model.document import Box
from mddb.perception.layout import cues
from mddb.perception.layout.geometry import clusters, grown, hull, shared, stacked
from mddb.perception.layout.segmentation.paragraphs import Paragraph, are_alike, is_mathematical
from mddb.perception.layout.sheet import Line


def gathered(paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
    return _unbroken(_lists(_formulas(_captions(_unbroken(paragraphs)))))


def _unbroken(paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
    """Loosely justified lines fall into pieces, which lie within their paragraph's box."""
    order = sorted(paragraphs, key=lambda each: -sum(line.x1 - line.x0 for line in each))
    kept: list[Paragraph] = []
    boxes: list[Box] = []
    for paragraph in order:
        x0, y0, x1, y1 = box = hull(paragraph)
        least = 0.6 * paragraph[0].size
        for at, (left, top, right, bottom) in enumerate(boxes):
            if (
                bottom - y0 > least
                and y1 - top > least
                and min(right, x1) - max(left, x0) > 0.7 * (x1 - x0)
            ):
                kept[at] += paragraph
                boxes[at] = hull([box, boxes[at]])
                break
        else:
            boxes.append(box)
            kept.append(list(paragraph))
    return kept


def _captions(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """A bare "Table 2" takes the title that stands beside it or under it."""
    for label in [each for each in paragraphs if len(each) == 1]:
        name = label[0]
        if not cues.CAPTION.fullmatch(name.text):
            continue
        boxes = stacked(hull(each) for each in paragraphs)
        reach = name.x0, name.y0, name.x1 + 4 * name.size, name.y1 + 1.2 * name.size
        for at in np.flatnonzero(shared(boxes, reach) > 0).tolist():
            title = paragraphs[at]
            if len(title) < 6 and not cues.CAPTION.match(title[0].text):
                title.insert(
                    0, name._replace(y0=min(name.y0, title[0].y0), y1=min(name.y1, title[0].y1))
                )
                paragraphs = [each for each in paragraphs if each is not label]
                break
    return paragraphs


def _formulas(paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
    """Fractions, limits and matrices fall into many pieces, which lie close together."""
    kept, parts, sure = [], [], []
    for paragraph in paragraphs:
        maths = is_mathematical(paragraph) and not _is_item(paragraph[0])
        if maths or 0 < sum([len(line.text) for line in paragraph]) <= 5 * len(paragraph):
            parts.append(paragraph)
            sure.append(maths)
        else:
            kept.append(paragraph)
    if not any(sure):
        return list(paragraphs)
    reaches = [grown(hull(part), 1.2 * part[0].size, 0.15 * part[0].size) for part in parts]
    formulas: list[Paragraph] = []
    groups = [group.tolist() for group in clusters(stacked(reaches), 0)]
    for group in sorted(groups, key=lambda group: min(reaches[at][0] for at in group)):
        lines = [line for at in group for line in parts[at]]
        # An equation's number stands at the margin, and other parts a few quads apart.
        reach = math.inf if cues.EQUATION_NUMBER.match(lines[0].text) else 2.5
        if not any(sure[at] for at in group):
            kept += [parts[at] for at in group]
        elif beside := _beside(lines, formulas, reach):
            formulas[beside[-1]] += lines
        else:
            formulas.append(lines)
    for formula in formulas:
        # A tall formula within a sentence parts its line, which is put together again.
        beside = _beside(formula, kept, 0.9)
        whole = [line for at in beside for line in kept[at]] + formula
        kept = [each for at, each in enumerate(kept) if at not in beside] + [whole]
    return kept


def _beside(lines: Paragraph, others: Sequence[Paragraph], reach: float) -> list[int]:
    """Which others have a line level with some lines, at most so many font sizes from them."""
    x0, y0, x1, y1 = grown(hull(lines), reach * lines[0].size, 0)
    return [
        at
        for at, other in enumerate(others)
        if [e for e in other if 2 * y0 < e.y0 + e.y1 < 2 * y1 and e.x0 < x1 and e.x1 > x0]
    ]


def _is_item(line: Line) -> bool:
    """In a formula, a dash is a minus sign, and a bare "(2)" is its number."""
    return cues.opens_item(line.text) and line.text[0] not in "-–—*" and len(line.text) > 5


def _lists(paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
    kept: list[Paragraph] = []
    lists: list[Paragraph] = []
    for paragraph in sorted(paragraphs, key=lambda each: each[0].y0):
        first = paragraph[0]
        is_heading = (first.bold > 0.9 and len(paragraph) < 3) or cues.BIBLIOGRAPHY.match(
            first.text
        )
        if not cues.opens_item(first.text) or is_heading:
            kept.append(paragraph)
            continue
        for items in reversed(lists):
            near = -first.size < first.y0 - items[-1].y1 < 1.7 * first.size
            if near and are_alike(items[0], first) and abs(items[0].x0 - first.x0) < 4 * first.size:
                items += paragraph
                break
        else:
            lists.append(list(paragraph))
    return kept + lists
