"""Reading a request's terms from left to right, into things and the links between them."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace

from mddb.errors import QueryError
from mddb.model.builtin import SPEECH, TOP, steps_for
from mddb.model.facets import COLORS, PRESENT, TEXTURES, facet_word
from mddb.model.vocabulary import key
from mddb.model.words import tokens
from mddb.querylang.parser import string_text
from mddb.querylang.plain.draft import Draft, Link, Thing
from mddb.querylang.plain.senses import is_a, settle
from mddb.querylang.plain.terms import Holdings, Individual, Term
from mddb.querylang.plain.topic import topics
from mddb.storage import schema

_MOST_ALIKE = 10
_MOST_FORMS = 32
_COMPARISONS = (">=", "<=", ">", "<", "=")
_IDLE_MARKS = ("and", "with", "filler")
_CONTENT = ("type", "facet", "unknown", "number")
_IN_TIME = {"before", "after", "during"}


class Request:
    """A relation leads from the thing just named or, after "and", from the last subject."""

    def __init__(self, text: str, terms: list[Term], holdings: Holdings) -> None:
        self._text, self._terms, self._holdings = text, deque(terms), holdings
        self._catalog = holdings.catalog
        self._can_look = bool(self._catalog.rows.get(schema.vectors.name))
        self._draft = Draft()
        self.unknown: list[str] = []
        self._subject: list[Thing] = []
        self._latest: list[Thing] = []
        self._open: Link | None = None
        """A relation that waits for its target."""
        self._facets: list[str] = []
        self._marks: dict[str, Term] = {}
        """The small words that wait for what they bear on. Any that nothing takes is unknown."""
        self._kinds: dict[str, bool] = {}
        """The kinds of document that were named, and whether each is wanted."""
        self._opener: Term | None = None
        self._number: float | None = None
        self._gap: float | None = None
        self._clause: list[Term] = []
        self._is_vague = self._is_showing = False

    def query(self) -> str:
        while self._terms:
            self._read(self._terms.popleft())
        self._end_clause()
        draft = self._draft
        if wanted := [f"doc.kind = {string_text(k)}" for k, on in self._kinds.items() if on]:
            draft.conditions.insert(0, f"({' OR '.join(wanted)})" if wanted[1:] else wanted[0])
        draft.conditions += [
            f"doc.kind <> {string_text(k)}" for k, on in self._kinds.items() if not on
        ]
        if not draft.conditions and not any(each.types for each in draft.things):
            if not any(map(tokens, self.unknown)):
                raise QueryError("the request names nothing to search for")
            draft.things.append(Thing([TOP], words=self.unknown))
        settle(draft, self._catalog, is_paged=self._kinds.get("paged", False))
        return draft.text()

    def _read(self, term: Term) -> None:
        if term.kind not in (
            "speak",
            "mention",
            "about",
            "quoted",
            "kind",
            "see",
            "while",
            "bound",
        ):
            self._clause.append(term)
        match term.kind:
            case "type" | "individual":
                self._thing(term)
            case "facet":
                self._facet(term)
            case "number":
                self._amount(term)
            case "relation":
                self._relation(term)
            case "mutual" if len(self._draft.things) > 1:
                *_, one, other = self._draft.things
                self._draft.links.append(Link(one, tuple(term.value.split(" | ")), other))
            case "speak" | "mention" | "about" | "quoted":
                self._words(term)
            case "him" | "it":
                self._pronoun(term)
            case "nobody":
                self._marks["not"] = term
                self._thing(term._replace(value="Person"))
            case "named" if self._latest and (
                names := topics(self._terms, self._written, is_name=True)
            ):
                self._latest[-1].name = names[0]
            case "kind" if self._holdings.has_kind(term.value):
                self._kinds[term.value] = not self._denied_here()
                self._take("or")
            case "kind":
                self.unknown.append(self._written(term))
            case "bound":
                self._attach_facets()
                denial = "NOT ({})" if self._denied_here() else "{}"
                self._draft.conditions.append(denial.format(term.value))
            case "scope":
                self._draft.scope = term.value
            case "place" if self._latest and not (self._open or self._goes_on_with("of")):
                denial = "NOT " * self._take("not")
                for each in self._latest:
                    each.tests.append(f"{denial}\0.{term.value}")
            case "alone" if self._latest and "not" not in self._marks:
                self._latest[0].excess = 1
            case "see":
                self._is_showing = True
            case "while":
                self._end_clause()
            case "unknown" | "seconds" | "mutual" | "place":
                self._strange(term)
            case _:
                self._marks[term.kind] = term

    def _take(self, *kinds: str) -> bool:
        """Whether any of some marks is there. They are used up."""
        return bool([self._marks.pop(each) for each in kinds if each in self._marks])

    def _drop_marks(self) -> None:
        unused = (each for kind, each in self._marks.items() if kind not in _IDLE_MARKS)
        self.unknown += map(self._written, unused)
        self._marks.clear()

    def _denied_here(self) -> bool:
        """Whether a "not" bears on a kind or a bound, which also ends the "in" before it."""
        is_denied = self._take("not", "except") or bool(self._open and self._open.is_absent)
        if self._open and "part_of" in self._open.relations:
            self._open = None
        return is_denied

    def _next_is(self, *kinds: str) -> bool:
        return next((each.kind for each in self._terms if each.kind != "filler"), None) in kinds

    def _goes_on_with(self, word: str) -> bool:
        return bool(self._terms) and self._written(self._terms[0]).casefold() == word

    def _is_a(self, thing: Thing, name: str) -> bool:
        return is_a(self._catalog, thing, name)

    def _written(self, first: Term, last: Term | None = None) -> str:
        return self._text[first.start : (last or first).end]

    # Things

    def _thing(self, term: Term) -> None:
        if isinstance(term.value, Individual):
            is_seen = self._is_showing and term.value.is_seen
            tests = ["\0.box IS NOT NULL"] * is_seen
            thing = Thing([term.value.type], term.value.name, tests=tests)
        else:
            thing = Thing(self._findable(term))
            if (
                self._latest
                and self._next_to_name(term)
                and self._is_a(self._latest[-1], term.value)
            ):
                return
        is_alternative = thing.types and self._latest and self._latest[0].types and not self._open
        is_clause = self._draft.links and self._next_is("relation")
        if (
            is_alternative
            and not (self._number or self._latest[1:] or is_clause)
            and self._take("or")
        ):
            # With no article between, as in "a red car or truck", the colour is of both.
            is_bare = [each.kind for each in self._clause[-2:-1]] == ["or"]
            thing.facets = self._facets or self._latest[0].facets * is_bare
            for each in self._latest:
                each.others = [*each.others, thing]
            self._facets = []
            self._drop_marks()
        else:
            self._add(thing)

    def _next_to_name(self, term: Term) -> bool:
        """As "flag" in "the American flag" does, a type may only say what a name is."""
        return [each.kind for each in self._clause[-2:]] == ["individual", term.kind]

    def _findable(self, term: Term) -> list[str]:
        """A type, unless nothing has or can get it and the picture's likeness may stand in."""
        catalog, name = self._catalog, term.value
        under = catalog.lattices.types.subtypes(name)
        if key(name) in catalog.lattices.concepts or catalog.type_codes(name) or steps_for(under):
            return [name]
        is_person = self._is_a(Thing([name]), "Person") and catalog.type_codes("Person")
        if key(name) == "table" or not (self._can_look or is_person):
            return [name]
        self.unknown.append(self._written(term))
        self._is_vague = True
        return ["Person"] if is_person else []

    def _add(self, thing: Thing) -> None:
        link, thing.facets = self._open, self._facets
        is_exception = "except" in self._marks
        thing.is_absent = self._take("not", "except") or bool(link and self._denies(link))
        least, most = self._counts()
        if max(least, most or 0) > _MOST_ALIKE:
            raise QueryError(f"a request may ask for at most {_MOST_ALIKE} of a kind")
        wider = [
            e for e in self._latest if thing.is_absent and not link and self._narrows(thing, e)
        ]
        for each in wider:  # Nodes match different objects, so NOT EXISTS would overlook this one.
            each.unlike = [*each.unlike, thing]
        if thing.is_absent or most == 0:
            many, thing.is_absent, thing.copies = [thing], True, least
        else:
            many = [thing, *(replace(thing, words=[], tests=[]) for _ in range(least - 1))]
            thing.excess = 0 if most is None else most - least + 1
        for at, term in enumerate(list(self._terms) if is_exception else ()):
            if term.kind not in ("and", "type", "individual"):
                break
            if term.kind == "and":  # "Except cars and trucks" leaves out both.
                self._terms[at] = term._replace(kind="or")
        if not (wider and is_exception):
            self._draft.things += many
        self._arrive(many)

    def _counts(self) -> tuple[int, int | None]:
        """The least number of the next thing, and the greatest."""
        if self._number is None:
            return 1, None
        count = int(self._number)
        sign = next((each for each in _COMPARISONS if self._take(each)), ">=")
        ranges = {
            ">": (count + 1, None),
            "=": (count, count),
            "<": (1, count - 1),
            "<=": (1, count),
        }
        return ranges.get(sign, (count, None))

    def _narrows(self, thing: Thing, other: Thing) -> bool:
        is_same = (thing.types, thing.name, thing.facets) == (other.types, other.name, other.facets)
        return not (is_same or other.is_absent) and any(self._is_a(thing, e) for e in other.types)

    def _denies(self, link: Link) -> bool:
        return link.is_absent or link.source.is_absent

    def _arrive(self, things: list[Thing]) -> None:
        if link := self._open:
            # A scene is all round its things, so "on a beach" says only that both are there.
            is_setting = self._is_a(things[0], "Scene") and _IN_TIME.isdisjoint(link.relations)
            pairs = [(a, z) for a in self._subject for z in things if a is not z and not is_setting]
            self._draft.links += [replace(link, source=a, target=z) for a, z in pairs]
        self._latest, self._open, self._facets, self._number = things, None, [], None
        self._drop_marks()

    def _pronoun(self, term: Term) -> None:
        others = [e for e in self._draft.things if not (self._open and e in self._subject)]
        people = [each for each in others if self._is_a(each, "Person")]
        rest = [each for each in others if each not in people and not self._is_a(each, SPEECH)]
        if meant := (people or rest if term.kind == "him" else rest or people):
            self._arrive(meant[-1:])
        else:
            self.unknown.append(self._written(term))

    def _facet(self, term: Term) -> None:
        word, marks = term.value, self._marks
        is_last = not self._next_is("type", "individual", "facet", "unknown", "and", "or")
        is_last |= self._next_is("unknown") and str(self._terms[0].value).endswith("ing")
        is_noun = word in self._catalog.lattices.types and "with" not in marks and is_last
        if is_noun and (self._open or not self._latest):
            return self._thing(term._replace(value=self._catalog.lattices.types.spelling(word)))
        is_denied = "not" in marks and bool(self._latest) and is_last
        if facet_word(word) in TEXTURES:
            if is_denied:
                return self._strange(term)
        elif self._number is not None and self._take("percent"):
            word += f" {next((e for e in _COMPARISONS if self._take(e)), '>=')} {self._number:g}"
            self._number = None
        elif quantifier := next((each for each in ("few", "mostly") if self._take(each)), None):
            word = f"{quantifier} {word}"
        if self._facets and self._take("or"):
            word = f"{self._facets.pop()}|{word}"
        self._facets.append(word)
        colors = "|".join(self._facets).split("|")
        if is_denied and all(facet_word(each) in COLORS for each in colors):
            self._facets = [f"{each} < {PRESENT:g}" for each in colors]
            self._take("not")
        if math.prod(each.count("|") + 1 for each in self._facets) > _MOST_FORMS:
            raise QueryError("the request has too many alternatives")
        if is_last:
            self._attach_facets()
        return None

    def _attach_facets(self) -> None:
        """Those that no noun follows, as in "a man in red", describe the thing before them."""
        if self._facets and not self._latest:
            self._add(Thing([TOP]))
        elif self._facets:
            for each in self._latest:
                each.others = [replace(e, facets=[*e.facets, *self._facets]) for e in each.others]
                each.facets = [*each.facets, *self._facets]
            self._facets, self._open = [], None

    def _amount(self, term: Term) -> None:
        if not self._next_is("seconds"):
            is_count = term.value.is_integer() if isinstance(term.value, float) else True
            nouns = ["type", "facet", *(["unknown"] if term.value <= _MOST_ALIKE else [])]
            following = [each.kind for each in self._terms if each.kind != "filler"]
            following = following[1:] if following[:1] in ([">="], ["<="]) else following
            if following[:1] == ["percent"] or (
                is_count and term.value >= 1 and following and following[0] in nouns
            ):
                self._number = term.value
            else:
                self.unknown.append(self._written(term))
            return None
        while (unit := self._terms.popleft()).kind != "seconds":
            pass
        if not self._marks.keys().isdisjoint((">=", ">", "=")):  # An edge has only a greatest gap.
            return self.unknown.append(self._written(term, unit))
        self._take("<", "<=")
        self._gap = term.value * unit.value
        if self._open and "part_of" in self._open.relations:  # That was the "within".
            self._open = None
        if self._open:
            self._open.gap, self._gap = self._gap, None
        elif not self._next_is("relation") and self._draft.links:
            self._draft.links[-1].gap, self._gap = self._gap, None
        elif not self._next_is("relation") and self._latest:
            near = ("before", "after", "same_time")
            self._relation(term._replace(value=near, end=unit.end))
        if self._gap is not None and not self._next_is("relation"):
            self.unknown.append(self._written(term, unit))
            self._gap = None
        return None

    def _relation(self, term: Term) -> None:
        self._attach_facets()
        if not self._latest or all(each.kind == "filler" for each in self._terms):
            if {"part_of", "touches"}.isdisjoint(term.value):
                self._strange(term)
            return
        is_sequel = self._written(term).casefold() == "then"
        if is_sequel or not self._subject or self._marks.keys().isdisjoint(("and", "or")):
            self._subject = self._latest
        if self._open and self._take("or"):
            term = term._replace(value=(*self._open.relations, *term.value))
        else:
            self._drop_open()
        subject = self._subject[0]
        self._open = Link(subject, term.value, subject, self._gap, self._take("not"))
        self._gap, self._opener = None, term
        self._drop_marks()

    def _drop_open(self) -> None:
        """Give up a relation that has found no target."""
        if self._open and self._opener and {"part_of", "touches"}.isdisjoint(self._open.relations):
            self.unknown.append(self._written(self._opener))
        self._open = None

    # Words that are said or written

    def _words(self, term: Term) -> None:
        self._attach_facets()
        if term.kind == "quoted":
            self._terms.appendleft(term)
        found = topics(self._terms, self._written)
        either = " OR ".join(f"\0 ~ {string_text(each)}" for each in found)
        text = Thing([TOP], tests=[f"({either})"]) if found[1:] else Thing([TOP], words=found)
        about = self._latest[-1] if self._latest and not self._open else None
        is_text = about and any(self._is_a(about, each) for each in (SPEECH, "Text", "Block"))
        if about and found and is_text:
            about.words, about.tests = about.words + text.words, about.tests + text.tests
        elif term.kind == "speak" or (about and self._is_a(about, "Person")):
            self._speech(about, replace(text, types=[SPEECH], is_absent=self._take("not")))
        elif found:
            self._add(text)

    def _speech(self, speaker: Thing | None, speech: Thing) -> None:
        """Only a name ties a voice to a face, so an unnamed speaker is merely there."""
        self._drop_marks()
        self._draft.things.append(speech)
        if speaker and speaker.name:
            self._draft.links.append(Link(speaker, ("says",), speech))
        elif speaker and speaker in self._draft.things and self._is_anyone(self._clause):
            self._draft.things.remove(speaker)
            speech.is_absent |= speaker.is_absent
            for link in self._draft.links:
                link.target = speech if link.target is speaker else link.target
            self._latest = [speech]

    def _is_anyone(self, clause: list[Term]) -> bool:
        said = [self._written(each) for each in clause if each.kind not in ("filler", "not")]
        return bool(said) and said[-1].casefold().endswith(("one", "body"))

    # Words outside the vocabulary

    def _strange(self, term: Term) -> None:
        self.unknown.append(self._written(term))
        if self._next_is("type", "individual", "facet", "unknown") and not self._ends_phrase():
            self._is_vague = True
        elif "not" in self._marks or (self._open and self._open.is_absent):
            if self._can_look:
                self._draft.conditions.append(f"NOT LOOKS LIKE {string_text(self._written(term))}")
            denials = (at for at, each in enumerate(self._clause) if each.kind == "not")
            denial = max(denials, default=0)
            del self._clause[denial:]
            self._open, self._facets, self._number = None, [], None
            self._take("not")
            self._drop_marks()
        else:
            self._is_vague = True
            if self._open or self._facets or self._number or self._marks or not self._latest:
                self._add(Thing([]))

    def _ends_phrase(self) -> bool:
        return bool(self._terms) and self._terms[0].kind == "filler"

    def _end_clause(self) -> None:
        self._attach_facets()
        said = [at for at, each in enumerate(self._clause) if each.kind in _CONTENT]
        if self._is_vague and self._can_look and said:
            words = " ".join(self._written(each) for each in self._clause[said[0] : said[-1] + 1])
            self._draft.conditions.append(f"LOOKS LIKE {string_text(words.replace(' ,', ','))}")
        self._drop_open()
        self._drop_marks()
        self._clause, self._is_vague, self._latest = [], False, []
