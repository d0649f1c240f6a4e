"""`USING concepts`: from labelled boxes to regions of other pictures."""

import numpy as np
import pytest
from footage import write_video
from PIL import Image

import mddb
from mddb.database.learning.concepts import ConceptsMethod, Views
from mddb.perception.signal.windows import describe_patch, windows


def surface(kind, seed, size=(96, 96)):
    random = np.random.default_rng(seed)
    colour, grain = {"sky": ((110, 160, 230), 3), "grass": ((60, 140, 50), 30)}[kind]
    pixels = colour + random.normal(0, 6, 3) + random.normal(0, grain, (*size, 1))
    return pixels.clip(0, 255).astype(np.uint8)


def landscape(seed):
    return np.vstack([surface(kind, seed, (64, 128)) for kind in ("sky", "grass")])


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    root = tmp_path_factory.mktemp("pictures")
    for seed in range(4):
        Image.fromarray(landscape(seed)).save(root / f"old{seed}.png")
    write_video(root / "film.mp4", [landscape(7).swapaxes(0, 1).copy()] * 3, options={"crf": "1"})
    checks = np.kron(np.indices((8, 8)).sum(0) % 2, np.ones((16, 16)))[..., None] * (250, 0, 200)
    Image.fromarray(checks.astype(np.uint8)).save(root / "other.png")
    with mddb.connect(":memory:") as db:
        db.ingest(root, steps=["structure"])
        for kind, box in ("Sky", [0, 0, 0.5, 0.5]), ("Grass", [0.5, 0.5, 1, 1]):
            db.execute(
                "INSERT [$kind ?x] INTO (SELECT [Photo] WHERE doc.name LIKE 'old%') "
                "SET ?x.box = $box",
                {"kind": kind, "box": box},
            )
        figures = db.execute(
            "TRAIN land USING concepts (folds = 2, scales = [0.5, 0.25]) LABEL ?x.type "
            "FROM (SELECT [* ?x] WHERE ?x.type IN ('Sky', 'Grass'))"
        )
        assert figures.fetchone()[1:3] == (8, 1)
        yield db


def test_regions_are_found_in_a_keyframe(db):
    db.execute("APPLY land TO (SELECT * WHERE doc.name = 'film.mp4')")
    (row,) = db.execute(
        "SELECT [Sky ?s]->(left_of)->[Grass ?g] WHERE ?s.source = 'land' RETURN ?s.box, ?g.box"
    )
    assert row[0] == pytest.approx([0, 0, 0.5, 1], abs=0.2)
    assert row[1] == pytest.approx([0.5, 0, 1, 1], abs=0.2)


def test_its_own_regions_are_no_examples(db):
    db.execute("APPLY land TO (SELECT * WHERE doc.name = 'old0.png')")
    again = db.execute(db.models["land"].statement)
    assert again.fetchone().examples == 8
    assert "that land itself gave" in again.notices[0]


def test_copies_of_the_examples_do_not_narrow_what_is_found():
    method, names = ConceptsMethod(), ["sky", "grass"] * 3
    parts = [
        [describe_patch(surface(e, at, (16, 16))) for _ in range(5)] for at, e in enumerate(names)
    ]
    views, labels = [Views(np.stack(each)) for each in parts], [(each,) for each in names]
    once, twice = (method.fit(views * n, labels * n, {"hidden": 4, "seed": 0}) for n in (1, 2))
    assert twice.settings["reach"] == pytest.approx(once.settings["reach"], rel=0.01)


def test_nothing_is_found_in_what_is_unlike_all_examples(db):
    assert db.execute("APPLY land TO (SELECT * WHERE doc.name = 'other.png')").fetchall() == []


@pytest.mark.parametrize("size", [(1, 1), (3, 500), (9, 70)])
def test_any_patch_has_features_and_any_picture_few_windows(size):
    assert np.isfinite(describe_patch(surface("grass", 0, size))).all()
    assert 0 < len(windows(size, [1, 0.5, 0.25])) < 250
