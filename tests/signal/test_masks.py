import numpy as np
import pytest
from footage import flat, scenery
from paintings import NAVY, RED, WHITE, ellipse, lawn, put

from mddb.perception.signal.appearance import look
from mddb.perception.signal.color import light_of
from mddb.perception.signal.masks import Scene


def colours(picture, box, others=()):
    crop, mask = Scene(picture, [box, *others]).cut_out(box)
    return look(crop, mask, light_of(picture), person=False).colors()


def test_the_background_in_a_box_is_left_out():
    picture = lawn()
    box = put(picture, flat(RED, (200, 120)), 100, 100, oval=True)
    _, mask = Scene(picture, [box]).cut_out(box)
    truth = ellipse(200, 120)
    assert (mask & truth).sum() / (mask | truth).sum() > 0.93


def test_background_between_limbs_is_left_out():
    picture = lawn()
    box = put(picture, flat(NAVY, (120, 240)), 100, 60)
    picture[170:300, 135:185] = lawn()[170:300, 135:185]
    assert colours(picture, box)["blue"] >= 90


def test_the_papers_flag_keeps_all_its_colours():
    flag = flat(WHITE, (200, 120))
    flag[:, :80], flag[:, 170:] = RED, NAVY
    picture = lawn()
    found = colours(picture, put(picture, flag, 100, 100))
    assert found == pytest.approx({"white": 45, "red": 40, "blue": 15}, abs=3)


def test_an_object_in_front_is_left_out():
    picture = lawn()
    bus = put(picture, flat((240, 200, 20), (300, 160)), 60, 60)
    person = put(picture, flat(NAVY, (90, 190)), 160, 80)
    assert colours(picture, bus)["blue"] > 15
    assert colours(picture, bus, [person])["yellow"] >= 96
    assert colours(picture, person, [bus])["blue"] >= 96


def test_a_smaller_object_further_back_hides_nothing():
    picture = lawn()
    far = put(picture, flat(NAVY, (120, 100)), 40, 40)
    near = put(picture, flat(RED, (200, 200)), 110, 80)
    with_far, alone = (Scene(picture, boxes).cut_out(near)[1] for boxes in ([far], []))
    assert np.array_equal(with_far, alone)


def test_two_boxes_on_one_thing_both_keep_it():
    picture = lawn()
    car = put(picture, flat(RED, (200, 120)), 100, 100)
    truck = (car[0] - 0.01, car[1], car[2] + 0.01, car[3])
    assert Scene(picture, [car, truck]).cut_out(truck)[1].mean() > 0.9


def test_any_box_in_any_picture_can_be_measured():
    random = np.random.default_rng(0)
    for seed in range(60):
        width, height = random.choice([1, 2, 3, 17, 64, 300, 1333], 2)
        picture = flat(RED, (width, height))
        if seed % 3:
            picture[:] = np.resize(scenery(seed), picture.shape)
        corners = np.sort(random.choice([0, 1, *random.random(4)], (4, 2, 2)), axis=1)
        boxes = [tuple(each.ravel().tolist()) for each in corners]
        scene = Scene(picture, boxes)
        for box in boxes:
            crop, mask = scene.cut_out(box)
            assert mask.shape == crop.shape[:2]
            found = look(crop, mask, light_of(picture), person=True)
            assert sum(found.colors().values()) == 100
            assert np.isfinite(found.textured).all()
