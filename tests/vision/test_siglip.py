import cv2
import numpy as np
import pytest
from footage import write_video

from mddb import samples
from mddb.ingest.embed import EmbedStep
from mddb.model.document import Segment
from mddb.model.prominence import prominence
from mddb.model.scenes import SCENES
from mddb.perception.embedding.likeness import to_text
from mddb.perception.embedding.scenery import DESCRIPTIONS, Scenery

CAPTIONS = {
    "cat": "a tabby cat",
    "coffee": "A cup of coffee!",
    "rocket": "a rocket on its launch pad",
}
# The cosine of each caption with each of their photos, from transformers and torch in float32.
REFERENCE = [[0.1056, -0.0266, -0.044], [0.0173, 0.0932, -0.0155], [-0.0679, -0.0874, 0.1113]]


@pytest.fixture(scope="module")
def vectors(siglip, photos):
    return np.array([siglip.picture(photos[name]) for name in CAPTIONS])


def embeddings(document):
    return [each for each in document.assets if each.kind == "embedding"]


def test_the_cosines_are_the_originals(siglip, vectors):
    texts = np.array([siglip.text(each) for each in CAPTIONS.values()])
    assert texts @ vectors.T == pytest.approx(np.array(REFERENCE), abs=0.008)


@pytest.mark.parametrize("text", ["", "猫 🐈", "very " * 500])
def test_any_text_has_a_unit_vector(siglip, text):
    assert np.linalg.norm(siglip.text(text)) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "passing"),
    [("cat", [0]), ("an espresso", [1]), ("a rocket", [2]), ("a rainy street", [])],
)
def test_the_cut_off_passes_the_right_photos(siglip, vectors, text, passing):
    assert np.flatnonzero(to_text(vectors @ siglip.concept(text), text) >= 0.5).tolist() == passing


def test_a_photo_gets_one_unit_vector(analyse, vectors):
    (asset,) = embeddings(analyse(EmbedStep(), samples.photos()["cat"]))
    assert (asset.segment, asset.start, asset.end) == ("photo", None, None)
    assert np.frombuffer(asset.data, "<f4") @ vectors[0] == pytest.approx(1, abs=0.005)


def test_a_long_shot_gets_a_vector_and_scenes_for_each_view(analyse, photos, siglip, tmp_path):
    cat, coffee = (cv2.resize(photos[name], (320, 240)) for name in ("cat", "coffee"))
    path = write_video(tmp_path / "film.mp4", [cat] * 6 + [coffee] * 6 + [cat] * 3, fps=1)
    step = EmbedStep()
    first, second = embeddings(analyse(step, path, Segment("s1", "shot", 0, 12)))
    assert [(each.start, each.end) for each in (first, second)] == [(0, 6), (6, 12)]
    rows = np.frombuffer(first.data + second.data, "<f4").reshape(2, -1)
    assert (to_text(rows @ siglip.concept("a cat"), "a cat") >= 0.5).tolist() == [True, False]

    step._models[1].concepts = lambda x: {"Sky": 0.8} | ({"Farm": 0.6} if x @ rows[0] > 0.9 else {})
    document = analyse(step, path, Segment("s1", "shot", 0, 15))
    assert [(x.type, x.start, x.end, x.box) for x in document.units[-1].objects] == [
        ("Sky", 0, 15, None),
        ("Farm", 0, 6, None),
        ("Farm", 12, 15, None),
    ]


def test_scenes_are_named_only_where_they_show(siglip, photos, vectors):
    scenery = Scenery(siglip)
    noise = np.random.default_rng(0).integers(0, 256, (99, 99, 3), np.uint8)
    assert "Sky" in scenery.concepts(siglip.picture(photos["rocket"][:110, 120:280] * 2))
    assert scenery.concepts(vectors[0]) == {}
    for picture in noise, noise * 0, noise * 0 + 255:
        assert scenery.concepts(siglip.picture(picture)) == {}


def test_every_concept_is_in_the_lattice_under_scene():
    assert DESCRIPTIONS.keys() <= SCENES.keys()
    parents = {parent for each in SCENES.values() for parent in each}
    assert parents - SCENES.keys() == {"Scene"}
    assert SCENES.keys() - parents <= DESCRIPTIONS.keys()


def test_prominence_rises_with_area_up_to_one():
    weights = prominence(np.linspace(0, 1, 100))
    assert (np.diff([0, *weights]) > 0).all()
    assert weights[-1] == prominence(1.0) == 1
