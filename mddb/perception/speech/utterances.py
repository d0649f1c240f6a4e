"""Recognised words grouped into sentence-like utterances of one speaker."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import sqrt
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mddb.model.steps import SAMPLE_RATE
from mddb.perception.recognition import Word
from mddb.perception.speech.passages import Heard
from mddb.perception.speech.voice import Stretch

if TYPE_CHECKING:
    from mddb.model.steps import Samples
    from mddb.perception.speech.segmenter import Segmenter

LONGEST = 12.0
_LONG_PAUSE, _PAUSE = 2.0, 0.25
_HELD = 60.0
"""Seconds after which speech without a full stop is cut, so that little of it is in memory."""
_OTHER_VOICE = 0.15
_SENTENCE_END = re.compile(r"""[.!?…。！？؟।]["'”’»」』]*$""")
_CLAUSE_END = re.compile(r"""[,;:，、；：،]["'”’»」』]*$""")
_ABBREVIATION = re.compile(
    r"(?i:mrs?|ms|dr|prof|st|sra?|jr|mt|vs|mme)\.|(?:[^\W\d]\.){2,}|[A-HJ-Z]\."
)


class Utterance(NamedTuple):
    """Words that one speaker says in a row."""

    words: Sequence[Word]
    language: str | None

    @property
    def start(self) -> float:
        return self.words[0].start

    @property
    def end(self) -> float:
        return max(word.end for word in self.words)

    @property
    def confidence(self) -> float:
        return fmean(word.confidence for word in self.words)


class _Spoken(NamedTuple):
    word: Word
    stretch: Stretch
    language: str | None


def utterances(
    heard: Iterable[Heard], segmenter: Segmenter | None
) -> Iterator[tuple[Utterance, Samples]]:
    """Each utterance with its sound."""
    for sentence in _sentences(heard):
        for turn in _turns(sentence, segmenter) if segmenter else [sentence]:
            for part in _shortened(turn):
                yield Utterance([each.word for each in part], part[0].language), _sound(part)


def _sentences(heard: Iterable[Heard]) -> Iterator[list[_Spoken]]:
    sentence: list[_Spoken] = []
    for stretch, words, language in heard:
        for word in words:
            if sentence and _ends_sentence(sentence[-1].word, word):
                yield sentence
                sentence = []
            elif sentence and word.end - sentence[0].word.start > _HELD and len(sentence) > 1:
                cut = _best_break(sentence)
                yield sentence[:cut]
                sentence = sentence[cut:]
            sentence.append(_Spoken(word, stretch, language))
    if sentence:
        yield sentence


def _ends_sentence(word: Word, following: Word) -> bool:
    stop = _SENTENCE_END.search(word.text) and not _ABBREVIATION.fullmatch(word.text)
    pause = following.start - word.end
    return pause >= _LONG_PAUSE or bool(
        stop and (pause >= _PAUSE or not following.text[0].islower())
    )


def _turns(sentence: list[_Spoken], segmenter: Segmenter) -> Iterator[list[_Spoken]]:
    """A sentence cut at the pauses after which another voice goes on."""
    first = 0
    for at, (this, following) in enumerate(pairwise(sentence), 1):
        if following.word.start - this.word.end >= _PAUSE:
            before, after = _sound(sentence[first:at]), _sound(sentence[at:])
            enough = min(len(before), len(after)) >= SAMPLE_RATE
            if enough and segmenter.likeness(before, after) < _OTHER_VOICE:
                yield sentence[first:at]
                first = at
    yield sentence[first:]


def _shortened(turn: list[_Spoken]) -> Iterator[list[_Spoken]]:
    if len(turn) == 1 or turn[-1].word.end - turn[0].word.start <= LONGEST:
        yield turn
    else:
        cut = _best_break(turn)
        yield from _shortened(turn[:cut])
        yield from _shortened(turn[cut:])


def _best_break(spoken: Sequence[_Spoken]) -> int:
    """Where a phrase is least likely to be split: at a comma or a pause, near the middle."""

    def merit(at: int) -> float:
        this, following = spoken[at - 1].word, spoken[at].word
        clause = 0.6 if _CLAUSE_END.search(this.text) else 0.0
        balance = min(at, len(spoken) - at) / len(spoken)
        return (clause + min(following.start - this.end, 1.0) + 0.05) * sqrt(balance)

    return max(range(1, len(spoken)), key=merit)


def _sound(spoken: Sequence[_Spoken]) -> Samples:
    return np.concatenate([each.stretch.between(each.word.start, each.word.end) for each in spoken])
