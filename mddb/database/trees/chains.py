"""The transformations that a database knows: built in, registered, or defined in the language."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import msgspec

from mddb.errors import MddbError, QueryError, Span
from mddb.model.document import Document
from mddb.model.transformation import READS, Reads, Transformation
from mddb.model.vocabulary import key
from mddb.querylang import syntax as s
from mddb.querylang.binding_patterns import unknown
from mddb.querylang.parser import parse
from mddb.querylang.trees import TOP, parts
from mddb.storage.catalog import Catalog


class Link(NamedTuple):
    """One transformation of a chain: a function of documents, or an edit by a formula."""

    name: str
    version: str
    how: Transformation | s.Action


Chain = tuple[Link, ...]
MOST_LINKS = 32


def reads_of(chain: Chain) -> Reads:
    """The most that any link reads of a document. An edit by a formula reads only the tree."""
    wanted = {how.reads for _, _, how in chain if isinstance(how, Transformation)}
    return next((each for each in reversed(READS) if each in wanted), "tree")


def readable(document: Document, reads: Reads) -> Document:
    """Only what a transformation says that it reads, so that no cached result can go stale."""
    amounts = list(READS)[: list(READS).index(reads) + 1]
    fields = {name: getattr(document, name) for each in amounts for name in READS[each]}
    return Document(**{"uri": "", **fields})


def check_length(chain: Sequence[Link]) -> None:
    if len(chain) > MOST_LINKS:
        raise QueryError(f"a document may go through {MOST_LINKS} transformations in a row")


class Registry:
    def __init__(self) -> None:
        self._registered: dict[str, Transformation] = {}

    def register(self, transformation: Transformation) -> None:
        if not isinstance(transformation, Transformation):
            raise MddbError("expected mddb.Transformation(name, function, labels=[...])")
        self._registered[key(transformation.name)] = transformation

    @cached_property
    def _built_in(self) -> dict[str, Transformation]:
        from mddb.ingest.transformations import builtin_transformations

        return {key(each.name): each for each in builtin_transformations()}

    def names(self, catalog: Catalog) -> list[str]:
        functions = (self._built_in | self._registered).values()
        return sorted({*(each.name for each in functions), *catalog.vocabulary.transformations})

    def chain(self, catalog: Catalog, name: s.Name, within: Collection[str] = ()) -> Chain:
        """What a name stands for. A definition comes before a function of the same name."""
        defined = {key(each): text for each, text in catalog.vocabulary.transformations.items()}
        wanted = key(name.text)
        if wanted in within:
            raise QueryError(f"the transformation {name.text} is defined by itself", name.span)
        if text := defined.get(wanted):
            try:
                return self._defined(catalog, text, [*within, wanted])
            except QueryError as error:
                message = f"in the transformation {name.text}: {error.message}"
                raise QueryError(message, name.span, error.hint) from error
        if (found := self._registered.get(wanted) or self._built_in.get(wanted)) is None:
            raise unknown(
                "transformation", name, self.names(catalog), "SHOW TRANSFORMATIONS lists them"
            )
        return (Link(found.name, found.version, found),)

    def _defined(self, catalog: Catalog, text: str, within: list[str]) -> Chain:
        statement = parse(text, Span(0, len(text)), {})
        if not isinstance(statement, s.DefineTransformation):
            raise QueryError("it is not a DEFINE TRANSFORMATION")
        links: list[Link] = []
        for action in statement.actions:
            if action.verb != "CALL" or action.name is None:
                links.append(Link(statement.name.text, _version(catalog, action), action))
            elif action.arguments:
                made = _made(action.name, [each.value for each in action.arguments])
                links.append(Link(made.name, made.version, made))
            else:
                links += self.chain(catalog, action.name, within)
            check_length(links)
        return tuple(links)


def _version(catalog: Catalog, action: s.Action) -> str:
    """Tags and labels match their subtypes, so the lattice is part of what an edit means."""
    return msgspec.json.encode((repr(action), catalog.vocabulary.types)).decode()


def _made(name: s.Name, arguments: list[object]) -> Transformation:
    from mddb.ingest.transformations import builtin_factories

    factories = builtin_factories()
    if (factory := {key(n): each for n, each in factories.items()}.get(key(name.text))) is None:
        raise unknown("kind of transformation", name, factories, f"expected {', '.join(factories)}")
    return factory(*arguments)


def check_labels(catalog: Catalog, formula: s.Formula, chain: Chain) -> None:
    """Refuse a `#label` that neither the stored trees have nor a chain can set."""
    for each in parts(formula):
        check_labels(catalog, each, chain)
    if not (isinstance(formula, s.Atom) and formula.kind == "label"):
        return
    known = {TOP, *catalog.labels}
    for _, _, how in chain:
        if isinstance(how, s.Action):
            known.update([how.name.text] if how.name else ())
        else:
            known.update(how.labels or (catalog.lattices.types.names.values() if how.needs else ()))
    if set(map(key, known)).isdisjoint(catalog.lattices.types.subtypes(formula.name.text)):
        raise unknown("label", formula.name, known, "a transformation in <<...>> must set it first")
