"""Finding figures: pictures, drawings and charts, with the lettering that belongs to them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress

import numpy as np

from mddb.model.document import Box
from mddb.perception.layout import cues
from mddb.perception.layout.geometry import (
    Boxes,
    area,
    areas,
    clusters,
    grown,
    hull,
    shared,
    stacked,
    within,
)
from mddb.perception.layout.segmentation.paragraphs import Paragraph, is_prose
from mddb.perception.layout.sheet import Content, Sheet, body_size

_LEAST_SIDE = 24
_LEAST_AREA = 2000


def figures_of(sheet: Sheet, paragraphs: Sequence[Paragraph]) -> list[tuple[Box, Content]]:
    """Seed figures with pictures, curves and bars, then add their axes, frames and labels."""
    text, marks = stacked(sheet.lines), sheet.marks
    bars = _bars(marks.panels, text, 3) + _bars(marks.rules, text, 8)
    if not (bars or len(marks.curves) or len(marks.pictures)):
        return []
    body = body_size((line.size, line.ems) for line in sheet.lines)
    outside = [_is_outside(each, body) for each in paragraphs]
    prose = stacked(line.box for each in compress(paragraphs, outside) for line in each)
    labels = [
        hull(each)
        for each, out in zip(paragraphs, outside, strict=True)
        if not out and each[0].size < (1.1 if each[0].ems < 10 else 0.93) * body
    ]
    lettering = stacked(labels + [line.box for line in sheet.sideways])
    pictures = _foreground(marks.pictures, text, prose, 0.2)
    drawn = np.vstack([_foreground(marks.curves, text, prose, 0.3), stacked(bars)])
    seeds = np.vstack([pictures, drawn])
    frames = np.vstack([marks.rules, marks.panels])
    scaffolds = stacked(hull(frames[group]) for group in clusters(frames, 2))
    found = []
    for group in clusters(seeds, 8):
        box = hull(seeds[group])
        for scaffold in scaffolds[shared(scaffolds, grown(box, 3, 3)) > 0].tolist():
            joint = hull([box, scaffold])
            bare = not within(prose, joint).any() and _cover(text, joint) < 0.16
            if bare and area(box) > 0.02 * area(joint) and area(joint) < 0.7 * _page(sheet):
                box = joint
        if _cover(text, box) < 0.3:
            found.append(box)
    boxes = stacked(_abreast(found, prose, pictures))
    boxes = stacked(hull(boxes[group]) for group in clusters(boxes, 2))
    figures: list[tuple[Box, Content]] = []
    for each in boxes.tolist():
        if not _is_large(each) or _is_ornament(each, sheet):
            continue
        if shared(pictures, each).sum() > 0.5 * area(each):
            figures.append((hull([each]), "picture"))
        else:
            figures.append((_lettered(hull([each]), lettering, prose), "graphic"))
    return _joined(_separate(figures), prose)


def captioned(paragraphs: Sequence[Paragraph], rules: Boxes, panels: Boxes) -> list[Box]:
    """Drawings of straight strokes alone, known by the figure's caption over or under them."""
    captions = stacked(
        hull(each)
        for each in paragraphs
        if cues.opens_caption(each[0].text) and not cues.TABLE.match(each[0].text)
    )
    if not len(captions):
        return []
    marks = np.vstack([rules, panels])
    text = stacked(line.box for each in paragraphs for line in each)
    found = [hull(marks[group]) for group in clusters(marks, 8) if len(group) > 3]
    return [
        box
        for box in found
        if _is_large(box)
        and shared(captions, grown(box, 0, 40)).any()
        and not within(captions, box).any()
        and _cover(text, box) < 0.15
    ]


def insets_of(sheet: Sheet, taken: Boxes) -> list[tuple[Box, Content]]:
    """Low pictures and drawings on a line of their own, as formulas are in pages from the web."""
    marks = np.vstack([sheet.marks.curves, sheet.marks.panels, sheet.marks.rules])
    glyphs = marks[(marks[:, 2:] - marks[:, :2]).max(axis=1) < 2 * _LEAST_SIDE]
    groups = clusters(glyphs, 7) if len(sheet.marks.curves) and len(glyphs) < 1000 else []
    drawn = [hull(glyphs[each]) for each in groups if len(each) > 3]
    found: dict[Content, list[Box]] = {"picture": sheet.marks.pictures.tolist(), "graphic": drawn}
    return [
        (hull([box]), content)
        for content, boxes in found.items()
        for box in boxes
        if 6 < box[3] - box[1] < 0.55 * (box[2] - box[0])
        and not _is_large(box)
        and not _is_ornament(box, sheet)
        and not shared(taken, grown(box, 10, -2)).any()
    ]


def _is_outside(paragraph: Paragraph, body: float) -> bool:
    """Whether it is text of the page, and not a chart's long legend."""
    first = paragraph[0]
    if cues.opens_caption(first.text) or cues.SOURCE.match(first.text):
        return True
    return is_prose(paragraph) and (len(paragraph) > 4 or first.size > 0.8 * body)


def _abreast(boxes: list[Box], prose: Boxes, pictures: Boxes) -> list[Box]:
    """Join drawings that stand close on one base, as groups of bars do."""
    kept: list[Box] = []
    for box in sorted(boxes):
        for at, other in enumerate(kept if len(kept) < 200 else ()):
            if abs(other[3] - box[3]) < 3 and box[0] - other[2] < 44:
                joint = hull([other, box])
                if not shared(prose, joint).any() and not shared(pictures, joint).any():
                    kept[at] = joint
                    break
        else:
            kept.append(box)
    return kept


def _page(sheet: Sheet) -> float:
    return sheet.width * sheet.height


def _cover(text: Boxes, box: Sequence[float]) -> float:
    return float(shared(text, box).sum()) / max(area(box), 1e-6)


def _is_large(box: Sequence[float]) -> bool:
    return min(box[2] - box[0], box[3] - box[1]) > _LEAST_SIDE and area(box) > _LEAST_AREA


def _is_ornament(box: Sequence[float], sheet: Sheet) -> bool:
    """Logos and bands in the margins."""
    return box[3] < 0.12 * sheet.height or box[1] > 0.89 * sheet.height


def _foreground(boxes: Boxes, text: Boxes, prose: Boxes, most: float) -> Boxes:
    """Without backgrounds, watermarks and rounded frames, which have text over them."""
    keep = np.ones(len(boxes), bool)
    for at in np.flatnonzero(areas(boxes) > 600):
        box = boxes[at].tolist()
        keep[at] = _cover(text, box) < most and (shared(prose, box) > 0.3 * areas(prose)).sum() < 2
    return boxes[keep]


def _bars(panels: Boxes, text: Boxes, least: int) -> list[Box]:
    """The boxes of bar charts: bars share a base and a thickness, and differ in length."""
    if len(panels) < least:
        return []
    found, whole, halves = [], np.rint(panels), np.rint(panels / 2)
    for base, tip, side in (3, 1, 0), (1, 3, 0), (0, 2, 1):
        kinds = whole[:, base] * 1e4 + np.rint((panels[:, side + 2] - panels[:, side]) / 2)
        for kind in _varied(kinds, halves[:, tip], least) & _varied(kinds, whole[:, side], least):
            bars = panels[kinds == kind].tolist()
            lettered = _cover(text, hull(bars)) > 0.15
            if not lettered and sum(_cover(text, bar) > 0.3 for bar in bars) < 0.5 * len(bars):
                found.append(hull(bars))
    return found


def _varied(kinds: Boxes, values: Boxes, least: int) -> set[float]:
    """The kinds that have at least so many different values."""
    ordered = np.unique(kinds * 1e4 + values) // 1e4
    return set(ordered[least - 1 :][ordered[least - 1 :] == ordered[: 1 - least]].tolist())


def _lettered(box: Box, boxes: Boxes, walls: Boxes) -> Box:
    """The box, grown over the tick labels, axis titles and legends around it."""
    for _ in range(3):
        ticks = (boxes[:, 2] - boxes[:, 0] < 36) & (shared(boxes, grown(box, 32, 13)) > 0)
        near = (ticks | (shared(boxes, grown(box, 20, 13)) > 0)) & (
            shared(boxes, box) < areas(boxes)
        )
        for label in boxes[near].tolist():
            joint = hull([box, label])
            if shared(walls, joint).sum() <= shared(walls, box).sum() + 20:
                box = joint
    return box


def _joined(figures: list[tuple[Box, Content]], prose: Boxes) -> list[tuple[Box, Content]]:
    """Join the panels of a drawing: those side by side, with the same captions over and under."""
    kept: list[tuple[Box, Content]] = []
    for box, content in sorted(figures):
        for at, (other, kind) in enumerate(kept):
            joint = hull([box, other])
            abreast = min(box[3], other[3]) - max(box[1], other[1]) > 0.4 * (joint[3] - joint[1])
            if abreast and content == kind == "graphic" and box[0] - other[2] < 44:
                between = (other[2] + box[0]) / 2
                near = prose[shared(prose, grown(joint, 0, 40)) > 0]
                spanned = ((near[:, 0] < between) & (near[:, 2] > between)).any()
                if (spanned or not len(near)) and not within(prose, joint).any():
                    kept[at] = joint, kind
                    break
        else:
            kept.append((box, content))
    return kept


def _separate(figures: list[tuple[Box, Content]]) -> list[tuple[Box, Content]]:
    """Join figures that have grown into each other."""
    kept: list[tuple[Box, Content]] = []
    for box, content in sorted(figures, key=lambda figure: -area(figure[0])):
        overlaps = shared(stacked(other for other, _ in kept), box)
        if len(kept) and overlaps.max() > 0.1 * area(box):
            at = int(overlaps.argmax())
            kept[at] = hull([kept[at][0], box]), kept[at][1]
        else:
            kept.append((box, content))
    return kept
