"""`CONTAINS DOCUMENT`: Yan's select by a whole example, mappings included.

The example is taken apart. Queries find what each object and relation may match, so that they
mean what they do in a pattern, and a search then fits these pieces together in each document.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sqlalchemy import select

from mddb.database.reading import Reader
from mddb.errors import QueryError
from mddb.model.containment import Address, Pairs, embeds
from mddb.model.document import Document, Object, Unit
from mddb.model.facets import PRESENT
from mddb.model.validation import normalised, validate
from mddb.model.words import tokens
from mddb.storage import schema
from mddb.storage.dialect import among

_WORDS_ASKED = 4
"""Of a text. So many narrow the search down, and the others are checked on what is left."""


def containing(reader: Reader, example: str | Document) -> list[int]:
    """The ids of the documents that contain an example, given whole or by its uri."""
    if isinstance(example, str):
        if (stored := reader.library.get(example)) is None:
            raise QueryError(f'there is no document "{example}"', hint="SHOW DOCUMENTS lists them")
        example = stored
    validate(example := normalised(example))
    try:
        uris = list(_Search(reader, example).uris())
    except QueryError as error:
        raise QueryError(f"in the example: {error.message}", hint=error.hint) from error
    documents = schema.documents.c
    found = reader.library.store.read(select(documents.doc).where(among(documents.uri, uris)))
    return [doc for (doc,) in found]


class _Search:
    def __init__(self, reader: Reader, example: Document) -> None:
        self._reader, self._example = reader, example
        self._check = reader.library.store.limit(reader.timeout)
        self._objects = {
            (unit.id, each.id): (unit, each)
            for unit in example.units
            for each in unit.objects
            if not each.doubtful
        }
        self._candidates: list[str] | None = None

    def uris(self) -> Iterator[str]:
        places = {address: self._places(*each) for address, each in self._objects.items()}
        related = [
            (self._pairs(relation.type, relation.degree), (unit.id, a), (unit.id, z))
            for unit in self._example.units
            for relation in unit.relations
            for a, z in itertools.product(relation.sources, relation.targets)
            if (unit.id, a) in places and (unit.id, z) in places
        ]
        mapped = {pair for pair in _mapped(self._example) if places.keys() >= set(pair)}
        store = self._reader.library.store
        uris = store.uris() if self._candidates is None else self._candidates
        for document in store.documents(uris, assets=False):
            theirs = {(u.id, o.id): o for u in document.units for o in u.objects}
            options = {
                address: {
                    each for each in places[address][document.uri] if _has_all(theirs[each], wanted)
                }
                for address, (_, wanted) in self._objects.items()
            }
            links = [(a, z, pairs[document.uri]) for pairs, a, z in related]
            mappings = _mapped(document) if mapped else set()
            if embeds(options, links + [(a, z, mappings) for a, z in mapped], self._check):
                yield document.uri

    def _places(self, unit: Unit, each: Object) -> dict[str, set[Address]]:
        facets = [word for word, share in (each.colors or {}).items() if share >= PRESENT]
        facets += each.textures or ()
        words = " ".join(tokens(each.text or "")[:_WORDS_ASKED])
        node = f"$type ?x{': $name' * bool(each.name)}{' ~ $words' * bool(words)}"
        node += f" {{{', '.join(facets)}}}" if facets else ""
        given = {"type": each.type, "name": each.name, "words": words, "layer": unit.layer}
        found = defaultdict(set)
        for uri, home, name in self._ask(f"[{node}]", "layer = $layer", "?x.id", given):
            found[uri].add((home, name))
        self._candidates = list(found)
        return found

    def _pairs(self, relation: str, least: float) -> dict[str, Pairs]:
        found: dict[str, Pairs] = defaultdict(set)
        pattern, given = "HOMOMORPHIC [?a]->($r >= $least)->[?z]", {"r": relation, "least": least}
        for uri, home, a, z in self._ask(pattern, "TRUE", "?a.id, ?z.id", given):
            found[uri].add(((home, a), (home, z)))
        return found

    def _ask(self, pattern: str, where: str, items: str, given: dict[str, Any]) -> list[Any]:
        """Rows from the documents that are still in the running."""
        self._check()
        where += "" if self._candidates is None else " AND uri IN $uris"
        text = f"SELECT {pattern} WITHIN UNIT WHERE {where} RETURN uri, unit, {items}"
        return self._reader.ask(text, uris=self._candidates, **given)


def _has_all(one: Object, wanted: Object) -> bool:
    has_words = not wanted.text or set(tokens(wanted.text)) <= set(tokens(one.text or ""))
    return has_words and (wanted.properties or {}).items() <= (one.properties or {}).items()


def _mapped(document: Document) -> Pairs:
    return {
        ((each.source.unit, a), (each.target.unit, z))
        for each in document.mappings
        for a, z in itertools.product(each.source.objects, each.target.objects)
    }
