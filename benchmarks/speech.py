"""The speech step: word error rate beside its peer, speakers, music, and memory.

    python benchmarks/speech.py DATA --peer-python PEERS/bin/python [--parts words speakers ...]

Thresholds were set on synthetic voices, the speakers in TUNED_SPEAKERS and the songs in
TUNED_SONGS. Figures are given for the rest.
"""

from __future__ import annotations

import argparse
import csv
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from scipy.optimize import linear_sum_assignment

from mddb.ingest.source import FileSource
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
            Clip(
                row["speaker"],
                row["transcript"],
                np.concatenate(list(FileSource(folder / row["file"]).sound())),
            )
            for row in csv.DictReader(table)
        ]


def measure_words(options: argparse.Namespace) -> None:
    clips = read_clips(options.data)
    listen([clips[0].samples])
    wall, cpu = time.perf_counter(), time.process_time()
    texts = [text_of(listen([each.samples])) for each in clips]
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(path := Path(scratch, "clips.npz"), *(each.samples for each in clips))
        script = Path(__file__).with_name("speech_peer.py")
        command = [options.peer_python, script, path, "openai/whisper-base", REVISIONS["base"]]
        peer = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    for name, left_out in ("held-out speakers", TUNED_SPEAKERS), ("all speakers", ()):
        chosen = [at for at, each in enumerate(clips) if each.speaker not in left_out]
        truths = [clips[at].text for at in chosen]
        ours, theirs = (
            error_rate(truths, [found[at] for at in chosen]) for found in (texts, peer["texts"])
        )
        count = sum(len(words(each)) for each in truths)
        print(f"word error rate, {name} ({count} words): {ours:.1f}%, peer {theirs:.1f}%")
    for name, ours in ("wall", wall), ("cpu", cpu):
        print(
            f"{name}: {ours:.1f} s, peer (text only) {peer[name]:.1f} s: {peer[name] / ours:.2f}x"
        )


def measure_speakers(options: argparse.Namespace) -> None:
    """Clips in random order, a quarter of a second apart. Accuracy is by words."""
    clips = read_clips(options.data)
    held_out = [each for each in clips if each.speaker not in TUNED_SPEAKERS]
    for name, chosen, seeds in ("held-out", held_out, 3), ("all", clips, 1):
        for seed in range(seeds):
            order = [chosen[at] for at in np.random.default_rng(seed).permutation(len(chosen))]
            chunks = [np.pad(each.samples, (0, SAMPLE_RATE // 4)) for each in order]
            ends = np.cumsum([len(each) / SAMPLE_RATE for each in chunks])
            began = time.perf_counter()
            said = listen(chunks)
            pace = (time.perf_counter() - began) / ends[-1]
            counts = Counter(
                (order[int(np.searchsorted(ends, (start + end) / 2))].speaker, voice)
                for voice, each in said
                for start, end, _ in each.words or ()
            )
            people, voices = (sorted(set(each)) for each in zip(*counts, strict=True))
            table = np.array([[counts[person, voice] for voice in voices] for person in people])
            right = table[linear_sum_assignment(-table)].sum() / table.sum()
            errors = error_rate([" ".join(each.text for each in order)], [text_of(said)])
            print(
                f"{name}, order {seed}: speaker accuracy {right:.1%}, {len(voices)} voices for "
                f"{len(people)} speakers, word error rate {errors:.1f}%, {pace:.3f} s a second"
            )
    for speaker in sorted({each.speaker for each in held_out}):
        said = listen(each.samples for each in clips if each.speaker == speaker)
        print(f"speaker {speaker} alone: {len({voice for voice, _ in said})} voice(s)")


def measure_music(options: argparse.Namespace) -> None:
    noise = np.random.default_rng(0).standard_normal(60 * SAMPLE_RATE, np.float32)
    for name, level in ("silence", 0), ("hiss", 0.001), ("loud noise", 0.2):
        print(f"{name}: {len(words(text_of(listen([noise * level]))))} words")
    for genre in sorted(
        each for each in (options.data / "music-gtzan-30s").iterdir() if each.is_dir()
    ):
        songs = [each for each in sorted(genre.iterdir()) if not each.stem.endswith(TUNED_SONGS)]
        texts = {each.name: text_of(listen(FileSource(each).sound())) for each in songs}
        print(f"{genre.name}: words in {sum(map(bool, texts.values()))} of {len(songs)} songs")
        for name, text in texts.items():
            if text:
                print(f"  {name}: {text}")


def measure_memory(options: argparse.Namespace) -> None:
    """Peak memory after a tenth of the sound, and after all of it. Run this part by itself."""
    clips = read_clips(options.data)
    mean = np.mean([len(each.samples) for each in clips]) / SAMPLE_RATE
    count = round(options.minutes * 60 / mean)

    def report(minutes: float) -> Iterator[Samples]:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"after {minutes:g} minutes of dense speech: {peak:.0f} MiB", flush=True)
        yield from ()

    sounds = cycle(each.samples for each in clips)
    tenth, rest = islice(sounds, count // 10), islice(sounds, count - count // 10)
    said = listen(chain(tenth, report(options.minutes / 10), rest))
    list(report(options.minutes))
    print(
        f"{len({voice for voice, _ in said})} voices for {len({c.speaker for c in clips})} speakers"
    )


PARTS: dict[str, Callable[[argparse.Namespace], None]] = {
    "words": measure_words,
    "speakers": measure_speakers,
    "music": measure_music,
    "memory": measure_memory,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=["words", "speakers", "music"])
    parser.add_argument("--minutes", type=float, default=60)
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments)
