import pytest

from mddb.ingest.transcript import with_transcript
from mddb.model.document import Document, Object, Relation, Segment, Unit
from mddb.model.graph import graph_of
from mddb.model.validation import normalised, validate
from mddb.perception.recognition import Word
from mddb.perception.speech.utterances import Utterance


def subtitled(*lines, language=None):
    """Lines are a start, an end, a text and perhaps a speaker."""
    objects, says = [], []
    for number, (start, end, text, *speaker) in enumerate(lines):
        times = {"start": start, "end": end, "properties": language and {"language": language}}
        objects.append(Object(f"c{number}", "Speech", text=text, **times))
        if speaker:
            objects.append(Object(f"v{number}", "Person", speaker[0]))
            says.append(Relation("says", (f"v{number}",), (f"c{number}",)))
    unit = Unit("subtitles", "semantic", None, tuple(objects), tuple(says), "structure")
    return Document("film", "video", segments=(Segment("s1", "shot", 0, 100),), units=(unit,))


def merged(document, *spoken):
    """Each of the spoken is a start, a text and a voice."""
    utterances = [
        Utterance([Word(t + n / 2, t + n / 2 + 0.5, w) for n, w in enumerate(text.split())], "en")
        for t, text, _ in spoken
    ]
    result = normalised(with_transcript(document, utterances, [voice for *_, voice in spoken]))
    validate(result)
    assert result.units[0] == document.units[0]
    return result


def lines(document):
    """Every text in the document, with who says it as queries see that."""
    graph = graph_of(document, {"speech"})

    def node(at):
        return graph.object(graph.identities.get(at, at))

    speakers = {node(b).text: node(a).name or node(a).id for _, a, b, _ in graph.edges}
    return [(speakers.get(each.text), each.text) for each in graph.objects if each.text]


def test_a_subtitled_line_is_there_once_and_gains_its_voice():
    film = subtitled((1, 4, "Yes, he's in a bad humor"), (20, 21, "[thunder]"))
    result = merged(film, (1, "Yes, he's in a bad human.", 0), (10, "Come in.", 1))
    assert lines(result) == [
        ("voice1", "Yes, he's in a bad humor"),
        (None, "[thunder]"),
        ("voice2", "Come in."),
    ]


def texts(document):
    return [text for _, text in lines(document)]


@pytest.mark.parametrize("joined", [False, True], ids=["by itself", "within an utterance"])
def test_a_line_that_is_wholly_misheard_is_not_stored_again(joined):
    film = subtitled((0, 1, "Hildy!"), (1, 4, "Tell me, is the boss in?"))
    parts = [(0, "Oh, look.", 0), (1, "Tell me, is the boss in?", 0)]
    spoken = [(0, "Oh, look. Tell me, is the boss in?", 0)] if joined else parts
    assert lines(merged(film, *spoken)) == [
        ("voice1", "Hildy!"),
        ("voice1", "Tell me, is the boss in?"),
    ]


@pytest.mark.parametrize(("language", "count"), [("en-GB", 1), ("de", 2), (None, 2)])
def test_with_too_few_words_to_compare_the_subtitles_own_language_decides(language, count):
    film = subtitled((0, 1, "Hildy!"), language=language)
    assert len(lines(merged(film, (0, "Oh, look.", 0)))) == count


@pytest.mark.parametrize(
    ("caption", "said"), [("[thunder]", "Come in."), ("PARIS", "I never liked this town much.")]
)
def test_speech_under_a_caption_is_kept(caption, said):
    film = subtitled((0, 3, "Tell me, is the boss in?"), (10, 14, caption))
    assert said in texts(merged(film, (0, "Tell me, is the boss in?", 0), (10, said, 1)))


def test_a_reply_while_a_line_is_still_on_show_is_kept():
    film = subtitled((0, 5, "Tell me, is the boss in?"))
    assert "No." in texts(merged(film, (0, "Tell me, is the boss in?", 0), (4, "No.", 1)))


def test_subtitles_may_write_one_language_down_and_translate_another():
    film = subtitled((0, 3, "Tell me, is the boss in?"), (5, 6, "Not today."))
    asked = [Word(at / 2, at / 2 + 0.5, w) for at, w in enumerate(["Tell", "me", "is", "the"])]
    spoken = [Utterance(asked, "en"), Utterance([Word(5, 6, "Nein.")], "de")]
    assert texts(with_transcript(film, spoken, [0, 1]))[2:] == ["Nein."]


def test_words_beyond_the_subtitle_are_kept():
    result = merged(subtitled((0, 1.2, "Open the door")), (0, "Open the door and let them in", 0))
    assert lines(result) == [("voice1", "Open the door"), ("voice1", "and let them in")]


def test_subtitles_out_of_step_and_split_otherwise_still_match():
    film = subtitled((2.5, 3.5, "We leave"), (3.5, 5, "at first light."))
    assert lines(merged(film, (1, "We leave at first light.", 0))) == [
        ("voice1", "We leave"),
        ("voice1", "at first light."),
    ]


def test_the_same_words_at_another_time_are_kept():
    result = merged(subtitled((0, 1, "Thank you.")), (0, "Thank you.", 0), (30, "Thank you.", 0))
    assert [text for _, text in lines(result)] == ["Thank you."] * 2


def test_a_translation_keeps_both_texts_with_one_voice():
    result = merged(subtitled((0, 2.5, "Wo ist Anna denn heute?")), (0, "Where is Anna today?", 0))
    assert lines(result) == [
        ("voice1", "Wo ist Anna denn heute?"),
        ("voice1", "Where is Anna today?"),
    ]


def test_a_voice_tag_names_the_voice_throughout():
    film = subtitled((0, 1, "Good morning.", "Ada"))
    result = merged(film, (0, "Good morning.", 0), (5, "Hello.", 1), (9, "Sit down.", 0))
    assert lines(result) == [("Ada", "Good morning."), ("voice2", "Hello."), ("Ada", "Sit down.")]
    assert result.units[1].objects[-2:] == (
        Object("voice1", "Person", "Ada"),
        Object("voice2", "Voice"),
    )


def test_a_voice_with_two_names_gets_neither():
    film = subtitled((0, 1, "Good morning.", "Ada"), (5, 6, "Good night.", "Bo"))
    result = merged(film, (0, "Good morning.", 0), (5, "Good night.", 0), (9, "Sit down.", 0))
    assert lines(result)[-1] == ("voice1", "Sit down.")


def test_fully_tagged_subtitles_need_no_more_units():
    film = subtitled((0, 1, "Good morning.", "Ada"))
    assert merged(film, (0, "Good morning.", 0)).units == film.units
