from fractions import Fraction

import numpy as np
import pytest
from footage import flat

from mddb.model.facets import COLORS
from mddb.perception.signal.color import Light, color_shares, light_of, oklab, percentages


def words(crop, light=None, skin=False):
    return percentages(color_shares(crop, np.ones(crop.shape[:2], bool), light or Light(), skin))


NAMED = {
    "red": [(255, 0, 0), (200, 30, 40), (128, 0, 0), (90, 20, 28), (220, 20, 60), (230, 70, 60)],
    "white": [(255, 255, 255), (215, 215, 210), (195, 205, 220), (245, 235, 215)],
    "blue": [(0, 0, 255), (20, 30, 80), (70, 90, 125), (135, 206, 235), (30, 110, 170)],
    "grey": [(128, 128, 128), (80, 82, 88), (160, 160, 165), (120, 112, 104)],
    "cyan": [(0, 255, 255), (64, 224, 208), (0, 170, 175)],
    "green": [(0, 255, 0), (0, 128, 0), (30, 70, 40), (107, 142, 35), (150, 220, 150)],
    "yellow": [(255, 255, 0), (255, 216, 0), (235, 175, 25), (170, 135, 15), (250, 240, 150)],
    "purple": [(128, 0, 128), (138, 43, 226), (80, 40, 100), (180, 150, 220)],
    "black": [(0, 0, 0), (35, 35, 35), (28, 33, 46), (40, 32, 28)],
    "orange": [(255, 165, 0), (255, 128, 0), (235, 100, 25), (215, 130, 60)],
    "brown": [(139, 69, 19), (90, 60, 40), (160, 120, 80), (210, 180, 140)],
    "pink": [(255, 192, 203), (255, 105, 180), (255, 20, 147), (225, 150, 170)],
}


@pytest.mark.parametrize("word", NAMED)
def test_colours_have_their_everyday_names(word):
    assert {each: words(flat(each, (4, 4))) for each in NAMED[word]} == {
        each: {word: 100} for each in NAMED[word]
    }


@pytest.mark.parametrize("tone", [(250, 215, 190), (224, 172, 140), (165, 110, 80), (105, 68, 48)])
def test_only_people_have_skin(tone):
    assert words(flat(tone), skin=True) == {"skin": 100}
    assert set(words(flat(tone))) <= {"brown", "white"}


@pytest.mark.parametrize("word", ["red", "blue", "green", "yellow", "white"])
def test_a_colour_keeps_its_name_in_shade(word):
    shaded = flat(NAMED[word][0 if word == "white" else 1]) * np.linspace(0.6, 1, 160)[:, None]
    assert words(shaded.astype(np.uint8)) == {word: 100}


def test_a_white_thing_under_a_warm_lamp_is_white():
    room = (np.linspace(0.15, 1, 160)[:, None] * flat((222, 200, 160))).astype(np.uint8)
    thing = flat((212, 190, 150))
    assert words(thing) == {"brown": 100}
    assert words(thing, light_of(room)) == {"white": 100}


def test_a_picture_of_one_colour_is_not_taken_for_tinted_light():
    assert light_of(flat((210, 180, 140))) == Light()


def test_fine_stripes_of_a_large_object_are_counted_fairly():
    crop = flat((255, 0, 0), (1024, 512))
    crop[:, ::2] = 0, 0, 255
    assert words(crop) == pytest.approx({"red": 50, "blue": 50}, abs=2)


def test_oklab_has_its_published_values():
    found = oklab(np.array([[255, 255, 255], [255, 0, 0]], np.uint8))
    assert found == pytest.approx(np.array([[1, 0, 0], [0.628, 0.225, 0.126]]), abs=1e-3)


def test_percentages_go_by_largest_remainder():
    random = np.random.default_rng(0)
    for _ in range(300):
        counts = random.integers(1, 500, len(COLORS)) * (random.random(len(COLORS)) < 0.6)
        exact = [Fraction(100 * int(each), int(counts.sum())) for each in counts]
        found = percentages(counts.astype(np.float32))
        assert sum(found.values()) == 100
        assert all(type(each) is int and each > 0 for each in found.values())
        raised = [found.get(word, 0) - int(each) for word, each in zip(COLORS, exact, strict=True)]
        assert set(raised) <= {0, 1}
        up, down = ([x % 1 for x, r in zip(exact, raised, strict=True) if r == k] for k in (1, 0))
        assert min(up, default=1) >= max(down)
