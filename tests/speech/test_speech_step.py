import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from footage import tone, write_sound

import mddb.samples
from mddb.errors import ModelError
from mddb.ingest.source import FileSource
from mddb.ingest.speech import SpeechStep
from mddb.ingest.structure import StructureStep
from mddb.model.document import Document
from mddb.model.validation import normalised, validate
from mddb.perception.recognition import Transcript, Word
from mddb.perception.speech import segmenter
from mddb.perception.speech.passages import transcribed
from mddb.perception.speech.voice import Stretch
from mddb.perception.whisper import Whisper

RATE = 16_000
LAUNCH = Path(mddb.samples.__file__).with_name("voice.opus")
DIALOGUE = Path(__file__).with_name("dialogue.opus")
LINES = [
    (0.59, 3.85, "small house"),
    (4.44, 8.28, "old stone church"),
    (8.87, 12.54, "began to rain"),
    (13.13, 15.88, "fresh bread"),
]
TINY = Whisper("tiny")


class Deaf:
    version = "deaf"

    def recognise(self, samples, expected):
        raise AssertionError("there is no voice to recognise")


@cache
def samples_of(path):
    return np.concatenate(list(FileSource(path).sound()))


def line(number):
    start, end, _ = LINES[number]
    return samples_of(DIALOGUE)[int((start - 0.3) * RATE) : int((end + 0.3) * RATE)]


def chords(seconds):
    notes = [220 * 2 ** (step / 12) for step in (0, 5, 7, 3)]
    fading = np.exp(-np.arange(RATE // 2) / 4000)
    bar = [fading * sum(tone(0.5, note * k, level=0.1) for k in (1, 1.5, 2, 3)) for note in notes]
    return np.resize(np.concatenate(bar), int(seconds * RATE)).astype(np.float32)


def analysed(path, recogniser=TINY):
    source = FileSource(path)
    document = StructureStep().run(source, Document(str(path)))
    step = SpeechStep(recogniser)
    assert step.accepts(document)
    document = normalised(step.run(source, document))
    validate(document)
    return document, source.notes


def said(document):
    """Each utterance with the id of its voice."""
    units = [unit for unit in document.units if unit.id == "speech"]
    voices = {
        to: each.sources[0] for unit in units for each in unit.relations for to in each.targets
    }
    return [(voices[each.id], each) for unit in units for each in unit.objects if each.text]


@pytest.fixture
def listen(tmp_path):
    def listen(*parts, recogniser=TINY):
        write_sound(tmp_path / "sound.wav", np.concatenate(parts).astype(np.float32))
        return said(analysed(tmp_path / "sound.wav", recogniser)[0])

    return listen


def test_a_dialogue_has_its_sentences_times_voices_and_language():
    document, notes = analysed(DIALOGUE)
    found = said(document)
    assert [voice for voice, _ in found] == ["voice1", "voice2", "voice1", "voice2"]
    for (_, speech), (start, end, phrase) in zip(found, LINES, strict=True):
        assert phrase in speech.text
        assert (speech.start, speech.end) == pytest.approx((start, end), abs=0.4)
        assert " ".join(word for _, _, word in speech.words) == speech.text
        assert all(speech.start <= a < b <= speech.end for a, b, _ in speech.words)
    assert [each.type for each in document.units[-1].objects[4:]] == ["Voice", "Voice"]
    assert (document.properties["language"], notes) == ("en", [])


def test_the_sample_speaks_of_a_launch():
    ((voice, speech),) = said(analysed(LAUNCH)[0])
    assert voice == "voice1"
    assert "watch the launch" in speech.text


def test_times_count_the_silence_that_was_passed_over(listen):
    silence = np.zeros(45 * RATE)
    (_, first), (_, second) = listen(silence, line(2), silence, line(3))
    assert first.start == pytest.approx(45.3, abs=0.4)
    assert second.start == pytest.approx(90.3 + len(line(2)) / RATE, abs=0.4)


def test_one_speaker_stays_one_when_the_level_and_background_change(listen):
    found = listen(line(0), line(2) * 0.05, line(2) + 0.2 * chords(5)[: len(line(2))])
    assert [voice for voice, _ in found] == ["voice1"] * 3
    assert all("began to rain" in speech.text for _, speech in found[1:])


@pytest.mark.parametrize("sound", [np.zeros(100), np.zeros(20 * RATE), tone(5)])
def test_the_recogniser_is_not_called_without_voice(listen, sound):
    assert listen(sound, recogniser=Deaf()) == []


def test_music_and_noise_give_no_words(listen):
    noise = np.random.default_rng(0).normal(0, 0.1, 10 * RATE)
    assert listen(chords(20), noise) == []


def test_a_users_own_recogniser(listen):
    class Own:
        version = "own-2"

        def recognise(self, samples, expected):
            return Transcript([Word(0.3, 0.8, "Guten"), Word(0.8, 99.0, "Tag")], "de")

    ((_, speech),) = listen(np.zeros(10 * RATE), line(0), recogniser=Own())
    assert (speech.text, speech.properties) == ("Guten Tag", {"language": "de"})
    assert 10 < speech.start < speech.end <= 10 + len(line(0)) / RATE


def test_without_the_segmenter_there_are_still_words_and_a_note(monkeypatch):
    def refuse():
        raise ModelError("not served")

    monkeypatch.setattr(segmenter, "shared_segmenter", refuse)
    document, (note,) = analysed(LAUNCH)
    assert "launch" in said(document)[0][1].text
    assert "not served" in note


def test_the_version_tells_recognisers_apart():
    choices = [None, TINY, Whisper("tiny", "de"), Deaf()]
    assert len({SpeechStep(each).version for each in choices}) == len(choices)
    assert SpeechStep().version == SpeechStep(Whisper("base")).version


def test_unknown_sizes_and_languages_are_named():
    with pytest.raises(ModelError, match=r'"huge".*tiny, base, small'):
        Whisper("huge")
    with pytest.raises(ModelError, match='"English"'):
        Whisper("tiny", "English").recognise(line(0))


def test_only_files_with_sound_are_accepted():
    step = SpeechStep()
    assert step.accepts(Document("a", "video", {"has_sound": True}))
    assert not step.accepts(Document("a", "video", {"has_sound": False}))
    assert not step.accepts(Document("a", "image"))


def test_making_the_step_imports_nothing_heavy():
    code = (
        "import sys; from mddb.ingest.speech import SpeechStep; SpeechStep().version; "
        "assert not {'numpy', 'onnxruntime', 'faster_whisper'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("text", "kept"), [("Oh my love", False), ("We must leave before the tide comes in", True)]
)
def test_an_unclear_voice_that_is_slow_is_taken_for_song(text, kept):
    class Sure:
        def recognise(self, samples, expected):
            return Transcript([Word(n / 3, n / 3 + 0.3, w) for n, w in enumerate(text.split())])

    under_music = Stretch(0.0, chords(3), clarity=0.1)
    assert bool(list(transcribed([under_music], Sure()))) == kept
