"""`DEFINE` and `DROP`: changes to the vocabulary."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator

from msgspec.structs import astuple, replace
from sqlalchemy import func, select, union_all

from mddb.database.learning.catalogue import stored
from mddb.database.reading import Reader
from mddb.errors import DocumentError, MddbError, QueryError, Span
from mddb.model.builtin import TOP
from mddb.model.graph import DOUBTFUL, IN_GRAPH
from mddb.model.vocabulary import RelationType, Vocabulary, key, without
from mddb.querylang import syntax as s
from mddb.querylang.binder import Binder, choice
from mddb.querylang.binding_patterns import number_of, text_of, unknown
from mddb.querylang.parser import parse
from mddb.storage import schema
from mddb.storage.catalog import Catalog

DROPPED = {
    "type": ("types", "roles"),
    "relation": ("relations",),
    "concept": ("concepts",),
    "synonym": ("synonyms",),
    "transformation": ("transformations",),
    "model": (),
}


def define(reader: Reader, statement: s.Definition, text: str, span: Span) -> None:
    """Carry out the definition that lies at `span` of `text`."""
    library = reader.library
    if isinstance(statement, s.Drop) and statement.what.text.casefold() == "model":
        library.models.remove(stored(reader, statement.name)[0])
        return
    with library.store.atomic():
        current = library.store.catalog.vocabulary
        try:
            if isinstance(statement, s.Drop):
                vocabulary = _dropped(current, statement)
            else:
                vocabulary = current.extended(_declared(reader, statement, text, span))
            trial = replace(library.store.catalog, vocabulary=vocabulary)
            if isinstance(statement, s.DefineConcept):
                Binder(trial, reader.analyses).concept(statement.name)
            elif isinstance(statement, s.DefineTransformation):
                reader.forest.registry.chain(trial, statement.name)
            elif isinstance(statement, s.Drop):
                _spare_concepts(reader, trial, statement.name)
            library.set_vocabulary(vocabulary)
        except DocumentError as error:
            raise QueryError(
                str(error), getattr(statement, "name", s.Name("", span)).span
            ) from error


def _declared(reader: Reader, statement: s.Definition, text: str, span: Span) -> Vocabulary:
    lattices, patterns = reader.library.store.catalog.lattices, reader.binder().patterns
    match statement:
        case s.DefineType(name, parents, roles):
            needed = {role.text: filler.text if filler else TOP for role, filler in roles}
            return Vocabulary(
                {name.text: _texts(parents)}, roles={name.text: needed} if roles else {}
            )
        case s.DefineRelation(name, parents, traits):
            for each in (*traits.get("FROM", ()), *traits.get("TO", ())):
                patterns.check_type(each)
            relation = RelationType(
                _texts(parents),
                "TRANSITIVE" in traits,
                "SYMMETRIC" in traits,
                traits["INVERSE"][0].text if "INVERSE" in traits else None,
                _texts(traits.get("FROM", ())),
                _texts(traits.get("TO", ())),
            )
            return Vocabulary(relations={name.text: relation})
        case s.DefineConcept(name, saved):
            _refuse_parameters(text, span)
            return Vocabulary(
                concepts={name.text: _anchored(saved, text[: span.end], saved.span.start)}
            )
        case s.DefineTransformation(name):
            _refuse_parameters(text, span)
            return Vocabulary(
                transformations={name.text: _anchored(statement, text[: span.end], span.start)}
            )
        case s.DefineSynonym(word, meaning):
            if (
                meaning.text not in lattices.relations
                and key(meaning.text) not in lattices.concepts
            ):
                patterns.check_type(meaning)
            if not text_of(word, "a synonym").strip():
                raise QueryError("a synonym needs a word", word.span)
            return Vocabulary(synonyms={word.value: meaning.text})
    assert isinstance(statement, s.DefineNear)
    given = statement.distance
    distance = number_of(given, "a distance", most=2) if given else _spread(reader)
    if not distance:
        raise QueryError("near needs a distance above 0", span, "FROM DATA needs boxes that differ")
    return Vocabulary(near=distance)


def _anchored(saved: s.Syntax, text: str, start: int) -> str:
    """A statement's text, with the whole path of each example, so that it runs in any folder."""
    for example in sorted(_example_files(saved), key=lambda each: -each.span.start):
        if os.path.isfile(path := os.path.expanduser(str(example.value))):  # noqa: PTH111, PTH113
            quoted = os.path.abspath(path).replace('"', '""')  # noqa: PTH100
            text = f'{text[: example.span.start]}"{quoted}"{text[example.span.end :]}'
    return text[start:]


def _example_files(part: object) -> Iterator[s.Literal]:
    if isinstance(part, s.Example) and part.is_file:
        yield part.value
    elif isinstance(part, s.Action) and part.name and key(part.name.text) == key("like_image"):
        yield from part.arguments[:1]
    elif isinstance(part, s.Syntax | tuple):
        for each in astuple(part) if isinstance(part, s.Syntax) else part:
            yield from _example_files(each)


def _spare_concepts(reader: Reader, after: Catalog, dropped: s.Name) -> None:
    """Refuse to drop what a saved query needs."""

    def works(catalog: Catalog, name: str) -> bool:
        try:
            Binder(catalog, reader.analyses).concept(s.Name(name, dropped.span))
        except MddbError:
            return False
        return True

    for name, text in after.vocabulary.concepts.items():
        is_broken = key(dropped.text) in key(text) and not works(after, name)
        if is_broken and works(reader.library.store.catalog, name):
            raise DocumentError(f"the concept {name} uses {dropped.text}; drop that first")


def _refuse_parameters(text: str, span: Span) -> None:
    try:
        parse(text, span, {})
    except QueryError as error:
        raise QueryError("a saved statement cannot have parameters", error.span) from None


def _spread(reader: Reader) -> float:
    """Zrigui's constant: half the standard distance of all centres from their mean."""
    still, timed = schema.nodes.c, schema.timed_nodes.c
    centres = union_all(
        *(
            select(each.cx, each.cy).where(
                each.view.op("&")(IN_GRAPH | DOUBTFUL) == IN_GRAPH, *head
            )
            for each, head in ((still, ()), (timed, (timed.role.op("&")(schema.HEAD) > 0,)))
        )
    ).subquery()
    ((variance,),) = reader.library.store.read(
        select(func.var_pop(centres.c.cx) + func.var_pop(centres.c.cy))
    )
    return math.sqrt(variance or 0) / 2 / schema.GRID


def _dropped(vocabulary: Vocabulary, statement: s.Drop) -> Vocabulary:
    """Only the user's declarations go. Objects and built-in definitions stay."""
    parts = {part: getattr(vocabulary, part) for part in choice("thing", statement.what, DROPPED)}
    rest = {part: without(entries, statement.name.text) for part, entries in parts.items()}
    if rest == parts:
        known = [name for entries in parts.values() for name in entries]
        raise unknown(f"defined {statement.what.text.lower()}", statement.name, known)
    return replace(vocabulary, **rest)


def _texts(names: tuple[s.Name, ...]) -> tuple[str, ...]:
    return tuple(each.text for each in names)
