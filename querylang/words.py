"""Word search in SQL: BM25 over the postings, with phrases checked on the texts."""

from __future__ import annotations

from collections.abc import Sequence

from mddb.model.words import BREAK, Phrase
from mddb.querylang.sql import Context, select, union

K1, B = 1.2, 0.75


def relevant(context: Context, phrases: Sequence[Phrase]) -> str:
    """The `key` of each node whose text has all the phrases, and its `relevance`.

    That is its BM25 score as a share of the most that any text could have.
    """
    catalog = context.catalog
    terms = dict.fromkeys(
        (token, phrase.prefix and at == len(phrase.tokens))
        for phrase in phrases
        for at, token in enumerate(phrase.tokens, 1)
        if token != BREAK
    )
    lengths = K1 * B * catalog.texts / max(catalog.tokens, 1)
    saturation = f"frequency / (frequency + {K1 * (1 - B):e} + {lengths:.17e} * length)"
    postings = [_postings(context, *term) for term in terms]
    if len(terms) == 1:
        found = select({"key": "key", "relevance": saturation}, postings[0])
    else:
        rarity = f"ln(1 + ({catalog.texts} - count(*) OVER () + 0.5) / (count(*) OVER () + 0.5))"
        each = union(select({"key": "key", "s": saturation, "idf": rarity}, p) for p in postings)
        columns = {"key": "key", "relevance": "sum(s * idf) / sum(idf)"}
        found = select(columns, f"({each})", rest=f"GROUP BY key HAVING count(*) = {len(terms)}")
    if ordered := [in_order(context, phrase) for phrase in phrases if phrase.tokens[1:]]:
        return select(
            {"key": "key", "relevance": "relevance"}, f"({found}) JOIN details USING (key)", ordered
        )
    return found


def in_order(context: Context, phrase: Phrase) -> str:
    """Whether the column `tokens` holds a phrase."""
    wanted = f" {' '.join(phrase.tokens)}{'' if phrase.prefix else ' '}"
    return f"contains(tokens, {context.value(wanted)})"


def _postings(context: Context, term: str, is_prefix: bool) -> str:
    if not is_prefix:
        return f"(SELECT * FROM postings WHERE term = {context.value(term)})"
    within = f"term BETWEEN {context.value(term)} AND {context.value(term + chr(0x10FFFF))}"
    columns = {"key": "key", "frequency": "sum(frequency)", "length": "min(length)"}
    return f"({select(columns, 'postings', [within], 'GROUP BY key')})"
