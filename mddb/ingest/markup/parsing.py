"""HTML and XML as an element tree and the blocks of text that a reader sees.

The parser's events are consumed as they come. That is faster than walking a tree of lxml's, and
avoids the depth at which libxml2 would silently cut off a page of unclosed tags.
"""

from __future__ import annotations

import threading
from collections import defaultdict
from functools import cache
from html.entities import html5
from typing import Any, NamedTuple

from lxml import etree
from w3lib.encoding import html_to_unicode

from mddb.errors import MediaError
from mddb.ingest.markup.tags import BLOCKS, ENDS, IN_HEAD, INLINE, SPACED, UNSEEN, VOID, is_hidden
from mddb.model.document import Element, Tree

MOST_ELEMENTS = 2_000_000
MOST_DEPTH = 10_000
_CHECKED = 1024
"""The limits are looked at once in so many elements, and at the end."""

_PAST_LIMITS = "it is nested more than 2,048 deep, or has entities that expand far past its size"

_TURN = threading.Lock()
"""lxml lets go of the interpreter at every event, so two parsers would trade it at each tag."""

_TEXT = "TextBlock"
_FRAME = frozenset(("html", "head", "body"))
_UNUSUAL = _FRAME | SPACED | UNSEEN | VOID | {"title", *ENDS}

_Open = tuple[int, str | None, str]
"""What an end tag goes back to: an element and a type of block; and what it adds to the text."""
_BREAK = "\n"


class Parsed(NamedTuple):
    tree: Tree
    blocks: list[tuple[str, str]]
    """The type and the words of each block of visible text, in reading order."""


def parse_html(data: bytes) -> Parsed:
    text = html_to_unicode(None, data)[1]
    builder: Any = _HtmlBuilder()
    parser = etree.HTMLParser(target=builder, encoding="utf-8", huge_tree=True)
    parsed = _parsed(text.encode(), parser) if text else None
    return parsed if parsed and parsed.tree else Parsed((Element("html"),), [])


def parse_xml(data: bytes) -> Parsed:
    builder: Any = _XmlBuilder()
    parser = etree.XMLParser(
        target=builder, resolve_entities=True, load_dtd=True, no_network=True, huge_tree=True
    )
    parser.resolvers.add(_NothingExternal())
    return _parsed(data, parser)


def _parsed(data: bytes, parser: Any) -> Parsed:
    try:
        with _TURN:
            parsed: Parsed = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.ERR_RESOURCE_LIMIT:
            raise MediaError(_PAST_LIMITS) from error
        raise MediaError(f"not well-formed: {error.msg}") from error
    return parsed


class _NothingExternal(etree.Resolver):
    """Answers in the place of every file and address: a DTD with HTML's characters, as the
    common ones define them, and any other entity with nothing.
    """

    def resolve(self, url: str | None, public_id: str | None, context: Any) -> Any:
        known = (url or "").lower().endswith((".dtd", ".ent"))
        return self.resolve_string(_characters() if known else "", context, base_url=None)


@cache
def _characters() -> str:
    return "".join(
        f'<!ENTITY {name[:-1]} "{"".join(f"&#38;#{ord(each)};" for each in text)}">'
        for name, text in html5.items()
        if name.endswith(";")
    )


class _Builder:
    """A parser's target. Its methods run for every tag, so they do as little as they can."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        """The text since the last tag."""
        self.data = self.pieces.append
        self.run: list[str] = []
        """The visible text since a block last began or ended."""
        self.blocks: list[tuple[str, str]] = []
        self.tags: list[str] = []
        self.parents: list[int] = []
        self.attributes: list[dict[str, str] | None] = []
        self.texts: list[str] = []
        self.later: dict[int, list[str]] = defaultdict(list)
        """All but the first of the stretches of each element's own text."""
        self.top = self.body = -1
        self.kind: str | None = _TEXT
        """The type of the open block, or `None` where text is not shown."""
        self.open: list[_Open] = []

    def enter(self, tag: str, attributes: dict[str, str], gap: str) -> None:
        self.open.append((self.top, self.kind, gap))
        self.parents.append(self.top)
        self.top = at = len(self.tags)
        if not at % _CHECKED:
            self.check()
        self.tags.append(tag)
        self.attributes.append(attributes or None)
        self.texts.append("")
        if gap:
            self.part(gap)
            self.kind = self.kind and BLOCKS.get(tag, self.kind)

    def check(self) -> None:
        if len(self.tags) > MOST_ELEMENTS:
            raise MediaError(f"it has more than {MOST_ELEMENTS:,} elements; split it")
        if len(self.open) > MOST_DEPTH:
            raise MediaError(f"its elements are nested more than {MOST_DEPTH:,} deep")

    def enter_html(self, tag: str, attributes: dict[str, str]) -> None:
        tooltip = tag == "title" and self.tags[self.top] not in _FRAME
        if tag in UNSEEN or tooltip or is_hidden(attributes):
            self.enter(tag, attributes, "")
            self.kind = None
        else:
            self.enter(tag, attributes, "" if tag in INLINE else " " if tag in SPACED else _BREAK)

    def end(self, tag: str) -> None:
        if self.pieces:
            self.take()
        top, kind, gap = self.open.pop()
        self.top = top if top > self.body else self.body
        if gap:
            self.part(gap)
        self.kind = kind

    def take(self) -> None:
        text = "".join(self.pieces)
        self.pieces.clear()
        if self.kind:
            self.run.append(text)
        if words := text.split():
            if self.texts[self.top]:
                self.later[self.top] += words
            else:
                self.texts[self.top] = " ".join(words)

    def part(self, gap: str) -> None:
        if gap != _BREAK:
            self.run.append(gap)
        elif self.run and self.kind:
            if words := "".join(self.run).split():
                self.blocks.append((self.kind, " ".join(words)))
            self.run.clear()

    def close(self) -> Parsed:
        self.check()
        texts = self.texts
        for at, words in self.later.items():
            texts[at] = f"{texts[at]} {' '.join(words)}"
        tree = tuple(map(Element, self.tags, self.parents, texts, self.attributes))
        return Parsed(tree, self.blocks)


class _HtmlBuilder(_Builder):
    """Mends what libxml2 builds otherwise than a browser: it knows no element of HTML5, and
    leaves content in the head or after the body.
    """

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if self.pieces:
            self.take()
        if tag in _UNUSUAL or "style" in attributes or "hidden" in attributes or self.body < 0:
            self.mend(tag, attributes)
        else:
            self.enter(tag, attributes, "" if tag in INLINE else _BREAK)

    def mend(self, tag: str, attributes: dict[str, str]) -> None:
        if self.tags:
            self.top = max(self.top, 0)
            if tag == "html" or (tag in _FRAME and self.body > 0):
                self.open.append((self.top, self.kind, ""))
                return
            if self.tags[self.top] in ENDS.get(tag, ()):
                self.part(self.open[-1][2])
                self.top, self.kind = self.parents[self.top], self.open[-1][1]
            if self.body < 0 and tag != "body" and self.is_content(tag):
                self.mend("body", {})
                self.open.pop()
        if tag == "body":
            self.top, self.body = 0, len(self.tags)
            # Pages hide their body until a script has run.
            self.enter(tag, attributes, _BREAK)
        else:
            self.enter_html(tag, attributes)
        if tag in VOID:
            self.top, self.kind, _ = self.open[-1]

    def is_content(self, tag: str) -> bool:
        return tag not in IN_HEAD and self.tags[self.top] in _FRAME


class _XmlBuilder(_Builder):
    """An element is a block of its own unless it stands in the midst of its parent's text."""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if self.pieces:
            self.take()
        tag = tag.rpartition("}")[2]
        # Where two attributes have one local name, the one without a namespace keeps it.
        names = sorted(attributes, key=lambda name: not name.startswith("{"))
        attributes = {name.rpartition("}")[2]: attributes[name] for name in names}
        if not self.tags:
            self.enter(tag, attributes, _BREAK)
        elif self.tags[0] == "html" or (self.tags[0] == "svg" and tag in UNSEEN):
            self.enter_html(tag, attributes)
        elif self.texts[self.top] and tag not in BLOCKS:
            self.enter(tag, attributes, "" if tag in INLINE else " ")
        else:
            self.enter(tag, attributes, " " if tag in INLINE else _BREAK)
