import io
import random

import av
import numpy as np
import pytest
from footage import (
    BLUE,
    RED,
    corner_colours,
    corners,
    number_in,
    numbered,
    tone,
    write_sound,
    write_video,
)
from shelf import CAR, LEFT_OF, PERSON

import mddb
from mddb import Document, Mapping, Members, Object, Segment, Unit
from mddb.database.moments import guide
from mddb.model.graph import graph_of


def only(db, query, name):
    (row,) = (each for each in db.execute(query) if each.uri.endswith(name))
    return row


@pytest.mark.parametrize("name", ["street.png", "new.mp4", "old.avi"])
@pytest.mark.parametrize("scope", ["SEGMENT", "UNIT", "SCENE", "DOCUMENT"])
def test_crops_show_what_matched(db, name, scope):
    row = only(db, f"{LEFT_OF} WITHIN {scope}", name)
    assert [each.box for each in row.moment().marks] == [PERSON, CAR]
    for crop, colour, size in zip(row.crops(), (RED, BLUE), ((80, 120), (80, 60)), strict=True):
        assert crop.size == size
        assert np.abs(np.array(crop).mean(axis=(0, 1)) - colour).max() < 12


def test_a_thumbnail_shows_the_matched_instant_with_its_boxes(db):
    moment = only(db, LEFT_OF, "new.mp4").moment()
    assert moment.keyframe < moment.start == 3.5 < moment.time < 4
    assert np.abs(np.subtract(moment.thumbnail().getpixel((80, 120)), RED)).max() < 12
    assert moment.thumbnail().getpixel((40, 120)) == (0xFF, 0xC8, 0x3D)
    assert moment.thumbnail(boxes=False).getpixel((40, 120)) != (0xFF, 0xC8, 0x3D)


def test_an_id_that_recurs_leads_to_its_own_shot(db):
    for kind, segment in ("Tree", "s1"), ("Person", "s2"):
        row = only(db, f"SELECT [{kind} ?x] WITHIN DOCUMENT RETURN uri, ?x", "new.mp4")
        assert row.moment().segment == segment


def test_speech_is_pictured_while_it_is_said(db):
    moment = only(db, 'SELECT [Speech ~ "morning"] WITHIN DOCUMENT', "new.mp4").moment()
    assert (moment.segment, moment.marks[0].box, moment.crops()) == ("s1", None, [])
    assert 0.5 <= moment.time < 1.5


def test_a_page_is_found_by_its_number_alone(db):
    row = only(db, "SELECT [Table ?t] RETURN uri, page, ?t", "rainfall.pdf")
    assert max(row.picture(500).size) == 500
    (crop,) = row.crops()
    assert crop.width > 2 * crop.height


def test_rows_that_have_no_picture_say_why(db):
    with pytest.raises(mddb.MddbError, match="RETURN uri"):
        db.execute("SELECT [Car] RETURN doc.name").fetchone().picture()
    moment = only(db, 'SELECT [Text ~ "zebras"]', "page.html").moment()
    assert moment.thumbnail() is None
    with pytest.raises(mddb.MediaError, match="no picture"):
        moment.picture()
    with pytest.raises(mddb.DocumentError, match="did you mean s1"):
        db.moment({"uri": only(db, LEFT_OF, "new.mp4").uri, "segment": "s11"})


def test_a_thumbnail_outlives_its_file(tmp_path):
    path = write_video(tmp_path / "a.mp4", [corners()] * 10)
    with mddb.connect(":memory:") as db:
        db.ingest(path, steps=["structure"])
        path.unlink()
        moment = db.moment({"uri": str(path.resolve()), "start": 0.01, "end": 0.02})
        assert np.abs(corner_colours(np.array(moment.thumbnail()))[0] - RED).max() < 12
        with pytest.raises(mddb.MediaError, match="the file is gone"):
            moment.picture()


def test_a_change_shows_at_once(db):
    row = only(db, "SELECT [Car]", "street.png")
    assert row.moment().marks[0].box == CAR
    db.execute("UPDATE (SELECT [Car ?c]) SET ?c.box = [0, 0, 0.5, 0.5]")
    assert only(db, "SELECT [Car]", "street.png").moment().marks[0].box == (0, 0, 0.5, 0.5)


def test_the_pictured_boxes_satisfy_the_query():
    chance = random.Random(3)

    def film(number):
        units, mappings = [], []
        for shot in range(3):
            regions, things = [], []
            for at in range(3):
                xs = [round(chance.uniform(0, 0.8), 4) for _ in range(4)]
                track = tuple((4 * shot + t, x, 0, x + 0.1, 1) for t, x in enumerate(xs))
                regions.append(Object(f"r{at}", "Region", track=track))
                things.append(Object(f"o{at}", chance.choice(["Person", "Car"])))
                ends = Members(f"r{shot}", (f"r{at}",)), Members(f"o{shot}", (f"o{at}",))
                mappings.append(Mapping(*ends))
            units.append(Unit(f"r{shot}", "structural", f"s{shot}", tuple(regions)))
            units.append(Unit(f"o{shot}", "semantic", f"s{shot}", tuple(things)))
        shots = tuple(
            Segment(f"s{n}", "shot", 4 * n, 4 * n + 4, None, "all", {"keyframe": 4 * n + 1.5})
            for n in range(3)
        )
        return Document(f"f{number}", "video", {}, shots, tuple(units), tuple(mappings))

    with mddb.connect(":memory:") as db:
        db.add(*map(film, range(40)))
        for scope in "SEGMENT", "SCENE", "DOCUMENT":
            moments = list(db.execute(f"{LEFT_OF} WITHIN {scope}").moments())
            assert len(moments) > 30
            for moment in moments:
                person, car = moment.marks
                assert moment.start <= moment.time < moment.end
                assert person.box[0] < car.box[0], (scope, moment)


def clip_of(path, start, end):
    with mddb.connect(":memory:") as db:
        db.add(Document(str(path), "video"))
        db.moment({"uri": str(path)}).clip(data := io.BytesIO(), start, end)
    with av.open(io.BytesIO(data.getvalue())) as clip:
        frames = list(clip.decode())
    pictures = [
        each.to_ndarray(format="rgb24") for each in frames if isinstance(each, av.VideoFrame)
    ]
    sound = [each.to_ndarray()[0] for each in frames if isinstance(each, av.AudioFrame)]
    return pictures, np.concatenate(sound or [[]])


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", {}), ("a.ts", {}), ("a.avi", {"codec": "mpeg4", "sound_codec": "pcm_s16le"})],
)
def test_a_clip_has_the_frames_and_the_sound_of_its_stretch(tmp_path, name, options):
    sound = np.concatenate([np.zeros(4 * 16_000), tone(2)])
    path = write_video(tmp_path / name, map(numbered, range(60)), 10, sound=sound, **options)
    pictures, heard = clip_of(path, 3.5, 4.5)
    assert [number_in(each) for each in pictures] == list(range(35, 45))
    assert np.argmax(np.abs(heard) > 0.1) / 48_000 == pytest.approx(0.5, abs=0.03)
    assert len(heard) / 48_000 == pytest.approx(1, abs=0.03)


def test_a_clip_is_upright_and_keeps_its_colours(tmp_path):
    path = write_video(tmp_path / "a.mp4", [np.rot90(corners(), -1)] * 5, rotation=90)
    pictures, _ = clip_of(path, 0, None)
    assert len(pictures) == 5
    assert np.abs(corner_colours(pictures[0]) - corner_colours(corners())).max() < 10


def test_a_clip_of_sound(tmp_path):
    path = write_sound(tmp_path / "a.wav", tone(2))
    assert len(clip_of(path, 1.5, None)[1]) / 48_000 == pytest.approx(0.5, abs=0.03)
    with pytest.raises(mddb.MediaError, match="nothing plays"):
        clip_of(path, 5, 6)


def test_a_clip_never_replaces_its_film(db):
    moment = only(db, LEFT_OF, "new.mp4").moment()
    with pytest.raises(mddb.MediaError, match="cut from"):
        moment.clip(moment.path)


def test_graphs(db):
    uri = only(db, LEFT_OF, "new.mp4").uri
    first = db.graph(uri, "s1")
    assert {kind for _, kind in first.nodes(data="type")} == {"Shot", "Tree", "Speech", "Voice"}
    assert list(first.edges(data="type")) == [(("said", "voice1"), ("said", "u1"), "says")]
    assert db.graph(uri).nodes["seen", "o2"]["box"] == CAR
    layers = db.graph(uri, "s2", layers=True)
    assert {layer for _, layer in layers.nodes(data="layer")} == {
        "physical",
        "structural",
        "semantic",
    }
    assert list(layers.edges(data="mapping")) == [(("file", "file"), ("s2", "shot"), True)]


def test_the_moments_of_a_long_recording_join_its_objects_once(monkeypatch):
    lines = tuple(Object(f"c{n}", "Speech", text=f"{n}", start=n, end=n + 0.5) for n in range(20))
    made = []
    monkeypatch.setattr(guide, "graph_of", lambda *given: made.append(given) or graph_of(*given))
    with mddb.connect(":memory:") as db:
        db.add(Document("tape", "audio", units=(Unit("u", "semantic", objects=lines),)))
        moments = list(db.execute("SELECT [Speech ?s] ORDER BY start").moments())
    assert [each.marks[0].text for each in moments] == [each.text for each in lines]
    assert len(made) == 1
