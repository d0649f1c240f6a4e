"""Which line of a track of subtitles each heard word falls under, and whether it is written there.

A track either writes down a language that is spoken or translates it. That is judged over the
whole file, since an utterance that was misheard matches its line no better than a translation.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from mddb.model.builtin import SPEECH
from mddb.model.document import Unit
from mddb.model.words import tokens
from mddb.perception.recognition import NOT_SPOKEN
from mddb.perception.speech.utterances import Utterance

_DRIFT, _SLACK = 2.0, 0.3
"""Seconds by which subtitles may be out of step, and by which a line's edges are inexact."""
_SAME_WORDS, _SAME_LANGUAGE = 0.4, 0.25
"""The least share of matching words in an utterance, and in all that is said in one language."""
_TOO_FEW_TO_JUDGE = 20


class Line(NamedTuple):
    start: float
    end: float
    unit: str
    id: str
    tokens: tuple[str, ...]
    speaker: str | None


class Alignment(NamedTuple):
    """Of one utterance, whose words are known by their positions."""

    lines: dict[int, Line]
    given: set[int]
    """The words that their line gives already."""


def aligned(utterances: Sequence[Utterance], subtitles: Unit) -> list[Alignment]:
    """The alignment of each utterance with one track."""
    track = _Track(subtitles)
    pairs = [
        (each, timed := track.by_time(each), track.by_text(each, timed)) for each in utterances
    ]
    words: Counter[str | None] = Counter()
    matching: Counter[str | None] = Counter()
    for utterance, timed, same in pairs:
        words[utterance.language] += len(timed.keys() | same.keys())
        matching[utterance.language] += len(same)
    written = {
        language
        for language, count in words.items()
        if matching[language] >= _SAME_LANGUAGE * count
        or (count < _TOO_FEW_TO_JUDGE and language in track.languages)
    }
    found = Counter(line for _, _, same in pairs for line in same.values())
    heard = Counter(line for _, timed, _ in pairs for line in timed.values())
    # Far more words than a line has are not that line: it is a caption, such as a place's name.
    misheard = {
        line
        for line, count in heard.items()
        if 2 * found[line] < len(line.tokens) and count <= 2 * len(line.tokens) + 2
    }
    return [
        _alignment(timed, same, misheard if utterance.language in written else set())
        for utterance, timed, same in pairs
    ]


def _alignment(timed: dict[int, Line], same: dict[int, Line], misheard: set[Line]) -> Alignment:
    """Words that were misheard belong to their line as much as those that match it."""
    own = set(same.values())
    given = {at: line for at, line in timed.items() if line in own or line in misheard}
    if not same:
        return Alignment(timed, set(given))
    for at in range(min(same), max(same) + 1):
        given[at] = same.get(at) or given.get(at) or given[at - 1]
    return Alignment(given, set(given))


class _Track:
    """The lines of one unit of subtitles that have spoken words, by time."""

    def __init__(self, unit: Unit) -> None:
        names = {each.id: each.name for each in unit.objects}
        speakers = {
            line: names[relation.sources[0]]
            for relation in unit.relations
            if relation.type == "says"
            for line in relation.targets
        }
        self._lines = sorted(
            Line(each.start, each.end, unit.id, each.id, spoken, speakers.get(each.id))
            for each in unit.objects
            if each.type == SPEECH and each.start is not None and each.end is not None
            if (spoken := _spoken(each.text or ""))
        )
        self._starts = [line.start for line in self._lines]
        self._reached = list(accumulate((line.end for line in self._lines), max))
        tags = {(each.properties or {}).get("language") for each in unit.objects}
        self.languages = {re.split("[-_]", tag)[0] for tag in tags if tag}
        """What it says that it is in."""

    def by_time(self, utterance: Utterance) -> dict[int, Line]:
        """The line on show during each word that has one."""
        return {
            at: min(lines, key=lambda line: max(line.start - word.start, word.end - line.end))
            for at, word in enumerate(utterance.words)
            if (lines := self._during(word.start - _SLACK, word.end + _SLACK))
        }

    def by_text(self, utterance: Utterance, timed: dict[int, Line]) -> dict[int, Line]:
        """The line in which each word is written, or none at all if too few are."""
        nearby = self._during(utterance.start - _DRIFT, utterance.end + _DRIFT)
        written = [(token, line) for line in nearby for token in line.tokens]
        heard = [
            (each, at) for at, word in enumerate(utterance.words) for each in tokens(word.text)
        ]
        ours, theirs = [token for token, _ in heard], [token for token, _ in written]
        blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
        same = {
            heard[a + offset][1]: written[b + offset][1]
            for a, b, size in blocks
            for offset in range(size)
            # One word alone, at another time, is chance.
            if size > 1 or len(heard) == 1 or heard[a][1] in timed
        }
        return same if len(same) >= _SAME_WORDS * len(timed.keys() | same.keys()) else {}

    def _during(self, start: float, end: float) -> list[Line]:
        nearby = self._lines[bisect_right(self._reached, start) : bisect_left(self._starts, end)]
        return [line for line in nearby if line.end > start]


def _spoken(text: str) -> tuple[str, ...]:
    """A line's words without remarks such as [thunder]. Those of a song may well be heard."""
    return tuple(tokens(NOT_SPOKEN.sub(" ", re.sub("[♪♫]", " ", text))))
