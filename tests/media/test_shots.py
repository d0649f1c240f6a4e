import io

import numpy as np
import pytest
from footage import dissolve, flat, scenery, shot, write_video
from PIL import Image

from mddb.perception.shots import finder, samples

BLACK, WHITE = flat((0, 0, 0)), flat((255, 255, 255))


@pytest.fixture
def shots(tmp_path, outline):
    def shots(frames, name="a.mp4", **options):
        return outline(write_video(tmp_path / name, frames, **options))

    return shots


@pytest.fixture(params=["every frame", "skimmed"])
def either_way(request, monkeypatch):
    """Large videos are skimmed. Small ones can be too, at a test's cost."""
    if request.param == "skimmed":
        monkeypatch.setattr(samples, "_SKIM_ABOVE", 0)
        monkeypatch.setattr(samples, "_ROUGH_ABOVE", 0)


def starts(document):
    return [round(each.start * 25) for each in document.segments]


def keyframes(document):
    return [round(each.properties["keyframe"] * 25) for each in document.segments]


def thumbnail(document, number):
    return np.array(Image.open(io.BytesIO(document.assets[number].data)), float)


def lit(frames, gains):
    pairs = zip(frames, gains, strict=True)
    return [np.clip(frame * float(gain), 0, 255).astype(np.uint8) for frame, gain in pairs]


# Without scene detection the encoder predicts across cuts, which then fall on any kind of frame.
BLIND = {"x264-params": "scenecut=0:b-adapt=0"}


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [("a.mp4", "libx264", {}), ("b.mp4", "libx264", BLIND), ("a.avi", "mpeg4", {"bf": "2"})],
)
def test_cuts_are_at_the_exact_frame(shots, either_way, name, codec, options):
    lengths = [30, 17, 22, 9, 25]
    frames = [each for seed, count in enumerate(lengths) for each in shot(seed, count, pan=seed)]
    document = shots(frames, name, codec=codec, options=options)
    assert starts(document) == [0, 30, 47, 69, 78]
    assert [each.end for each in document.segments] == [1.2, 1.88, 2.76, 3.12, 4.12]
    for number, key in enumerate(keyframes(document)):
        assert starts(document)[number] <= key < starts(document)[number] + lengths[number]
        assert np.abs(thumbnail(document, number) - frames[key]).mean() < 10


@pytest.mark.parametrize("length", [11, 25, 41])
def test_a_dissolve_is_split_at_its_middle_and_gives_no_keyframe(shots, either_way, length):
    document = shots(dissolve(shot(1, 30 + length), shot(2, 30 + length), length))
    assert starts(document) == pytest.approx([0, 30 + length // 2], abs=2)
    first, second = keyframes(document)
    assert first < 30 and second >= 30 + length


@pytest.mark.parametrize("logo", [False, True])
def test_a_passage_through_black_is_one_transition(shots, either_way, logo):
    fading = np.minimum(np.arange(1, 41) / 10, 1)
    frames = lit(shot(1, 40), fading[::-1]) + [BLACK.copy()] * 15 + lit(shot(2, 40), fading)
    for frame in frames if logo else ():
        frame[6:16, 135:152] = 240
    document = shots(frames)
    assert starts(document) == pytest.approx([0, 55], abs=1)
    first, second = keyframes(document)
    assert first <= 31 and second >= 63


def test_a_passage_through_white_is_one_transition(shots):
    frames = dissolve(dissolve(shot(1, 45), [WHITE] * 36, 15), shot(2, 45), 15)
    _, start = starts(shots(frames))
    assert 42 <= start <= 54


def test_a_fade_from_black_gives_no_black_shot_or_keyframe(shots, either_way):
    document = shots([BLACK] * 20 + lit(shot(1, 50), np.minimum(np.arange(50) / 25, 1)))
    assert starts(document) == [0]
    assert np.abs(thumbnail(document, 0) - scenery(1)).mean() < 10


def test_a_black_video_still_has_its_shot(shots):
    assert starts(shots([BLACK] * 10)) == [0]


def flashes():
    gains = np.ones(75)
    gains[[20, 21, 40, 55]] = 2.5, 1.6, 3, 2
    return lit(shot(1, 75, pan=0.5), gains)


def title():
    titled = [each.copy() for each in shot(1, 60)]
    for frame in titled:
        frame[35:85, 20:140:2] = 255
    return dissolve(shot(1, 60), titled, 25)


def traffic():
    frames = [(100 + each / 12).astype(np.uint8) for each in shot(1, 100)]
    for at, frame in enumerate(frames):
        frame[max(0, 3 * at - 130) : max(0, 3 * at - 70), 40:80] = 250
    return lit(frames, np.interp(range(100), [30, 60], [1, 0.6]))


@pytest.mark.parametrize(
    "footage",
    [flashes, title, traffic, lambda: shot(1, 100, pan=3), lambda: shot(2, 60, pan=12)],
    ids=["flashes", "title", "traffic", "long pan", "fast pan"],
)
def test_light_and_movement_are_no_transition(shots, either_way, footage):
    assert starts(shots(footage())) == [0]


def test_the_keyframe_is_where_the_camera_rests(shots):
    moving = shot(1, 50, pan=3)
    (key,) = keyframes(shots(moving[:35] + [moving[35]] * 20 + moving[35:]))
    assert 35 <= key <= 55


def test_activity_grows_with_movement(shots):
    document = shots(shot(1, 30) + shot(2, 30, pan=0.3) + shot(3, 30, pan=4))
    still, slow, fast = (each.properties["activity"] for each in document.segments)
    assert still == 0 < slow < fast <= 1


def test_shots_that_return_to_a_look_share_a_scene(shots):
    def place(seed, tint):
        return [(each * np.array(tint)).astype(np.uint8) for each in shot(seed, 12)]

    ann, bob, street = place(1, (1, 0.5, 0.3)), place(2, (0.3, 0.4, 1)), place(3, (0.4, 1, 0.4))
    document = shots(ann + bob + ann + bob + street)
    assert [each.scene for each in document.segments] == ["scene1"] * 4 + ["scene2"]


def test_with_a_variable_rate_every_shot_has_its_time_and_keyframe(shots):
    times = [3 + at / 25 for at in range(20)] + [4.5, 6.0] + [7 + at / 50 for at in range(20)]
    document = shots(shot(1, 20) + shot(2, 2) + shot(3, 20), "a.mkv", times=times)
    assert [each.start for each in document.segments] == [0, 1.5, 4]
    for number in range(3):
        assert np.abs(thumbnail(document, number) - scenery(number + 1)).mean() < 10


def test_the_windows_of_a_long_video_leave_no_mark(shots, monkeypatch):
    lengths = np.random.default_rng(0).integers(8, 40, 14).tolist()
    frames = [each for seed, count in enumerate(lengths) for each in shot(seed, count)]
    monkeypatch.setattr(finder, "_WINDOW", 80)
    assert starts(shots(frames)) == [0, *np.cumsum(lengths[:-1])]


def test_the_number_of_cores_changes_nothing(tmp_path, outline, either_way, monkeypatch):
    frames = [each for seed in range(8) for each in shot(seed, 23, pan=1)]
    options = {"x264-params": "keyint=20:open-gop=1:scenecut=0"}
    path = write_video(tmp_path / "a.mp4", frames, options=options)
    monkeypatch.setattr(samples, "_STRETCH", 20)
    documents = []
    for cores in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        documents.append(outline(path))
    assert starts(documents[0]) == list(range(0, 184, 23))
    assert documents[0].segments == documents[1].segments
