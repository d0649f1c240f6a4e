"""Learning from stored documents: labels from users' corrections, and vectors of layout."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from mddb.errors import MddbError
from mddb.model.document import Document
from mddb.model.pages import labels_unit
from mddb.model.vocabulary import key
from mddb.perception.layout.features import features_of
from mddb.perception.layout.geometry import area, shared, stacked
from mddb.perception.layout.labeller import Labeller, shipped
from mddb.perception.layout.sheet import body_size
from mddb.perception.layout.stored import StoredPage, pages_of, with_labels

_CORRECTED_WEIGHT = 10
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
    "Footer",
    "PageNumber",
)
_GROUP = {key(label): at for at, group in enumerate(_GROUPS) for label in group.split()}
_GRID = stacked(
    (x / 4, y / 6, (x + 1) / 4, (y + 1) / 6) for y in range(6) for x in range(4)
)  # fmt: skip
_PAGE_LENGTH = 2 * len(_GROUPS) + 2 * len(_GRID) + 10
VECTOR_LENGTH = 2 * _PAGE_LENGTH + 1


def train(documents: Iterable[Document], seed: int = 0) -> Labeller:
    """The shipped labeller, taught the labels that users have corrected, which may be new types.

    The other labels of a corrected page are taken as checked. Those of other pages are not used.
    """
    base = shipped()
    spellings = {key(label): label for label in base.labels}
    rows, answers, weights = [], [], []
    for document in documents:
        for page, corrected in _corrections(document):
            if not corrected:
                continue
            blocks = [block for block in page.upright() if block.content != "line"]
            named = [each for each in page.components.items() if each[1].block.content != "line"]
            for (name, each), row in zip(named, features_of(blocks, page.first), strict=True):
                if each.label:
                    rows.append(row)
                    answers.append([spellings.setdefault(key(each.label[0]), each.label[0])])
                    weights.append(_CORRECTED_WEIGHT if name in corrected else 1)
    if not rows:
        raise MddbError("there is nothing to learn from: no page label has been corrected")
    return base.boosted(np.array(rows), answers, weights, 60, 1, seed)


def relabel(document: Document, labeller: Labeller) -> Document:
    """The document with a labeller's labels, but for those that the user has corrected."""
    changes = {}
    for page, corrected in _corrections(document):
        labels = labeller.label(page.upright(), page.first)
        for name, label in zip(page.components, labels, strict=True):
            if label and name not in corrected:
                changes[page.segment.id, name] = {"type": label[0], "confidence": label[1]}
    return with_labels(document, changes) if changes else document


def _corrections(document: Document) -> Iterator[tuple[StoredPage, set[str]]]:
    """Each page, with the ids of the labels whose type the user has set."""
    retyped = [each.unit for each in document.corrections if "type" in (each.changes or ())]
    for page in pages_of(document):
        boxes = stacked(each.block.box for each in page.components.values())
        names, corrected = list(page.components), set()
        for each in retyped:
            if each.id == labels_unit(page.segment.id) and names and (box := each.objects[0].box):
                # A later analysis may have numbered the blocks otherwise.
                corrected.add(names[abs(boxes - box).sum(axis=1).argmin()])
        yield page, corrected


def layout_vector(document: Document) -> NDArray[np.float32]:
    """`VECTOR_LENGTH` numbers that describe the first page, the mean page, and the page count."""
    pages = [_page_vector(page) for page in pages_of(document)]
    if not pages:
        raise MddbError(f"{document.uri} has no pages, and so no layout")
    return np.array([*pages[0], *np.mean(pages, axis=0), np.log(len(pages))], np.float32)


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
