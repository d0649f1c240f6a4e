"""The vision steps and their queries, from real files through the public API."""

import shutil

import paintings
import pytest
from footage import write_video
from PIL import Image

import mddb
from mddb import samples
from mddb.ingest.embed import EmbedStep
from mddb.ingest.source import FileSource


@pytest.fixture(scope="module")
def library(siglip, photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for name in "cat", "astronaut":
        shutil.copy(samples.photos()[name], folder)
    Image.fromarray(photos["rocket"][:110, 120:280] * 2).save(folder / "sky.png")
    with mddb.connect(":memory:") as db:
        assert db.ingest(folder, steps=["signal", "embed"]).ingested == 3
        yield db


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("[Person {orange}]", ["astronaut.jpg"]),
        ("[Animal {mostly brown}]", ["cat.jpg"]),
        ("[Cat {blue}]", []),
        ("[Outdoors]", ["sky.png"]),
        ("* WHERE LOOKS LIKE 'a cat'", ["cat.jpg"]),
        ("* WHERE LOOKS LIKE 'a rainy street'", []),
        ("* WHERE LOOKS LIKE 'a cat' >= 0.999", []),
        ("* WHERE LOOKS LIKE 'a cat' | 'an astronaut'", ["astronaut.jpg", "cat.jpg"]),
        ("[Person] WHERE LOOKS LIKE 'a cat' | 'an astronaut'", ["astronaut.jpg"]),
        ("[LivingThing] WHERE NOT LOOKS LIKE 'a cat'", ["astronaut.jpg"]),
    ],
)
def test_queries_find_the_right_photos(library, query, expected):
    rows = library.execute(f"SELECT {query} RETURN doc.name").fetchall()
    assert sorted(name for (name,) in rows) == expected


def test_likeness_is_a_column_that_ranks_every_photo(library):
    rows = library.execute("SELECT * WHERE LOOKS LIKE 'a cat' >= 0 RETURN doc.name, likeness")
    (name, best), (_, second), (_, third) = rows.fetchall()
    assert name == "cat.jpg"
    assert 1 > best > 0.5 > second >= third


def test_an_example_may_be_any_picture_or_clip(library, photos, tmp_path):
    cat = photos["cat"][30:270, :320][:, ::-1]
    Image.fromarray(cat).save(tmp_path / "example.png")
    write_video(tmp_path / "example.mp4", [cat * 0, cat, cat, cat], fps=1)
    for path in tmp_path.iterdir():
        rows = library.execute(
            "SELECT * WHERE LOOKS LIKE FILE $x RETURN doc.name", {"x": str(path)}
        )
        assert rows.fetchall() == [("cat.jpg",)]


@pytest.mark.parametrize(
    ("name", "cause"), [("missing.jpg", "No such file"), ("voice.opus", "neither a picture")]
)
def test_a_bad_example_is_named(library, name, cause):
    path = samples.photos()["cat"].with_name(name)
    with pytest.raises(mddb.MediaError, match=f"{name}.*{cause}"):
        library.execute("SELECT * WHERE LOOKS LIKE FILE $x", {"x": str(path)})


def test_a_concept_reads_no_media_and_works_from_any_folder(library, monkeypatch, tmp_path):
    monkeypatch.delattr(FileSource, "pictures")
    (folder,) = {each.uri.rpartition("/")[0] for each in library.documents()}
    monkeypatch.chdir(folder)
    library.execute("DEFINE CONCEPT Liked AS SELECT * WHERE LOOKS LIKE 'a cat' | FILE 'sky.png'")
    monkeypatch.chdir(tmp_path)
    for pattern, expected in ("[Liked]", ["cat.jpg", "sky.png"]), ("[Liked], [Cat]", ["cat.jpg"]):
        rows = library.execute(f"SELECT {pattern} RETURN doc.name ORDER BY 1").fetchall()
        assert [name for (name,) in rows] == expected


class Finder:
    def __init__(self, kind, box, version="1"):
        self.found, self.version, self.calls = [mddb.Detection(kind, 0.8, box)], version, 0

    def detect(self, picture):
        self.calls += 1
        return self.found


@pytest.fixture
def flag(tmp_path):
    picture = paintings.lawn()
    box = paintings.put(picture, paintings.flag(200), 40, 60)
    Image.fromarray(picture).save(tmp_path / "flag.png")
    return tmp_path / "flag.png", box


def test_a_users_detectors_run_side_by_side_and_rerun_alone(flag):
    path, box = flag
    things, logos = Finder("Flag", box), Finder("Logo", (0.8, 0.8, 1, 1))
    query = "SELECT [Flag {red, white, striped}]->(left_of)->[* ?x {green}] RETURN ?x.type"
    with mddb.connect(":memory:") as db:
        db.register_detector("objects", things)
        db.ingest(path, steps=["signal"], jobs=0)
        db.register_detector("logos", logos)
        db.ingest(path, steps=["signal", "logos"], jobs=0)
        assert db.execute(query).fetchall() == [("Logo",)]
        db.register_detector("logos", Finder("Badge", (0.8, 0.8, 1, 1), version="2"))
        db.ingest(path, steps=["signal", "logos"], jobs=0)
        assert db.execute(query).fetchall() == [("Badge",)]
        assert (things.calls, logos.calls) == (1, 1)


def test_a_doubtful_object_is_seen_by_partial_alone(flag):
    with mddb.connect(":memory:") as db:
        db.register_detector("flags", Finder("Flag", flag[1]), floor=0.9)
        db.ingest(flag[0], steps=["flags"])
        assert db.execute("SELECT [Flag]").fetchall() == []
        assert len(db.execute("SELECT PARTIAL [Flag {striped}]").fetchall()) == 1


def test_a_plug_in_that_breaks_its_protocol_is_refused_at_once():
    with mddb.connect(":memory:") as db:
        with pytest.raises(mddb.MddbError, match=r"detect\(picture\)"):
            db.register_detector("logos", lambda picture: [])
        with pytest.raises(mddb.MddbError, match="speech is another step"):
            db.register_detector("speech", Finder("Logo", (0, 0, 1, 1)))
        with pytest.raises(mddb.MddbError, match="a step needs"):
            db.register_step(Finder("Logo", (0, 0, 1, 1)))


def test_a_missing_model_costs_only_its_own_steps(flag, tmp_path, monkeypatch):
    monkeypatch.setenv("MDDB_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("MDDB_MODELS", raising=False)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    with mddb.connect(":memory:") as db:
        report = db.ingest(flag[0], steps=["signal", EmbedStep.name])
        assert (report.ingested, report.failures) == (1, ())
        detr, siglip = report.missing_models
        assert "DIR/detr-resnet-50, set MDDB_MODELS=DIR" in detr
        assert "DIR/siglip-base-patch16-224" in siglip
        assert db.execute("SELECT * RETURN doc.width").fetchall() == [(480,)]
        for query, step in ("[Dog]", "objects"), ("* WHERE LOOKS LIKE 'a flag'", "embed"):
            result = db.execute(f"SELECT {query}")
            assert result.fetchall() == []
            assert f"the step {step} has not run on 1 document" in result.notices[0]
