from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from mddb.ingest.source import FileSource
from mddb.perception.speech import speakers as speakers_module
from mddb.perception.speech.segmenter import shared_segmenter
from mddb.perception.speech.speakers import speakers
from mddb.perception.speech.timbre import Timbre
from mddb.perception.speech.voice import FRAME, Frame, stretches, voiced

RATE = 16_000


@pytest.fixture(scope="module")
def dialogue():
    return np.concatenate(list(FileSource(Path(__file__).with_name("dialogue.opus")).sound()))


def frames(chances):
    """Each frame's samples are its number."""
    return (Frame(np.full(FRAME, at, np.float32), each, each) for at, each in enumerate(chances))


@pytest.mark.parametrize("seed", range(30))
def test_stretches_match_a_slow_twin(seed):
    random = np.random.default_rng(seed)
    chances = np.repeat(np.arange(seed, seed + 16) % 2, random.integers(1, 30, 16))
    runs = []
    for at in np.flatnonzero(chances):
        if runs and at - runs[-1][-1] <= 12:
            runs[-1].append(at)
        else:
            runs.append([at])
    expected = [
        (max(0, run[0] - 6), min(len(chances) - 1, run[-1] + 6)) for run in runs if len(run) >= 5
    ]
    found = list(stretches(frames(chances)))
    assert [(each.samples[0], each.samples[-1]) for each in found] == expected
    assert [each.start for each in found] == [first * FRAME / RATE for first, _ in expected]


def test_unbroken_voice_is_cut_where_it_is_weakest_and_nothing_is_lost():
    chances = np.ones(3000)
    chances[700:704] = 0.4
    found = list(stretches(frames(chances)))
    assert found[1].samples[0] == 702
    assert max(each.duration for each in found) <= 28
    assert sum(len(each.samples) for each in found) == 3000 * FRAME
    assert all(a.end == pytest.approx(b.start) for a, b in pairwise(found))


def test_stretches_come_before_the_stream_ends():
    source = frames([1] * 50 + [0] * 1000)
    next(stretches(source))
    assert len(list(source)) > 950


def test_chunking_and_bad_samples_change_nothing(dialogue):
    def spans(chunks):
        return [(each.start, each.end) for each in voiced(chunks, shared_segmenter())]

    spoiled = dialogue.copy()
    spoiled[100] = np.nan
    assert spans([dialogue]) == spans(np.array_split(spoiled, 333)) != []


def test_voices_keep_their_numbers_from_block_to_block(dialogue, monkeypatch):
    monkeypatch.setattr(speakers_module, "_BLOCK", 6 * RATE)
    times = [(4.4, 8.3), (0.6, 3.9), (8.9, 12.5), (13.1, 15.9), (9.0, 9.6), (13.2, 13.9)]
    sounds = [dialogue[int(start * RATE) : int(end * RATE)] for start, end in times]
    assert speakers(sounds, shared_segmenter()) == [0, 1, 1, 0, 1, 0]


def test_sounds_too_brief_or_faint_to_judge_are_one_voice():
    sounds = [np.zeros(length, np.float32) for length in (0, 10, 500)]
    assert speakers(sounds, shared_segmenter()) == [0, 0, 0]
    assert speakers([], None) == []


def test_timbre_ignores_the_level(dialogue):
    man, woman = dialogue[: 4 * RATE], dialogue[4 * RATE : 8 * RATE]
    assert Timbre.of(man).distance(Timbre.of(man / 50)) < 1e-3
    assert Timbre.of(man).distance(Timbre.of(woman)) > 1
