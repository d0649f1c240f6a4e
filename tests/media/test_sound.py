import wave

import av
import numpy as np
import pytest
from footage import corners, remux, tone, write_sound, write_video
from PIL import Image

from mddb.errors import MediaError
from mddb.ingest.source import FileSource


def samples(path):
    return np.concatenate(list(FileSource(path).sound()))


def onset(sound):
    return np.argmax(np.abs(sound) > 0.2) / 16_000


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.wav", "pcm_s16le", 8000),
        ("a.mp3", "libmp3lame", 44_100),
        ("a.flac", "flac", 48_000),
        ("a.m4a", "aac", 44_100),
        ("a.opus", "libopus", 48_000),
    ],
)
def test_sound_keeps_its_time_pitch_and_level(tmp_path, outline, name, codec, rate):
    written = np.concatenate([np.zeros(rate), tone(2, 440, rate)])
    path = write_sound(tmp_path / name, written, rate, codec)
    sound = samples(path)
    assert onset(sound) == pytest.approx(1, abs=0.01)
    assert np.argmax(np.abs(np.fft.rfft(sound[24_000:40_000]))) == 440
    assert np.abs(sound[24_000:40_000]).max() == pytest.approx(0.5, abs=0.06)
    document = outline(path)
    (segment,) = document.segments
    assert (document.kind, segment.id, segment.start) == ("audio", "audio", 0)
    assert segment.end == document.properties["duration"] == pytest.approx(3, abs=0.06)


@pytest.mark.parametrize(("sound_start", "heard"), [(5.0, 1.0), (5.75, 1.75), (4.5, 0.5)])
def test_sound_is_timed_from_the_first_frame(tmp_path, sound_start, heard):
    path = write_video(
        tmp_path / "a.mkv",
        [corners()] * 75,
        times=[5 + at / 25 for at in range(75)],
        sound=np.concatenate([np.zeros(16_000), tone(1)]),
        sound_start=sound_start,
        sound_codec="flac",
    )
    assert onset(samples(path)) == pytest.approx(heard, abs=0.005)


def test_sound_before_the_first_frame_and_after_the_last_is_part_of_the_video(tmp_path, outline):
    times = [2 + at / 25 for at in range(25)]
    sound = np.concatenate([np.zeros(8_000), tone(5.5)])
    path = write_video(
        tmp_path / "a.mkv", [corners()] * 25, times=times, sound=sound, sound_codec="flac"
    )
    document = outline(path)
    assert [(each.start, each.end) for each in document.segments] == [(0, pytest.approx(6))]
    assert document.properties["fps"] == pytest.approx(25, abs=1)
    assert onset(samples(path)) == pytest.approx(0.5, abs=0.005)


@pytest.mark.parametrize(
    "gains", [(1, -1), (0, 0, 1), (0, 0, 0, 1, 0, 0), (0,) * 11 + (1,)], ids=str
)
def test_a_microphone_is_heard_on_whatever_channels_it_is(tmp_path, gains):
    with wave.open(str(path := tmp_path / "a.wav"), "wb") as file:
        file.setparams((len(gains), 2, 16_000, 0, "NONE", ""))
        file.writeframes((np.outer(tone(3), gains) * 32767).astype("<i2").tobytes())
    sound = samples(path)
    assert len(sound) == 48_000
    assert np.abs(np.fft.rfft(sound[16_000:32_000]))[440] / 8000 > 0.02


def test_a_cameras_mono_tracks_are_heard_together(tmp_path):
    parts = [write_sound(tmp_path / f"{n}.wav", tone(1, n, level=0.3)) for n in (300, 700)]
    spectrum = np.abs(np.fft.rfft(samples(remux(tmp_path / "a.mov", *parts)))) / 8000
    assert spectrum[[300, 700]] == pytest.approx([0.3, 0.3], abs=0.01)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.mp4", "aac")])
def test_cover_art_does_not_make_a_video(tmp_path, outline, name, codec):
    Image.fromarray(corners()).save(tmp_path / "cover.jpg")
    plain = write_sound(tmp_path / f"plain-{name}", tone(1), codec=codec)
    with av.open(str(tmp_path / name), "w") as out, av.open(str(plain)) as sound:
        track = out.add_stream_from_template(sound.streams.audio[0])
        cover = out.add_stream("mjpeg", width=160, height=120, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic
        art = av.Packet((tmp_path / "cover.jpg").read_bytes())
        art.stream, art.pts = cover, 0
        out.mux(art)
        for packet in sound.demux():
            if packet.size:
                packet.stream = track
                out.mux(packet)
    with av.open(str(tmp_path / name)) as container:
        assert container.streams.video
    assert outline(tmp_path / name).kind == "audio"


def test_a_video_may_have_no_sound(tmp_path, outline):
    path = write_video(tmp_path / "a.mp4", [corners()] * 3)
    assert outline(path).properties["has_sound"] is False
    assert list(FileSource(path).sound()) == []


def test_undecodable_sound_is_noted_and_the_pictures_are_indexed(tmp_path, shelf):
    path = write_video(tmp_path / "a.mkv", [corners()] * 25, sound=tone(1))
    path.write_bytes(path.read_bytes().replace(b"A_AAC", b"A_XYZ"))
    report = shelf.ingest(path)
    assert (report.ok, report.ingested) == (True, 1)
    assert "sound" in report.notes[0].message
    assert shelf[path].properties["has_sound"] is False


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "libmp3lame"), ("a.flac", "flac"), ("a.wav", "pcm_s16le")]
)
def test_a_truncated_sound_file_says_so(tmp_path, outline, name, codec):
    path = write_sound(tmp_path / name, tone(8), codec=codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(MediaError, match="truncated"):
        outline(path)
