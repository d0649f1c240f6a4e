"""Edits of a document's tree. Each gives a new tree, and names elements by their positions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from mddb.model.document import Element, Tree


def labelled(tree: Tree, positions: Iterable[int], label: str) -> Tree:
    return marked(tree, dict.fromkeys(positions, (label,)))


def marked(tree: Tree, labels: Mapping[int, Iterable[str]]) -> Tree:
    """The tree with some labels added at each of some positions."""
    elements = list(tree)
    for at, added in labels.items():
        elements[at] = replace(tree[at], labels=tuple(dict.fromkeys((*tree[at].labels, *added))))
    return tuple(elements)


def removed(tree: Tree, positions: Iterable[int]) -> Tree:
    """The tree without these elements and all below them. The root stays, with nothing in it."""
    gone = within(tree, positions)
    rest = _only(tree, [not each for each in gone])
    return (replace(rest[0], text=""),) if rest and gone[0] else rest


def unwrapped(tree: Tree, positions: Iterable[int]) -> Tree:
    """The tree with these elements' children and text given to their parents. The root stays."""
    chosen = set(positions) - {0}
    heirs = list(range(len(tree)))
    texts: dict[int, list[str]] = defaultdict(list)
    for at in sorted(chosen):
        heirs[at] = heirs[tree[at].parent]
        texts[heirs[at]].append(tree[at].text)
    elements = list(tree)
    for at, added in texts.items():
        elements[at] = replace(tree[at], text=" ".join(filter(None, (tree[at].text, *added))))
    return _only(elements, [at not in chosen for at in range(len(tree))])


def kept(tree: Tree, positions: Iterable[int]) -> Tree:
    """Only these elements, all below them, and their ancestors. The root stays."""
    staying = within(tree, positions)
    for at in reversed(range(1, len(tree))):
        staying[tree[at].parent] |= staying[at]
    return _only(tree, staying)


def within(tree: Tree, positions: Iterable[int]) -> list[bool]:
    """For each element, whether it is one of these or lies below one."""
    inside = [False] * len(tree)
    for at in positions:
        inside[at] = True
    for at in range(1, len(tree)):
        inside[at] |= inside[tree[at].parent]
    return inside


def _only(tree: Sequence[Element], staying: Sequence[bool]) -> Tree:
    """The root and the elements that stay, each under its nearest ancestor that does."""
    elements = list(tree[:1])
    places = [0] * len(tree)
    for at in range(1, len(tree)):
        each = tree[at]
        places[at] = parent = places[each.parent]
        if staying[at]:
            places[at] = len(elements)
            elements.append(each if parent == each.parent else replace(each, parent=parent))
    return tuple(elements)
