import subprocess
import sys

import numpy as np
import paintings
import pytest
from footage import flat

from mddb.perception.signal import gabor
from mddb.perception.signal.appearance import look
from mddb.perception.signal.color import Light
from mddb.perception.signal.masks import Scene
from mddb.perception.signal.texture import kernel


def words(crop, mask=None):
    mask = np.ones(crop.shape[:2], bool) if mask is None else mask
    found = look(crop, mask, Light(), person=False).textures()
    return None if found is None else list(found)


@pytest.mark.parametrize("oval", [False, True])
@pytest.mark.parametrize("width", [80, 150, 400])
@pytest.mark.parametrize(
    ("thing", "word"),
    [
        (paintings.flag, "lined"),
        (paintings.hide, "lined"),
        (paintings.dots, "spotted"),
        (paintings.fence, "netlike"),
        (paintings.wall, "uniform"),
    ],
)
def test_an_object_has_its_own_texture(thing, word, width, oval):
    picture = paintings.lawn(640, 560)
    box = paintings.put(picture, thing(width), 90, 70, oval)
    assert words(*Scene(picture, [box]).cut_out(box)) == [word]


def test_what_lies_outside_the_mask_does_not_count():
    crop, mask = paintings.hide(150), paintings.ellipse(150, 100)
    crop[mask] = paintings.RED
    assert words(crop, mask) == ["uniform"]


def test_stripes_of_one_lightness_are_seen():
    crop = flat((220, 70, 70))
    crop[:, np.arange(160) % 20 < 10] = 40, 143, 60
    assert words(crop) == ["lined"]


def test_an_object_of_two_plain_parts_has_no_word():
    crop = flat(paintings.NAVY)
    crop[20:70, 30:110] = paintings.WHITE
    assert words(crop) == []


@pytest.mark.parametrize("size", [(25, 25), (300, 10), (1, 1)])
def test_a_small_object_is_not_judged(size):
    assert words(flat(paintings.RED, size)) is None


@pytest.mark.parametrize(("frequency", "orientation"), [(0, 0), (2, 3), (4, 5), (5, 1)])
def test_a_wave_excites_its_own_filter_most(frequency, orientation):
    y, x = np.mgrid[: gabor.SIDE, : gabor.SIDE]
    angle = gabor.ORIENTATIONS[orientation]
    along = x * np.cos(angle) + y * np.sin(angle)
    wave = np.sin(2 * np.pi * gabor.FREQUENCIES[frequency] * along).astype(np.float32)
    energies = np.abs(gabor._responses(wave)).mean((1, 2))
    assert energies.shape == (49,)
    assert divmod(energies.argmax(), 7) == (frequency, orientation)


def test_folded_responses_are_samples_of_the_full_ones():
    picture = np.random.default_rng(0).normal(size=(gabor.SIDE, gabor.SIDE)).astype(np.float32)
    a, b, c, d = gabor._bank()
    full = np.fft.ifft2(np.fft.fft2(picture) * np.block([[a, b], [c, d]]))
    assert np.allclose(gabor._responses(picture), full[:, ::2, ::2], atol=1e-4)


def test_the_kernel_is_gaussian():
    these, those = np.random.default_rng(0).normal(0, 0.3, (2, 6, 9)).astype(np.float32)
    slow = [[np.exp(-((a - b) ** 2).sum()) for b in those] for a in these]
    assert np.allclose(kernel(these, those), slow, atol=1e-5)


def test_the_step_loads_nothing_heavy_until_it_runs_and_never_scikit_learn():
    script = """
import sys
from mddb.ingest.signal import SignalStep
SignalStep()
assert not {"numpy", "cv2", "scipy"} & set(sys.modules)
from mddb.perception.signal.appearance import Light, look, np
assert look(np.zeros((64, 64, 3), np.uint8), np.ones((64, 64), bool), Light(), False).textures()
assert "sklearn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
