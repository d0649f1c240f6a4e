import itertools

import numpy as np
import pytest

from mddb.model.document import Segment
from mddb.model.steps import Detection
from mddb.perception.boxes import overlap
from mddb.perception.objects.tracking import link, sightings
from mddb.perception.sampling import on_change, sample_times

PICTURE = np.zeros((40, 40, 3), np.uint8)
BOX = (0.2, 0.2, 0.6, 0.6)


def tracks(*samples):
    """The tracks through samples taken each second."""
    seen = {at + 0.5: sightings(PICTURE, found) for at, found in enumerate(samples)}
    return link(seen, 0, len(samples))


def one(kind, confidence=0.99):
    return [Detection(kind, confidence, BOX)]


@pytest.mark.parametrize(("hidden", "spans"), [(3, [(0, 5)]), (4, [(0, 1), (5, 6)])])
def test_a_brief_occlusion_does_not_break_a_track(hidden, spans):
    found = tracks(one("Cup"), *[[]] * hidden, one("Cup"))
    assert [(each.start, each.end) for each in found] == spans


@pytest.mark.parametrize(
    ("kinds", "verdict"), [("Dog Dog Cat Dog", "Dog"), ("Horse Cow Sheep Dog", "Animal")]
)
def test_a_wavering_label_makes_one_object(kinds, verdict):
    (track,) = tracks(*map(one, kinds.split()))
    assert track.verdict(0.9, 4) == (verdict, pytest.approx(0.99))


def test_one_sure_sighting_in_a_long_shot_is_not_enough():
    (lucky,) = tracks(*[one("Cat", 0.6)] * 9, one("Cat", 0.99))
    (glimpse,) = tracks([], one("Cat", 0.93), [], [])
    (only,) = tracks(one("Cat", 0.93))
    assert lucky.verdict(0.9, 10)[1] < 0.9
    assert glimpse.verdict(0.9, 4)[1] < 0.9
    assert only.verdict(0.9, 1) == ("Cat", 0.93)


@pytest.mark.parametrize("seed", range(20))
def test_walkers_in_their_own_lanes_keep_their_identities(seed):
    random = np.random.default_rng(seed)
    lanes = [(0.35 * lane, random.uniform(-0.04, 0.04)) for lane in range(3)]
    samples = [
        [
            Detection("Person", 0.99, (0.4 + speed * at, top, 0.5 + speed * at, top + 0.3))
            for top, speed in random.permutation(lanes)
        ]
        for at in range(10)
    ]
    found = tracks(*samples)
    assert [(len(each.seen), len({row[2] for row in each.rows()})) for each in found] == [
        (10, 1)
    ] * 3


@pytest.mark.parametrize("seed", range(20))
def test_each_detection_joins_one_track_with_rising_rows(seed):
    random = np.random.default_rng(seed)

    def anything():
        corner = random.uniform(0, 0.6, 2)
        box = (*corner, *(corner + random.uniform(0.01, 0.4, 2)))
        return Detection(random.choice(["Car", "Bus", "Cup"]), random.uniform(0.5, 1), box)

    samples = [[anything() for _ in range(random.integers(5))] for _ in range(12)]
    found = tracks(*samples)
    assert sorted(x for each in found for x in each.seen) == sorted(
        (at + 0.5, each) for at, sample in enumerate(samples) for each in sample
    )
    for each in found:
        times = [row[0] for row in each.rows()]
        assert times[0] == each.start
        assert all(a < b for a, b in itertools.pairwise([*times, each.end]))


def test_overlap_agrees_with_counting_cells():
    random = np.random.default_rng(0)
    for _ in range(200):
        masks, boxes = np.zeros((2, 20, 20), bool), []
        for mask in masks:
            (x0, x1), (y0, y1) = (sorted(random.choice(21, 2, replace=False)) for _ in "xy")
            mask[y0:y1, x0:x1] = True
            boxes.append((x0 / 20, y0 / 20, x1 / 20, y1 / 20))
        assert overlap(*boxes) == pytest.approx(masks.all(axis=0).sum() / masks.any(axis=0).sum())


def test_samples_rise_within_the_shot_and_include_its_keyframe():
    random = np.random.default_rng(0)
    for _ in range(200):
        start, keyframe, end = sorted(random.uniform(0, 12, 3))
        times = sample_times(Segment("s", "shot", start, end, properties={"keyframe": keyframe}), 1)
        assert keyframe in times
        assert all(0 < b - a <= 2 for a, b in itertools.pairwise([start, *times, end]))


def test_a_slow_drift_counts_as_a_change():
    pictures = (PICTURE + 5 * step for step in range(7))
    assert list(on_change(np.max, pictures)) == [0, 0, 0, 15, 15, 15, 30]
