"""Paged documents as XML, with their layout, labels and text."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

from lxml import etree

from mddb.formats.xml import legal
from mddb.model.document import Document
from mddb.model.vocabulary import Vocabulary
from mddb.perception.layout.stored import StoredPage, pages_of

name = "pages"
suffix = ".xml"

_OF_PAGE = ("width", "height", "scanned", "rotation", "skew", "ocr_confidence", "unread")


def write(output: BinaryIO, vocabulary: Vocabulary, documents: Iterable[Document]) -> int:
    """Write those of the documents that have pages, and return how many they are."""
    count = 0
    with etree.xmlfile(output, encoding="utf-8") as file:
        file.write_declaration()
        with file.element("documents"):
            for document in documents:
                if pages := [_page(page) for page in pages_of(document)]:
                    element = _element("document", {"uri": document.uri})
                    element.extend(pages)
                    file.write("\n", element, pretty_print=True)
                    count += 1
    return count


def _page(page: StoredPage) -> Any:
    facts = page.segment.properties or {}
    element = _element("page", {"number": page.segment.page, **{k: facts.get(k) for k in _OF_PAGE}})
    parent, current = element, 0
    for name, (block, label, column) in page.components.items():
        if column != current:
            current, parent = column, etree.SubElement(element, "column") if column else element
        attributes = {
            "id": name,
            "content": block.content,
            "label": label and label[0],
            "confidence": label and label[1],
            **dict(zip(("x0", "y0", "x1", "y1"), block.box, strict=True)),
        }
        parent.append(_element("block", attributes, block.text))
    return element


def _element(tag: str, attributes: Mapping[str, object], text: str = "") -> Any:
    element = etree.Element(tag)
    for name, value in attributes.items():
        if value is not None:
            element.set(name, "true" if value is True else legal(str(value)))
    element.text = legal(text) or None
    return element
