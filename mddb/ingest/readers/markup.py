"""HTML and XML files."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from mddb.errors import MediaError
from mddb.ingest.outline import FILE, outlined
from mddb.model.document import Document, Mapping, Members, Object, Relation, Tree, Unit
from mddb.model.embedded import MARKUP

if TYPE_CHECKING:
    from mddb.ingest.source import FileSource
    from mddb.model.steps import Pixels, Samples

MOST_BYTES = 200_000_000
TEXT = "text"
"""The id of the unit that holds a page's blocks of text."""
_HTML_SUFFIXES = (".html", ".htm", ".shtml")
_XML_SUFFIXES = (".xml", ".xhtml", ".xht", ".svg", ".rss", ".rdf", ".atom", ".smil", ".nxml")
_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<!--.*?-->\s*)?<(?:(\?xml\s)|(?:!doctype\s+)?html\b)", re.I | re.S
)
_TEXT_FILE = Members(FILE.unit, ("text",))
_WHOLES = {"table": "Table", "figure": "Figure"}


def recognise_markup(path: Path, head: bytes) -> Markup | None:
    """By its name, as HTML need not start in any way, or else by its first bytes."""
    suffix = path.suffix.lower()
    if suffix in _HTML_SUFFIXES:
        return Markup(path, html=True)
    if start := _START.match(head):
        return Markup(path, html=not (start[1] or suffix in _XML_SUFFIXES))
    return Markup(path, html=False) if suffix in _XML_SUFFIXES else None


class Markup:
    def __init__(self, path: Path, html: bool) -> None:
        self._path = path
        self._html = html

    def outline(self, source: FileSource, document: Document) -> Document:
        """The page alone. `Media` adds what it embeds."""
        from mddb.ingest.markup.parsing import parse_html, parse_xml

        try:
            if self._path.stat().st_size > MOST_BYTES:
                raise MediaError(f"it is larger than {MOST_BYTES // 10**6} MB; split it")
            data = self._path.read_bytes()
        except OSError as error:
            raise MediaError(error.strerror) from error
        if not data:
            raise MediaError("empty file")
        tree, blocks = parse_html(data) if self._html else parse_xml(data)
        properties = {"format": "html" if self._html else "xml", **_about(tree)}
        document = replace(outlined(document, MARKUP, properties, ()), tree=tree)
        objects = [Object(f"b{at}", kind, None, text) for at, (kind, text) in enumerate(blocks, 1)]
        wholes = [_WHOLES[each.tag] for each in tree if each.tag in _WHOLES]
        objects += [Object(f"b{at}", kind) for at, kind in enumerate(wholes, len(blocks) + 1)]
        return _with_text(document, tuple(objects)) if objects else document

    def pictures(self, times: Iterable[float], longest: int) -> Iterator[Pixels]:
        raise MediaError("a page has no pictures but those that it embeds")

    def sound(self, source: FileSource) -> Iterator[Samples]:
        return iter(())


def embedding(page: Document, files: tuple[Object, ...]) -> Document:
    """The page with some more physical objects, embedded in it."""
    relation = Relation("EmbedIn", tuple(each.id for each in files), FILE.objects)
    units = (
        replace(each, objects=each.objects + files, relations=(*each.relations, relation))
        if each.id == FILE.unit
        else each
        for each in page.units
    )
    return replace(page, units=tuple(units))


def _with_text(page: Document, blocks: tuple[Object, ...]) -> Document:
    page = embedding(page, (Object(_TEXT_FILE.objects[0], "TextFile"),))
    unit = Unit(TEXT, "structural", objects=blocks)
    mapping = Mapping(_TEXT_FILE, Members(unit.id, tuple([each.id for each in blocks])))
    return replace(page, units=(*page.units, unit), mappings=(*page.mappings, mapping))


def _about(tree: Tree) -> dict[str, str]:
    title = next((each.text for each in tree if each.tag == "title"), None)
    found = {"title": title, "language": (tree[0].attributes or {}).get("lang")}
    return {name: value for name, value in found.items() if value}
