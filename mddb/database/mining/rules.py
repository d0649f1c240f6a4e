"""`MINE RULES`, and finding the objects that break stored rules."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import msgspec

from mddb.database.learning.methods import check_range, chosen_options
from mddb.database.mining import spelling
from mddb.database.mining.observation import PAGE, Observer
from mddb.database.mining.work import Work
from mddb.errors import QueryError, Span
from mddb.mining.spatial.levels import granularities
from mddb.mining.spatial.patterns import Level, Scenes
from mddb.mining.spatial.rules import IMPROVEMENT, LENGTH, mine_rules
from mddb.model.learned import Model, Table
from mddb.model.vocabulary import key
from mddb.querylang import syntax as s
from mddb.querylang.binder import choice, count_of
from mddb.querylang.binding_patterns import number_of, text_of
from mddb.querylang.syntax_mining import Mine

METHOD = "rules"
COLUMNS = ("rule", "pattern", "support", "confidence", "level")
BREACH_COLUMNS = ("uri", "segment", "start", "end", "page", "object", "rule", "confidence")

_SUPPORT, _CONFIDENCE = 0.5, 0.8
_OPTIONS = {
    "relations": [],
    "attributes": [],
    "length": LENGTH,
    "depth": 1,
    "bins": 3,
    "improvement": IMPROVEMENT,
}
_RANGES = {"length": (1, 6), "depth": (1, 2), "bins": (2, 20), "improvement": (0, 1)}


class Stored(msgspec.Struct):
    rules: list[tuple[str, str, str, float]]
    """Each one's text, body, pattern and confidence."""


def mine(work: Work, statement: Mine) -> tuple[Model, list[str]]:
    """The rules, and what the user should know of them."""
    options = chosen_options(_OPTIONS, statement.options)
    given = {name.text.casefold(): value for name, value in statement.options}
    for name, bounds in _RANGES.items():
        check_range(options, name, *bounds)
    supports = [number_of(each, "a support", most=1) for each in statement.supports]
    confidences = [number_of(each, "a confidence", most=1) for each in statement.confidences]
    limit, binder = count_of(statement.limit), work.reader.binder()
    about = s.Select(Span(0, 0), s.Pattern((statement.subject,)), where=statement.subject.where)
    if binder.bind(about, work.text).pattern.nodes[0].stands_for is not None:
        raise QueryError("rules are about objects, and this is a concept of places")
    for each in statement.relevant:
        binder.patterns.check_type(each)
    reference = spelling.subject(statement.subject, work.text)
    among = work.documents(statement.documents) if statement.documents else None
    observer = Observer(work, reference, among)
    relations, attributes = observer.default_relations(), observer.known_attributes()
    if "relations" in given:
        for each in _names(options["relations"], given["relations"]):
            binder.patterns.check_relation(each)
        relations = options["relations"]
    if "attributes" in given:
        known = {each.casefold(): each for each in attributes}
        wanted = _names(options["attributes"], given["attributes"])
        attributes = [choice("attribute", each, known) for each in wanted]
    options |= {"relations": relations, "attributes": attributes}
    found, total = [], len(set(observer.references.values()))
    if total:
        types = observer.types()
        levels = _levels(
            work, statement, types, supports or [_SUPPORT], confidences or [_CONFIDENCE]
        )
        scenes = Scenes(
            observer.references,
            observer.facts(relations, options["depth"]),
            {name: types[name] for each in levels for name in (*each.types, *each.own_types)},
            observer.tests(attributes, options["bins"], least=min(2, total)),
            observer.page_tests() if PAGE in attributes else {},
        )
        shape = {name: options[name] for name in ("length", "depth", "improvement")}
        found = mine_rules(scenes, levels, check=work.check, **shape)[:limit]
    rows, stored = [], []
    for rule in found:
        text = spelling.rule_text(reference, rule)
        body, whole = (spelling.pattern_text(reference, e) for e in (rule.body, rule.pattern))
        rows.append((text, whole, rule.support, rule.confidence, rule.level))
        stored.append((text, body, whole, rule.confidence))
    tables = {"rules": Table(COLUMNS, tuple(rows))}
    settings = msgspec.to_builtins(Stored(stored))
    notices = list(work.reader.notices(binder.steps))
    notices += [f"no object matches {reference}"] * (not total)
    return Model(METHOD, settings, tables=tables, options=options, examples=total), notices


def _names(values: Sequence[Any], written: s.Literal) -> list[s.Name]:
    span = written.span
    return [s.Name(text_of(s.Literal(each, span), "each of these"), span) for each in values]


def _levels(
    work: Work,
    statement: Mine,
    types: dict[str, set[int]],
    supports: Sequence[float],
    confidences: Sequence[float],
) -> list[Level]:
    catalog = work.store.catalog
    lattice = catalog.lattices.types
    own = {lattice.spelling(each[0]) for each in catalog.signatures}
    everything = len(set().union(*(types[name] for name in own)))
    own -= {"Block"}  # A block with no label is no reason for a level above all labels.
    relevant = {under for each in statement.relevant for under in lattice.subtypes(each.text)}
    about = statement.subject.type.text if statement.subject.type else "*"
    narrower = lattice.subtypes("Entity" if about == "*" else about)[1:]
    if relevant:
        chosen = {name: objects for name, objects in types.items() if key(name) in relevant}
        others = granularities(chosen, own, everything + 1)
    else:
        others = granularities(types, own, everything)
    mine = {name: objects for name, objects in types.items() if key(name) in narrower}
    subtypes = granularities(mine, own, everything)

    def at(values: Sequence[Any], number: int) -> Any:
        return values[min(number, len(values) - 1)] if values else ()

    return [
        Level(number + 1, *(at(each, number) for each in (others, subtypes, supports, confidences)))
        for number in range(max(len(others), len(subtypes), 1))
    ]


def breaches(work: Work, rules: Stored, among: Collection[int] | None) -> Iterator[tuple[Any, ...]]:
    """A row for each reference object that meets a rule's body and nowhere its whole pattern."""
    bodies: dict[str, dict[int, tuple[Any, ...]]] = {}
    for text, body, whole, confidence in rules.rules:
        if body not in bodies:
            query = work.bound(f"{body} RETURN uri, segment, start, end, page, ?a.id")
            rows = work.rows(query, among, [(0, "identity")])
            bodies[body] = {row[0]: row[1:] for row in reversed(rows)}
        if bodies[body]:
            rows = work.rows(work.bound(f"{whole} RETURN 1"), among, [(0, "identity")])
            for thing in sorted(bodies[body].keys() - {row[0] for row in rows}):
                yield *bodies[body][thing], text, confidence
