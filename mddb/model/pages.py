"""Where a paged document keeps its blocks and labels, and the layout tree that they give."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from msgspec.structs import replace

from mddb.model.document import Document, Element, Object, Segment
from mddb.model.vocabulary import key, layout_tag

PAGED = "paged"
_FOUND_AS = "found_as"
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


def corrected_labels(document: Document) -> set[tuple[str, str]]:
    """The unit and id of each label whose type a user has set."""
    places = defaultdict(set)
    for each in document.corrections:
        if "type" in (each.changes or ()):
            places[each.unit.id].add(each.unit.objects[0].box)
    return {
        (labels_unit(page.id), block.id)
        for page, blocks in labelled_blocks(document)
        for block, _ in blocks
        # By their boxes, as a later analysis may number the blocks otherwise.
        for box in places[labels_unit(page.id)]
        if box and block.box and math.dist(box, block.box) < 0.01
    }


def relabelled(
    document: Document, model: str, labels: Mapping[tuple[str, str], tuple[str, float]]
) -> Document:
    """With the types and confidences that a model gives some labels, and a note of the old ones."""

    def change(unit: str, each: Object) -> Object:
        if (new := labels.get((unit, each.id))) is None or key(new[0]) == key(each.type):
            return each
        facts = {_FOUND_AS: each.type, **(each.properties or {}), "source": model}
        return replace(each, type=new[0], confidence=new[1], properties=facts)

    return _with_labels(document, change)


def without_relabelling(document: Document, model: str | None) -> Document:
    """With the types that labels had before one model, or any, changed them."""

    def change(_: str, each: Object) -> Object:
        facts = dict(each.properties or {})
        source = str(facts.pop("source", ""))
        if _FOUND_AS not in facts or key(model or source) != key(source):
            return each
        return replace(each, type=facts.pop(_FOUND_AS), confidence=None, properties=facts or None)

    return _with_labels(document, change) if document.kind == PAGED else document


def _with_labels(document: Document, change: Callable[[str, Object], Object]) -> Document:
    """With a change made to every object that no user has corrected."""
    kept = corrected_labels(document)
    units = tuple(
        replace(
            unit,
            objects=tuple(
                each if (unit.id, each.id) in kept else change(unit.id, each)
                for each in unit.objects
            ),
        )
        for unit in document.units
    )
    return with_layout_tree(replace(document, units=units))
