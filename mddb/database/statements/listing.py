"""`SHOW`: what a database holds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

from sqlalchemy import Select, Table, func, select

from mddb.database.learning import catalogue
from mddb.database.reading import Reader
from mddb.database.result import Result
from mddb.model.graph import DOUBTFUL, IN_GRAPH, IN_UNIT
from mddb.model.vocabulary import NEAR, RelationType, key
from mddb.querylang import predicates, syntax
from mddb.querylang.binder import choice
from mddb.storage import schema
from mddb.storage.failures import stored_failures


def show(reader: Reader, what: syntax.Name) -> Result:
    return choice("listing", what, LISTINGS)(reader)


def _rows_by_code(table: Table, column: str, view: int) -> Select[Any, Any]:
    """How many rows that exact queries see have each code."""
    seen = table.c.view.op("&")(view | DOUBTFUL) == view
    query = select(table.c[column], func.count()).where(seen).group_by(table.c[column])
    if table is schema.timed_nodes:  # Its first row stands for a thing that is in several shots.
        return query.where(table.c.role.op("&")(schema.HEAD) > 0, table.c.id == table.c.key)
    return query


def _tally(reader: Reader, column: str, view: int, *tables: Table) -> Counter[int]:
    counts: Counter[int] = Counter()
    for table in tables:
        counts.update(dict(reader.library.store.read(_rows_by_code(table, column, view))))
    return counts


def _types(reader: Reader) -> Result:
    catalog = reader.library.store.catalog
    types = catalog.lattices.types
    totals: Counter[str] = Counter()
    for code, count in _tally(reader, "type", IN_GRAPH, schema.nodes, schema.timed_nodes).items():
        over = {each for name in catalog.signatures[code] for each in types.supertypes(name)}
        totals.update(dict.fromkeys(over, count))
    rows = [
        (name, [types.names[parent] for parent in types.parents.get(each, ())], totals[each])
        for each, name in sorted(types.names.items())
    ]
    return Result(("type", "parents", "objects"), sorted(rows, key=lambda row: -row[2]))


def _relations(reader: Reader) -> Result:
    catalog = reader.library.store.catalog
    relations = catalog.lattices.relations
    counts = _tally(reader, "relation", IN_UNIT, schema.edges, schema.timed_edges)
    rows = []
    for each, name in sorted(relations.names.items()):
        declared = relations.declared.get(each, RelationType())
        ways = {way.key for way in relations.implying(name)}
        traits = {
            "computed": not ways.isdisjoint((*predicates.SPATIAL, *predicates.TEMPORAL)),
            "transitive": declared.transitive,
            "symmetric": declared.symmetric,
            f"inverse {declared.inverse}": declared.inverse,
            f"from {' | '.join(declared.sources)}": declared.sources,
            f"to {' | '.join(declared.targets)}": declared.targets,
        }
        pairs = counts[catalog.relation_codes.get(each, -1)]
        rows.append((name, list(declared.parents), [t for t in traits if traits[t]], pairs))
    return Result(("relation", "parents", "traits", "pairs"), sorted(rows, key=lambda r: -r[3]))


def _roles(reader: Reader) -> Result:
    roles = reader.library.store.catalog.vocabulary.roles
    rows = [(event, *role) for event, needed in roles.items() for role in needed.items()]
    return Result(("type", "role", "filler"), sorted(rows))


def _concepts(reader: Reader) -> Result:
    concepts = reader.library.store.catalog.vocabulary.concepts
    return Result(("concept", "query"), sorted(concepts.items()))


def _synonyms(reader: Reader) -> Result:
    synonyms = reader.library.store.catalog.vocabulary.synonyms
    return Result(("word", "meaning"), sorted(synonyms.items()))


def _transformations(reader: Reader) -> Result:
    catalog = reader.library.store.catalog
    defined = {key(name): text for name, text in catalog.vocabulary.transformations.items()}
    names = sorted(reader.forest.registry.names(catalog))
    return Result(("transformation", "definition"), [(n, defined.get(key(n))) for n in names])


def _properties(reader: Reader) -> Result:
    catalog = reader.library.store.catalog
    owners = {"doc": catalog.document_properties, "object": catalog.object_properties}
    rows = [
        (owner, name, sorted(kinds))
        for owner, known in owners.items()
        for name, kinds in sorted(known.items())
    ]
    return Result(("owner", "property", "kinds"), rows)


def _documents(reader: Reader) -> Result:
    documents = schema.documents.c
    query = select(documents.uri, documents.kind).order_by(documents.uri)
    return Result(("uri", "kind"), [tuple(row) for row in reader.library.store.read(query)])


def _failures(reader: Reader) -> Result:
    failures = stored_failures(reader.library.store)
    rows = [(each.path, each.step, each.cause, each.time) for each in failures]
    return Result(("path", "step", "cause", "time"), rows)


def _counts(reader: Reader) -> Result:
    store, places = reader.library.store, schema.places.c
    listed = select(places.scope, func.count()).where(places.listed).group_by(places.scope)
    by_scope = dict(store.read(listed))
    names = "documents", "scenes", "segments", "units"
    rows = [(name, by_scope.get(scope, 0)) for scope, name in enumerate(names)]
    objects = _tally(reader, "type", IN_GRAPH, schema.nodes, schema.timed_nodes)
    pairs = _tally(reader, "relation", IN_UNIT, schema.edges, schema.timed_edges)
    rows += [("objects", objects.total()), ("pairs", pairs.total())]
    return Result(("what", "count"), rows)


def _near(reader: Reader) -> Result:
    return Result(("near",), [(reader.library.store.catalog.vocabulary.near or NEAR,)])


LISTINGS: dict[str, Callable[[Reader], Result]] = {
    "types": _types,
    "relations": _relations,
    "roles": _roles,
    "concepts": _concepts,
    "synonyms": _synonyms,
    "transformations": _transformations,
    "properties": _properties,
    "documents": _documents,
    "failures": _failures,
    "counts": _counts,
    "near": _near,
    "models": catalogue.listing,
}
