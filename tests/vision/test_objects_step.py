"""Sampling, tracking and layers, with a detector of coloured squares whose truth is known."""

import subprocess
import sys

import numpy as np
import pytest
from footage import BLUE, GREEN, RED, flat, write_video
from PIL import Image

from mddb.errors import ModelError
from mddb.ingest.objects import ObjectsStep
from mddb.model.document import Segment
from mddb.model.steps import Detection

GREY = (128, 128, 128)
FPS = 10
BOX = (0.2, 0.2, 0.6, 0.6)


class Squares:
    version = "squares-1"

    def __init__(self):
        self.calls = 0

    def detect(self, picture):
        self.calls += 1
        height, width = picture.shape[:2]
        found = []
        for kind, colour in ("Car", RED), ("Car", BLUE), ("Dog", GREEN):
            ys, xs = np.nonzero(np.abs(picture.astype(int) - colour).max(axis=2) < 40)
            if len(xs) > 30:
                corners = np.array([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1])
                found.append(Detection(kind, 0.99, tuple(corners / ((width, height) * 2))))
        return found


class Fixed:
    version = "fixed"

    def __init__(self, *found):
        self.found = found

    def detect(self, picture):
        return self.found


def film(path, seconds, *squares):
    """Each square is a colour, a start, an end and its left side at any time."""

    def frames():
        for number in range(seconds * FPS):
            time, frame = number / FPS, flat(GREY)
            for row, (colour, start, end, left) in enumerate(squares):
                if start <= time < end:
                    frame[10 + 35 * (row % 3) :, round(left(time)) :][:24, :24] = colour
            yield frame

    return write_video(path / "film.mp4", frames(), FPS)


def shot(start, end, name="s1"):
    return Segment(name, "shot", start, end, properties={"keyframe": (start + end) / 2})


def unit(document, name):
    return next((each.objects for each in document.units if each.id == name), ())


@pytest.fixture
def photo(tmp_path):
    Image.fromarray(flat(GREY)).save(tmp_path / "grey.png")
    return tmp_path / "grey.png"


@pytest.mark.parametrize("seed", range(6))
def test_entrances_and_exits_are_found_at_their_times(analyse, tmp_path, seed):
    times = np.random.default_rng(seed).uniform(0, 2, 4) + np.array([2, 7, 11, 16])
    squares = (RED, *times[:2], lambda t: 12 * t), (GREEN, *times[2:], lambda t: 60)
    document = analyse(ObjectsStep(Squares()), film(tmp_path, 20, *squares), shot(0, 20))
    car, dog = unit(document, "s1/objects")
    assert (car.type, dog.type) == ("Car", "Dog")
    assert [car.start, car.end, dog.start, dog.end] == pytest.approx(times, abs=0.3)
    moving, still = unit(document, "s1/regions")
    assert (moving.start, moving.end, moving.track[0][0]) == (car.start, car.end, car.start)
    assert len(still.track) == 1
    for time, left, *_ in moving.track:
        assert left * 160 == pytest.approx(12 * time, abs=4)


def test_frames_in_which_nothing_changed_are_not_analysed(analyse, tmp_path):
    detector = Squares()
    path = film(tmp_path, 30, (RED, 0, 30, lambda t: 50))
    (car,) = unit(analyse(ObjectsStep(detector), path, shot(0, 30)), "s1/objects")
    assert (car.start, car.end, detector.calls) == (0, 30, 1)


def test_busy_footage_costs_a_bounded_number_of_looks(analyse, tmp_path):
    detector = Squares()
    path = film(
        tmp_path,
        20,
        (RED, 0, 20, lambda t: 130 * (int(t / 5) % 2) + 2 * (t % 2)),
        *((GREEN, at, at + 1.5, lambda t: 60) for at in (2, 8)),
        (BLUE, 12, 17, lambda t: 9 * t - 99),
    )
    document = analyse(ObjectsStep(detector), path, shot(0, 20))
    assert len(unit(document, "s1/objects")) > 4
    assert detector.calls <= 20 * 1.4


def test_tracks_stop_at_cuts_and_the_shortest_shot_is_seen(analyse, tmp_path):
    path = film(tmp_path, 4, (RED, 0, 4, lambda t: 50))
    shots = shot(0, 1.9), shot(1.9, 2, "s2"), shot(2, 4, "s3")
    document = analyse(ObjectsStep(Squares()), path, *shots)
    for each in shots:
        (car,) = unit(document, f"{each.id}/objects")
        assert (car.start, car.end) == (each.start, each.end)


def test_a_red_car_that_leaves_is_not_the_blue_one_that_comes(analyse, tmp_path):
    path = film(tmp_path, 6, (RED, 0, 3, lambda t: 50), (BLUE, 3, 6, lambda t: 50))
    red, blue = unit(analyse(ObjectsStep(Squares()), path, shot(0, 6)), "s1/objects")
    assert red.end == blue.start == pytest.approx(3, abs=0.3)


def test_a_photo_fills_the_layers_and_keeps_doubtful_objects_apart(analyse, photo):
    found = Detection("Cat", 0.4, BOX), Detection("Cup", 0.95, (-0.1, 0.5, 0.3, 1.2))
    document = analyse(ObjectsStep(Fixed(*found), floor=0.9), photo)
    (region,), (cup,), (cat,) = (
        unit(document, f"photo/{name}") for name in ("regions", "objects", "doubtful")
    )
    assert (region.type, region.box) == ("Region", (0, 0.5, 0.3, 1))
    assert (cup.type, cup.confidence, cup.box) == ("Cup", 0.95, None)
    assert (cat.type, cat.box, cat.doubtful) == ("Cat", BOX, True)
    links = {(x.source.unit, x.target.unit, *x.target.objects) for x in document.mappings}
    assert links == {
        ("file", "photo", "photo"),
        ("file", "photo/regions", region.id),
        ("photo/regions", "photo/objects", cup.id),
    }


def test_a_users_detector_is_trusted_and_versioned(analyse, photo):
    step = ObjectsStep(Fixed(Detection("Logo", 0.3, BOX), Detection("Dot", 1, (1, 0, 1.1, 1))))
    assert [each.type for each in unit(analyse(step, photo), "photo/objects")] == ["Logo"]
    others = ObjectsStep(), ObjectsStep(floor=0.5), ObjectsStep(Squares())
    assert len({each.version for each in (step, *others)}) == 4


@pytest.mark.parametrize(
    ("guesses", "sure"),
    [
        ({"Car": 0.99, "Bus": 0.95}, ["Car"]),
        ({"Animal": 0.99, "Horse": 0.6}, ["Animal"]),
        ({"Vehicle": 0.99, "Car": 0.92}, ["Car"]),
        ({"Animal": 0.99, "Dog": 0.95}, ["Dog"]),
        ({"Person": 0.99, "Bed": 0.95}, ["Person", "Bed"]),
    ],
)
def test_an_animal_or_a_vehicle_counts_once(analyse, photo, guesses, sure):
    detector = Fixed(*(Detection(kind, chance, BOX) for kind, chance in guesses.items()))
    document = analyse(ObjectsStep(detector, floor=0.9), photo)
    assert [each.type for each in unit(document, "photo/objects")] == sure


def test_an_animal_in_video_must_be_surer(analyse, tmp_path):
    detector = Fixed(Detection("Dog", 0.95, BOX), Detection("Cup", 0.95, (0.7, 0.7, 1, 1)))
    document = analyse(ObjectsStep(detector, floor=0.9), film(tmp_path, 2), shot(0, 2))
    assert [unit(document, f"s1/{x}")[0].type for x in ("objects", "doubtful")] == ["Cup", "Dog"]


@pytest.mark.parametrize(
    ("confidence", "box"), [(0.9, (10, 20, 80, 90)), (90, BOX), (0.9, (0, 0, float("nan"), 1))]
)
def test_a_detector_that_breaks_the_protocol_is_named(analyse, photo, confidence, box):
    with pytest.raises(ModelError, match=r"detector fixed .* fractions"):
        analyse(ObjectsStep(Fixed(Detection("Cat", confidence, box))), photo)


def test_making_the_steps_loads_nothing_heavy():
    script = (
        "import sys; from mddb.ingest import embed, objects\n"
        "objects.ObjectsStep().version, embed.EmbedStep().version\n"
        "print(*{'numpy', 'cv2', 'onnxruntime', 'PIL'}.intersection(sys.modules), end='')"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == ""
