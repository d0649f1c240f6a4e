"""`INSERT`, `UPDATE`, `NAME` and `DELETE`: changes to documents and their annotations."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from mddb.database.reading import Reader
from mddb.database.result import Result
from mddb.database.statements.nodes import address_of, aimed_at, delete_nodes, placed, shared_out
from mddb.database.targets import Hit, hits, variables_of
from mddb.errors import QueryError
from mddb.model.document import Document, Object, Relation
from mddb.model.editing import Editor, changed
from mddb.model.facets import TEXTURES, facet_word
from mddb.model.graph import Graph
from mddb.model.validation import normalised
from mddb.model.vocabulary import key
from mddb.querylang import syntax as s
from mddb.querylang.binding_expressions import BOX_FIELDS, property_spelling
from mddb.querylang.binding_patterns import number_of, text_of

_FIELDS = (
    "type",
    "name",
    "text",
    "confidence",
    "box",
    "track",
    "start",
    "end",
    "colors",
    "textures",
)
_HELD_BYTES, _OBJECT_BYTES = 100_000_000, 4_000
"""How much memory changed documents may take until they are stored, and what an object takes."""

Change = Callable[[Editor, Graph, list[Hit]], Iterable[object]]
"""Changes one document, and gives something that tells apart each thing that it changed."""


def edit(reader: Reader, statement: s.Edit, text: str) -> Result:
    """All of a statement's changes are stored, or none."""
    is_part = reader.library.store.in_transaction
    with reader.library.store.atomic():
        return _Edit(reader, text, is_part=is_part).run(statement)


class _Edit:
    def __init__(self, reader: Reader, text: str, *, is_part: bool) -> None:
        self._reader, self._library, self._text = reader, reader.library, text
        self._is_part = is_part
        """Of a larger transaction, which a refusal must leave as it was."""
        self._patterns = reader.binder().patterns
        self._of_document: dict[str, Any] = {}
        self._of_objects: dict[str, dict[str, Any]] = {}
        self._assigned: list[s.Variable] = []
        self._spellings: dict[str, str] = {}

    def run(self, statement: s.Edit) -> Result:
        for each in getattr(statement, "assignments", ()):
            self._assign(each)
        match statement:
            case s.InsertDocument(uri):
                return _changed("inserted", self._insert_document(uri))
            case s.DeleteDocuments(target):
                if isinstance(target, s.Address) and target.segment:
                    raise QueryError("a document is deleted whole", target.segment.span)
                # Without reading it, so that a damaged document can be deleted too.
                uris = [text_of(target.uri, "a uri")] if isinstance(target, s.Address) else []
                if self._library.remove(uris):
                    return _changed("deleted", 1)
                found = hits(self._reader, target, (), self._text)
                return _changed("deleted", self._library.remove(list(found)))
            case s.Update(target):
                return _changed("updated", self._apply(target, self._assigned, self._update))
            case s.DeleteObjects(variables, target):
                return _changed("deleted", self._apply(target, variables, delete_nodes))
            case s.DeleteRelations(pattern, target):
                named = self._ends(pattern)
                return _changed("deleted", self._apply(target, named, self._unrelating(pattern)))
            case s.Insert(pattern, target):
                written = [node.variable for node in pattern.nodes if node.variable]
                new = {each.text for each in written} - variables_of(target)
                named = [each for each in (*written, *self._assigned) if each.text not in new]
                return _changed(
                    "inserted", self._apply(target, named, self._inserting(pattern, new))
                )

    def _apply(self, target: s.Target, variables: Iterable[s.Variable], change: Change) -> int:
        found = hits(self._reader, target, variables, self._text)
        uris, library = list(found), self._library

        def edited(uris: list[str], *, assets: bool) -> Iterator[tuple[int, Document | None]]:
            for graph in library.graphs(uris, assets=assets):
                editor = Editor(graph.document)
                count = len(set(change(editor, graph, found[graph.document.uri])))
                document = self._described(editor.document())
                yield count, None if document == graph.document else normalised(document)

        held: list[Document] = []
        total = size = 0
        is_begun = False
        try:
            for at, (count, document) in enumerate(edited(uris, assets=True), 1):
                total += count
                if document:
                    held.append(document)
                    size += _weight(document)
                if size > _HELD_BYTES:
                    rest = uris[at:] if self._is_part and not is_begun else []
                    for later in filter(None, (each for _, each in edited(rest, assets=False))):
                        library.checked(later)
                    library.put(held, are_normal=True)
                    held, size, is_begun = [], 0, True
            library.put(held, are_normal=True)
        except BaseException:
            if is_begun:  # As by Ctrl-C.
                library.store.bar_commit()
            raise
        return total

    # SET

    def _assign(self, assignment: s.Assignment) -> None:
        owner, field, value = assignment.owner, assignment.field, assignment.value
        folded, catalog = field.text.casefold(), self._patterns.catalog
        stored = (
            catalog.document_properties if isinstance(owner, s.Name) else catalog.object_properties
        )
        name = property_spelling(field.text, stored)
        name = name or self._spellings.setdefault(folded, field.text)
        if folded in (("uri",) if isinstance(owner, s.Name) else ("id", *BOX_FIELDS)):
            raise QueryError(f"{owner.text}.{field.text} cannot be changed", field.span)
        if isinstance(owner, s.Name):
            if owner.text.casefold() != "doc":
                raise QueryError(
                    f'unknown name "{owner.text}"', owner.span, "expected doc or a ?variable"
                )
            self._of_document["kind" if folded == "kind" else name] = value.value
            return
        self._assigned.append(owner)
        changes = self._of_objects.setdefault(owner.text, {})
        if folded == "type":
            self._patterns.check_type(s.Name(text_of(value, "a type"), value.span))
        if folded in _FIELDS:
            changes[folded] = value.value
        else:
            changes.setdefault("properties", {})[name] = value.value

    def _described(self, document: Document) -> Document:
        """With the assignments to `doc`, which are the user's own from then on."""
        given = dict(self._of_document)
        kind = given.pop("kind", document.kind)
        kept = {name: each for name, each in document.properties.items() if name not in given}
        origin = document.origin
        if origin:
            origin = replace(
                origin, properties=tuple(p for p in origin.properties if p not in given)
            )
        properties = kept | {name: each for name, each in given.items() if each is not None}
        concluded = {name: each for name, each in document.concluded.items() if name not in given}
        return replace(
            document, kind=kind, properties=properties, origin=origin, concluded=concluded
        )

    def _insert_document(self, uri: s.Literal) -> int:
        if self._assigned:
            raise QueryError("a new document has no objects", self._assigned[0].span)
        if self._library.get(text_of(uri, "a uri")):
            raise QueryError(f'the document "{uri.value}" exists', uri.span, "UPDATE changes it")
        self._library.put([self._described(Document(uri.value))])
        return 1

    def _update(self, editor: Editor, graph: Graph, found: list[Hit]) -> Iterator[object]:
        if self._of_document and not self._of_objects:
            yield graph.document.uri
        for variable, node in aimed_at(graph, found):
            if changes := self._of_objects.get(variable):
                for address, own in shared_out(graph, node, changes).items():
                    editor.change(*address, own)
                yield graph.identities.get(graph.members(node)[0], node)

    # Patterns

    def _relation(self, link: s.Link) -> str:
        first, *others = link.relations
        if others or link.gap or link.variable or first.name.text == "*":
            raise QueryError("here an edge names one relation", first.name.span)
        self._patterns.check_relation(first.name)
        return self._patterns.catalog.lattices.relations.spelling(first.name.text)

    def _ends(self, pattern: s.Pattern) -> list[s.Variable]:
        named = [n.variable for n in pattern.nodes if n.variable and n == s.Node(None, n.variable)]
        if len(named) < len(pattern.nodes) or not pattern.edges:
            hint = "write DELETE [?a]->(relation)->[?b] FROM (...), or DELETE ?a FROM (...)"
            raise QueryError("only relations between variables can be deleted so", hint=hint)
        return named

    def _unrelating(self, pattern: s.Pattern) -> Change:
        lattice, ends = self._patterns.catalog.lattices.relations, self._ends(pattern)
        edges = [(e, lattice.implying(self._relation(e.link))) for e in pattern.edges]

        def change(editor: Editor, graph: Graph, found: list[Hit]) -> Iterator[object]:
            doomed = {
                (way.key, *((z, a) if way.backwards else (a, z)))
                for hit in found
                for edge, ways in edges
                for a in graph.members(hit.nodes[ends[edge.source].text])
                for z in graph.members(hit.nodes[ends[edge.target].text])
                for way in ways
            }
            for name, source, target, _ in graph.edges:
                if (key(name), source, target) in doomed:
                    unit, first = address_of(graph, source)
                    editor.unrelate(unit, name, first, graph.objects[target].id)
                    yield name, source, target

        return change

    def _inserting(self, pattern: s.Pattern, new: set[str]) -> Change:
        names = [n.variable.text if n.variable else str(at) for at, n in enumerate(pattern.nodes)]
        objects: dict[str, Object] = {}
        for name, node in zip(names, pattern.nodes, strict=True):
            if name not in objects and (name in new or not node.variable):
                objects[name] = changed(self._object(node), self._of_objects.get(name, {}))
            elif node.variable and node != s.Node(None, node.variable):
                raise QueryError(f"{name} is known already", node.variable.span, f"write [{name}]")
        degrees = [number_of(d, "a degree", 1) if (d := e.link.least) else 1 for e in pattern.edges]
        relations = [self._relation(edge.link) for edge in pattern.edges]

        def change(editor: Editor, graph: Graph, found: list[Hit]) -> Iterator[object]:
            list(self._update(editor, graph, found))
            for number, hit in enumerate(found):
                ids, unit = placed(editor, graph, hit, objects)
                yield from ((number, name) for name in objects)
                for edge, kind, degree in zip(pattern.edges, relations, degrees, strict=True):
                    ends = (ids[names[edge.source]],), (ids[names[edge.target]],)
                    editor.relate(unit, Relation(kind, *ends, degree))
                    yield unit, kind, ends

        return change

    def _object(self, node: s.Node) -> Object:
        if node.type is None or node.type.text == "*":
            where = node.type or node.variable
            raise QueryError("a new object needs a type", where.span if where else None)
        self._patterns.check_type(node.type)
        colors, textures = {}, []
        for facet in node.facets:
            if facet_word(facet.word.text) in TEXTURES:
                textures.append(facet_word(facet.word.text))
            elif facet.comparison == "=" and facet.share:
                colors[facet_word(facet.word.text)] = number_of(facet.share, "a percentage", 100)
            else:
                raise QueryError(
                    "a new object's colour needs its share", facet.word.span, "write red = 40"
                )
        return Object(
            "new",
            self._patterns.catalog.lattices.types.spelling(node.type.text),
            text_of(node.names[-1], "a name") if node.names else None,
            text_of(node.words[-1], "a text") if node.words else None,
            colors=colors or None,
            textures=tuple(textures) or None,
        )


def _weight(document: Document) -> int:
    objects = 1 + len(document.tree) + sum(len(unit.objects) for unit in document.units)
    return _OBJECT_BYTES * objects + sum(len(each.data) for each in document.assets)


def _changed(what: str, count: int) -> Result:
    return Result((what,), [(count,)])
