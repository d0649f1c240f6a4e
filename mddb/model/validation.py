"""What makes a document sound, beyond the types of its fields."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from typing import TypeVar

import msgspec

from mddb.errors import DocumentError, suggest
from mddb.model.document import Document, Object, Tree, Unit, Value
from mddb.model.facets import COLORS, TEXTURES, facet_word

V = TypeVar("V", bound=Value)


def normalised(value: V) -> V:
    """A value built in code, as it will read back: its fields checked, lists made tuples."""
    try:
        return msgspec.json.decode(_ENCODER.encode(value), type=type(value))
    except (msgspec.MsgspecError, TypeError, UnicodeError, RecursionError) as error:
        raise DocumentError(f"bad {type(value).__name__.lower()}: {error}") from error


def _plain(value: object) -> object:
    """NumPy's numbers and arrays, which detectors and data frames hand out, as Python's."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be stored")


_ENCODER = msgspec.json.Encoder(enc_hook=_plain)


def validate(document: Document) -> None:
    """Refuse repeated ids, dangling references, and bad boxes, times or facets."""
    try:
        _check_document(document)
    except DocumentError as error:
        raise DocumentError(f'document "{document.uri}": {error}') from None


def _check_document(document: Document) -> None:
    segments = _distinct("segment", [segment.id for segment in document.segments])
    _distinct("unit", [unit.id for unit in document.units])
    for segment in document.segments:
        if segment.start is not None and segment.end is not None and segment.end < segment.start:
            raise DocumentError(f'segment "{segment.id}" ends before it starts')
    _known("segment", (asset.segment for asset in document.assets), segments, "an asset")
    if document.tree:
        _check_tree(document.tree, segments)
    objects = {}
    for unit in document.units:
        if unit.segment is not None and unit.segment not in segments:
            _known("segment", [unit.segment], segments, f'unit "{unit.id}"')
        try:
            objects[unit.id] = _check_unit(unit)
        except DocumentError as error:
            raise DocumentError(f'unit "{unit.id}": {error}') from None
    for mapping in document.mappings:
        for end in mapping.source, mapping.target:
            _known("unit", [end.unit], objects, "a mapping")
            _known("object", end.objects, objects[end.unit], f'a mapping of unit "{end.unit}"')
        if mapping.same and len(mapping.source.objects + mapping.target.objects) > 2:
            raise DocumentError('a mapping that is "same" leads from one object to one')
        if mapping.source.unit == mapping.target.unit:
            raise DocumentError(f'a mapping stays within unit "{mapping.source.unit}"')


def _check_unit(unit: Unit) -> set[str]:
    ids = _distinct("object", [each.id for each in unit.objects])
    for each in unit.objects:
        if each.box is not None:
            x0, y0, x1, y1 = each.box
            if not (0.0 <= x0 <= x1 <= 1.0 and 0.0 <= y0 <= y1 <= 1.0):
                raise _bad_box(each, each.box)
        if each.start is not None and each.end is not None and each.end < each.start:
            raise DocumentError(f'object "{each.id}" ends before it starts')
        if each.track:
            _check_track(each)
        if each.colors or each.textures:
            _check_facets(each)
    for relation in unit.relations:
        if not ids.issuperset(relation.sources + relation.targets):
            _known("object", relation.sources + relation.targets, ids, f"relation {relation.type}")
    return ids


def _check_tree(tree: Tree, segments: set[str]) -> None:
    path = [-1]
    for at, element in enumerate(tree):
        while path and path[-1] != element.parent:
            path.pop()
        if not path or (at and element.parent < 0):
            raise DocumentError(f"element {at} of the tree does not follow its parent in order")
        path.append(at)
    _known("segment", [each.segment for each in tree if each.segment], segments, "an element")


def _check_track(each: Object) -> None:
    track = each.track or ()
    for _, x0, y0, x1, y1 in track:
        if not (0.0 <= x0 <= x1 <= 1.0 and 0.0 <= y0 <= y1 <= 1.0):
            raise _bad_box(each, (x0, y0, x1, y1))
    if track[0][0] < 0 or any(a[0] >= b[0] for a, b in itertools.pairwise(track)):
        raise DocumentError(f'the times of the track of object "{each.id}" must rise from 0 on')


def _bad_box(each: Object, box: Sequence[float]) -> DocumentError:
    return DocumentError(
        f'object "{each.id}" has the bad box {list(box)}: a box is [x0, y0, x1, y1] in fractions '
        "of the picture, with 0 <= x0 <= x1 <= 1 and 0 <= y0 <= y1 <= 1"
    )


def _check_facets(each: Object) -> None:
    for what, words, known in ("colour", each.colors, COLORS), ("texture", each.textures, TEXTURES):
        for word in words or ():
            if facet_word(word) not in known:
                raise DocumentError(
                    f'object "{each.id}" has the unknown {what} "{word}"; '
                    + (suggest(word, known) or f"expected one of {', '.join(known)}")
                )


def _distinct(what: str, ids: list[str]) -> set[str]:
    found = set(ids)
    if len(found) < len(ids):
        raise DocumentError(f'the {what} id "{Counter(ids).most_common(1)[0][0]}" is used twice')
    return found


def _known(what: str, ids: Iterable[str], known: Container[str], user: str) -> None:
    for each in ids:
        if each not in known:
            raise DocumentError(f'{user} refers to the missing {what} "{each}"')
