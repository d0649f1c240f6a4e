"""The numbers that describe a block to the labeller: geometry, fonts, wording and neighbours."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mddb.perception.layout import cues
from mddb.perception.layout.geometry import stacked
from mddb.perception.layout.sheet import SIDE, Block, body_size

Features = NDArray[np.float32]

VERSION = 1
"""Labellers trained on other features than today's are refused."""
UNKNOWN = -1.0
_WORDING = 29


def features_of(blocks: Sequence[Block], first: bool) -> Features:
    """A row for each of a page's blocks, of which there is at least one.

    `first` says whether the page opens its document.
    """
    boxes = stacked(block.box for block in blocks)
    x0, y0, x1, y1 = boxes.T
    texts = np.array([block.content == "text" and not block.cells for block in blocks])
    body = body_size(
        (block.size, block.lines * (block.box[2] - block.box[0]) * SIDE / max(block.size, 1))
        for block, text in zip(blocks, texts, strict=True)
        if text
    )
    sizes = np.array([block.size for block in blocks]) / body
    figures = np.array([block.content != "text" for block in blocks])
    tables = np.array([block.cells > 0 for block in blocks])
    lines = np.array([block.lines for block in blocks])
    bold = np.array([block.bold for block in blocks])
    wording = np.array([_wording(block.text) for block in blocks], float)
    columns: list[Any] = [
        first,
        figures,
        tables,
        sizes,
        sizes * body,
        sizes / max(sizes[texts].max(initial=0), 1e-3),
        lines,
        bold,
        *zip(*((b.italic, b.math, b.colored, b.indent) for b in blocks), strict=True),
        y0,
        y1,
        y1 - y0,
        x1 - x0,
        (x1 - x0) / np.maximum(sizes * body / SIDE, 1e-3),
        abs(x0 + x1 - x0.min() - x1.max()),
        (y1[None, :] < y0[:, None] + 0.004).sum(axis=1),
        (y0[None, :] > y1[:, None] - 0.004).sum(axis=1),
        *wording.T,
    ]
    across = np.minimum(x1[:, None], x1) - np.maximum(x0[:, None], x0)
    lower = (y0 + y1)[None, :] > (y0 + y1)[:, None]
    for gaps, side in (y0[:, None] - y1, lower.T), (y0 - y1[:, None], lower):
        gaps = np.where((across > 0) & side, gaps, np.inf)
        near, gap = gaps.argmin(axis=1), gaps.min(axis=1)
        described = [
            gap * SIDE / body,
            figures[near],
            tables[near],
            sizes[near] - sizes,
            sizes[near],
            bold[near],
            lines[near],
            abs(x0 - x0[near]),
            (x1 - x0) / np.maximum((x1 - x0)[near], 1e-3),
            *wording[near, :4].T,
        ]
        columns += list(np.where(np.isfinite(gap), described, 99))
    for heading in 2, 3:
        over = (wording[:, heading] > 0) & (lower.T | (x1 < x0[:, None]))
        columns.append(over.any(axis=1))
    columns.append(((sizes > 0.92) & (lines > 1) & lower & (across > 0)).sum(axis=1))
    columns.append((lower & (wording[:, 2] > 0)).any(axis=1))
    columns += [*wording[:, [6, 13, 14]].mean(axis=0), min(lines.sum(), 8)]
    rows = np.empty((len(blocks), len(columns)), np.float32)
    for at, column in enumerate(columns):
        rows[:, at] = column
    return rows


def _wording(text: str) -> list[float]:
    if not text:
        return [UNKNOWN] * _WORDING
    head = text[:200]
    lowered = head.lower()
    words = head.split() or [""]
    letters = sum(map(str.isalpha, head))
    section = cues.SECTION.match(head)
    return [
        cues.opens_caption(head) and (2 if cues.TABLE.match(head) else 1),
        bool(cues.SOURCE.match(head)),
        bool(cues.ABSTRACT.match(head)),
        bool(cues.BIBLIOGRAPHY.match(head)),
        bool(cues.BULLET.match(head)),
        bool(cues.ENUMERATOR.match(head)),
        bool(cues.CITATION.match(head)),
        1 + section["deeper"].count(".") if section else 0,
        bool(cues.FOLIO.match(head)),
        bool(cues.LEADER.search(head)),
        bool(cues.EQUATION_NUMBER.search(text[-12:])),
        bool(cues.INSTITUTION.search(lowered)),
        bool(cues.IMPRINT.search(lowered)),
        len(cues.YEAR.findall(text, 0, 600)) / min(len(text), 600),
        len(cues.INITIAL.findall(head)) / len(head),
        len(cues.CODE.findall(head)) / len(head),
        "\n" in text,
        text[-1].isdigit(),
        len(cues.OPERATOR.findall(head)) / len(head),
        len(words),
        letters / len(head),
        sum(map(str.isupper, head)) / max(letters, 1),
        sum([word[:1].isupper() for word in words]) / len(words),
        head.count(",") / len(words),
        head.count(".") / len(words),
        head[0].islower(),
        head[0].isdigit(),
        text.endswith((".", ",", ";", "。", ".”")),
        text.endswith(":"),
    ]
