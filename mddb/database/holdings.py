"""What plain-language search needs to know of a database."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import func, select

from mddb.database.reading import Reader
from mddb.model.builtin import TOP
from mddb.querylang.plain.lexicon import Individual
from mddb.storage import schema
from mddb.storage.catalog import Catalog
from mddb.storage.dialect import among


class Holdings:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._store = reader, reader.library.store

    @property
    def catalog(self) -> Catalog:
        return self._store.catalog

    def individuals(self, phrases: Collection[str]) -> dict[str, Individual]:
        details, wanted = schema.details.c, list(phrases)
        surname = func.split_part(details.name_key, " ", -1)
        query = select(details.name_key, func.min(details.name)).group_by(details.name_key)
        query = query.where(among(details.name_key, wanted) | among(surname, wanted))
        names = dict(self._store.read(query))
        by_surname = defaultdict(list)
        for folded, name in names.items():
            by_surname[folded.rpartition(" ")[2]].append(name)
        meant = {word: found[0] for word, found in by_surname.items() if not found[1:]} | names
        return {each: self._individual(meant[each]) for each in phrases if each in meant}

    def _individual(self, name: str) -> Individual:
        text = "SELECT [?x: $name] RETURN DISTINCT ?x.type, ?x.box IS NOT NULL"
        rows = self._reader.ask(text, name=name)
        types = {kind for kind, _ in rows}
        return Individual(name, min(types) if len(types) == 1 else TOP, any(s for _, s in rows))

    def has_kinds(self, kinds: Collection[str]) -> bool:
        documents = schema.documents.c
        query = select(documents.doc).where(among(documents.kind, list(kinds))).limit(1)
        return bool(self._store.read(query))

    def has_words(self, words: str) -> bool:
        return bool(self._reader.ask("SELECT [* ~ $words] RETURN uri LIMIT 1", words=words))
