"""`INFER GRAMMAR`, and where documents depart from a stored grammar."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

import msgspec

from mddb.database.display import counted
from mddb.database.mining.survey import chosen
from mddb.database.mining.words import Spelt, words
from mddb.database.statements.options import chosen_options
from mddb.database.work import Work
from mddb.errors import QueryError
from mddb.mining.grammar.automaton import END, Grammar
from mddb.mining.grammar.prefixes import NEGATIVE, POSITIVE
from mddb.model.learned import Model, Table
from mddb.querylang.syntax_mining import Infer

METHOD = "grammar"
DEPARTURE_COLUMNS = ("uri", "position", "page", "after", "found", "expected", "reason")

_KINDS = {POSITIVE: "positive", NEGATIVE: "negative", POSITIVE | NEGATIVE: "both"}
_LACKING = "no structure: only HTML, XML and paged documents have one"


class Stored(msgspec.Struct):
    grammar: Grammar
    under: str
    ignore: list[str]

    def words(self, work: Work, uris: Collection[str]) -> dict[str, Spelt]:
        return words(work, uris, self.under, self.ignore)


def infer(work: Work, statement: Infer) -> tuple[Model, list[str]]:
    """The grammar, and what the user should know of it."""
    from mddb.mining.grammar.exact import BUDGET
    from mddb.mining.grammar.inference import infer_grammar

    declared = {"under": "", "ignore": [], "enriched": False, "budget": BUDGET}
    options = chosen_options(declared, statement.options)
    under, ignore = options["under"], [str(each) for each in options["ignore"]]
    uris = [chosen(work, e) if e else [] for e in (statement.positives, statement.negatives)]
    spelt = [words(work, each, under, ignore) for each in uris]
    good, bad = ({tuple(word.symbols): uri for uri, word in each.items()} for each in spelt)
    lacking = sum(map(len, uris)) - sum(map(len, spelt))
    notices = [f"left out {counted(lacking, 'document')} with {_lacking(under)}"] * bool(lacking)
    if not good:
        message = "the SELECT gives no document to learn from"
        raise QueryError(message, statement.positives.span, "".join(notices))
    if statement.negatives and not bad:
        notices.append("REJECTING gives no document to learn from")
    hint = "for a web page's body, add (under = body)" * (("head", "body") in good)
    if both := good.keys() & bad.keys():
        word = min(both)
        clash = f"{good[word]} and {bad[word]} have the same structure, so no grammar can part them"
        if good[word] == bad[word]:
            clash = f"{good[word]} is both a positive and a negative example"
        raise QueryError(clash, statement.negatives.span if statement.negatives else None, hint)
    grammar = infer_grammar(
        good, bad, enriched=options["enriched"], budget=options["budget"], check=work.check
    )
    if grammar.method == "greedy":
        notices.append(
            f"the exact search ran out of budget, so these {len(grammar.states)} states come from "
            f"greedy merging; no grammar has fewer than {grammar.least}"
        )
    summary = statement.name.text, len(grammar.states), grammar.method, *map(len, spelt)
    columns = ("grammar", "states", "method", "positives", "negatives", "rules")
    tables = {"summary": Table(columns, ((*summary, "\n".join(grammar.rules())),))}
    model = Model(
        METHOD,
        msgspec.to_builtins(Stored(grammar, under, ignore)),
        tables=tables | _tables(grammar),
        options=options,
        examples=sum(map(len, spelt)),
    )
    return model, notices + [hint] * bool(hint)


def _lacking(under: str) -> str:
    return f"no element {under}" if under else _LACKING


def _tables(grammar: Grammar) -> dict[str, Table]:
    edges: list[tuple[str | None, ...]] = []
    for at, state in enumerate(grammar.states):
        edges += [(f"q{at}", s, f"q{to}", _KINDS[kinds]) for s, (to, kinds) in state.edges.items()]
        edges += [(f"q{at}", END, None, _KINDS[state.end])] if state.end else []
    neighbours = (
        (symbol, *map(list, each), _KINDS[kind])
        for kind in (POSITIVE, NEGATIVE)
        for symbol, each in grammar.table(kind).items()
    )
    return {
        "rules": Table(("rule",), tuple((each,) for each in grammar.rules())),
        "edges": Table(("state", "symbol", "next", "examples"), tuple(edges)),
        "predecessors": Table(
            ("symbol", "predecessors", "successors", "examples"), tuple(neighbours)
        ),
    }


def departures(work: Work, stored: Stored, uris: Collection[str]) -> Iterator[tuple[Any, ...]]:
    """A row for each document that does not conform, about the first place where it does not."""
    spelt = stored.words(work, uris)
    found = dict(
        zip(spelt, stored.grammar.departures(e.symbols for e in spelt.values()), strict=True)
    )
    for uri in uris:
        if uri not in spelt:
            yield uri, None, None, None, None, None, f"it has {_lacking(stored.under)}"
        elif departure := found[uri]:
            at, (symbols, pages) = departure.position, spelt[uri]
            page = pages[min(at, len(pages) - 1)] if pages else None
            does = "ends" if departure.found == END else f"has {departure.found}"
            reason = f"{'a rejected' if departure.is_refuted else 'no'} example {does} here"
            after = symbols[at - 1] if at else None
            yield uri, at + 1, page, after, departure.found, list(departure.expected), reason
