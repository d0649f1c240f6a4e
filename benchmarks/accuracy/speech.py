"""The speech step: word error rate beside the unquantised model, speakers, and songs.

Thresholds were set on synthetic voices, the speakers in TUNED_SPEAKERS and the songs in
TUNED_SONGS. Figures are given for the rest.
"""

from __future__ import annotations

import csv
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.harness.command import Setting
from benchmarks.harness.remote import Remote
from benchmarks.harness.tables import Table, verdict
from benchmarks.inputs.sound import decoded
from mddb.ingest.speech import SpeechStep
from mddb.model.document import Document, Object
from mddb.model.steps import SAMPLE_RATE, Source
from mddb.perception.whisper import REVISIONS

if TYPE_CHECKING:
    from mddb.model.steps import Samples

TUNED_SPEAKERS = ("1688", "1998", "2414")
TUNED_SONGS = ("00000", "00001", "00002")
SPELLED_OUT = {"mr": "mister", "mrs": "missus", "dr": "doctor"}


class Clip(NamedTuple):
    speaker: str
    text: str
    samples: Samples


class Sound(NamedTuple):
    chunks: Iterable[Samples]

    def sound(self) -> Iterator[Samples]:
        return iter(self.chunks)

    def note(self, message: str) -> None:
        sys.exit(message)


def listen(chunks: Iterable[Samples]) -> list[tuple[str, Object]]:
    """Each utterance, with its voice."""
    document = SpeechStep().run(cast(Source, Sound(chunks)), Document("sound", "audio"))
    relations = [each for unit in document.units for each in unit.relations]
    voices = {line: each.sources[0] for each in relations for line in each.targets}
    return [
        (voices[each.id], each) for unit in document.units for each in unit.objects if each.text
    ]


def text_of(said: Sequence[tuple[str, Object]]) -> str:
    return " ".join(each.text or "" for _, each in said)


def words(text: str) -> list[str]:
    return [SPELLED_OUT.get(each, each) for each in re.findall(r"\w+(?:'\w+)?", text.lower())]


def error_rate(truths: Sequence[str], texts: Sequence[str]) -> float:
    errors = 0
    for truth, text in zip(map(words, truths), map(words, texts), strict=True):
        row = list(range(len(text) + 1))
        for expected in truth:
            above, row = row, [row[0] + 1]
            for at, found in enumerate(text):
                row.append(min(row[at] + 1, above[at + 1] + 1, above[at] + (expected != found)))
        errors += row[-1]
    return 100 * errors / sum(len(words(each)) for each in truths)


def read_clips(data: Path) -> list[Clip]:
    folder = data / "speech-librispeech"
    with (folder / "transcripts.csv").open(encoding="utf-8") as table:
        return [
            Clip(row["speaker"], row["transcript"], decoded(folder / row["file"]))
            for row in csv.DictReader(table)
        ]


def transcripts(setting: Setting) -> None:
    clips = read_clips(setting.data)
    sounds = [each.samples for each in clips]
    with Remote(setting.peers, "peers.whisper") as peer:
        theirs = peer.call("texts", "openai/whisper-base", REVISIONS["base"], sounds)
    ours = [text_of(listen([each])) for each in sounds]
    columns = "Readers", "Words", "mddb", "transformers", "Within one point"
    table = Table("Word error rate on LibriSpeech, in per cent.", *columns)
    for name, left_out in ("Held out", TUNED_SPEAKERS), ("All", ()):
        chosen = [at for at, each in enumerate(clips) if each.speaker not in left_out]
        truths = [clips[at].text for at in chosen]
        mine, other = (error_rate(truths, [texts[at] for at in chosen]) for texts in (ours, theirs))
        table.add(name, len(words(" ".join(truths))), mine, other, verdict(mine <= other + 1))


def speakers(setting: Setting) -> None:
    clips = read_clips(setting.data)
    held_out = [each for each in clips if each.speaker not in TUNED_SPEAKERS]
    columns = "Readers", "Voices found", "Words given to the right one", "Word error rate"
    table = Table("Clips joined in a random order, a quarter of a second apart.", *columns)
    for chosen, seed in (held_out, 0), (held_out, 1), (held_out, 2), (clips, 0):
        order = [chosen[at] for at in np.random.default_rng(seed).permutation(len(chosen))]
        chunks = [np.pad(each.samples, (0, SAMPLE_RATE // 4)) for each in order]
        ends, said = np.cumsum([len(each) / SAMPLE_RATE for each in chunks]), listen(chunks)
        counts = Counter(
            (order[int(np.searchsorted(ends, (start + end) / 2))].speaker, voice)
            for voice, each in said
            for start, end, _ in each.words or ()
        )
        people, voices = (sorted(set(each)) for each in zip(*counts, strict=True))
        shared = np.array([[counts[person, voice] for voice in voices] for person in people])
        right = shared[linear_sum_assignment(-shared)].sum() / shared.sum()
        errors = error_rate([" ".join(each.text for each in order)], [text_of(said)])
        table.add(len(people), len(voices), right, errors)


def songs(setting: Setting) -> None:
    noise = np.random.default_rng(0).standard_normal(60 * SAMPLE_RATE, np.float32)
    tracks = setting.data.glob("music-gtzan-30s/*/*.ogg")
    sounds = {
        "A minute each of silence, hiss and loud noise": [noise * each for each in (0, 0.001, 0.2)],
        "GTZAN": [decoded(each) for each in tracks if not each.stem.endswith(TUNED_SONGS)],
    }
    table = Table("Sound without speech.", "Sound", "Files", "With words", "None")
    for name, some in sounds.items():
        count = sum(bool(listen([each])) for each in some)
        table.add(name, len(some), count, verdict(not count))
