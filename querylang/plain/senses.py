"""Words that mean one thing on a page and another in a room, which the whole request decides."""

from __future__ import annotations

from mddb.model.vocabulary import key
from mddb.querylang.plain.draft import Draft, Thing
from mddb.storage.catalog import Catalog


def is_a(catalog: Catalog, thing: Thing, name: str) -> bool:
    return any(key(name) in catalog.lattices.types.supertypes(each) for each in thing.types)


def settle(draft: Draft, catalog: Catalog, *, is_paged: bool) -> None:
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
