"""Cleaning and filters, which look at the tree alone."""

from __future__ import annotations

from collections.abc import Callable

from msgspec.structs import replace

from mddb.ingest.markup.links import references
from mddb.ingest.markup.tags import is_hidden, tags
from mddb.model.document import Document, Element, Tree
from mddb.model.trees import kept, marked, removed, unwrapped

_SCRIPTS = tags("script style")
_MACHINERY = _SCRIPTS | tags("template meta link base")
_ROW_GROUPS = tags("thead tbody tfoot")
_LABELS = dict.fromkeys(tags("em strong b i u mark bold italic emphasis"), ("emphasis",))
_LABELS |= dict.fromkeys(tags("h1 h2 h3 h4 h5 h6"), ("heading",))
_NAVIGATION = tags("nav aside footer menu")
_NAVIGATION_ROLES = tags("navigation banner search complementary contentinfo")


def clean(document: Document) -> Tree:
    """A page without what no reader sees, and with one form for what HTML can say in several.

    In other trees `link` or `meta` may be content, so they only get the labels.
    """
    tree = document.tree
    if tree[0].tag == "html":
        tree = removed(tree, _where(tree, _is_unseen))
        tree = unwrapped(tree, _where(tree, lambda each: each.tag in _ROW_GROUPS))
    return marked(tree, {at: _LABELS[e.tag] for at, e in enumerate(tree) if e.tag in _LABELS})


def flatten_tables(document: Document) -> Tree:
    """What a cell holds becomes the table's child, as in the paper's example."""
    tree, parts = document.tree, _ROW_GROUPS | {"tr", "td", "th"}
    return unwrapped(tree, _where(tree, lambda each: each.tag in parts))


def text_nodes(document: Document) -> Tree:
    """Each element's own text moves to a first child with the label `text`, as in the paper."""
    elements: list[Element] = []
    places = {-1: -1}
    for at, each in enumerate(document.tree):
        places[at] = len(elements)
        moves = each.text and "text" not in each.labels
        elements.append(replace(each, parent=places[each.parent], text="" if moves else each.text))
        if moves:
            elements.append(Element("text", places[at], each.text, labels=("text",)))
    return tuple(elements)


def drop_scripts(document: Document) -> Tree:
    return removed(document.tree, _where(document.tree, lambda each: each.tag in _SCRIPTS))


def drop_navigation(document: Document) -> Tree:
    """Without the menus, side bars and footers that all the pages of a site repeat."""

    def repeated(each: Element) -> bool:
        return each.tag in _NAVIGATION or (each.attributes or {}).get("role") in _NAVIGATION_ROLES

    return removed(document.tree, _where(document.tree, repeated))


def keep_media(document: Document) -> Tree:
    """Only the elements that show a medium, whether or not it could be read, and their context."""
    tree = document.tree
    linked = [each.position for each in references(tree)]
    return kept(tree, linked + _where(tree, lambda each: each.segment is not None))


def _is_unseen(each: Element) -> bool:
    if each.tag in _MACHINERY:
        return True
    attributes = each.attributes
    if not attributes or each.tag in ("html", "body"):
        return False
    return is_hidden(attributes) or (each.tag, attributes.get("type")) == ("input", "hidden")


def _where(tree: Tree, holds: Callable[[Element], bool]) -> list[int]:
    return [at for at, each in enumerate(tree) if holds(each)]
