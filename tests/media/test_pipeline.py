import os
import shutil
import subprocess
import sys

import pytest
from footage import corners, scenery, shot, tone, write_sound, write_video
from msgspec.structs import replace
from PIL import Image

import mddb
from mddb.errors import DocumentError, MddbError, MediaError, ModelError
from mddb.model.document import (
    Asset,
    Correction,
    Document,
    Mapping,
    Members,
    Object,
    Relation,
    Segment,
    Unit,
)

DOG, CAT = (0.1, 0.1, 0.4, 0.4), (0.6, 0.6, 0.9, 0.9)


class Finder:
    """A step that finds the same boxes in every segment, or raises."""

    def __init__(self, name, version="1", needs=(), boxes=(DOG,), error=None, kinds=None):
        self.name, self.version, self.needs = name, version, needs
        self.boxes, self.error, self.kinds = boxes, error, kinds
        self.runs = 0

    def accepts(self, document):
        return self.kinds is None or document.kind in self.kinds

    def run(self, source, document):
        self.runs += 1
        if self.error:
            raise self.error
        regions = tuple(Object(f"r{n}", "Region", box=box) for n, box in enumerate(self.boxes))
        units = [
            Unit(f"{s.id}/{self.name}", "structural", s.id, regions) for s in document.segments
        ]
        file = Members("file", ("file",))
        return replace(
            document,
            properties={**document.properties, self.name: self.version},
            units=(*document.units, *units),
            mappings=(*document.mappings, *(Mapping(file, Members(u.id, ("r0",))) for u in units)),
            assets=(*document.assets, Asset(self.name, document.segments[0].id, b"x")),
        )


def photo(path, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(scenery(seed)).save(path, "JPEG")
    return path


def counts(report):
    return report.ingested, report.unchanged, report.skipped, len(report.failures)


def unit(document, name):
    return next(each for each in document.units if each.id == name)


def annotate(shelf, path, **parts):
    document = shelf[path]
    added = {name: (*getattr(document, name), *each) for name, each in parts.items()}
    shelf.put([replace(document, **added)])


def test_files_are_known_by_content_and_named_as_given(tmp_path, shelf):
    video = write_video(tmp_path / "v.mp4", [corners()] * 3)
    kinds = {"v.mp4": "video", "photo.mp4": "image", "sound": "audio", "sub/a:b.dat": "image"}
    for name in "été 视频 #1 50%.MP4", "a%20b.mp4", "wrong.jpg", "bare", "frame%d.mp4", "notes.txt":
        shutil.copy(video, tmp_path / name)
        kinds[name] = "video"
    photo(tmp_path / "photo.mp4")
    photo(tmp_path / "sub/a:b.dat")
    write_sound(tmp_path / "sound", tone(1), format="wav")
    assert shelf.ingest(tmp_path).ok
    assert {uri: each.kind for uri, each in shelf.documents.items()} == {
        str(tmp_path / name): kind for name, kind in kinds.items()
    }


def test_junk_loops_and_the_database_are_passed_over(tmp_path, shelf):
    kept = photo(tmp_path / "z" / "a.jpg")
    database = tmp_path / "lib.db"
    for name in ".DS_Store", "._a.jpg", "Thumbs.db", "lib.db.old", "b.mddb", ".git/a.jpg":
        photo(tmp_path / name)
    (tmp_path / "z" / "loop").symlink_to(tmp_path)
    (tmp_path / "alias").symlink_to(tmp_path / "z")
    (tmp_path / "self").symlink_to(tmp_path / "self")
    (tmp_path / "linked.jpg").symlink_to(database)
    os.mkfifo(tmp_path / "pipe.mp4")
    with mddb.connect(database) as shelf.db:
        assert counts(shelf.ingest(tmp_path, kept, database)) == (1, 0, 0, 0)
        assert list(shelf.documents) == [str(kept)]


def test_other_kinds_are_skipped_and_bad_media_fails_with_its_cause(tmp_path, shelf):
    photo(tmp_path / "good.jpg")
    others = {
        "a.txt": b"words " * 500,
        "a.ts": b"let x = 1;\n",
        "a.bin": bytes(range(256)) * 40,
        "list.m3u8": b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\ngood.jpg\n",
        "empty": b"",
    }
    for name, data in {**others, "empty.mp4": b"", "text.jpg": b"not found"}.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "dead.png").symlink_to(tmp_path / "nowhere")
    report = shelf.ingest(tmp_path, tmp_path / "missing")
    assert (report.ingested, report.skipped, report.ok) == (1, len(others), False)
    assert {os.path.relpath(path, tmp_path): why for path, why in report.failures} == {
        "empty.mp4": "empty file",
        "text.jpg": 'it holds text, not media: "not found"',
        "dead.png": "No such file or directory",
        "missing": "No such file or directory",
    }


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_cannot_be_stored_fails_alone(tmp_path, shelf):
    photo(tmp_path / os.fsdecode(b"caf\xe9.jpg"))
    photo(tmp_path / "b.jpg")
    report = shelf.ingest(tmp_path)
    assert counts(report) == (1, 0, 0, 1)
    assert report.failures[0].path.endswith("caf\\xe9.jpg")


def test_a_second_run_reads_nothing(tmp_path, shelf, monkeypatch):
    photo(tmp_path / "a.jpg")
    steps = [Finder("a"), Finder("films", kinds=["video"])]
    shelf.ingest(tmp_path, also=steps)
    with monkeypatch.context() as patch:
        for name in "documents", "begin":
            patch.setattr(f"mddb.storage.store.Store.{name}", None)
        patch.setattr("mddb.database.ingestion.Local", None)
        assert counts(shelf.ingest(tmp_path, also=steps)) == (0, 1, 0, 0)
    assert [step.runs for step in steps] == [1, 0]
    assert shelf[tmp_path / "a.jpg"].origin.pending == ()


def test_a_new_version_reruns_that_step_and_its_dependants_alone(tmp_path, shelf):
    path = photo(tmp_path / "a.jpg")
    shelf.ingest(path, also=[Finder("b", needs=("a",)), Finder("a"), Finder("c")])
    before = shelf[path]
    steps = [Finder("b", needs=("a",)), Finder("a", "2"), Finder("c"), Finder("d")]
    shelf.ingest(path, also=steps)
    assert [step.runs for step in steps] == [1, 1, 0, 1]
    after = shelf[path]
    assert sorted(u.step for u in after.units) == ["a", "b", "c", "d", "structure", "structure"]
    assert (len(after.mappings), len(after.assets)) == (len(before.mappings) + 1, 5)
    assert after.properties["a"] == after.origin.steps["a"] == "2"


def test_steps_can_be_named_or_skipped(tmp_path, shelf):
    path = photo(tmp_path / "a.jpg")
    steps = [Finder("objects"), Finder("signal", needs=("objects",)), Finder("embed")]
    shelf.ingest(path, also=steps, skip=["objects"])
    assert shelf[path].origin.pending == ("objects", "signal")
    shelf.ingest(photo(path, 1), also=steps, steps=["signal"])
    assert list(shelf[path].origin.steps) == ["structure", "objects", "signal"]
    assert shelf[path].origin.pending == ("embed",)
    with pytest.raises(MddbError, match='unknown step "object"; did you mean objects'):
        shelf.ingest(path, also=steps, steps=["object"])
    with pytest.raises(MddbError, match="need each other"):
        shelf.ingest(path, also=[Finder("a", needs=("b",)), Finder("b", needs=("a",))])


def test_a_missing_model_is_told_once_and_its_step_stays_pending(tmp_path, shelf):
    paths = [photo(tmp_path / f"{number}.jpg") for number in range(4)]
    lacking, others = Finder("a", error=ModelError("no weights")), [Finder("b", needs=("a",))]
    report = shelf.ingest(tmp_path, also=[lacking, *others, Finder("c")])
    assert (counts(report), lacking.runs) == ((4, 0, 0, 0), 1)
    assert report.missing_models == ("the step a did not run: no weights",)
    assert {shelf[path].origin.pending for path in paths} == {("a", "b")}
    assert counts(shelf.ingest(tmp_path, also=[lacking, *others])) == (0, 4, 0, 0)
    assert counts(shelf.ingest(tmp_path, also=[Finder("a"), *others])) == (4, 0, 0, 0)
    assert shelf[paths[0]].origin.pending == ()


def test_findings_stay_until_their_replacement_has_been_made(tmp_path, shelf):
    path = photo(tmp_path / "a.jpg")
    shelf.ingest(path, also=[Finder("a")])
    before = shelf[path]
    shelf.ingest(path, also=[Finder("a", "2", error=ModelError("no weights"))])
    assert shelf[path] == before


def test_one_step_failing_costs_no_other(tmp_path, shelf):
    path = photo(tmp_path / "a.jpg")
    steps = [
        Finder("deaf", error=MediaError("its sound cannot be decoded")),
        Finder("buggy", error=KeyError("x")),
        Finder("sloppy", boxes=[(0, 0, 50, 50)]),
        Finder("sound"),
    ]
    report = shelf.ingest(path, also=steps)
    assert counts(report) == (1, 0, 0, 2)
    assert report.failures[0].cause == "the step buggy failed: KeyError: 'x'"
    assert "bad box" in report.failures[1].cause
    assert "its sound cannot be decoded" in report.notes[0].message
    assert shelf[path].origin.pending == ("buggy", "sloppy")
    assert unit(shelf[path], "photo/sound")


def test_a_document_that_the_library_refuses_fails_alone(tmp_path, shelf, monkeypatch):
    def validate(document):
        if document.uri.endswith("1.jpg"):
            raise DocumentError("refused")

    monkeypatch.setattr("mddb.database.library.validate", validate)
    paths = [photo(tmp_path / f"{number}.jpg") for number in range(3)]
    report = shelf.ingest(tmp_path)
    assert (report.ingested, report.failures) == (2, ((str(paths[1]), "refused"),))


def test_an_interrupt_keeps_what_is_finished(tmp_path, shelf):
    class Endless(Finder):
        def run(self, source, document):
            while source.path.name == "1.jpg":
                self.runs = -1
                next(source.pictures([0]))
            return super().run(source, document)

    def interrupt(progress):
        if slow.runs < 0:
            raise KeyboardInterrupt

    paths = [photo(tmp_path / f"{number}.jpg", number) for number in range(3)]
    slow = Endless("slow")
    with pytest.raises(KeyboardInterrupt):
        shelf.ingest(tmp_path, also=[slow], progress=interrupt)
    assert [shelf[path].origin.pending for path in paths[:2]] == [(), ("slow",)]
    assert counts(shelf.ingest(tmp_path, also=[Finder("slow")])) == (2, 1, 0, 0)


def test_progress_ends_complete(tmp_path, shelf):
    photo(tmp_path / "a.jpg")
    write_sound(tmp_path / "a.wav", tone(30))
    seen = []
    shelf.ingest(tmp_path, progress=seen.append)
    last = seen[-1]
    assert (last.files_done, last.files_total, last.fraction, last.seconds_left) == (2, 2, 1, 0)
    assert last.footage_done == last.footage_total == 30
    assert last.rate.endswith("real time")


def test_annotations_follow_their_time_when_a_file_changes(tmp_path, shelf):
    path = write_video(tmp_path / "a.mp4", shot(1, 50) + shot(2, 50) + shot(3, 50))
    shelf.ingest(path)
    people = Object("a", "Person", "Ann"), Object("b", "Dog", start=2.5, end=3.0)
    mine = Unit("mine", "semantic", "s2", people, (Relation("walks", ("a",), ("b",)),))
    late = Unit("late", "semantic", "s3", (Object("c", "Cat"),))
    link = Mapping(Members("s2", ("shot",)), Members("mine", ("a",)))
    fix = Correction(unit(shelf[path], "s1"), shelf[path].segments[0], {"name": "opening"})
    annotate(shelf, path, units=[mine, late], mappings=[link], corrections=[fix])
    shelf.put([replace(shelf[path], properties={**shelf[path].properties, "genre": "news"})])

    write_video(path, shot(4, 20) + shot(1, 20) + shot(5, 15) + shot(2, 40))
    assert counts(shelf.ingest(path)) == (1, 0, 0, 0)
    after = shelf[path]
    assert (after.properties["genre"], after.properties["duration"]) == ("news", 3.8)
    pinned = replace(people[0], start=2.0, end=4.0), people[1]
    assert unit(after, "mine") == replace(mine, segment="s4", objects=pinned)
    assert Mapping(Members("s4", ("shot",)), link.target) in after.mappings
    (home,) = (each for each in after.segments if each.id == unit(after, "late").segment)
    assert (home.start, home.end) == (4, 6)
    assert [each.changes for each in after.corrections] == [fix.changes]


def test_a_mapping_follows_its_object_and_not_its_id(tmp_path, shelf):
    path = photo(tmp_path / "a.jpg")
    shelf.ingest(path, also=[Finder("a", boxes=[DOG, CAT])])
    mine = Unit("mine", "semantic", "photo", (Object("rex", "Dog"), Object("tom", "Cat")))
    links = [
        Mapping(Members("photo/a", (region,)), Members("mine", (pet,)))
        for region, pet in (("r0", "rex"), ("r1", "tom"))
    ]
    annotate(shelf, path, units=[mine], mappings=links)

    def boxes():
        document = shelf[path]
        boxes = {(u.id, each.id): each.box for u in document.units for each in u.objects}
        ends = [(m.source, m.target) for m in document.mappings if m.target.unit == "mine"]
        return {to.objects[0]: boxes[of.unit, of.objects[0]] for of, to in ends}

    moved = (0.12, 0.1, 0.4, 0.42)
    for version in "2", "3":
        shelf.ingest(path, also=[Finder("a", version, boxes=[(0.5, 0, 1, 0.2), moved])])
        assert boxes() == {"rex": moved, "tom": CAT}
        assert len(shelf[path].units) == 5


def test_a_document_imported_earlier_is_the_users(tmp_path, shelf):
    path = photo(tmp_path / "a.jpg")
    labels = Unit("file", "semantic", "image", (Object("o", "Dog", box=DOG),), step="other-tool")
    properties = {"licence": "CC0", "width": 160, "format": "print"}
    segment = Segment("image", properties={"split": "train"})
    shelf.put([Document(str(path), "image", properties, (segment,), (labels,))])
    for size in (160, 120), (80, 60):
        Image.fromarray(scenery(0, size)).save(path)
        assert counts(shelf.ingest(path)) == (1, 0, 0, 0)
        after = shelf[path]
        assert after.properties == {**properties, "width": size[0], "height": size[1]}
        assert [(each.id, each.properties) for each in after.segments] == [
            ("photo", {"split": "train"})
        ]
        assert unit(after, "file~2") == replace(labels, id="file~2", segment="photo")


def test_an_annotation_made_during_the_analysis_is_kept(tmp_path, shelf):
    class Meanwhile(Finder):
        def run(self, source, document):
            annotate(shelf, path, units=[Unit("mine", "semantic")])
            return super().run(source, document)

    path = photo(tmp_path / "a.jpg")
    shelf.ingest(path)
    shelf.ingest(path, also=[Meanwhile("a")])
    assert {"mine", "photo/a"} <= {each.id for each in shelf[path].units}


def test_listing_the_steps_loads_no_decoder():
    code = (
        "import sys, mddb.database.ingestion, mddb.ingest.steps as s; s.builtin_steps();"
        "print(sorted({'av', 'numpy', 'PIL', 'cv2', 'onnxruntime'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
