"""Finding a request's terms: the longest phrases that the database or English gives a meaning."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from mddb.model import facets
from mddb.model.lattice import Lattices
from mddb.model.vocabulary import Vocabulary, key, layout_tag
from mddb.model.words import fold
from mddb.querylang.plain import english
from mddb.querylang.plain.filters import read_filter
from mddb.querylang.plain.terms import Term
from mddb.storage.catalog import Catalog

_MOST_WORDS = 6
_PIECE = re.compile(
    r"""["“„«](?P<double>[^"“”»]+)["”“»]|(?<!\w)['‘](?P<single>.+?)['’](?!\w)"""
    r"""|(?<!\S)-(?=[^\W\d])|\d+:\d\d\b"""
    r"""|\d+(?:\.\d+)?(?=s\b|\W|$)|(?:[^\s!-/:-@\[-^`{-~“”„«»‘’]|(?<=\w)['’-](?=\w))+|[,;%&]"""
)


class Individual(NamedTuple):
    """A name that objects have."""

    name: str
    type: str
    is_seen: bool


class Holdings(Protocol):
    """What a translation asks of a database."""

    @property
    def catalog(self) -> Catalog: ...

    def individuals(self, phrases: Collection[str]) -> Mapping[str, Individual]:
        """Those of some folded phrases that are a name, or the last word of just one."""

    def has_kinds(self, kinds: Collection[str]) -> bool:
        """Whether any document is of one of them."""

    def has_words(self, words: str) -> bool:
        """Whether any text has all of them."""


def scan(request: str, holdings: Holdings) -> list[Term]:
    pieces = list(_PIECE.finditer(request))
    words = [fold(each[0]).removesuffix("'s") for each in pieces]
    runs = [
        [words[at : at + size] for size in range(min(_MOST_WORDS, len(words) - at), 0, -1)]
        for at in range(len(words))
    ]
    lexicon = _Lexicon(holdings, {" ".join(run) for each in runs for run in each})
    terms, at = [], 0
    while at < len(pieces):
        if pieces[at].lastgroup:
            size, meaning = 1, ("quoted", pieces[at]["double"] or pieces[at]["single"])
        elif chosen := read_filter(request, pieces[at].start(), holdings.catalog):
            size, meaning = sum(each.start() < chosen[1] for each in pieces[at:]), chosen[0]
        else:
            found = ((len(run), each) for run in runs[at] for each in lexicon.meanings(run))
            size, meaning = next(found, (1, ("unknown", words[at])))
        start, end = pieces[at].start(), pieces[at + size - 1].end()
        terms.append(Term(*meaning, request[start:end], start))
        at += size
    return terms


class _Lexicon:
    def __init__(self, holdings: Holdings, phrases: Collection[str]) -> None:
        self._individuals = holdings.individuals(phrases)
        catalog = holdings.catalog
        self._lattices = catalog.lattices
        self._synonyms = {key(fold(w)): each for w, each in catalog.vocabulary.synonyms.items()}
        names = {**self._lattices.types.names, **self._lattices.concepts}
        self._types = {fold(each): name for each, name in names.items()}
        self._relations: dict[str, str] = {}
        built_in = Lattices(Vocabulary()).relations
        own = [name for name in self._lattices.relations.names.values() if name not in built_in]
        for name in (*catalog.relations, *own):
            for spelling in _spellings(fold(layout_tag(name)).split("_"), verb=True):
                self._relations.setdefault(key(spelling), self._lattices.relations.spelling(name))

    def meanings(self, words: Sequence[str]) -> Iterator[tuple[str, Any]]:
        """What a phrase may mean, the likeliest first."""
        phrase = " ".join(words)
        if words[1:] and "-" in words:  # Names ignore it, but in "dog -cat" it means "not".
            return
        nouns, verbs = (list(_spellings(words, verb=verb)) for verb in (False, True))
        for each in (self._synonyms[key(v)] for v in verbs if key(v) in self._synonyms):
            yield ("type", each) if key(fold(each)) in self._types else ("relation", (each,))
        if phrase in (",", ";"):
            yield "and", None
        known = [v for v in verbs if v == phrase or v.partition(" ")[0] in english.VERBS]
        yield from ((english.MARKERS[v], None) for v in known if v in english.MARKERS)
        if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", phrase) or phrase in english.NUMBERS:
            yield "number", english.NUMBERS.get(phrase) or float(phrase)
        if phrase in english.SCOPES:
            yield "scope", english.SCOPES[phrase]
        if phrase in english.PLACES:
            yield "place", english.PLACES[phrase]
        yield from (("mutual", english.MUTUAL[v]) for v in known if v in english.MUTUAL)
        yield from (("kind", english.KINDS[n]) for n in nouns if n in english.KINDS)
        if phrase in english.FILLERS or not english.IDLE_NOUNS.isdisjoint(nouns):
            yield "filler", None
        for each in (english.FACETS.get(noun, noun) for noun in nouns):
            if facets.facet_word(each) in (*facets.COLORS, *facets.TEXTURES):
                yield "facet", each
        if phrase.startswith("non-") and facets.facet_word(phrase[4:]) in facets.COLORS:
            yield "facet", f"{phrase[4:]} < {facets.PRESENT:g}"
        stored = [self._relations[key(v)] for v in verbs if key(v) in self._relations][:1]
        for each in (english.RELATIONS[v] for v in known if v in english.RELATIONS):
            yield "relation", tuple(dict.fromkeys((*each.split(" | "), *stored)))
        if words[0] not in ("a", "an", "the"):  # Names ignore spaces, but "a bus" is no "abus".
            yield from (("type", self._types[key(n)]) for n in nouns if key(n) in self._types)
        if stored:
            yield "relation", tuple(stored)
        yield from (("type", english.TYPES[n]) for n in nouns if n in english.TYPES)
        if phrase in english.REFUSED:
            yield "refused", english.REFUSED[phrase]
        if phrase in self._individuals:
            yield "individual", self._individuals[phrase]
        yield from (("seconds", english.SECONDS[n]) for n in nouns if n in english.SECONDS)


def _spellings(words: Sequence[str], *, verb: bool) -> Iterator[str]:
    """A verb phrase inflects its first word, and a noun phrase its last."""
    if verb:
        return (" ".join((each, *words[1:])) for each in english.bases(words[0], verb=True))
    return (" ".join((*words[:-1], each)) for each in english.bases(words[-1], verb=False))
