import io

import numpy as np
import pillow_heif
import pytest
from footage import BLUE, GREEN, RED, corner_colours, corners, flat
from PIL import ExifTags, Image

from mddb.errors import MediaError
from mddb.ingest.source import FileSource

pillow_heif.register_heif_opener()

STORED = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a),
    7: lambda a: a[::-1, ::-1].swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def picture(path, longest=1333):
    return next(FileSource(path).pictures([0], longest))


def assert_upright(shown):
    assert corner_colours(shown) == pytest.approx(corner_colours(corners()), abs=10)


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", ["jpg", "heic", "tiff", "png", "webp"])
def test_a_photo_is_turned_upright_once(tmp_path, outline, suffix, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(STORED[orientation](corners())).save(path, exif=exif.tobytes())
    assert picture(path, 40).shape == (30, 40, 3)
    assert_upright(picture(path))
    document = outline(path)
    assert (document.properties["width"], document.properties["height"]) == (160, 120)
    assert_upright(np.array(Image.open(io.BytesIO(document.assets[0].data))))


@pytest.mark.parametrize(
    ("name", "mode"), [("a.jpg", "CMYK"), ("a.tiff", "CMYK"), ("a.png", "P"), ("a.gif", "P")]
)
def test_inks_and_palettes_give_true_colours(tmp_path, outline, name, mode):
    Image.fromarray(corners()).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name)
    assert_upright(picture(tmp_path / name))
    assert outline(tmp_path / name).kind == "image"


@pytest.mark.parametrize("name", ["a.png", "a.tiff"])
def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path, name):
    Image.fromarray(np.array([[0, 0x4040], [0x8080, 0xFFFF]], np.uint16)).save(tmp_path / name)
    assert picture(tmp_path / name)[..., 0].tolist() == [[0, 64], [128, 255]]


def test_transparent_parts_are_white(tmp_path):
    Image.fromarray(np.array([[(9, 9, 9, 0), (*RED, 255)]], np.uint8)).save(tmp_path / "a.png")
    assert picture(tmp_path / "a.png").tolist() == [[[255, 255, 255], list(RED)]]


def test_each_page_of_a_tiff_is_a_segment(tmp_path, outline):
    path = tmp_path / "a.tiff"
    first, *rest = (Image.fromarray(flat(colour)) for colour in (RED, GREEN, BLUE))
    first.save(path, save_all=True, append_images=rest)
    document = outline(path)
    assert [(each.kind, each.page) for each in document.segments] == [
        ("page", n) for n in (1, 2, 3)
    ]
    pages = FileSource(path).pictures(each.page - 1 for each in document.segments)
    assert [tuple(each[0, 0]) for each in pages] == [RED, GREEN, BLUE]


def test_exif_becomes_properties(tmp_path, outline):
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = "Acme\0\0"
    exif[ExifTags.Base.Artist] = "Zoë".encode()
    exif.get_ifd(ExifTags.IFD.Exif).update(
        {0x9003: "2021:07:04 18:30:00", 0x829D: 2.8, 0x8827: 200}
    )
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "S", 2: (33, 51, 36), 3: "E", 4: (151, 12, 0)})
    Image.fromarray(corners()).save(tmp_path / "a.jpg", exif=exif)
    assert outline(tmp_path / "a.jpg").properties == {
        "width": 160,
        "height": 120,
        "format": "jpeg",
        "camera_make": "Acme",
        "artist": "Zoë",
        "taken": "2021-07-04T18:30:00",
        "f_number": 2.8,
        "iso": 200,
        "latitude": -33.86,
        "longitude": 151.2,
    }


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "heic"])
def test_a_truncated_photo_is_an_error(tmp_path, outline, suffix):
    path = tmp_path / f"a.{suffix}"
    noise = np.random.default_rng(0).integers(0, 255, (120, 160, 3), np.uint8)
    Image.fromarray(noise).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(MediaError, match=r"cannot be decoded|truncated"):
        outline(path)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_closing_mark(tmp_path, progressive):
    path = tmp_path / "a.jpg"
    Image.fromarray(corners()).save(path, progressive=progressive)
    whole = next(FileSource(path).pictures([0]))
    path.write_bytes(path.read_bytes()[:-2])
    assert np.array_equal(next(FileSource(path).pictures([0])), whole)
