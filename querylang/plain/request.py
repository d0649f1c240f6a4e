"""Reading a request's terms from left to right, into things and the links between them."""

from __future__ import annotations

from collections import deque
from dataclasses import replace

from mddb.errors import QueryError
from mddb.model.builtin import SPEECH, TOP, steps_for
from mddb.model.facets import PRESENT, TEXTURES, facet_word
from mddb.model.vocabulary import key
from mddb.model.words import tokens
from mddb.querylang.parser import string_text
from mddb.querylang.plain.draft import Draft, Link, Thing
from mddb.querylang.plain.terms import Holdings, Individual, Term
from mddb.storage import schema

_MOST_ALIKE = 10
_ENDS_TOPIC = ("and", "with", "while", "not", "nobody", "relation", "mutual", "see", "speak")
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
        self._marks: set[str] = set()
        self._number: float | None = None
        self._gap: float | None = None
        self._clause: list[Term] = []
        self._is_vague = self._is_showing = False

    def query(self) -> str:
        while self._terms:
            self._read(self._terms.popleft())
        self._end_clause()
        draft = self._draft
        if not draft.conditions and not any(each.types for each in draft.things):
            if not any(map(tokens, self.unknown)):
                raise QueryError("the request names nothing to search for")
            draft.things.append(Thing([TOP], words=self.unknown))
        self._settle()
        return draft.text()

    def _read(self, term: Term) -> None:
        if term.kind not in ("speak", "mention", "about", "quoted", "kind", "see", "while"):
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
                self._pronoun(term.kind)
            case "nobody":
                self._marks.add("not")
                self._thing(term._replace(value="Person"))
            case "named" if self._latest and (name := self._topic(is_name=True)):
                self._latest[-1].name = name
            case "kind" if self._holdings.has_kind(term.value):
                self._draft.conditions.append(f"doc.kind = {string_text(term.value)}")
            case "see":
                self._is_showing = True
            case "while":
                self._end_clause()
            case "unknown" | "seconds" | "mutual":
                self._strange(term)
            case _:
                self._marks.add(term.kind)

    def _next_is(self, *kinds: str) -> bool:
        return next((each.kind for each in self._terms if each.kind != "filler"), None) in kinds

    def _is_a(self, thing: Thing, name: str) -> bool:
        types = self._catalog.lattices.types
        return any(key(name) in types.supertypes(each) for each in thing.types)

    def _written(self, first: Term, last: Term | None = None) -> str:
        return self._text[first.start : (last or first).end]

    # Things

    def _thing(self, term: Term) -> None:
        if isinstance(term.value, Individual):
            is_seen = self._is_showing and term.value.is_seen
            thing = Thing([term.value.type], term.value.name, is_seen=is_seen)
        else:
            thing = Thing(self._findable(term))
            if (
                self._latest
                and self._next_to_name(term)
                and self._is_a(self._latest[-1], term.value)
            ):
                return
        if "or" in self._marks and self._latest and not (thing.name or self._facets):
            for each in self._latest:
                each.types = [*each.types, *thing.types]
            self._marks.clear()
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
        if "or" in self._marks:
            self.unknown.append("or")
        link, count = self._open, int(self._number or 1)
        if count > _MOST_ALIKE:
            raise QueryError(f"a request may ask for at most {_MOST_ALIKE} of a kind")
        thing.facets = self._facets
        thing.is_absent = "not" in self._marks or bool(link and self._denies(link))
        many = [thing, *(replace(thing, words=[]) for _ in range(count - 1))]
        self._draft.things += many
        self._arrive(many)

    def _denies(self, link: Link) -> bool:
        return link.is_absent or link.source.is_absent

    def _arrive(self, things: list[Thing]) -> None:
        if link := self._open:
            # A scene is all round its things, so "on a beach" says only that both are there.
            is_setting = self._is_a(things[0], "Scene") and _IN_TIME.isdisjoint(link.relations)
            pairs = [(a, z) for a in self._subject for z in things if a is not z and not is_setting]
            self._draft.links += [replace(link, source=a, target=z) for a, z in pairs]
        self._latest, self._open, self._facets, self._number = things, None, [], None
        self._marks.clear()

    def _pronoun(self, kind: str) -> None:
        others = [e for e in self._draft.things if not (self._open and e in self._subject)]
        people = [each for each in others if self._is_a(each, "Person")]
        rest = [each for each in others if each not in people and not self._is_a(each, SPEECH)]
        if meant := (people or rest if kind == "him" else rest or people):
            self._arrive(meant[-1:])

    def _facet(self, term: Term) -> None:
        word, marks = term.value, self._marks
        is_last = not self._next_is("type", "individual", "facet", "unknown", "and", "or")
        is_last |= self._next_is("unknown") and str(self._terms[0].value).endswith("ing")
        is_noun = word in self._catalog.lattices.types and "with" not in marks and is_last
        if is_noun and (self._open or not self._latest):
            return self._thing(term._replace(value=self._catalog.lattices.types.spelling(word)))
        if "or" in marks:
            self.unknown.append("or")
        if facet_word(word) in TEXTURES:
            if "not" in marks and self._latest:
                return self._strange(term)
        elif "percent" in marks and self._number is not None:
            word += f" {'<=' if '<=' in marks else '>='} {self._number:g}"
            self._number = None
        elif "not" in marks and self._latest and is_last:
            word += f" < {PRESENT:g}"
            marks.discard("not")
        elif quantifier := marks & {"mostly", "few"}:
            word = f"{min(quantifier)} {word}"
        marks -= {"mostly", "few", "percent", ">=", "<=", "or"}
        self._facets.append(word)
        if is_last:
            self._attach_facets()
        return None

    def _attach_facets(self) -> None:
        """Those that no noun follows, as in "a man in red", describe the thing before them."""
        if self._facets and not self._latest:
            self._add(Thing([TOP]))
        elif self._facets:
            for each in self._latest:
                each.facets = [*each.facets, *self._facets]
            self._facets, self._open = [], None

    def _amount(self, term: Term) -> None:
        if not self._next_is("seconds"):
            self._number = term.value
            if not self._next_is("percent", "type", "facet", "unknown"):
                self._strange(term)
            return
        while (unit := self._terms.popleft()).kind != "seconds":
            pass
        self._gap = term.value * unit.value
        if self._open and "part_of" in self._open.relations:  # That was the "within".
            self._open = None
        if self._open:
            self._open.gap, self._gap = self._gap, None
        elif not self._next_is("relation") and self._draft.links:
            self._draft.links[-1].gap, self._gap = self._gap, None
        elif not self._next_is("relation") and self._latest:
            self._relation(term._replace(value=("before", "after", "same_time")))

    def _relation(self, term: Term) -> None:
        self._attach_facets()
        if not self._latest or all(each.kind == "filler" for each in self._terms):
            if {"part_of", "touches"}.isdisjoint(term.value):
                self._strange(term)
            return
        if not self._subject or self._marks.isdisjoint(("and", "or")):
            self._subject = self._latest
        if "or" in self._marks and self._open:
            term = term._replace(value=(*self._open.relations, *term.value))
        elif "or" in self._marks:
            self.unknown.append("or")
        subject = self._subject[0]
        self._open = Link(subject, term.value, subject, self._gap, "not" in self._marks)
        self._gap = None
        self._marks.clear()

    # Words that are said or written

    def _words(self, term: Term) -> None:
        self._attach_facets()
        if term.kind == "quoted":
            self._terms.appendleft(term)
        topic = self._topic()
        words = [topic] if tokens(topic) else []
        about = self._latest[-1] if self._latest and not self._open else None
        if about and words and any(self._is_a(about, each) for each in (SPEECH, "Text", "Block")):
            about.words += words
        elif term.kind == "speak" or (about and self._is_a(about, "Person")):
            self._speech(about, words)
        elif words:
            self._add(Thing([TOP], words=words))

    def _speech(self, speaker: Thing | None, words: list[str]) -> None:
        """Only a name ties a voice to a face, so an unnamed speaker is merely there."""
        speech = Thing([SPEECH], words=words, is_absent="not" in self._marks)
        self._marks.clear()
        self._draft.things.append(speech)
        if speaker and speaker.name:
            self._draft.links.append(Link(speaker, ("says",), speech))
        elif speaker and self._clause and self._is_anyone(self._clause):
            self._draft.things.remove(speaker)
            speech.is_absent |= speaker.is_absent
            for link in self._draft.links:
                link.target = speech if link.target is speaker else link.target
            self._latest = [speech]

    def _is_anyone(self, clause: list[Term]) -> bool:
        last = next(each for each in reversed(clause) if each.kind not in ("filler", "not"))
        return self._written(last).casefold().endswith(("one", "body"))

    def _topic(self, *, is_name: bool = False) -> str:
        """The words up to the next part of the request, without any "about" or "on"."""
        terms = self._terms
        while terms and (terms[0].kind == "about" or self._written(terms[0]) in ("on", "of")):
            terms.popleft()
        found = []
        while terms and terms[0].kind not in _ENDS_TOPIC:
            term = terms.popleft()
            if term.kind == "quoted":
                is_phrase = tokens(term.value)[1:] and not is_name
                found.append(f'"{term.value}"' if is_phrase else term.value)
                break
            if self._written(term).casefold() not in ("a", "an", "the", "is", "something"):
                found.append(self._written(term))
        return " ".join(found)

    # Words outside the vocabulary

    def _strange(self, term: Term) -> None:
        self.unknown.append(self._written(term))
        if self._next_is("type", "individual", "facet", "unknown") and not self._ends_phrase():
            self._is_vague = True
        elif "not" in self._marks or (self._open and self._open.is_absent):
            if self._can_look:
                self._draft.conditions.append(f"NOT LOOKS LIKE {string_text(self._written(term))}")
            denial = max(at for at, each in enumerate(self._clause) if each.kind == "not")
            del self._clause[denial:]
            self._open, self._facets, self._number = None, [], None
            self._marks.clear()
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
        self._clause, self._is_vague, self._open, self._latest = [], False, None, []
        self._marks.clear()

    # What depends on the whole request

    def _settle(self) -> None:
        things, codes = self._draft.things, self._catalog.type_codes
        others = [each for each in things if each.types != ["Table"]]
        on_page = any(self._is_a(each, "Block") for each in others)
        in_room = any(self._is_a(each, "PhysicalObject") for each in others)
        for thing in things:
            if thing.types == ["Table"] and not (on_page or thing.words) and codes("DiningTable"):
                thing.types = [
                    "DiningTable",
                    *(["Table"] if codes("Table") and not in_room else []),
                ]
        for link in self._draft.links:
            if self._is_a(link.source, "Block") and self._is_a(link.target, "Block"):
                if link.relations[0] in ("below", "after"):
                    link.source, link.target = link.target, link.source
                if link.relations[0] in ("above", "below", "before", "after"):
                    link.relations = ("on_top",)
