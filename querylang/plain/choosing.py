"""Reading the terms that choose among documents and rows: kinds of file, filters and scopes."""

from __future__ import annotations

from mddb.querylang.parser import string_text
from mddb.querylang.plain import english
from mddb.querylang.plain.draft import Draft
from mddb.querylang.plain.leftovers import Leftovers
from mddb.querylang.plain.lexicon import Holdings
from mddb.querylang.plain.terms import Terms

_TESTS = "kind", "condition"


def read_choice(terms: Terms, draft: Draft, holdings: Holdings, leftovers: Leftovers) -> bool:
    """Take such a term into the draft if one comes next, and say whether one did."""
    start, denial = terms.at, terms.take("not", "except")
    if terms.peek().word in ("in", "on", "within") and terms.peek(1).kind in _TESTS:
        terms.take_next()
    if (term := terms.take(*_TESTS, "order", "limit", "scope", "refused")) is None:
        return False
    if term.kind == "refused" or (denial and term.kind not in _TESTS):
        raise term.refusal(term.value if term.kind == "refused" else "it cannot be denied")
    if term.kind != "kind":
        leftovers.unseen.update(terms.since(start))
        if term.kind == "condition":
            draft.conditions.append(f"NOT ({term.value})" if denial else term.value)
        else:
            setattr(draft, term.kind, term.value)
        return True
    kinds = [term]
    while terms.peek(1).kind == "kind" and terms.take("and", "or"):
        kinds.append(terms.take_next())
    if not holdings.has_kinds(set(english.KINDS.values())):
        leftovers.unknown += kinds
    elif denial:
        draft.conditions += [f"doc.kind <> {string_text(each.value)}" for each in kinds]
    else:  # A later kind holds an earlier one, as in "a photo in a PDF", and so takes its place.
        draft.kinds = [each.value for each in kinds]
    return True
