from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import paintings
import pytest
from footage import flat, write_video
from paintings import NAVY, RED, lawn, put

from mddb.ingest.objects import ObjectsStep
from mddb.ingest.signal import SignalStep
from mddb.ingest.source import FileSource
from mddb.ingest.structure import StructureStep
from mddb.model.document import Document, Object, Segment, Unit
from mddb.model.presence import Piece
from mddb.model.steps import Detection
from mddb.model.validation import normalised, validate
from mddb.perception.signal.looks import times_to_look
from mddb.samples import photos


class Fixed:
    version = "1"

    def __init__(self, *found):
        self.found = [Detection(*each) for each in found]

    def detect(self, picture):
        return self.found


class Drawn:
    """A source whose picture is a function of time, and which records what it is asked."""

    path = Path("drawn")

    def __init__(self, draw):
        self.draw, self.passes = draw, []

    def pictures(self, times, longest=1333):
        self.passes.append(list(times))
        return map(self.draw, self.passes[-1])


def analysed(path, detector):
    source, document = FileSource(path), Document(str(path))
    for step in StructureStep(), ObjectsStep(detector, floor=0.8), SignalStep():
        assert step.accepts(document)
        document = normalised(step.run(source, document))
    validate(document)
    return {each.id: each for unit in document.units for each in unit.objects}


def shot(*regions, end=20.0):
    unit = Unit("s1/regions", "structural", "s1", regions)
    return Document("v", "video", segments=(Segment("s1", "shot", 0, end),), units=(unit,))


def test_an_astronaut_wears_orange_and_has_skin():
    suit, face = (0.04, 0.03, 0.72, 1.0), (0.34, 0.14, 0.54, 0.36)
    found = analysed(photos()["astronaut"], Fixed(("Person", 0.99, suit), ("Face", 0.9, face)))
    assert found["r1"].colors["orange"] >= 15
    assert found["r2"].colors["skin"] > 50
    assert found["o1"].colors is None


def test_a_cat_is_brown_and_has_no_skin():
    colours = analysed(photos()["cat"], Fixed(("Cat", 0.99, (0, 0, 0.9, 1))))["r1"].colors
    assert next(iter(colours)) == "brown"
    assert "skin" not in colours


def test_a_flag_in_a_video_file(tmp_path):
    picture = lawn()
    box = put(picture, paintings.flag(190), 100, 100)
    path = write_video(tmp_path / "flag.mp4", [picture] * 10, fps=5)
    region = analysed(path, Fixed(("Flag", 0.9, box)))["r1"]
    assert {word for word, share in region.colors.items() if share >= 15} == {
        "red",
        "white",
        "blue",
    }
    assert region.textures == ("lined",)
    assert 0.5 <= region.properties["texture_probabilities"]["lined"] <= 1


def test_a_doubtful_object_is_measured_and_hides_nothing(tmp_path):
    picture = lawn()
    car = put(picture, flat(RED, (300, 160)), 60, 60)
    door = put(picture, flat(NAVY, (100, 120)), 160, 80)
    path = write_video(tmp_path / "car.mp4", [picture] * 5, fps=5)
    found = analysed(path, Fixed(("Car", 0.9, car), ("Suitcase", 0.5, door)))
    assert found["o2"].colors["blue"] > 90
    assert found["r1"].colors["blue"] >= 15


def test_tracks_are_measured_where_they_are_in_one_ascending_pass():
    def draw(time):
        picture = lawn()
        put(picture, flat(RED, (60, 60)), 10 + int(time * 20), 40)
        if 5 <= time < 8:
            put(picture, flat(NAVY, (24, 18)), 48, 252)
        return picture * (time > 0.1)  # The shot fades in.

    rows = tuple(
        (time, (10 + time * 20) / 480, 40 / 360, (70 + time * 20) / 480, 100 / 360)
        for time in np.arange(0, 20, 0.5).tolist()
    )
    small = Object("b", "Region", track=((5, 0.1, 0.7, 0.15, 0.75),), start=5, end=8)
    source = Drawn(draw)
    done = SignalStep().run(source, shot(Object("a", "Region", track=rows, start=0, end=20), small))
    ball, speck = done.units[0].objects
    assert ball.colors["red"] >= 90
    assert speck.colors["blue"] >= 90
    assert (speck.textures, speck.properties) == (None, None)
    (times,) = source.passes
    assert times == sorted(set(times))
    assert len(times) <= 5


def test_running_again_replaces_the_old_facets_alone():
    properties = {"mine": 1, "texture_probabilities": {"lined": 0.9}}
    old = Object("r", "Region", box=(0, 0, 0.02, 0.02), textures=("lined",), properties=properties)
    (new,) = SignalStep().run(Drawn(lambda _: lawn()), shot(old)).units[0].objects
    assert (new.colors, new.textures, new.properties) == ({"green": 100}, None, {"mine": 1})


def test_nothing_is_decoded_where_there_is_no_box():
    source, document = Drawn(None), shot(Object("r", "Region"))
    assert SignalStep().run(source, document) == document
    assert source.passes == []
    assert not SignalStep().accepts(Document("a", "audio"))


def test_threads_share_a_step_and_agree():
    picture = lawn()
    document = shot(Object("r", "Region", box=put(picture, paintings.dots(200), 50, 50, True)))
    step = SignalStep()
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: step.run(Drawn(lambda _: picture), document), range(8)))
    assert found == [found[0]] * 8
    assert found[0].units[0].objects[0].textures == ("spotted",)


def test_objects_at_rest_share_their_pictures():
    found = times_to_look([[Piece(0, 2, (0.1, 0.1, 0.2 + at / 100, 0.5))] for at in range(30)])
    assert {time for each in found for time, _ in each} == {1}


@pytest.mark.parametrize("seed", range(20))
def test_every_track_is_seen_once_to_thrice_while_its_box_holds(seed):
    random, tracks = np.random.default_rng(seed), []
    for _ in range(12):
        steps = random.choice([1e-9, 0.04, 0.5, 0.5, 4, 30], random.integers(1, 9))
        times = (random.uniform(0, 9) + np.cumsum([0, *steps])).tolist()
        boxes = np.sort(random.random((len(steps), 4))).tolist()
        tracks.append(list(map(Piece, times, times[1:], boxes)))
    for pieces, chosen in zip(tracks, times_to_look(tracks), strict=True):
        assert 1 <= len(chosen) <= 3
        assert all(piece in pieces and piece.start <= time < piece.end for time, piece in chosen)
