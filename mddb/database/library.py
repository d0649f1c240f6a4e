"""The one way in for documents and vocabulary: everything is checked before it is stored."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace
from sqlalchemy import select, union

from mddb.errors import DocumentError
from mddb.model.document import Document
from mddb.model.graph import Graph, graph_of
from mddb.model.validation import normalised, validate
from mddb.model.vocabulary import Vocabulary
from mddb.storage import schema
from mddb.storage.dialect import among
from mddb.storage.models import StoredModels
from mddb.storage.store import Store
from mddb.storage.versions import batches, versions_of

_LARGER = 10
"""It is all one transaction, so only memory limits how much is written at a time."""


class Library:
    """A store's documents, as values."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.models = StoredModels(store)

    @property
    def path(self) -> Path | None:
        return self.store.path

    def get(self, uri: str) -> Document | None:
        return next(self.store.documents([uri]), None)

    def held(self, uris: Sequence[str]) -> dict[str, Document]:
        return {each.uri: each for each in self.store.documents(uris)}

    def put(self, documents: Sequence[Document], *, are_normal: bool = False) -> None:
        """Store all of some documents that were built in code, or none."""
        documents = documents if are_normal else [normalised(each) for each in documents]
        with self.store.atomic():
            self.write([self.checked(each) for each in documents])

    def checked(self, document: Document) -> Graph:
        """The graph of a document that may be stored."""
        catalog = self.store.catalog
        validate(document)
        graph = graph_of(document, catalog.speech)
        if catalog.constraints:
            catalog.constraints.check(graph)
        return graph

    def write(self, graphs: Iterable[Graph]) -> None:
        from mddb.storage.rows import buffered

        with self.store.writer() as writer:
            writer.put(buffered(graphs, self.store.catalog))

    def remove(self, uris: Sequence[str]) -> int:
        with self.store.atomic(), self.store.writer() as writer:
            rows, file = self.store.catalog.rows, self.store.vectors_file
            vectors = rows.get(schema.vectors.name)
            count = writer.remove(uris)
            if file and rows.get(schema.vectors.name) != vectors:
                with suppress(OSError):  # It is a cache, and must not outlast what was deleted.
                    file.unlink()
            return count

    def graphs(self, uris: Sequence[str], *, assets: bool = False) -> Iterator[Graph]:
        """The graphs of stored documents, with their nodes numbered as in the search tables."""
        speech = self.store.catalog.speech
        return (graph_of(each, speech) for each in self.store.documents(uris, assets=assets))

    def with_types(self, codes: Collection[int]) -> list[str]:
        """The uris of the documents that have a node with one of some type codes."""
        tables, documents = (schema.nodes, schema.timed_nodes), schema.documents.c
        docs = union(
            *(select(each.c.doc).where(among(each.c.type, list(codes))) for each in tables)
        )
        query = select(documents.uri).where(documents.doc.in_(docs)).order_by(documents.doc)
        return [uri for (uri,) in self.store.read(query)]

    def vocabulary(self) -> Vocabulary:
        """The user's vocabulary with the models, for export."""
        return replace(self.store.catalog.vocabulary, models=self.models.all())

    def set_vocabulary(self, vocabulary: Vocabulary) -> None:
        """Replace the user's vocabulary, unless it is unsound or stored documents break it."""
        old, models = self.store.catalog, vocabulary.models
        vocabulary = replace(vocabulary, models={})
        new = replace(old, vocabulary=vocabulary)
        new.lattices.check()
        shaping = [
            (each.types, each.relations, each.roles) for each in (old.vocabulary, vocabulary)
        ]
        if new.constraints and shaping[0] != shaping[1]:
            for document in self.store.documents(self.store.uris(), assets=False):
                try:
                    new.constraints.check(graph_of(document, new.speech))
                except DocumentError as error:
                    raise DocumentError(f"stored data breaks this definition: {error}") from None
        # Only speech is laid out according to the lattice. All else follows it at query time.
        moved = {code for name in old.speech ^ new.speech for code in old.type_codes(name)}
        with self.store.writer():
            old.vocabulary = vocabulary
            old.forget()
        for name, model in models.items():
            self.models.put(name, model)
        uris = self.with_types(moved) if moved else []
        for some in batches(versions_of(self.store, uris), _LARGER) if uris else ():
            self.write(list(self.graphs(list(some), assets=True)))
