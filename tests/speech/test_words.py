import numpy as np
import pytest

from mddb.perception.recognition import Transcript, Word, spelled
from mddb.perception.speech.passages import Heard, transcribed, without_loops
from mddb.perception.speech.utterances import LONGEST, utterances
from mddb.perception.speech.voice import Stretch
from mddb.perception.whisper import spoken_words

RATE = 16_000


def timed(text, start=0.0, pace=0.3, confidence=1.0):
    return [
        Word(start + at * pace, start + (at + 1) * pace, word, confidence)
        for at, word in enumerate(text.split())
    ]


def stretch(start, seconds, clarity=1.0):
    return Stretch(start, np.ones(round(seconds * RATE), np.float32), clarity)


class Scripted:
    def __init__(self, *answers):
        self.answers = list(answers)
        self.asked = []

    def recognise(self, samples, expected):
        self.asked.append((len(samples) / RATE, expected))
        return Transcript(self.answers.pop(0), "fr")


def texts(heard):
    return [spelled(each.words) for each in heard]


@pytest.mark.parametrize(
    ("pieces", "text", "count"),
    [
        (' Well|,| "|go|.|"', 'Well, "go."', 2),
        (" a| well|-known| 3|.5", "a well-known 3.5", 3),
        (" [|Music|]| Hello| (|door| slams|)| there", "Hello there", 2),
        (" ♪| La| la| ♪| Stop|!", "Stop!", 1),
        (" ♪| La| la", "", 0),
        (" >>| Yes|.| -| No|.", "Yes. No.", 2),
        ("你好|，|今天|\ufffd", "你好，今天", 2),
        (" ¿|Qué|?", "¿Qué?", 1),
        (" Bonjour| !| Ça| va| ?", "Bonjour ! Ça va ?", 3),
        (" rock| &| roll", "rock & roll", 2),
        (" peut|-être", "peut-être", 1),
    ],
)
def test_whispers_pieces_become_words(pieces, text, count):
    aligned = [{"word": each, "start": 0, "end": 1, "probability": 1} for each in pieces.split("|")]
    words = spoken_words(aligned)
    assert (spelled(words), len(words)) == (text, count)


def test_loops_are_said_once_but_real_repeats_stay():
    loop = timed("He said") + timed("thank you. Thank you, " * 4, pace=0.0) + timed("and left")
    assert spelled(without_loops(loop)) == "He said thank you. and left"
    assert spelled(without_loops(timed("la " * 40))) == "la"
    for real in timed("no no no no"), timed("we want more " * 4):
        assert without_loops(real) == real


def test_stretches_share_a_passage_and_words_return_to_the_files_clock():
    recogniser = Scripted([Word(0.2, 0.8, "one"), Word(0.8, 1.4, "two")], timed("x " * 7, pace=4))
    heard = transcribed([stretch(10, 1), stretch(50, 1), stretch(60, 28)], recogniser)
    one, two = next(heard), next(heard)
    assert one.words[0][:2] == pytest.approx((10.2, 10.8))
    assert two.words[0][:2] == pytest.approx((50.0, 50.4))
    assert recogniser.asked == [(2, None)]
    recogniser.answers.append([])
    next(heard)
    assert recogniser.asked[1] == (28, "fr")


def test_speech_that_was_passed_over_is_tried_again():
    recogniser = Scripted(timed("a b c"), timed("d e f"), timed("g h"))
    assert texts(transcribed([stretch(0, 3), stretch(9, 1)], recogniser)) == ["a b c d e f"]
    assert recogniser.asked[1][0] == pytest.approx(2.1)


def test_a_second_try_fills_in_before_a_stretched_word_and_repeats_nothing():
    first = [Word(0, 0.5, "a"), Word(0.5, 5, "z")]
    (heard,) = transcribed([stretch(0, 5)], Scripted(first, timed("b c")))
    assert [(word.start, word.text) for word in heard.words] == [
        (0, "a"),
        (0.5, "b"),
        (0.8, "c"),
        (3.5, "z"),
    ]
    assert texts(transcribed([stretch(0, 5)], Scripted(first, timed("Z.")))) == ["a z"]


@pytest.mark.parametrize(
    ("clarity", "confidence", "kept"),
    [(0.9, 0.5, True), (0.9, 0.1, False), (0.1, 0.7, False), (0.1, 0.95, True)],
)
def test_an_unclear_voice_needs_surer_words(clarity, confidence, kept):
    recogniser = Scripted(timed("a b c", confidence=confidence))
    assert texts(transcribed([stretch(0, 1, clarity)], recogniser)) == ["a b c"] * kept


def sentences(words):
    heard = [Heard(stretch(0, words[-1].end), words, "en")]
    return [spelled(each.words) for each, _ in utterances(heard, None)]


def test_utterances_end_with_sentences_and_long_pauses():
    words = timed('Mr. J. Smith of the U.S. Army said "go." Did he? Yes') + timed("later on", 9)
    assert sentences(words) == [
        'Mr. J. Smith of the U.S. Army said "go."',
        "Did he?",
        "Yes",
        "later on",
    ]


def test_a_long_sentence_is_cut_at_its_comma():
    first, second = "a " * 15 + "b,", "c " * 30 + "d."
    assert sentences(timed(f"{first} {second}")) == [first, second]


def test_speech_without_punctuation_is_cut_short_and_keeps_every_word():
    text = " ".join(f"w{at}" for at in range(700))
    found = sentences(timed(text))
    assert " ".join(found) == text
    assert all(3 <= len(each.split()) * 0.3 <= LONGEST for each in found)


@pytest.mark.parametrize(("peak", "given"), [(0.002, 0.125), (0.6, 0.6)])
def test_faint_speech_is_made_louder_for_the_recogniser(peak, given):
    class Meter:
        def recognise(self, samples, expected):
            return Transcript([Word(0, 1, str(samples.max()))])

    (heard,) = transcribed([Stretch(0, np.full(RATE, peak, np.float32))], Meter())
    assert float(heard.words[0].text) == pytest.approx(given, rel=0.01)
