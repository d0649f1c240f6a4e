import random
import re
import weakref
from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest
from footage import (
    BLUE,
    GREEN,
    RED,
    YELLOW,
    corner_colours,
    corners,
    flat,
    number_in,
    numbered,
    remux,
    shot,
    write_video,
)
from PIL import Image

from mddb.errors import MediaError
from mddb.ingest.source import FileSource
from mddb.perception.media.video import Decoder

X265 = {"x265-params": "log-level=none:keyint=24:pools=none", "preset": "ultrafast"}


def picture(path, time=0.0, longest=1333):
    return next(FileSource(path).pictures([time], longest))


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {"g": "30"}),
        ("open.mkv", "libx264", {"x264-params": "keyint=24:open-gop=1:b-adapt=0:scenecut=0"}),
        ("live.mkv", "libx264", {"x264-params": "keyint=30:intra-refresh=1:scenecut=0"}),
        ("a.ts", "libx264", {"g": "30"}),
        ("a.avi", "libx264", {"g": "30"}),
        ("a.h264", "libx264", {"g": "30"}),
        ("a.flv", "libx264", {"g": "30"}),
        ("b.mp4", "libx265", X265),
        ("b.avi", "mpeg4", {"bf": "2"}),
        ("a.mpg", "mpeg2video", {"bf": "2", "qmax": "2"}),
        ("b.mkv", "libsvtav1", {"preset": "10", "g": "48", "crf": "30"}),
        ("a.webm", "libvpx", {"g": "40", "deadline": "realtime"}),
        ("a.wmv", "wmv2", {}),
    ],
)
def test_any_time_gives_the_frame_then_on_show(tmp_path, name, codec, options):
    noise = np.random.default_rng(0).integers(0, 255, (700, 16, 80, 3), np.uint8)
    frames = (np.vstack([noise[number], numbered(number, (80, 48))]) for number in range(700))
    source = FileSource(write_video(tmp_path / name, frames, codec=codec, options=options))
    chance = random.Random(name)
    for count in 2, 5, 60:
        numbers = [0, *sorted(chance.choices(range(700), k=count)), 699][count % 2 :]
        times = [(number + chance.choice([0, 0.5])) / 25 for number in numbers]
        assert [number_in(each) for each in source.pictures(times)] == numbers
    backwards = [650, 20, 19, 400]
    assert [number_in(each) for each in source.pictures(n / 25 for n in backwards)] == backwards
    assert number_in(next(source.pictures([1000]))) == 699

    video = source.reader.video
    stretches = video.timeline.stretches(200)
    assert len(stretches) > 1
    found = []
    for stretch in stretches:
        with closing(Decoder(video, threads=1)) as decoder:
            found += [
                (n, number_in(video.display.picture(x, 80))) for n, x in decoder.frames(stretch)
            ]
    assert found == [(number, number) for number in range(700)]


def test_a_decoder_and_its_frames_are_freed_without_waiting_for_the_collector(tmp_path):
    path = write_video(tmp_path / "a.mp4", (numbered(number, (80, 48)) for number in range(20)))
    with closing(Decoder(FileSource(path).reader.video)) as decoder:
        decoder.frame(3)
    remains = weakref.ref(decoder)
    del decoder
    assert remains() is None


@pytest.mark.parametrize("time", [0, 0.8])
def test_what_the_first_keyframe_says_of_the_encoder_holds_after_a_seek(tmp_path, time):
    # The decoder reads full-resolution colour otherwise if x264 was older than 151. No such encoder
    # is at hand, so the sign that it heeds the version is that a false one spoils the picture.
    path = write_video(tmp_path / "a.mp4", shot(1, 30), options={"g": "20"}, pixel_format="yuv444p")
    true = picture(path, time).astype(int)
    path.write_bytes(re.sub(rb"x264 - core \d+", b"x264 - core 142", path.read_bytes()))
    assert np.abs(picture(path, time) - true).mean() > 5


@pytest.mark.parametrize("name", ["late.mp4", "late.ts", "late.mkv"])
def test_times_come_from_timestamps_and_count_from_the_first_frame(tmp_path, outline, name):
    times = [7 + each for each in (0, 0.04, 0.08, 1.0, 1.04, 2.5, 2.54, 2.58)]
    path = write_video(tmp_path / name, map(numbered, range(8)), times=times)
    shown = FileSource(path).pictures([0, 0.04, 0.9, 1.0, 2.49, 2.5])
    assert [number_in(each) for each in shown] == [0, 1, 2, 3, 4, 5]
    assert outline(path).properties["duration"] == pytest.approx(2.62, abs=0.05)


def test_joined_broadcast_recordings_play_one_after_the_other(tmp_path, outline):
    parts = [
        write_video(tmp_path / f"{at}.ts", map(numbered, range(at, at + 50))) for at in (0, 50)
    ]
    path = tmp_path / "joined.ts"
    path.write_bytes(b"".join(each.read_bytes() for each in parts))
    assert outline(path).properties["duration"] == pytest.approx(4)
    assert number_in(picture(path, 3.0)) == 75


def test_a_recording_that_begins_between_keyframes_starts_at_the_first(tmp_path):
    options = {"x264-params": "keyint=25:scenecut=0"}
    path = write_video(tmp_path / "a.ts", map(numbered, range(75)), options=options)
    path.write_bytes(path.read_bytes()[188 * 20 :])
    assert [number_in(each) for each in FileSource(path).pictures([0, 1.2])] == [25, 55]


def test_a_header_need_not_give_the_duration(tmp_path, outline):
    path = write_video(tmp_path / "a.mkv", [corners()] * 50, container_options={"live": "1"})
    with av.open(str(path)) as container:
        assert container.duration is None
    assert outline(path).properties["duration"] == pytest.approx(2)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_rotation_flag_is_obeyed(tmp_path, outline, turns, mirrored):
    path = write_video(tmp_path / "a.mp4", [corners()] * 3, rotation=90 * turns, mirrored=mirrored)
    expected = np.rot90(corners(), turns)[:, :: -1 if mirrored else 1]
    assert picture(path).shape == expected.shape
    assert corner_colours(picture(path)) == pytest.approx(corner_colours(expected), abs=8)
    properties = outline(path).properties
    assert (properties["height"], properties["width"]) == expected.shape[:2]


def test_pixels_are_made_square_before_turning_and_shrinking(tmp_path):
    path = write_video(tmp_path / "a.mp4", [corners()] * 3, pixel_aspect=Fraction(3, 2))
    assert picture(path).shape == (120, 240, 3)
    path = write_video(tmp_path / "b.mp4", [corners()] * 3, pixel_aspect=2, rotation=90)
    assert picture(path, longest=160).shape == (160, 60, 3)


def test_interlaced_movement_shows_no_teeth(tmp_path):
    woven = flat((30, 30, 30))
    woven[::2, 20:80] = woven[1::2, 50:110] = 220
    options = {"x264-params": "tff=1", "flags": "+ildct"}
    rows = picture(write_video(tmp_path / "a.mp4", [woven] * 3, options=options))[4:-4, :, 1]
    assert np.abs(np.diff(rows.astype(int), axis=0)).max() < 20


def test_a_call_keeps_its_shape_when_the_phone_is_turned(tmp_path):
    sizes = (160, 120), (120, 160)
    parts = [write_video(tmp_path / f"{size[0]}.ts", [corners(size)] * 25) for size in sizes]
    (path := tmp_path / "call.ts").write_bytes(b"".join(each.read_bytes() for each in parts))
    assert [each.shape[1::-1] for each in FileSource(path).pictures([0.5, 1.5])] == list(sizes)


def test_of_two_picture_streams_the_larger_is_read(tmp_path):
    parts = [write_video(tmp_path / f"{n}.ts", [corners((n, n))] * 30) for n in (32, 96)]
    assert picture(remux(tmp_path / "both.ts", *parts)).shape == (96, 96, 3)


def test_absurd_frames_are_refused_by_their_header(tmp_path, outline):
    (path := tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W15000 H15000 F25:1\nFRAME\n\0")
    with pytest.raises(MediaError, match="the limit is"):
        outline(path)


def test_ten_bit_video_keeps_its_colours(tmp_path):
    path = write_video(tmp_path / "a.mp4", [corners()] * 3, pixel_format="yuv420p10le")
    expected = np.array([RED, GREEN, BLUE, YELLOW])
    assert corner_colours(picture(path)) == pytest.approx(expected, abs=6)


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
def test_hdr_video_has_natural_colours(tmp_path, transfer):
    colours = corners() // 4 * 3
    light = ((colours / 255 + 0.055) / 1.055) ** 2.4
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    nits = 203 * light @ np.transpose(to_bt2020)
    if transfer == 16:
        power = (nits / 10_000) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        scene = (nits / 1000) ** (1 / 1.2)
        bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)
    frame = av.VideoFrame.from_ndarray((signal * 65535).astype(np.uint16), format="rgb48le")
    frame = frame.reformat(format="yuv420p10le", dst_colorspace="bt2020", dst_color_range=1)
    frame.color_trc, frame.color_primaries, frame.colorspace = transfer, 9, 9
    path = write_video(tmp_path / "a.mp4", [frame], pixel_format="yuv420p10le")
    assert corner_colours(picture(path)) == pytest.approx(corner_colours(colours), abs=12)


@pytest.mark.parametrize("suffix", ["gif", "webp", "png"])
def test_an_animation_is_a_short_video(tmp_path, outline, suffix):
    path = tmp_path / f"a.{suffix}"
    first, *rest = (Image.fromarray(flat(colour)) for colour in (RED, GREEN, BLUE))
    first.save(path, save_all=True, append_images=rest, duration=500, loop=0, lossless=True)
    document = outline(path)
    assert (document.kind, document.properties["duration"]) == ("video", 1.5)
    colours = [each[5, 5] for each in FileSource(path).pictures([0, 0.6, 1.4])]
    assert np.array(colours, int) == pytest.approx(np.array([RED, GREEN, BLUE]), abs=4)


def test_tags_need_not_be_utf8(tmp_path, outline):
    path = write_video(tmp_path / "a.avi", [corners()] * 3, codec="mpeg4", tags={"title": "cafX"})
    path.write_bytes(path.read_bytes().replace(b"cafX", b"caf\xe9"))
    assert outline(path).properties["title"] == "café"


def test_a_phones_tags_become_properties(tmp_path, outline):
    tags = {"creation_time": "2017-01-05T18:32:43Z", "location": "+54.1843-002.7189/"}
    found = outline(write_video(tmp_path / "a.mp4", [corners()] * 3, tags=tags)).properties
    assert found["taken"] == "2017-01-05T18:32:43"
    assert (found["latitude"], found["longitude"]) == pytest.approx((54.1843, -2.7189), abs=1e-3)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {}),
        ("fast.mp4", "libx264", {"movflags": "faststart"}),
        ("a.mkv", "libx264", {}),
        ("a.avi", "mpeg4", {}),
    ],
)
def test_a_truncated_video_says_so(tmp_path, outline, name, codec, options):
    frames = map(numbered, range(200))
    path = write_video(tmp_path / name, frames, codec=codec, container_options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(MediaError, match="truncated"):
        outline(path)
