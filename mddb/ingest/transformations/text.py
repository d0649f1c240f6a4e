"""Analyses of what an element says: its text, or the speech and writing in its medium."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import islice

from mddb.errors import MddbError
from mddb.ingest.markup.tags import INLINE, UNSEEN
from mddb.ingest.readers.markup import TEXT
from mddb.ingest.transformations.arguments import label_of, version_of
from mddb.ingest.transformations.shown import shown
from mddb.ingest.transformations.topics import TOPICS
from mddb.model.document import Document, Tree
from mddb.model.transformation import Transformation
from mddb.model.trees import labelled, marked, within
from mddb.model.words import Phrase, tokens

NEEDS = ("speech",)
_EVIDENCE = 2
_DENSITY = 0.02
"""A topic needs so many different words, and this share of a text's words."""


def words(label: object = None, *given: object) -> Transformation:
    """Labels the elements that say any of some words or phrases."""
    name, wanted = _arguments('words("label", "a word", "or a phrase")', label, given)
    lexicon = _Lexicon({name: wanted})

    def apply(document: Document) -> Tree:
        own = _own_words(document)
        found = {at for at, each in own.items() if lexicon.found(each)}
        for phrase in wanted:
            if len(phrase.tokens) > 1:
                found.update(_across_tags(document, own, phrase))
        return labelled(document.tree, found, name)

    version = version_of(name, *map(str, given))
    return Transformation("words", apply, (name,), NEEDS, version, "contents")


def topic(label: object = None, *given: object) -> Transformation:
    """Labels the passages that use several of some words or phrases."""
    usage = 'topic("label", "a word", "another", "or a phrase")'
    name, wanted = _arguments(usage, label, given)
    if len(wanted) < _EVIDENCE:
        raise MddbError(f"a topic needs at least {_EVIDENCE} different words; write {usage}")
    apply = _Lexicon({name: wanted}).with_topics
    version = version_of(name, *map(str, given))
    return Transformation("topic", apply, (name,), NEEDS, version, "contents")


def analyze_text(document: Document) -> Tree:
    return _builtin_topics().with_topics(document)


@cache
def _builtin_topics() -> _Lexicon:
    return _Lexicon({name: map(_phrase, each.split()) for name, each in TOPICS.items()})


def _arguments(usage: str, label: object, given: Sequence[object]) -> tuple[str, set[Phrase]]:
    name, wanted = label_of(label, usage), {_phrase(str(each)) for each in given}
    if not (wanted and all(each.tokens for each in wanted)):
        raise MddbError(f"each argument after the label must hold a word; write {usage}")
    return name, wanted


def _phrase(text: str) -> Phrase:
    return Phrase(tuple(tokens(text)), text.endswith("*"))


class _Lexicon:
    """Phrases under labels, found in one pass over a text however many there are."""

    def __init__(self, entries: Mapping[str, Iterable[Phrase]]) -> None:
        pairs = [(label, phrase) for label, phrases in entries.items() for phrase in phrases]
        self._initials = min([4, *(len(phrase.tokens[0]) for _, phrase in pairs if phrase.prefix)])
        self._entries: dict[str, list[tuple[str, Phrase]]] = defaultdict(list)
        for label, phrase in pairs:
            self._entries[phrase.tokens[0][: self._initials]].append((label, phrase))

    def found(self, said: Sequence[str]) -> list[tuple[str, Phrase]]:
        return [
            entry
            for at, word in enumerate(said)
            for entry in self._entries.get(word[: self._initials], ())
            if entry[1].starts(said, at)
        ]

    def with_topics(self, document: Document) -> Tree:
        labels = {}
        for at, said in _passages(document.tree, _own_words(document)).items():
            if len(found := self.found(said)) >= _EVIDENCE:
                uses = Counter(label for label, _ in found)
                different = Counter(label for label, _ in set(found))
                enough = [label for label in uses if uses[label] >= _DENSITY * len(said)]
                labels[at] = [label for label in enough if different[label] >= _EVIDENCE]
        return marked(document.tree, labels)


def _own_words(document: Document) -> dict[int, list[str]]:
    tree = document.tree
    code = [at for at, each in enumerate(tree) if each.tag in UNSEEN]
    unseen = within(tree, code if tree[0].tag in ("html", "svg") else ())
    said = {at: tokens(each.text) for at, each in enumerate(tree) if each.text and not unseen[at]}
    for at, medium in shown(document).items():
        spoken = sorted(medium.texts, key=lambda each: each.start or 0)
        said.setdefault(at, []).extend(word for each in spoken for word in tokens(each.text or ""))
    return said


def _passages(tree: Tree, own: dict[int, list[str]]) -> dict[int, list[str]]:
    """The words of each element that is not inline, with those of the inline elements in it."""
    holders = list(range(len(tree)))
    passages: dict[int, list[str]] = defaultdict(list)
    for at, each in enumerate(tree):
        if at and (each.tag in INLINE or "text" in each.labels):
            holders[at] = holders[each.parent]
        if at in own:
            passages[holders[at]] += own[at]
    return passages


def _across_tags(document: Document, own: dict[int, list[str]], phrase: Phrase) -> list[int]:
    """The passages in which tags cut a phrase up, as in `top <b>secret</b>`.

    A tree does not say where a child stands in its parent's text, but the page's blocks of text
    do. A block's passage is the shortest that has all its words.
    """
    lexicon, tree = _Lexicon({"": [phrase]}), document.tree
    texts = (o.text for unit in document.units if unit.id == TEXT for o in unit.objects if o.text)
    if not (blocks := Counter(tuple(said) for said in map(tokens, texts) if lexicon.found(said))):
        return []
    own = {at: said for at, said in own.items() if not tree[at].segment}
    uncut = _passages(tree, {at: said for at, said in own.items() if lexicon.found(said)})
    passages = sorted(_passages(tree, own).items(), key=lambda x: (len(x[1]), x[0] not in uncut))
    bags = [(at, Counter(said)) for at, said in passages if phrase.tokens[0] in said]
    found: list[int] = []
    for said, count in blocks.items():
        block = Counter(said)
        found += islice((at for at, bag in bags if block <= bag), count)
    return [at for at in found if at not in uncut]
