"""Stretches of voice through a recogniser: packed into passages, and the words checked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from statistics import fmean
from typing import NamedTuple

import numpy as np

from mddb.model.steps import SAMPLE_RATE
from mddb.model.words import tokens
from mddb.perception.recognition import LONGEST_PASSAGE, Recogniser, Word, spelled
from mddb.perception.speech.voice import Stretch

_PASSAGE = LONGEST_PASSAGE - 1.5
"""Whisper leaves out a last sentence that reaches the end of its window."""
_AUDIBLE = 0.125
"""A quieter passage is raised to this peak. Whisper mishears faint speech, or hears none."""
_CLEAR, _CLEAR_PASSAGE = 0.7, 0.55
"""The clarity from which a stretch counts as plain speech: its own, or with its passage's."""
_LEAST_CONFIDENCE = 0.3
_LEAST_UNCLEAR_CONFIDENCE, _LEAST_POOLED_CONFIDENCE = 0.6, 0.82
_SUNG = 9.0
"""The bytes a second under which an unclear voice is taken to sing. People speak at about 13."""
_WORTH_A_RETRY = 1.5
"""Seconds of plain speech without a word."""
_LONGEST_LOOP, _REPEATS, _LOOPED_WORDS = 30, 3, 8
_BRIEFEST_WORD, _LONGEST_WORD = 0.02, 1.5


class Heard(NamedTuple):
    """A stretch with its words, on the file's clock."""

    stretch: Stretch
    words: Sequence[Word]
    language: str | None


def transcribed(stretches: Iterable[Stretch], recogniser: Recogniser) -> Iterator[Heard]:
    """The stretches in which words were recognised, in order."""
    languages: Counter[str | None] = Counter()
    for passage in _packed(stretches):
        expected = max(languages, key=languages.__getitem__, default=None)
        heard = _recognised(passage, recogniser, expected)
        # A recogniser may stop early, loop, or pass over a speaker of another language.
        plain = _plain(passage)
        missed = [part for each in compress(heard, plain) for part in _wordless(each)]
        if missed and any(each.words for each in heard):
            retried = _recognised(missed, recogniser, expected)
            heard = [_filled(each, retried) for each in heard]
        for each in _believed(heard, plain):
            languages[each.language] += len(each.words)
            yield each._replace(words=[_tightened(word, each.stretch) for word in each.words])


def _packed(stretches: Iterable[Stretch]) -> Iterator[list[Stretch]]:
    """A passage costs Whisper nearly the same however short it is."""
    passage: list[Stretch] = []
    for stretch in stretches:
        if sum(each.duration for each in passage) + stretch.duration > _PASSAGE:
            yield passage
            passage = []
        passage.append(stretch)
    if passage:
        yield passage


def _recognised(
    passage: Sequence[Stretch], recogniser: Recogniser, expected: str | None
) -> list[Heard]:
    """Each word goes to one stretch, and is cut to fit that."""
    samples = np.concatenate([each.samples for each in passage])
    samples *= max(1.0, _AUDIBLE / (float(np.abs(samples).max()) + 1e-6))
    words, language = recogniser.recognise(samples, expected)
    edges = np.cumsum([0.0, *(each.duration for each in passage)])
    placed: list[list[Word]] = [[] for _ in passage]
    at, reached = 0, 0.0
    for word in without_loops([word for word in words if word.text.strip()]):
        # Alignment gives a word the pause before it, so its end tells best where it belongs.
        anchor = max(word.start, word.end - 0.12)
        at = max(at, int(np.searchsorted(edges[1:-1], anchor, "right")))
        stretch = passage[at]
        shift = stretch.start - float(edges[at])
        start = min(max(word.start + shift, stretch.start, reached), stretch.end - _BRIEFEST_WORD)
        end = max(min(word.end + shift, stretch.end), start + _BRIEFEST_WORD)
        reached = start
        placed[at].append(word._replace(start=start, end=end, text=word.text.strip()))
    return [Heard(each, found, language) for each, found in zip(passage, placed, strict=True)]


def without_loops(words: Sequence[Word]) -> list[Word]:
    """The words, with a phrase that repeats more than people repeat themselves said once."""
    keys = [tokens(word.text) for word in words]
    kept: list[Word] = []
    at = 0
    while at < len(words):
        length = skipped = 1
        for period in range(1, min(_LONGEST_LOOP, (len(words) - at) // _REPEATS) + 1):
            end = at + period
            while end < len(words) and keys[end] == keys[end - period]:
                end += 1
            if end - at >= max(_REPEATS * period, _LOOPED_WORDS) and _rushed(words[at:end], period):
                length, skipped = period, end - at
                break
        kept += words[at : at + length]
        at += skipped
    return kept


def _rushed(run: Sequence[Word], period: int) -> bool:
    """Whether repeats cannot have been spoken: the words of a loop find no sound to align with."""
    instant = sum(word.end - word.start < 2 * _BRIEFEST_WORD for word in run)
    return instant >= len(run) / 4 or len(run) >= 12 * period


def _plain(passage: Sequence[Stretch]) -> list[bool]:
    """For each stretch, whether it is plain speech."""
    overall = fmean([each.clarity for each in passage], [each.duration for each in passage])
    return [
        each.clarity >= _CLEAR or fmean([each.clarity, overall]) >= _CLEAR_PASSAGE
        for each in passage
    ]


def _wordless(heard: Heard) -> Iterator[Stretch]:
    """The long parts of a stretch that no word accounts for."""
    stretch = heard.stretch
    # A word may be stretched over what was passed over before it.
    starts = [max(word.start, word.end - _LONGEST_WORD) for word in heard.words]
    ends = [word.end for word in heard.words]
    for start, end in zip([stretch.start, *ends], [*starts, stretch.end], strict=True):
        if end - start >= _WORTH_A_RETRY:
            yield stretch._replace(start=start, samples=stretch.between(start, end))


def _filled(heard: Heard, retried: Sequence[Heard]) -> Heard:
    """A stretch with the words that a second try found, unless they were only mistimed."""
    words, language = list(heard.words), heard.language
    for part in retried:
        gap = part.stretch
        if heard.stretch.start < (gap.start + gap.end) / 2 < heard.stretch.end:
            at = sum(word.end < gap.end for word in words)
            beside = tokens(spelled(words[max(0, at - len(part.words)) : at + len(part.words)]))
            found = tokens(spelled(part.words))
            stretched = at < len(words) and words[at].start < gap.end - _BRIEFEST_WORD
            new = not stretched or sum(token not in beside for token in found) > len(found) / 2
            if new and _confidence(part.words) >= _LEAST_UNCLEAR_CONFIDENCE:
                later = [_from(gap.end, word) for word in words[at:]]
                words[at:] = [*part.words, *later]
                language = language if heard.words else part.language
    return Heard(heard.stretch, words, language)


def _from(time: float, word: Word) -> Word:
    return word._replace(start=max(word.start, min(time, word.end - _BRIEFEST_WORD)))


def _believed(heard: Sequence[Heard], plain: Sequence[bool]) -> Iterator[Heard]:
    """Where the voice is unclear, words are kept only if all such are sure and not sung."""
    pairs = list(zip(heard, plain, strict=True))
    unclear = [word for each, clear in pairs if not clear for word in each.words]
    sung = len(unclear) > sum(len(each.words) for each in heard) / 5 and _slow(heard)
    sure = _confidence(unclear) >= _LEAST_POOLED_CONFIDENCE and not sung
    for each, clear in pairs:
        least = _LEAST_CONFIDENCE if clear and not sung else _LEAST_UNCLEAR_CONFIDENCE
        if (clear or sure) and _confidence(each.words) >= least:
            yield each


def _slow(heard: Sequence[Heard]) -> bool:
    """By bytes of text, which differ less between languages than words do. A shout has no pace."""
    seconds = sum(each.stretch.duration for each in heard if each.words)
    size = sum(len(word.text.encode()) for each in heard for word in each.words)
    return seconds > 2 and size < _SUNG * seconds


def _tightened(word: Word, stretch: Stretch) -> Word:
    """A word without the quiet at its ends. Alignment gives it the pauses next to it."""
    samples = stretch.between(word.start, word.end)
    size = round(_BRIEFEST_WORD * SAMPLE_RATE)
    if len(samples) < 20 * size:
        return word
    loudness = samples[: len(samples) // size * size].reshape(-1, size).std(axis=1)
    loud = np.flatnonzero(loudness >= loudness.max() / 20) * _BRIEFEST_WORD + word.start
    return word._replace(
        start=max(word.start, float(loud[0]) - 0.06), end=min(word.end, float(loud[-1]) + 0.1)
    )


def _confidence(words: Sequence[Word]) -> float:
    return fmean(word.confidence for word in words) if words else 0.0
