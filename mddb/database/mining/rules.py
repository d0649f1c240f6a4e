"""`MINE RULES`, and finding the objects that break stored rules."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from mddb.database.display import counted
from mddb.database.mining import spelling
from mddb.database.mining.observation import PAGE, Observer
from mddb.database.mining.survey import Survey, chosen
from mddb.database.statements.options import check_range, chosen_options
from mddb.database.work import Work
from mddb.errors import QueryError, Span
from mddb.mining.spatial.levels import granularities
from mddb.mining.spatial.patterns import Level, Scenes
from mddb.mining.spatial.rules import IMPROVEMENT, LENGTH, mine_rules
from mddb.model.learned import Model, Table
from mddb.model.method import Options
from mddb.model.vocabulary import key
from mddb.querylang import syntax as s
from mddb.querylang.binder import choice, count_of
from mddb.querylang.binding_patterns import number_of, text_of
from mddb.querylang.syntax_mining import Mine
from mddb.storage.catalog import Catalog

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
    for name, bounds in _RANGES.items():
        check_range(options, name, *bounds)
    supports = [number_of(e, "a support", most=1) for e in statement.supports] or [_SUPPORT]
    confidences = [number_of(each, "a confidence", most=1) for each in statement.confidences]
    given = {name.text.casefold(): _names(options, name, e) for name, e in statement.options}
    limit, notices = count_of(statement.limit), _checked(work, statement, given)
    reference = spelling.subject(statement.subject, work.text)
    uris = chosen(work, statement.documents) if statement.documents else None
    observer = Observer(work, reference, uris)
    known = {each.casefold(): each for each in observer.known_attributes()}
    attributes = list(known.values())
    if "attributes" in given:
        attributes = [choice("attribute", each, known) for each in given["attributes"]]
    relations = options["relations"] if "relations" in given else observer.default_relations()
    options |= {"relations": relations, "attributes": attributes}
    found, total = [], len(set(observer.references()[0].values()))
    if total:
        facts = observer.facts(relations, options["depth"])  # First, as there may be too many.
        types = observer.types()
        levels = _levels(observer.catalog, statement, types, supports, confidences or [_CONFIDENCE])
        observed = (
            facts,
            {name: types[name] for each in levels for name in (*each.types, *each.own_types)},
            observer.tests(attributes, options["bins"], least=min(2, total)),
            observer.page_tests() if PAGE in attributes else {},
        )
        references, changed = observer.references()
        if changed:
            notices.append(f"left out {counted(changed, 'document')} that changed meanwhile")
        shape = {name: options[name] for name in ("length", "depth", "improvement")}
        found = mine_rules(Scenes(references, *observed), levels, check=work.check, **shape)[:limit]
        total = len(set(references.values()))
    else:
        notices.append(f"no object matches {reference}")
    rows, stored = [], []
    for rule in found:
        text = spelling.rule_text(reference, rule)
        body, whole = (spelling.pattern_text(reference, e) for e in (rule.body, rule.pattern))
        rows.append((text, whole, rule.support, rule.confidence, rule.level))
        stored.append((text, body, whole, rule.confidence))
    tables = {"rules": Table(COLUMNS, tuple(rows))}
    settings = msgspec.to_builtins(Stored(stored))
    return Model(METHOD, settings, tables=tables, options=options, examples=total), notices


def _names(options: Options, option: s.Name, written: s.Literal) -> list[s.Name]:
    """What an option lists, if it is one that lists names."""
    values, span = options.get(option.text.casefold()), written.span
    listed = values if isinstance(values, list) else ()
    return [s.Name(text_of(s.Literal(each, span), "each of these"), span) for each in listed]


def _checked(work: Work, statement: Mine, given: dict[str, list[s.Name]]) -> list[str]:
    """Refuse unknown names, and give notice of steps that the rules would need."""
    about = s.Select(Span(0, 0), s.Pattern((statement.subject,)), where=statement.subject.where)
    with work.turn():
        binder = work.reader.binder()
        if binder.bind(about, work.text).pattern.nodes[0].stands_for is not None:
            raise QueryError("rules are about objects, and this is a concept of places")
        for each in statement.relevant:
            binder.patterns.check_type(each)
        for each in given.get("relations", ()):
            binder.patterns.check_relation(each)
        return list(work.reader.notices(binder.steps))


def _levels(
    catalog: Catalog,
    statement: Mine,
    types: dict[str, set[int]],
    supports: Sequence[float],
    confidences: Sequence[float],
) -> list[Level]:
    lattice = catalog.lattices.types
    own = {lattice.spelling(each[0]) for each in catalog.signatures}
    everything = len(set().union(*(types[name] for name in own)))
    own -= {"Block"}  # A block with no label is no reason for a level above all labels.
    relevant = {under for each in statement.relevant for under in lattice.subtypes(each.text)}
    about = statement.subject.type.text if statement.subject.type else "*"
    narrower = lattice.subtypes("Entity" if about == "*" else about)[1:]
    if relevant:
        wanted = {name: objects for name, objects in types.items() if key(name) in relevant}
        others = granularities(wanted, own, everything + 1)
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


def breaches(work: Work, rules: Stored, uris: Collection[str] | None) -> Iterator[tuple[Any, ...]]:
    """A row for each reference object that meets a rule's body and nowhere its whole pattern."""
    survey, identity = Survey(work, uris), [(0, "identity")]

    @lru_cache(1)
    def meeting(body: str, _changes: int) -> dict[int, tuple[Any, ...]]:
        rows = survey.rows(f"{body} RETURN uri, segment, start, end, page, ?a.id", identity)
        return {row[0]: row[1:] for row in reversed(rows)}

    for text, body, whole, confidence in sorted(rules.rules, key=lambda rule: rule[1]):
        with work.turn():  # One for both queries, so that they number the objects alike.
            places = meeting(body, work.store.changes)
            rows = survey.rows(f"{whole} RETURN 1", identity) if places else ()
        for thing in sorted(places.keys() - {row[0] for row in rows}):
            yield *places[thing], text, confidence
