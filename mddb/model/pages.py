"""Where a paged document keeps its blocks and labels, and the layout tree that they give."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from mddb.model.document import Document, Element, Object, Segment
from mddb.model.vocabulary import layout_tag

PAGED = "paged"
_ROOT = Element("document")


def blocks_unit(page: str) -> str:
    return f"{page}/blocks"


def labels_unit(page: str) -> str:
    return f"{page}/labels"


def labelled_blocks(
    document: Document,
) -> Iterator[tuple[Segment, list[tuple[Object, Object | None]]]]:
    """Each page with its blocks in reading order, and their labels. The two share an id."""
    units = {unit.id: unit.objects for unit in document.units}
    for page in document.segments:
        if page.page is not None:
            labels = {each.id: each for each in units.get(labels_unit(page.id), ())}
            blocks = units.get(blocks_unit(page.id), ())
            yield page, [(block, labels.get(block.id)) for block in blocks]


def with_layout_tree(document: Document) -> Document:
    """The document with the tree that its page labels now give, if it is one that has them."""
    if document.kind != PAGED or document.tree[:1] not in ((), (_ROOT,)):
        return document
    tree, any_label = [_ROOT], False
    for segment, blocks in labelled_blocks(document):
        page = parent = len(tree)
        tree.append(Element("page", 0, attributes={"number": str(segment.page)}))
        current = None
        for block, label in blocks:
            if label is None:
                continue
            if (column := (block.properties or {}).get("column")) != current:
                current, parent = column, len(tree) if column else page
                tree += [Element("column", page)] if column else []
            tree.append(Element(layout_tag(label.type), parent, label.text or ""))
            any_label = True
    return replace(document, tree=tuple(tree)) if any_label or document.origin else document
