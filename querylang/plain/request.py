"""Reading a request's phrases from left to right, into things and the links between them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from mddb.errors import QueryError
from mddb.model.builtin import SPEECH, TOP
from mddb.model.facets import COLORS, PRESENT, facet_word
from mddb.model.words import tokens
from mddb.querylang.parser import string_text
from mddb.querylang.plain import english
from mddb.querylang.plain.choosing import read_choice
from mddb.querylang.plain.draft import Draft, Link, Thing
from mddb.querylang.plain.leftovers import Leftovers
from mddb.querylang.plain.lexicon import Holdings
from mddb.querylang.plain.phrases import Phrase, read_facets, read_gap, read_thing, read_things
from mddb.querylang.plain.senses import can_look, in_context, is_a, settle
from mddb.querylang.plain.terms import Term, Terms
from mddb.querylang.plain.topics import read_topics

_TEXTS = SPEECH, "Text", "Block"
_ESSENTIAL = {
    **dict.fromkeys(("not", "except"), 'put it before what is unwanted, as in "a car and no dog"'),
    "or": '"or" joins things, colours, relations or spoken words; ask twice for anything else',
    **dict.fromkeys(
        (">=", ">", "<=", "<", "number", "seconds", "percent"),
        'say what is measured, as in "two dogs", "longer than 5 seconds" or "within 5 seconds"',
    ),
}
"""Without these a request asks for something else, so one that has no use for them is refused."""


class Request:
    """Each `_read_...` method takes its kind of phrase if that comes next, and says whether it did.

    A relation leads from the thing just named or, after "and", from the last subject.
    """

    def __init__(self, terms: list[Term], holdings: Holdings) -> None:
        terms = in_context(terms)
        self._terms, self._holdings, self._catalog = Terms(terms), holdings, holdings.catalog
        self._can_look = can_look(terms, self._catalog)
        self._draft = Draft()
        self._subject: list[Thing] = []
        self._latest: list[Thing] = []
        self.leftovers = Leftovers()

    def query(self) -> str:
        terms, draft = self._terms, self._draft

        def has_things() -> bool:
            return any(each.types for each in draft.things)

        while terms.peek().kind != "end":
            self._clause()
        if self.leftovers.wanted and not has_things():
            self._search_texts()
        if not (draft.conditions or draft.looks or draft.kinds or draft.order or has_things()):
            raise QueryError("the request names nothing to search for")
        settle(draft, self._catalog, terms.since(0))
        return draft.text()

    def _clause(self) -> None:
        terms, start, before = self._terms, self._terms.at, len(self.leftovers.wanted)
        self._latest = []
        readers: tuple[Callable[[], bool], ...] = (
            lambda: read_choice(terms, self._draft, self._holdings, self.leftovers),
            self._read_words,
            self._read_detail,
            self._read_relation,
            self._read_things,
            self._read_colours,
            self._read_small_word,
        )
        while not terms.take("while") and terms.peek().kind != "end":
            back = terms.at
            for read in readers:
                terms.at = back
                if read():
                    break
        if self._can_look and self.leftovers.wanted[before:]:
            self._draft.looks.append(self.leftovers.likeness(terms.since(start)))

    def _search_texts(self) -> None:
        """Words that name no known thing may be in a picture, or be said or written."""
        draft, named = self._draft, self.leftovers.names(self._terms.since(0))
        words = " ".join(x.text for x in named if x.kind == "facet" or x in self.leftovers.wanted)
        if not tokens(words):
            return
        if not self._can_look:
            draft.things.append(Thing([TOP], words=[words]))
        elif self._holdings.has_words(words):
            found = f"EXISTS ([* ~ {string_text(words)}])"
            draft.looks = [f"({found} OR {' AND '.join(draft.looks)})"]

    def _is_a(self, things: list[Thing], *names: str) -> bool:
        return bool(things) and any(is_a(self._catalog, things[-1], each) for each in names)

    def _read_words(self) -> bool:
        """They belong to the text named before or after them, or else to a speaker, or to any."""
        terms, draft, start = self._terms, self._draft, self._terms.at
        denial = terms.take("not")
        if terms.peek().kind not in ("speak", "mention", "about", "quoted"):
            return False
        verb = terms.take("speak", "mention", "about")
        while verb is None and terms.adjacent().kind == "filler":
            terms.at += 1
        found = read_topics(terms)
        either = " OR ".join(f"\0 ~ {string_text(each)}" for each in found)
        text = Thing([TOP], tests=[f"({either})"]) if found[1:] else Thing([TOP], words=found)
        text.is_absent, about = bool(denial), self._latest
        self.leftovers.unseen.update(terms.since(start) if found or denial else ())
        if found and terms.peek().word in ("in", "on") and self._is_text(terms.peek(1)):
            terms.take("relation")
            text.types = [terms.take_next().value]
            self._add(Phrase(text))
        elif found and about and (about[-1].types == [TOP] or self._is_a(about, *_TEXTS)):
            tests = [f"NOT ({either})"] if denial else text.tests
            about[-1].tests += tests
            about[-1].words += [] if tests else found
        elif self._is_a(about, "Person") or (verb and verb.kind == "speak" and not about):
            self._speech(replace(text, types=[SPEECH]))
        elif found:
            self._add(Phrase(text))
        elif verb and verb.kind == "speak":
            draft.things.append(replace(text, types=[SPEECH]))
        return not denial or bool(found) or bool(verb and verb.kind == "speak")

    def _is_text(self, term: Term) -> bool:
        return term.kind == "type" and self._is_a([Thing([term.value])], *_TEXTS)

    def _speech(self, speech: Thing) -> None:
        """Only a name ties a voice to a face, so an unnamed speaker is merely there."""
        draft, speaker = self._draft, self._latest[-1] if self._latest else None
        draft.things.append(speech)
        if speaker and speaker.name:
            draft.links.append(Link(speaker, ("says",), speech))
        elif speaker and speaker.is_anyone and speaker in draft.things:
            draft.things.remove(speaker)
            speech.is_absent |= speaker.is_absent
            for link in draft.links:
                link.source = speech if link.source is speaker else link.source
                link.target = speech if link.target is speaker else link.target
            self._latest = [speech]

    def _read_detail(self) -> bool:
        """What may follow a thing: its name, its place, or that it is alone."""
        terms, draft, things = self._terms, self._draft, self._latest
        denial = terms.take("not")
        if not things or (term := terms.take("named", "place", "alone", "mutual")) is None:
            return False
        if term.kind == "place" and terms.adjacent().word != "of":
            for each in things:
                each.tests.append(f"{'NOT ' * bool(denial)}\0.{term.value}")
        elif term.kind == "mutual" and draft.things[1:]:
            *_, one, other = draft.things
            draft.links.append(Link(one, tuple(term.value.split(" | ")), other, None, bool(denial)))
        elif term.kind == "alone" and not denial:
            things[0].excess = 1
        elif term.kind == "named" and not denial and (names := read_topics(terms, is_name=True)):
            things[-1].name = names[0]
        else:
            return False
        return True

    def _read_relation(self) -> bool:
        terms, draft, start = self._terms, self._draft, self._terms.at
        joint, denial, gap = terms.take("and", "or"), terms.take("not"), read_gap(terms)
        if not self._latest or (joint and joint.kind == "or"):
            return False
        relations: tuple[str, ...] = ()
        if term := terms.take("relation"):
            relations = term.value
            while terms.peek(1).kind == "relation" and terms.take("or"):
                relations += terms.take_next().value
            gap = gap or read_gap(terms)
        elif gap and draft.links and terms.adjacent().word != "of":
            draft.links[-1].gap = gap
            return True
        elif gap:
            relations = "before", "after", "same_time"
        is_sequel = term is not None and term.word == "then"
        subject = self._subject if joint and self._subject and not is_sequel else self._latest
        if not relations or not (targets := self._targets(subject, start, bool(denial))):
            return False
        # A scene is all round its things, so "on a beach" says only that both are there.
        if self._is_a(targets, "Scene") and {"before", "after", "during"}.isdisjoint(relations):
            targets = []
        for a, z in ((a, z) for a in subject for z in targets if a is not z):
            draft.links.append(Link(a, relations, z, gap, bool(denial)))
        self._subject = subject
        return True

    def _targets(self, subject: list[Thing], start: int, is_denied: bool) -> list[Thing]:
        """What a relation leads to: things that are new, or one that a pronoun stands for."""
        if (pronoun := self._terms.take("him", "it")) is None:
            is_absent = is_denied or subject[0].is_absent
            return self._latest if self._read_things(start, is_absent) else []
        others = [x for x in self._draft.things if x not in subject and not self._is_a([x], SPEECH)]
        people = [each for each in others if self._is_a([each], "Person")]
        rest = [each for each in others if each not in people]
        meant = (people or rest if pronoun.kind == "him" else rest or people)[-1:]
        self._latest = meant or self._latest
        return meant

    def _read_things(self, relation_at: int | None = None, is_absent: bool = False) -> bool:
        """`relation_at` is where the relation began that leads to them, if one does."""
        terms, before, is_target = self._terms, self._terms.adjacent(-1), relation_at is not None
        start = terms.at if relation_at is None else relation_at
        # In "a man sitting near a car", the relation still leads from the man.
        is_attached = terms.adjacent().kind == "unknown" and before.kind not in ("and", "with")
        denial = terms.take("not", "except")
        if denial and terms.peek().kind in ("with", "see"):
            terms.take("with", "see")
        if nobody := terms.take("nobody"):
            phrase: Phrase | None = Phrase(Thing(["Person"], is_anyone=True))
        else:
            # "Except cars and trucks" leaves out both.
            joints = ("or", "and") if denial and denial.kind == "except" else ("or",)
            phrase = read_things(
                terms, self._catalog, can_look=self._can_look, joints=joints, is_target=is_target
            )
        if phrase is None:
            return False
        thing = phrase.thing
        thing.is_absent = bool(denial or nobody or is_absent)
        if thing.is_absent and phrase.strange:
            self._deny_looks(phrase, start)
            return True
        self.leftovers.want(phrase.strange)
        if thing.is_absent:
            self.leftovers.unseen.update(terms.since(start))
        if not thing.types and self._is_worn(phrase):
            self._paint(thing.facets)
        elif thing.types or is_target or not (is_attached and self._latest):
            self._add(phrase, denial if not is_target else None)
        return True

    def _deny_looks(self, phrase: Phrase, start: int) -> None:
        """Only the likeness of all its words is denied, since "no sleepy cats" allows others."""
        terms = self._terms
        if not phrase.thing.types and phrase.strange[-1].word.endswith("ing"):
            read_thing(terms, self._catalog, self._can_look)  # As in "not riding a horse".
        self.leftovers.unknown += self.leftovers.names(terms.since(start))
        if self._can_look:
            self._draft.conditions.append(f"NOT {self.leftovers.likeness(terms.since(start))}")
        self.leftovers.unseen.update(terms.since(start))

    def _is_worn(self, phrase: Phrase) -> bool:
        is_garment = phrase.strange[-1].word.removesuffix("s") in english.GARMENTS
        return is_garment and self._is_a(self._latest, "Person")

    def _add(self, phrase: Phrase, denial: Term | None = None) -> None:
        thing = phrase.thing
        around = *self._terms.since(0), self._terms.peek()
        if thing.is_seen and any(each.kind == "see" for each in around):
            thing.tests.append("\0.box IS NOT NULL")
        wider = [each for each in self._latest if denial and self._narrows(thing, each)]
        for each in wider:  # Nodes match different objects, so NOT EXISTS would overlook this one.
            each.unlike = [*each.unlike, thing]
        if thing.is_absent or phrase.most == 0:
            self._latest, thing.is_absent, thing.copies = [thing], True, phrase.least
        else:
            self._latest = [
                thing,
                *(replace(thing, words=[], tests=[]) for _ in range(phrase.least - 1)),
            ]
            thing.excess = 0 if phrase.most is None else phrase.most - phrase.least + 1
        if not (wider and denial and denial.kind == "except"):
            self._draft.things += self._latest

    def _narrows(self, thing: Thing, other: Thing) -> bool:
        is_same = (thing.types, thing.name, thing.facets) == (other.types, other.name, other.facets)
        return not (is_same or other.is_absent) and self._is_a([thing], *other.types)

    def _read_colours(self) -> bool:
        """Those that no noun follows, as in "a man in red", describe the thing before them."""
        terms, start = self._terms, self._terms.at
        denial = terms.take("not")
        if terms.peek().word == "in":
            terms.take("relation")
        if not (facets := read_facets(terms)):
            return False
        if terms.adjacent().is_picture:
            self.leftovers.want([each for each in terms.since(start) if each.kind == "facet"])
            return not denial
        if denial:
            ways = [each.split("|") for each in facets]
            if not all(facet_word(each) in COLORS for way in ways for each in way):
                return False
            # "Not red or blue" is neither, and "not red and blue" is not both.
            lacking = [f"{each} < {PRESENT:g}" for way in ways for each in way]
            facets = ["|".join(lacking)] if facets[1:] else lacking
        if self._latest:
            self._paint(facets)
        else:
            self._add(Phrase(Thing([TOP], facets=facets)))
        return True

    def _paint(self, facets: list[str]) -> None:
        for each in self._latest:
            each.others = [replace(x, facets=[*x.facets, *facets]) for x in each.others]
            each.facets = [*each.facets, *facets]

    def _read_small_word(self) -> bool:
        """Whatever no phrase took."""
        term = self._terms.take_next()
        if term.kind in _ESSENTIAL:
            raise term.refusal(_ESSENTIAL[term.kind])
        is_idle = term.kind in ("and", "with", "see") or term.word in ("in", "on")
        if term.kind in ("relation", "place", "mutual") and not is_idle and self._latest:
            self.leftovers.want([term])
        elif not is_idle:
            self.leftovers.unknown.append(term)
        return True
