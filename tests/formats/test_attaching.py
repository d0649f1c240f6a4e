import annotated as files
import pytest
from msgspec.structs import replace
from PIL import Image

import mddb
from mddb.ingest.objects import ObjectsStep
from mddb.model.document import Origin

PEOPLE = "SELECT [Person ?p] RETURN uri, segment, count(?p)"


class Sees:
    """A detector that finds the labelled person, a little off, and a dog."""

    def __init__(self, version="1", person=True):
        self.version, self._person = version, person

    def detect(self, picture):
        dog = mddb.Detection("Dog", 0.9, (0.9, 0.0, 1.0, 0.3))
        return [dog, mddb.Detection("Person", 0.9, (0.11, 0.1, 0.3, 0.88))][: 1 + self._person]


@pytest.fixture
def photo(db, tmp_path):
    def photo(name, size=(200, 100), color="grey", ingest=True):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", size, color).save(path)
        if ingest:
            assert db.ingest(path, steps=["structure"]).ok
        return str(path)

    return photo


def analyse(db, uri, detector):
    db.register_step(ObjectsStep(detector))
    assert db.ingest(uri, steps=["objects"]).ingested == 1


@pytest.mark.parametrize("name", ["VOC", "LABEL_STUDIO"])
def test_labels_attach_once_and_outlive_analyses(db, photo, load, ask, name):
    uri = photo("far/away/street.png")
    for detector in Sees(), Sees("2", person=False), Sees("3"):
        assert load(getattr(files, name)).attached == 1
        assert ask(PEOPLE) == [(uri, "photo", 1)]
        analyse(db, uri, detector)
        assert ask(PEOPLE) == [(uri, "photo", 1)]
        assert len(ask("SELECT [Motorcycle]->(left_of)->[Dog]")) == 1


def test_labels_that_come_first_wait_for_the_file_beside_them(db, photo, load, ask):
    uri = photo("images/street.png", (100, 50), ingest=False)
    assert "stand alone" in load(files.COCO).notes[0]
    analyse(db, uri, Sees())
    assert ask(PEOPLE) == [(uri, "photo", 1)]
    assert db.get(uri).properties["width"] == 100


def test_importing_again_moves_lone_labels_to_their_file(db, photo, load):
    load(files.COCO)
    uri = photo("far/away/street.png")
    load(files.COCO)
    assert [each.uri for each in db.documents()] == [uri]


def test_a_changed_or_copied_file_replaces_its_labels_and_another_adds(photo, load, ask):
    photo("street.png")
    load(files.COCO)
    load(files.COCO.replace("person", "cat"))
    load(files.COCO.replace("person", "cat"), "copy/labels")
    load(files.COCO.replace("person", "dog"), "other/labels")
    assert ask("SELECT [LivingThing ?x] RETURN ?x.type ORDER BY ?x.type") == [("Cat",), ("Dog",)]


def test_namesakes(photo, load, ask):
    one, other = photo("train/x/street.png"), photo("val/x/street.png", color="red")
    (failure,) = load(files.COCO, ok=False).failures
    assert f"may be {one} or {other}" in failure
    load(files.COCO, "val/labels")
    assert ask("SELECT [Person] RETURN uri") == [(other,)]
    moved = files.COCO.replace("street.png", r"D:\\sets\\train\\x\\STREET.png")
    load(moved.replace("person", "cat"))
    assert ask("SELECT [Cat] RETURN uri") == [(one,)]


def test_another_file_of_that_name_is_not_taken_for_it(photo, load, ask):
    photo("old/street.png")
    uri = photo("new/street.png", color="red", ingest=False)
    load(files.COCO, "new/labels")
    load("file,genre\ndogs/street.png,pop\n")
    assert ask("SELECT [Person] RETURN uri") == [(uri,)]
    assert ask('SELECT * WITHIN DOCUMENT WHERE doc.genre = "pop" RETURN uri') == [
        ("dogs/street.png",)
    ]
    twice = "file,genre\n/cats/a.png,one\n/dogs/a.png,two\n"
    photo("all/a.png")
    assert "both" in load(twice, ok=False).failures[0]


def test_a_scaled_picture_takes_the_boxes_and_a_turned_one_refuses_them(db, photo, load):
    uri = photo("street.png", (100, 50))
    load(files.COCO)
    assert db.get(uri).properties["width"] == 100
    photo("street.png", (100, 200))
    assert "cropped or turned" in load(files.COCO, ok=False).failures[0]


def test_properties_go_by_stem_and_outlive_a_change(db, photo, load):
    uri = photo("a/street.png")
    load("file,genre\nstreet,urban\n")
    photo("a/street.png", (50, 50))
    assert {"genre": "urban", "width": 50}.items() <= db.get(uri).properties.items()


@pytest.fixture
def video(db):
    shots = [mddb.Segment(f"s{n}", "shot", 2.0 * n - 2, 2.0 * n) for n in (1, 2)]
    car = mddb.Object("c", "Car", box=(0.4, 0.0, 0.5, 0.1))
    units = [mddb.Unit(each.id, "semantic", each.id, (car,), step="objects") for each in shots]
    properties = {"fps": 10, "width": 200, "height": 100, "duration": 4.0}
    document = mddb.Document("/films/clip.mp4", "video", properties, tuple(shots), tuple(units))
    db.add(replace(document, origin=Origin("stamp")))


def test_tracks_and_moments_go_in_the_shots_that_they_overlap(db, video, load, ask):
    for _ in range(2):
        load(files.CVAT_VIDEO)
        load(files.MPEG7, "other")
    query = "SELECT [Dog]->(right_of)->[Car] RETURN segment, start, end ORDER BY start"
    assert ask(query) == [("s1", 1, 2), ("s2", 2, 3)]
    assert ask("SELECT [Keyword], [Car] RETURN segment, start, end") == [("s1", 0.2, 1.4)]
    assert ask('SELECT [Person: "Ann"], [Car] RETURN segment') == [("s2",)]
    assert len(db.get("/films/clip.mp4").segments) == 2


def test_speaker_turns_find_a_video_by_its_stem(video, load, ask):
    load(files.RTTM.replace("talk", "clip"))
    assert ask('SELECT [Person: "bob"]->(says)->[Speech], [Car] RETURN segment') == [("s2",)]


def test_an_export_that_comes_home_adds_nothing(db, photo, tmp_path):
    analyse(db, uri := photo("street.png"), Sees())
    before = db.get(uri)
    db.export(tmp_path / "out", "mpeg7")
    assert db.import_files(tmp_path / "out").attached == 1
    assert db.get(uri) == before
