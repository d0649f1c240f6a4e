"""Recognised speech as units of a document, reconciled with its subtitles.

A subtitle's line stays the one place where its words are found. It gets its speaker through a
structural twin, which is one node with it in queries, so that the subtitles are never changed.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, groupby
from typing import NamedTuple

from msgspec.structs import replace

from mddb.ingest.outline import FILE
from mddb.model.builtin import SPEECH
from mddb.model.document import Document, Mapping, Members, Object, Relation, Unit
from mddb.model.words import tokens
from mddb.perception.speech.recognition import Word, spelled
from mddb.perception.speech.utterances import Utterance

WORDS, TURNS = "speech", "speech/turns"
_DRIFT, _SLACK = 2.0, 0.3
"""Seconds by which subtitles may be out of step, and by which a line's edges are inexact."""
_SAME_WORDS = 0.4
_SAME_SPEAKER = 0.7


class _Line(NamedTuple):
    start: float
    end: float
    unit: str
    id: str
    tokens: list[str]
    speaker: str | None


class _Track:
    """The lines of one unit of subtitles, by time."""

    def __init__(self, unit: Unit) -> None:
        names = {each.id: each.name for each in unit.objects}
        speakers = {
            line: names[relation.sources[0]]
            for relation in unit.relations
            if relation.type == "says"
            for line in relation.targets
        }
        self._lines = sorted(
            _Line(each.start, each.end, unit.id, each.id, tokens(each.text), speakers.get(each.id))
            for each in unit.objects
            if each.type == SPEECH and each.text and each.start is not None and each.end is not None
        )
        self._starts = [line.start for line in self._lines]
        self._reached = list(accumulate((line.end for line in self._lines), max))

    def during(self, start: float, end: float) -> list[_Line]:
        nearby = self._lines[bisect_right(self._reached, start) : bisect_left(self._starts, end)]
        return [line for line in nearby if line.end > start]

    def lines_of(self, utterance: Utterance) -> tuple[dict[int, _Line], bool]:
        """The line of each word that has one, by position, and whether it gives that word.

        The lines of a translation go by time alone, and give none.
        """
        timed = {
            at: min(lines, key=lambda line: max(line.start - word.start, word.end - line.end))
            for at, word in enumerate(utterance.words)
            if (lines := self.during(word.start - _SLACK, word.end + _SLACK))
        }
        nearby = self.during(utterance.start - _DRIFT, utterance.end + _DRIFT)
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
        if not same or len(same) < _SAME_WORDS * len(timed.keys() | same.keys()):
            return timed, False
        # Words that were misheard belong to the line as well.
        covered = {at: line for at, line in timed.items() if line in same.values()}
        for at in range(min(same), max(same) + 1):
            covered[at] = same.get(at) or covered.get(at) or covered[at - 1]
        return covered, True


def with_transcript(
    document: Document, utterances: Sequence[Utterance], voices: Sequence[int]
) -> Document:
    """The document with the utterances, each said by the voice of that number."""
    tracks = [
        _Track(unit) for unit in document.units if unit.step == "structure" and not unit.segment
    ]
    heard: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    tagged: dict[int, Counter[str]] = defaultdict(Counter)
    languages: Counter[str] = Counter()
    speech: list[Object] = []
    said: dict[int, list[str]] = {voice: [] for voice in sorted(set(voices))}
    for utterance, voice in zip(utterances, voices, strict=True):
        given: set[int] = set()
        for track in tracks:
            lines, same = track.lines_of(utterance)
            given.update(lines if same else ())
            for line in lines.values():
                if line.speaker:
                    tagged[voice][line.speaker] += 1
                else:
                    heard[line.unit, line.id][voice] += 1
        if utterance.language:
            languages[utterance.language] += len(utterance.words)
        for words in _remainders(utterance.words, given):
            speech.append(_speech(f"u{len(speech) + 1}", utterance._replace(words=words)))
            said[voice].append(speech[-1].id)

    turns, twins = _turns({line: votes.most_common(1)[0][0] for line, votes in heard.items()})
    speaking = {twin.target.objects[0] for twin in twins if twin.target.unit == WORDS}
    speakers = [
        _speaker(voice, tagged[voice]) for voice in said if said[voice] or _id(voice) in speaking
    ]
    says = [Relation("says", (_id(voice),), tuple(ids)) for voice, ids in said.items() if ids]
    unit = Unit(WORDS, "semantic", objects=(*speech, *speakers), relations=tuple(says))
    mappings = [*document.mappings, *twins]
    if speech and any(each.id == FILE.unit for each in document.units):
        mappings.append(Mapping(FILE, Members(WORDS, tuple(each.id for each in speech))))
    language = {"language": languages.most_common(1)[0][0]} if languages else {}
    return replace(
        document,
        properties=language | document.properties,
        units=(*document.units, *(each for each in (unit, turns) if each.objects)),
        mappings=tuple(mappings),
    )


def _remainders(words: Sequence[Word], given: set[int]) -> Iterator[list[Word]]:
    for is_given, run in groupby(range(len(words)), given.__contains__):
        if not is_given:
            yield [words[at] for at in run]


def _speech(name: str, utterance: Utterance) -> Object:
    return Object(
        name,
        SPEECH,
        text=spelled(utterance.words),
        confidence=round(min(utterance.confidence, 1.0), 3),
        start=round(utterance.start, 3),
        end=round(utterance.end, 3),
        words=tuple(
            (round(word.start, 3), round(word.end, 3), word.text) for word in utterance.words
        ),
        properties={"language": utterance.language} if utterance.language else None,
    )


def _id(voice: int) -> str:
    return f"voice{voice + 1}"


def _speaker(voice: int, tags: Counter[str]) -> Object:
    """A voice, named if most of its tagged words have one speaker."""
    for name, count in tags.most_common(1):
        if count >= _SAME_SPEAKER * tags.total():
            return Object(_id(voice), "Person", name)
    return Object(_id(voice), "Voice")


def _turns(voices: dict[tuple[str, str], int]) -> tuple[Unit, list[Mapping]]:
    """Twins of subtitles' lines and of their voices, related by `says`, and their mappings."""
    twins: dict[str, Members] = {}
    lines: dict[str, list[str]] = defaultdict(list)
    for (unit, line), voice in voices.items():
        speaker = f"speaker{voice + 1}"
        twins[speaker] = Members(WORDS, (_id(voice),))
        twins[f"{unit}/{line}"] = Members(unit, (line,))
        lines[speaker].append(f"{unit}/{line}")
    turns = Unit(
        TURNS,
        "structural",
        objects=tuple(Object(each, "Entity") for each in twins),
        relations=tuple(Relation("says", (each,), tuple(ids)) for each, ids in lines.items()),
    )
    return turns, [Mapping(Members(TURNS, (each,)), twin) for each, twin in twins.items()]
