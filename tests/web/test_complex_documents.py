import os

import pytest
from footage import shot, tone, write_sound, write_video
from msgspec.structs import replace
from sites import Library, NameIsSpoken, data_uri, patch, write

from mddb.model.document import Object, Unit
from mddb.model.graph import graph_of
from mddb.model.layers import shrink


@pytest.fixture
def library():
    return Library()


def seen(page):
    return {u.segment: o.type for u in page.units if u.layer == "semantic" for o in u.objects}


def segments(page):
    return [each.segment for each in page.tree if each.segment]


def test_a_page_and_its_media_are_one_document(tmp_path, library):
    html = f"""<html lang=en><title>Pets</title><h1>Our pets</h1><img src="a/red.png" alt="Rex">
    <img src="./a/../a/red.png?v=2#x"><img src="{data_uri(patch("blue"))}">"""
    write(tmp_path, {"page.html": html, "a/red.png": patch("red")})
    report = library.ingest(tmp_path / "page.html")
    page = library.page()
    assert (report.failures, report.notes) == ((), ())
    assert (page.kind, page.properties["title"]) == ("markup", "Pets")
    red, again, held = segments(page)
    assert red == again == "a/red.png#photo"
    assert seen(page) == {red: "Dog", held: "Cat"}
    file = page.units[0]
    embedded = {each for r in file.relations if r.type == "EmbedIn" for each in r.sources}
    assert embedded == {"text", "a/red.png#file", held.replace("#photo", "#file")}
    assert [each.text for each in file.objects if each.name == "a/red.png"] == ["Rex"]
    assert shrink(page, {"a/red.png#photo/objects": ["o1"]})["file"] == ["a/red.png#file"]
    assert shrink(page, {"text": ["b2"]})["file"] == ["text"]


@pytest.mark.parametrize(
    ("markup", "name"),
    [
        ('<img src="é%20%231%2550.png">', "é #1%50.png"),
        ('<img src="a\\b.png">', "a/b.png"),
        ('<img src="/a/b.png">', "a/b.png"),
        ('<base href="a/index.html"><img src="b.png">', "a/b.png"),
        ('<img src="data:image/gif;base64,R0lGOD" data-src="b.png">', "b.png"),
        ('<img srcset="https://example.invalid/x.png 2x,b,1.png 1x">', "b,1.png"),
        ('<picture><source srcset="b.png"><img src="gone.png"></picture>', "b.png"),
        ('<object data="b.png"></object>', "b.png"),
        ('<?xml version="1.0"?><svg xmlns:x="urn:x"><image x:href="b.png"/></svg>', "b.png"),
    ],
)
def test_ways_of_naming_a_picture(tmp_path, library, markup, name):
    library.ingest(write(tmp_path, {"page": markup, "page.html": markup, name: patch("red")}))
    page = library.page("page" if markup.startswith("<?xml") else "page.html")
    assert seen(page) == {segments(page)[0]: "Dog"}


def test_what_cannot_be_read_is_noted(tmp_path, library):
    sources = ["gone.png", "//example.invalid/a.png", "http://[", "bad.dat", "page.html", "%00"]
    sources += ["pipe.png", ".", "data:,x", "data:nonsense", "good.png"]
    write(tmp_path, {"page.html": "".join(f'<img src="{each}">' for each in sources)})
    write(tmp_path, {"bad.dat": b"\x89PNG\r\n\x1a\n\0\0", "good.png": patch("red")})
    os.mkfifo(tmp_path / "pipe.png")
    report = library.ingest(tmp_path / "page.html")
    assert report.ok
    assert seen(library.page()) == {"good.png#photo": "Dog"}
    notes = "\n".join(each.message for each in report.notes)
    assert "(missing): gone.png" in notes
    assert "(remote): //example.invalid/a.png" in notes
    assert "bad.dat" in notes


def test_nothing_comes_in_from_outside_the_folders(tmp_path, library):
    secret = tmp_path / "site-private" / "secret.png"
    write(tmp_path, {"site-private/secret.png": patch("red"), "site/shared.png": patch("blue")})
    sources = ["../../site-private/secret.png", "..%2F..%2Fsite-private/secret.png", str(secret)]
    sources += [secret.as_uri(), "link.png", "linked/secret.png", "/../site-private/secret.png"]
    html = "".join(f'<img src="{each}">' for each in [*sources, "../shared.png"])
    write(tmp_path, {"site/a/page.html": html})
    (tmp_path / "site/a/link.png").symlink_to(secret)
    (tmp_path / "site/a/linked").symlink_to(secret.parent)
    report = library.ingest(tmp_path / "site")
    assert seen(library.page()) == {"../shared.png#photo": "Cat"}
    assert any("outside the ingested folders" in each.message for each in report.notes)
    assert str(secret.stat().st_mtime_ns) not in library.page().origin.stamp


def test_a_wider_folder_lets_more_in_and_a_narrower_one_loses_nothing(tmp_path, library):
    write(tmp_path, {"a/page.html": '<img src="../red.png">', "red.png": patch("red")})
    library.ingest(tmp_path / "a")
    assert seen(library.page()) == {}
    library.ingest(tmp_path)
    assert library.ingest(tmp_path / "a").unchanged == 1
    assert seen(library.page()) == {"../red.png#photo": "Dog"}


def test_a_page_follows_its_files(tmp_path, library):
    page = write(tmp_path, {"page.html": '<img src="a.png">'}) / "page.html"
    library.ingest(page)
    for colour, expected in ("red", "Dog"), ("blue", "Cat"):
        write(tmp_path, {"a.png": patch(colour, (200, 100 + len(colour)))})
        assert library.ingest(page).ingested == 1
        assert seen(library.page()) == {"a.png#photo": expected}
        assert library.ingest(page).unchanged == 1
    (tmp_path / "a.png").unlink()
    library.ingest(page)
    assert library.page().segments == ()


def test_shared_pictures_are_analysed_once_and_icons_never(tmp_path, library):
    small = data_uri(patch("red", (32, 32))), data_uri(patch("red", (600, 2)))
    html = "".join(f'<img src="{each}">' for each in ("m.png", data_uri(patch("blue")), *small))
    write(tmp_path, {f"{n}.html": html for n in "abcxyz"} | {"m.png": patch("red")})
    library.ingest(tmp_path, jobs=0)
    assert library.detector.runs == 2
    for name in "a.html", "z.html":
        assert sorted(seen(library.page(name)).values()) == ["Cat", "Dog"]
        assert len(segments(library.page(name))) == 4
    assert seen(library.page("m.png")) == {"photo": "Dog"}


def test_steps_can_run_later_and_are_pending_only_where_they_suit(tmp_path, library):
    html = f'<img src="a.png"><img src="{data_uri(patch("blue"))}">'
    write(tmp_path, {"page.html": html, "plain.html": "<p>x", "a.png": patch("red")})
    library.ingest(tmp_path, steps=["structure"])
    assert library.page().origin.pending == ("objects",)
    assert library.page("plain.html").origin.pending == ()
    library.ingest(tmp_path)
    at_once = Library()
    at_once.ingest(tmp_path)
    assert library.documents() == at_once.documents()


def test_a_film_keeps_its_shots_and_subtitles(tmp_path, library):
    html = '<video><source src="gone.webm"><source src="a.mp4"><track src="t/en.vtt"></video>'
    write(tmp_path, {"page.html": html, "t/en.vtt": "WEBVTT\n\n00:00.100 --> 00:00.500\nstrike\n"})
    write_video(tmp_path / "a.mp4", shot(1, 20))
    report = library.ingest(tmp_path / "page.html", steps=["structure"])
    page = library.page()
    assert report.notes == ()
    assert [(each.tag, each.segment) for each in page.tree if each.segment] == [
        ("video", "a.mp4#s1")
    ]
    assert [o.text for u in page.units for o in u.objects if o.type == "Speech"] == ["strike"]


def test_speech_stays_in_its_own_recording(tmp_path, library):
    write(tmp_path, {"page.html": 'Hear<audio src="one.wav"></audio><audio src="two.wav"></audio>'})
    for name in "one.wav", "two.wav":
        write_sound(tmp_path / name, tone(2))
    library.ingest(tmp_path, also=[NameIsSpoken()])
    graph = graph_of(library.page(), {"speech"})
    heard = [(graph.segments[x.segment].id, x.object.text) for x in graph.joined if x.object.text]
    assert heard == [("one.wav#audio", "one"), ("two.wav#audio", "two")]
    (row,) = library.db.execute('SELECT [Text ~ "hear"]').fetchall()
    assert (row.start, row.end) == (None, None)


def test_an_annotation_stays_with_its_picture(tmp_path, library):
    files = {"a.png": patch("red"), "b.png": patch("blue")}
    library.ingest(write(tmp_path, files | {"page.html": '<img src="a.png"><img src="b.png">'}))
    page, mine = library.page(), Unit("mine", "semantic", "b.png#photo", (Object("x", "Tom"),))
    library.db.add(replace(page, units=(*page.units, mine)))
    library.ingest(write(tmp_path, {"page.html": '<p>New<img src="a.png"><img src="b.png">'}))
    assert library.page().units[-1] == mine


def test_markup_is_known_by_name_or_content(tmp_path, library):
    files = {"A.HTM": "no tags", "saved": "<!-- x --><!DOCTYPE html><p>x", "notes.txt": "<b>x</b>"}
    files |= {"feed.rss": "<rss/>", "bad.xml": "<a><b></a>", "empty.html": "", "c.html": "<!---->"}
    report = library.ingest(write(tmp_path, files))
    formats = dict(library.db.execute("SELECT * RETURN doc.name, doc.format").fetchall())
    assert formats == {"A.HTM": "html", "saved": "html", "feed.rss": "xml", "c.html": "html"}
    assert [each.cause[:15] for each in report.failures] == ["not well-formed", "empty file"]


def test_patterns_find_a_page_by_its_pictures_and_words(tmp_path, library):
    files = {"dog.html": "<h2>Walks</h2><p>Our <b>pup</b>py<img src=a.png alt='Rex at play'>"}
    files |= {"cat.html": "<p>puppy<img src=b.png>", "a.png": patch("red"), "b.png": patch("blue")}
    library.ingest(*write(tmp_path, files).glob("*.html"))
    assert library.names('SELECT [Text ~ "puppy"]') == ["cat.html", "dog.html"]
    for query in (
        "SELECT [Dog]",
        'SELECT [Dog], [Paragraph ~ "puppy"] WITHIN DOCUMENT',
        'SELECT [Heading ~ "walks"]',
        'SELECT [Image ~ "rex"]->(EmbedIn)->[Markup]',
    ):
        assert library.names(query) == ["dog.html"]
    (row,) = library.db.execute("SELECT [Dog] SHRINK PROJECT PHYSICAL").fetchall()
    assert row.objects == ["a.png#file"]


def test_a_playlist_brings_nothing_in_from_outside(tmp_path, library):
    write_sound(tmp_path / "secret.wav", tone(1))
    lists = {"a.mp4": "ffconcat version 1.0\nfile link.wav\n"}
    lists["b.mp4"] = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n../secret.wav\n#EXT-X-ENDLIST\n"
    write(tmp_path / "site", lists | {"page.html": "<video src=a.mp4></video><video src=b.mp4>"})
    (tmp_path / "site/link.wav").symlink_to(tmp_path / "secret.wav")
    assert library.ingest(tmp_path / "site/page.html").notes
    assert library.page().segments == ()


def test_pages_past_the_limits_fail_alone(tmp_path, library, monkeypatch):
    monkeypatch.setattr("mddb.ingest.markup.parsing.MOST_ELEMENTS", 20_000)
    files = {"deep.html": "<b>" * 12_000, "good.html": "<p>x", "long.html": "<br>" * 20_001}
    write(tmp_path, files | {"vast.xml": ""})
    os.truncate(tmp_path / "vast.xml", 200_000_001)
    report = library.ingest(tmp_path, jobs=0)
    assert [each.cause for each in report.failures] == [
        "its elements are nested more than 10,000 deep",
        "it has more than 20,000 elements; split it",
        "it is larger than 200 MB; split it",
    ]
    assert report.ingested == 1
