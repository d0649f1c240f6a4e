"""Words whose sense only the whole request decides."""

from __future__ import annotations

import re
from collections.abc import Sequence

from mddb.model.vocabulary import key
from mddb.querylang.plain import english
from mddb.querylang.plain.draft import Draft, Thing
from mddb.querylang.plain.terms import END, Term
from mddb.storage import schema
from mddb.storage.catalog import Catalog

_PLACES = {"footage", "shot", "segment", "moment", "scene", "page"}


def is_a(catalog: Catalog, thing: Thing, name: str) -> bool:
    return any(key(name) in catalog.lattices.types.supertypes(each) for each in thing.types)


def can_look(terms: Sequence[Term], catalog: Catalog) -> bool:
    """Whether likeness can answer a request. Only photos and video have vectors, and no pages."""
    kinds = {each.value for each in terms if each.kind == "kind"}
    types = [each for each in terms if each.kind == "type"]
    opening = terms[: terms.index(types[0])] if types else terms
    is_unpictured = any(x.word.removesuffix("s") in english.UNPICTURED for x in opening) or any(
        x.value != "Table" and is_a(catalog, Thing([x.value]), "Block") for x in types
    )
    is_pictured = bool(kinds & {"video", "image"}) if kinds else not is_unpictured
    return is_pictured and bool(catalog.rows.get(schema.vectors.name))


def in_context(terms: Sequence[Term]) -> list[Term]:
    return _with_embedded_media(_with_contents(terms))


def _with_contents(terms: Sequence[Term]) -> list[Term]:
    """Photos may be "containing dogs", and letters "containing the word dogs"."""
    found, following = [], END
    for term in reversed(terms):
        if term.kind == "contain":
            is_seen = following.kind in ("type", "facet", "number", "kind", "not")
            term = term._replace(kind="with" if is_seen else "about")
        following = following if term.kind == "filler" else term
        found.append(term)
    return found[::-1]


def _with_embedded_media(terms: Sequence[Term]) -> list[Term]:
    """In "pages with photos", the photos are things on the pages, and not a kind of file."""
    found, holder, is_held = [], None, False
    for term in terms:
        word = term.word.removesuffix("s")
        medium = "image" if word in ("picture", "image") else term.kind == "kind" and term.value
        if holder and is_held and medium in ("image", "video", "audio"):
            is_figure = medium == "image" and holder != "markup"
            term = term._replace(kind="type", value="Figure" if is_figure else medium.title())
        elif medium in ("paged", "markup") or word in ("page", "document"):
            holder = medium or "paged"
        is_held = term.kind in ("with", "not") or (is_held and term.kind == "filler")
        found.append(term)
    return found


def settle(draft: Draft, catalog: Catalog, terms: Sequence[Term]) -> None:
    linked = {end for each in draft.links for end in (each.source, each.target)}
    bare = [each for each in draft.things if each.is_anything() and each not in linked]
    # "Anything" adds nothing to "with horses" or "from 1998".
    if len(bare) < len(draft.things) or draft.looks or draft.conditions:
        draft.things = [each for each in draft.things if each not in bare]
    words = {each.word.removesuffix("s") for each in terms}
    is_paged = "paged" in draft.kinds or "page" in words or "document" in words
    _settle_blocks(draft, catalog, is_paged)
    # "Videos without people" are whole files, but "footage without people" is any such shot.
    tests = " ".join([*draft.conditions, *draft.looks, draft.order or ""])
    is_of_files = draft.kinds or "doc." in tests or {"file", "document"} & words
    is_of_places = _PLACES & words or re.search(r"\b(?:start|end|page|LOOKS)\b", tests)
    if is_of_files and not is_of_places and all(each.is_absent for each in draft.things):
        draft.scope = draft.scope or "DOCUMENT"


def _settle_blocks(draft: Draft, catalog: Catalog, is_paged: bool) -> None:
    """Choose the sense of "table", and of "under" and the like between the blocks of a page."""
    codes = catalog.type_codes
    others = [each for each in draft.things if each.types != ["Table"]]
    on_page = is_paged or any(is_a(catalog, each, "Block") for each in others)
    in_room = any(is_a(catalog, each, "PhysicalObject") for each in others)
    for thing in draft.things:
        if thing.types == ["Table"] and not (on_page or thing.words) and codes("DiningTable"):
            thing.types = ["DiningTable", *(["Table"] if codes("Table") and not in_room else [])]
    for link in draft.links:
        if is_a(catalog, link.source, "Block") and is_a(catalog, link.target, "Block"):
            if link.relations[0] in ("below", "after"):
                link.source, link.target = link.target, link.source
            if link.relations[0] in ("above", "below", "before", "after"):
                link.relations = ("on_top",)
