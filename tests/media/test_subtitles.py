import pytest
from footage import corners, remux, write_video
from hazards import picture

from mddb.errors import MediaError
from mddb.perception.subtitles import read_subtitles

SRT = """1
00:00:01,000 --> 00:00:02,500
Où est le café ?

2
00:00:03,000 --> 00:00:04,000
1984

3
00:00:04,000 --> 00:00:05,000
Fish & chips,
it’s 2 < 3
"""
SAID = [(1, 2.5, "Où est le café ?"), (3, 4, "1984"), (4, 5, "Fish & chips, it’s 2 < 3")]
VTT = """WEBVTT - a title

STYLE
::cue { color: red }

opening
00:01.000 --> 00:02.500 line:80%
<v.loud Ann Lee>Où est <00:01.500><c>le</c> café&nbsp;?

NOTE check
this

00:03.000 --> 00:04.000
<v Bob><i>1984</i></v>

last one
00:04.000 --> 00:05.000
<v Ann Lee>Fish &amp; chips,
it’s 2 &lt; 3
"""
ASS = r"""[Script Info]
ScriptType: v4.00+

[V4+ Styles]
Format: Name, Fontname

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:01.00,0:00:02.50,Default,Ann Lee,0,0,0,,{\an8}Où est le café\h?
Comment: 0,0:00:02.00,0:00:03.00,Default,,0,0,0,,retime this
Dialogue: 0,0:00:02.00,0:00:03.00,Default,,0,0,0,,{\p1}m 0 0 l 9 9{\p0}
Dialogue: 0,0:00:03.00,0:00:04.00,Default,Bob,0,0,0,,1984
Dialogue: 1,0:00:03.00,0:00:04.00,Default,Bob,0,0,0,,{\blur2}1984
Dialogue: 0,0:00:04.00,0:00:05.00,Default,Ann Lee,0,0,0,,Fish & chips,\Nit’s 2 < 3
"""
FORMS = {
    "clean": SRT.encode(),
    "bom": SRT.encode("utf-8-sig"),
    "utf-16": SRT.encode("utf-16"),
    "windows": SRT.replace("\n", "\r\n").encode("cp1252"),
    "old mac": SRT.replace("\n", "\r").encode(),
    "double spaced": SRT.replace("\n", "\n\n").encode(),
    "padded": SRT.replace("\n\n", "\n" * 100_000).encode(),
    "no blank lines": SRT.replace("\n\n", "\n").encode(),
    "no indexes": SRT[2:].replace("\n2\n", "\n").replace("\n3\n", "\n").encode(),
    "loose times": SRT.replace(",000", "").replace(",500", ".5").encode(),
    "markup": SRT.replace("le café", r'{\an8}<font color="red"><b>le</b> café</font>').encode(),
    "vtt": VTT.encode(),
    "ass": ASS.encode(),
}
ROLLING = """WEBVTT

00:00:01.000 --> 00:00:01.990 align:start
\x20
one<00:00:01.400><c> two</c>

00:00:01.990 --> 00:00:02.000 align:start
one two
\x20

00:00:02.000 --> 00:00:03.000 align:start
one two
three

00:00:03.000 --> 00:00:04.000 align:start
three
no

00:00:05.000 --> 00:00:06.000
no

00:00:06.000 --> 00:00:07.000
no
"""


def cues(tmp_path, data):
    (tmp_path / "a.srt").write_bytes(data)
    return [(cue.start, cue.end, cue.text) for cue in read_subtitles(tmp_path / "a.srt")]


def speech(document):
    objects = [each for unit in document.units for each in unit.objects]
    return [(each.start, each.end, each.text) for each in objects if each.type == "Speech"]


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / "clip.mp4", [corners()] * 30, fps=5)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_words_and_times(tmp_path, form):
    assert cues(tmp_path, FORMS[form]) == SAID


def test_rolling_captions_say_each_line_once(tmp_path):
    expected = [(1, 2, "one two"), (2, 3, "three"), (3, 4, "no"), (5, 6, "no"), (6, 7, "no")]
    assert cues(tmp_path, ROLLING.encode()) == expected


@pytest.mark.parametrize("inside", [False, True], ids=["beside", "inside"])
@pytest.mark.parametrize(("suffix", "text"), [("srt", SRT), ("vtt", VTT), ("ass", ASS)])
def test_subtitles_become_speech_by_named_people(tmp_path, clip, outline, suffix, text, inside):
    subtitles = tmp_path / f"clip.fr.{suffix}"
    subtitles.write_text(text, "utf-8")
    document = outline(remux(tmp_path / "both.mkv", clip, subtitles) if inside else clip)
    assert speech(document) == SAID
    (unit,) = (each for each in document.units if each.layer == "semantic")
    names = {each.id: each.name for each in unit.objects if each.type == "Person"}
    said = {names[each.sources[0]]: each.targets for each in unit.relations}
    assert said == ({} if suffix == "srt" else {"Ann Lee": ("c1", "c3"), "Bob": ("c2",)})
    assert unit.objects[0].properties == (None if inside else {"language": "fr"})


def test_two_voices_in_one_cue_are_two_speeches(tmp_path):
    (tmp_path / "a.vtt").write_text("WEBVTT\n\n00:01.000 --> 00:02.000\n<v A>Hi\n<v B>Bye\n")
    said = [(cue.speaker, cue.text) for cue in read_subtitles(tmp_path / "a.vtt")]
    assert said == [("A", "Hi"), ("B", "Bye")]


def test_the_same_track_twice_is_read_once(tmp_path, clip, outline):
    for name in "clip.srt", "CLIP.mp4.en.SRT":
        (tmp_path / name).write_text(SRT, "utf-8")
    assert speech(outline(clip)) == SAID


def test_subtitles_go_with_the_nearest_name_and_count_as_the_file(tmp_path, clip, shelf):
    sequel = write_video(tmp_path / "clip.2.mp4", [corners()] * 5)
    (tmp_path / "clip.2.en.srt").write_text(SRT, "utf-8")
    report = shelf.ingest(tmp_path)
    assert (report.ingested, report.skipped) == (2, 0)
    assert (speech(shelf[clip]), speech(shelf[sequel])) == ([], SAID)
    (tmp_path / "clip.2.en.srt").write_text(SRT.replace("1984", "2001!"), "utf-8")
    report = shelf.ingest(*tmp_path.iterdir())
    assert (report.ingested, report.unchanged, report.skipped) == (1, 1, 0)
    assert speech(shelf[sequel])[1] == (3, 4, "2001!")


def test_an_unknown_encoding_is_refused_and_not_misread(tmp_path):
    with pytest.raises(MediaError, match="UTF-8"):
        cues(tmp_path, "00:01,000 --> 00:02,000\nПривет, как дела? Мы идём домой".encode("cp1251"))


def test_unreadable_subtitles_are_noted_and_the_video_is_kept(tmp_path, clip, shelf):
    (tmp_path / "clip.srt").write_text("<html>404 not found</html>")
    report = shelf.ingest(clip)
    assert (report.ok, report.ingested) == (True, 1)
    assert "clip.srt" in report.notes[0].message


@pytest.mark.parametrize(
    ("film", "subtitles", "language"),
    [
        ("E\u0301te\u0301.mp4", "Été.fr.srt", "fr"),
        ("Été.mp4", "E\u0301te\u0301.mp4.pt-BR.srt", "pt-BR"),
        ("tape.mp4", "tape_en.srt", "en"),
        ("tape-of.mp4", "tape-of.srt", None),
        ("tape.dat", "tape.srt", None),
        ("tape.mp4", "Subs/Tape.de.srt", "de"),
        ("tape.mp4", "subtitles/tape/2_English.srt", None),
        ("tape.mp4", "Subs/3_fre.srt", "fre"),
    ],
)
def test_subtitles_as_people_name_them(tmp_path, clip, outline, film, subtitles, language):
    (tmp_path / subtitles).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / subtitles).write_text(SRT, "utf-8")
    (unit,) = (e for e in outline(clip.rename(tmp_path / film)).units if e.layer == "semantic")
    assert unit.objects[0].properties == (language and {"language": language})


def test_a_folder_of_subtitles_serves_only_the_recordings_that_it_is_for(tmp_path, clip, shelf):
    (subs := tmp_path / "Subs").mkdir()
    for name in "2_English.srt", "ep2.srt":
        (subs / name).write_text(SRT.replace("1984", name), "utf-8")
    report = shelf.ingest(subs, clip)
    assert [each.path for each in report.notes] == [str(subs / "ep2.srt")]
    assert (speech(shelf[clip])[1][2], len(speech(shelf[clip]))) == ("2_English.srt", 3)
    assert shelf.ingest(tmp_path).ingested == 0
    second = write_video(tmp_path / "ep2.mp4", [corners()] * 6, fps=1)
    assert [each.path for each in shelf.ingest(tmp_path).notes] == [str(subs / "2_English.srt")]
    assert (speech(shelf[clip]), speech(shelf[second])[1][2]) == ([], "ep2.srt")


def test_subtitles_that_find_no_recording_are_named(tmp_path, clip, shelf):
    picture(tmp_path / "poster.bmp")
    (tmp_path / "lost.nfo").write_text("notes")
    lone = [tmp_path / name for name in ("clip_2.srt", "lost.srt", "poster.srt")]
    for each in lone:
        each.write_text(SRT, "utf-8")
    assert [each.path for each in shelf.ingest(tmp_path).notes] == list(map(str, lone))
    assert speech(shelf[clip]) == []


def test_subtitles_of_a_longer_version_are_noted(tmp_path, shelf):
    short = write_video(tmp_path / "short.mp4", [corners()] * 10, fps=5)
    (tmp_path / "short.srt").write_text(SRT, "utf-8")
    (note,) = shelf.ingest(short).notes
    assert "start after its end (2)" in note.message
