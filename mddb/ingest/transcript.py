"""Recognised speech as units of a document, reconciled with its subtitles.

A subtitle's line stays the one place where its words are found. It gets its speaker through a
structural twin, which is one node with it in queries, so that the subtitles are never changed.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from mddb.ingest.outline import FILE
from mddb.model.builtin import SPEECH
from mddb.model.document import Document, Mapping, Members, Object, Relation, Unit
from mddb.perception.recognition import Word, spelled
from mddb.perception.speech.alignment import aligned
from mddb.perception.speech.utterances import Utterance

WORDS, TURNS = "speech", "speech/turns"
_SAME_SPEAKER = 0.7


def with_transcript(
    document: Document, utterances: Sequence[Utterance], voices: Sequence[int]
) -> Document:
    """The document with the utterances, each said by the voice of that number."""
    subtitles = [each for each in document.units if each.step == "structure" and not each.segment]
    tracks = [aligned(utterances, unit) for unit in subtitles]
    heard: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    tagged: dict[int, Counter[str]] = defaultdict(Counter)
    languages: Counter[str] = Counter()
    speech: list[Object] = []
    said: dict[int, list[str]] = {voice: [] for voice in sorted(set(voices))}
    for utterance, voice, *alignments in zip(utterances, voices, *tracks, strict=True):
        given = {at for each in alignments for at in each.given}
        for alignment in alignments:
            for line in alignment.lines.values():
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
