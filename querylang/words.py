"""Word search in SQL: BM25 over the postings, with phrases checked on the texts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from mddb.model.words import BREAK, Phrase
from mddb.querylang.sql import Context, Join, same, select, union
from mddb.storage.schema import LATE

K1, B = 1.2, 0.75

Term = tuple[str, bool]
"""A token, and whether it may be only a beginning."""


def relevant(context: Context, phrases: Sequence[Phrase]) -> str:
    """The `key` of each node whose text has all the phrases, and its `relevance`.

    That is its BM25 score as a share of the most that any text could have.
    """
    catalog = context.catalog
    terms = {term: context.alias("w") for phrase in phrases for term in _terms(phrase)}
    first = next(iter(terms.values()))
    postings = {alias: _postings(context, *term) for term, alias in terms.items()}
    if len(postings) > 1:  # Each is also counted.
        postings = {w: context.shared("term", f"MATERIALIZED {e}") for w, e in postings.items()}
    join = Join([f"{rows} {alias}" for alias, rows in postings.items()])
    join.require(*(f"{alias}.key = {first}.key" for alias in terms.values() if alias != first))
    damping = f"{K1 * (1 - B):e} + {K1 * B * catalog.texts / max(catalog.tokens, 1):.17e}"
    shares = [
        f"{w}.frequency / ({w}.frequency + {damping} * {first}.length)" for w in terms.values()
    ]
    relevance = shares[0]
    if shares[1:]:
        rarity = f"ln({catalog.texts + 1} / (count(*) + 5e-1)) AS rarity"
        join.sources += [f"(SELECT {rarity} FROM {rows}) {w}_all" for w, rows in postings.items()]
        rarities = [f"{w}_all.rarity" for w in postings]
        weighted = " + ".join(map(" * ".join, zip(shares, rarities, strict=True)))
        relevance = f"({weighted}) / ({' + '.join(rarities)})"
    columns = {"key": f"{first}.key", "relevance": f"({relevance})"}
    if not (ordered := [phrase for phrase in phrases if phrase.tokens[1:]]):
        return join.select(columns)
    # Postings place only a text's first words, so a phrase that may lie later is looked up.
    early = " AND ".join(_is_early(phrase, terms) for phrase in ordered)
    late = [f"({_is_early(p, terms)} OR {_may_be_late(p, terms)})" for p in ordered]
    join.require(*late)
    found = context.shared("found", f"MATERIALIZED ({join.select(columns | {'early': early})})")
    checks = ["NOT early", *(in_order(context, phrase) for phrase in ordered)]
    columns = same("key", "relevance")
    sure = select(columns, found, ["early"])
    return union([sure, select(columns, f"{found} JOIN details USING (key)", checks)])


def _terms(phrase: Phrase) -> list[Term]:
    last = len(phrase.tokens) - 1
    return [(t, phrase.prefix and at == last) for at, t in enumerate(phrase.tokens) if t != BREAK]


def _is_early(phrase: Phrase, aliases: Mapping[Term, str]) -> str:
    if BREAK in phrase.tokens or len(phrase.tokens) > LATE:
        return "false"
    shifted = (
        f"(({aliases[term]}.positions & {2**LATE - 1}) >> {at})"
        for at, term in enumerate(_terms(phrase))
    )
    return f"({' & '.join(shifted)}) > 0"


def _may_be_late(phrase: Phrase, aliases: Mapping[Term, str]) -> str:
    last = aliases[_terms(phrase)[-1]]
    return "true" if BREAK in phrase.tokens else f"{last}.positions >= {2**LATE}"


def in_order(context: Context, phrase: Phrase) -> str:
    """Whether the column `tokens` holds a phrase."""
    wanted = f" {' '.join(phrase.tokens)}{'' if phrase.prefix else ' '}"
    return f"contains(tokens, {context.value(wanted)})"


def _postings(context: Context, term: str, is_prefix: bool) -> str:
    if not is_prefix:
        columns = same("key", "frequency", "length", "positions")
        return f"({select(columns, 'postings', [f'term = {context.value(term)}'], offer=True)})"
    within = f"term BETWEEN {context.value(term)} AND {context.value(term + chr(0x10FFFF))}"
    columns = {"key": "key", "frequency": "sum(frequency)", "length": "min(length)"}
    columns["positions"] = "bit_or(positions)"
    return f"({select(columns, 'postings', [within], 'GROUP BY key')})"
