"""Reading one phrase: a thing with its count and colours, or a gap in time."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from mddb.errors import QueryError
from mddb.model.builtin import steps_for
from mddb.model.facets import COLORS, facet_word
from mddb.model.vocabulary import key
from mddb.querylang.plain.draft import Thing
from mddb.querylang.plain.lexicon import Individual
from mddb.querylang.plain.senses import is_a
from mddb.querylang.plain.terms import Term, Terms
from mddb.storage.catalog import Catalog

_MOST_ALIKE = 10
_MOST_FORMS = 32
_NOUNS = "type", "individual"
_COUNTED = "type", "facet"


@dataclass(slots=True)
class Phrase:
    """A thing as a request describes it. One with no types is only a picture's likeness."""

    thing: Thing
    least: int = 1
    most: int | None = None
    strange: list[Term] = field(default_factory=list)
    """Its words that only a picture's likeness can answer."""


def read_facets(terms: Terms) -> list[str]:
    """Such as "mostly red and white or blue". Alternatives have `|` between them."""
    found: list[str] = []
    while True:
        back = terms.at
        joint = terms.take("and", "or") if found else None
        if (facet := _facet(terms)) is None:
            terms.at = back
            if math.prod(each.count("|") + 1 for each in found) > _MOST_FORMS:
                raise QueryError("the request has too many alternatives")
            return found
        found.append(f"{found.pop()}|{facet}" if joint and joint.kind == "or" else facet)


def _facet(terms: Terms) -> str | None:
    sign, amount = _amount(terms)
    if amount is not None and not terms.take("percent"):
        return None
    quantifier = terms.take("few", "mostly")
    if (facet := terms.take("facet")) is None:
        return None
    if facet_word(facet.value) not in COLORS:
        return str(facet.value)
    if amount is not None:
        return f"{facet.value} {sign} {amount:g}"
    return f"{quantifier.kind} {facet.value}" if quantifier else str(facet.value)


def _amount(terms: Terms) -> tuple[str, float | None]:
    """A number and how it is compared: "at most 3", "3 or more"."""
    back, sign = terms.at, terms.take(">=", "<=", ">", "<", "=")
    if (number := terms.take("number")) is None:
        terms.at = back
        return "", None
    sign = sign or terms.take(">=", "<=")
    return sign.kind if sign else ">=", number.value


def read_gap(terms: Terms) -> float | None:
    """The greatest time between two things: "within 5 seconds"."""
    back = terms.at
    if terms.peek().word == "within":
        terms.take("relation")
    terms.take("<", "<=")
    if (number := terms.take("number")) and (unit := terms.take("seconds")):
        return float(number.value * unit.value)
    terms.at = back
    return None


def read_things(
    terms: Terms, catalog: Catalog, *, can_look: bool, joints: Sequence[str], is_target: bool
) -> Phrase | None:
    """A thing, and the others that it may be, with one of the `joints` before each."""
    phrase = read_thing(terms, catalog, can_look)
    while phrase and phrase.least == 1:
        back, thing = terms.at, phrase.thing
        is_joined, is_bare = terms.take(*joints), terms.adjacent().kind == "type"
        other = read_thing(terms, catalog, can_look) if is_joined else None
        is_clause = is_target and terms.peek().kind == "relation"
        is_known = thing.types and other and other.thing.types
        if not other or is_clause or other.least > 1 or not (is_known or can_look):
            terms.at = back
            break
        if is_known:
            # With no article between, as in "a red car or truck", the colour is of both.
            other.thing.facets = other.thing.facets or thing.facets * is_bare
            thing.others.append(other.thing)
        else:
            thing.types, thing.others = [], []
        phrase.strange += other.strange
    return phrase


def read_thing(terms: Terms, catalog: Catalog, can_look: bool) -> Phrase | None:
    """A count, colours, other adjectives and a noun, or as much of that as makes a thing."""
    back, phrase = terms.at, Phrase(Thing([]))
    _count(terms, phrase)
    noun, last = None, None
    while noun is None:
        if facets := read_facets(terms):
            phrase.thing.facets += facets
            last = terms.adjacent(-1)
        elif _is_adjective(terms, phrase) and (last := terms.take("unknown", "number")):
            phrase.strange.append(last)
        elif (phrase.strange and terms.adjacent().kind not in _NOUNS) or (
            noun := terms.take(*_NOUNS)
        ) is None:
            break
        if terms.adjacent().is_picture or (phrase.strange and terms.adjacent().kind == "filler"):
            break
    is_bare_colour = not noun and last and phrase.thing.facets[-1:] == [last.value]
    if last and is_bare_colour and _is_fruit(terms, last, catalog):
        noun = last._replace(value=catalog.lattices.types.spelling(phrase.thing.facets.pop()))
    if noun:
        _name(terms, phrase, noun, catalog, can_look)
    elif not phrase.strange:
        terms.at = back
        return None
    if is_a(catalog, phrase.thing, "Scene") and (phrase.thing.facets or phrase.least > 1):
        # A scene is the whole picture: it has no colours of its own, and there is only one.
        phrase.strange += [x for x in terms.since(back) if x.kind in ("facet", "number")]
        phrase.thing.facets, phrase.least, phrase.most = [], 1, None
    return phrase


def _count(terms: Terms, phrase: Phrase) -> None:
    back = terms.at
    sign, amount = _amount(terms)
    if amount is None and terms.peek(1).kind == "type" and terms.take("few"):
        sign, amount = ">=", 3
    following = terms.peek().kind
    is_counted = following in _COUNTED or (following == "unknown" and (amount or 0) <= _MOST_ALIKE)
    if amount is None or amount % 1 or not 1 <= amount < 1000 or not is_counted:
        terms.at = back
        return
    count = int(amount)
    ranges = {">": (count + 1, None), "=": (count, count), "<": (1, count - 1), "<=": (1, count)}
    phrase.least, phrase.most = ranges.get(sign, (count, None))
    if max(phrase.least, phrase.most or 0) > _MOST_ALIKE:
        raise QueryError(f"a request may ask for at most {_MOST_ALIKE} of a kind")


def _is_adjective(terms: Terms, phrase: Phrase) -> bool:
    """Whether the next word is an unknown one of this phrase: not "running" in "in red running"."""
    term, following = terms.peek(), terms.peek(1).kind
    if term.kind == "number":  # As in "Apollo 11", but not "chasing two dogs".
        is_year = term.value >= 1000
        return following not in ("seconds", "percent") and (is_year or following not in _COUNTED)
    is_verb = term.word.endswith("ing") and terms.adjacent(1).kind not in _NOUNS
    return term.kind == "unknown" and not (is_verb and phrase.thing.facets)


def _is_fruit(terms: Terms, colour: Term, catalog: Catalog) -> bool:
    """Whether a colour that ends a phrase is a noun: "an orange", but not "a man in orange"."""
    before = terms.adjacent(-2)
    is_described = before.word in ("in", "is", "are", "wearing", "not") or before.kind == "facet"
    return colour.value in catalog.lattices.types and not is_described


def _name(terms: Terms, phrase: Phrase, noun: Term, catalog: Catalog, can_look: bool) -> None:
    thing = phrase.thing
    if isinstance(noun.value, Individual):
        thing.types, thing.name, thing.is_seen = (
            [noun.value.type],
            noun.value.name,
            noun.value.is_seen,
        )
        following = terms.adjacent()
        if following.kind == "type" and is_a(catalog, thing, following.value):
            terms.at += 1  # As in "the American flag", it only says what the name is.
        return
    thing.types, thing.is_anyone = [noun.value], noun.word.endswith(("one", "body"))
    under = catalog.lattices.types.subtypes(noun.value)
    is_held = key(noun.value) in catalog.lattices.concepts or catalog.type_codes(noun.value)
    if is_held or steps_for(under) or is_a(catalog, thing, "Block"):
        return
    # Nothing has or can get this type, so a wider one or the picture's likeness stands in.
    is_person = is_a(catalog, thing, "Person") and catalog.type_codes("Person")
    if can_look or is_person:
        thing.types = ["Person"] if is_person else []
        phrase.strange.append(noun)
