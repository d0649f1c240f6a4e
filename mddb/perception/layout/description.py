"""The layout of a whole document as numbers, by which documents are classified."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from mddb.model.document import Document
from mddb.model.vocabulary import key
from mddb.perception.layout.geometry import area, shared, stacked
from mddb.perception.layout.sheet import body_size
from mddb.perception.layout.stored import StoredPage, pages_of

_GROUPS = (
    "Title",
    "SectionTitle SubsectionTitle",
    "Author Affiliation",
    "Abstract",
    "Paragraph",
    "List",
    "References",
    "Table",
    "Figure",
    "Caption",
    "Formula",
    "RunningHead",
    "Footer Footnote",
    "PageNumber",
)
_GROUP = {key(label): at for at, group in enumerate(_GROUPS) for label in group.split()}
_GRID = stacked((x / 4, y / 6, (x + 1) / 4, (y + 1) / 6) for y in range(6) for x in range(4))


def layout_vector(document: Document) -> NDArray[np.float64] | None:
    """The first page, the mean page and the page count, or `None` if no page holds anything."""
    if not (pages := [_page_vector(page) for page in pages_of(document) if page.components]):
        return None
    return np.array([*pages[0], *np.mean(pages, axis=0), np.log(len(pages))])


def _page_vector(page: StoredPage) -> NDArray[np.float64]:
    counts, shares = np.zeros((2, len(_GROUPS)))
    cover = np.zeros((2, len(_GRID)))
    components = page.components.values()
    for block, label, _ in components:
        if label and (group := _GROUP.get(key(label[0]))) is not None:
            counts[group] += 1
            shares[group] += area(block.box)
        cover[int(block.content != "text")] += shared(_GRID, block.box) * len(_GRID)
    texts = [each.block for each in components if each.block.content == "text"]
    boxes = stacked([block.box for block in texts] or [(0, 0, 1, 1)])
    body = body_size((block.size, block.lines) for block in texts)
    size = page.segment.properties or {}
    whole = [
        *boxes[:, :2].min(axis=0),
        *boxes[:, 2:].max(axis=0),
        (boxes[:, 2] - boxes[:, 0]).max(),
        body / 10,
        max((block.size for block in texts), default=body) / body,
        np.log1p(len({each.column for each in components} - {0})),
        np.log1p(sum(each.block.content == "line" for each in components)),
        size.get("width", 1) / size.get("height", 1),
    ]
    return np.concatenate([np.log1p(counts), shares, cover.ravel(), whole])
