"""XML for the readers and writers: parsed safely, and keeping count of what has been read."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lxml import etree

from mddb.errors import DocumentError

Element = etree._Element

_PAST_LIMITS = "it is nested more than 256 deep, or has a text or entities that expand past 10 MB"
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def legal(text: str) -> str:
    """Text without the characters that XML cannot hold."""
    return _ILLEGAL.sub("\ufffd", text)


class Xml:
    """A tree whose tags are local names. What is asked for through it counts as read."""

    def __init__(self, data: bytes) -> None:
        parser = etree.XMLParser(
            resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True
        )
        try:
            self.root = etree.fromstring(data.lstrip(), parser)
        except etree.XMLSyntaxError as error:
            if error.code == etree.ErrorTypes.ERR_RESOURCE_LIMIT:
                raise DocumentError(_PAST_LIMITS) from error
            external = b"SYSTEM" in data and "not defined" in error.msg
            hint = "; external entities are never loaded" if external else ""
            raise DocumentError(f"it is not well-formed XML: {error.msg}{hint}") from error
        for each in self.root.iter("{*}*"):
            each.tag = str(each.tag).rpartition("}")[2]
        self._read: set[Element] = {self.root}

    def all(self, parent: Element, path: str) -> list[Element]:
        found = parent.findall(path)
        for each in found:
            self.mark(each)
        return found

    def one(self, parent: Element, path: str) -> Element | None:
        if (found := parent.find(path)) is not None:
            self.mark(found)
        return found

    def text(self, parent: Element, path: str) -> str | None:
        """The text of the first element on a path, unless it is empty."""
        found = self.one(parent, path)
        return None if found is None else (found.text or "").strip() or None

    def texts(self, parent: Element, path: str) -> list[str]:
        return [text for each in self.all(parent, path) if (text := (each.text or "").strip())]

    def mark(self, element: Element | None) -> None:
        while element is not None and element not in self._read:
            self._read.add(element)
            element = element.getparent()

    def mark_whole(self, element: Element) -> None:
        self.mark(element)
        self._read.update(element.iter())

    def unread(self) -> Iterator[str]:
        """The outermost elements that hold something and were not read, each with its parent."""
        for parent in self.root.iter():
            for each in parent if parent in self._read else ():
                if each not in self._read and any(
                    inner.attrib or (inner.text or "").strip() for inner in each.iter()
                ):
                    yield f"<{each.tag!s}> in <{parent.tag!s}>"
