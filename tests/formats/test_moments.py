import av
import footage
import pytest
from lxml import etree
from PIL import Image, ImageFont

import mddb
from mddb.formats.contact_sheet import Tile, contact_sheet
from mddb.formats.edit_lists import Cut, Rate, Recording, edl
from mddb.shell.cli import main

LABELS = """file,label,start,end,x0,y0,x1,y1
film & 1.mp4,Dog,0.2,0.6,0.5,0.5,1,1
film & 1.mp4,Dog,1.4,1.8,0,0,0.25,0.5
photo.png,Dog,,,0.5,0,1,0.5
talk.wav,Dog,0.2,0.6,,,,
"""
DOGS = "SELECT [Dog] ORDER BY uri, start"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    frames = [footage.flat((90, 120, 90)).copy() for _ in range(50)]
    for number, frame in enumerate(frames):  # One shot, in which a dot counts the frames.
        frame[:4, 3 * number : 3 * number + 3] = 255
    footage.write_video(folder / "film & 1.mp4", frames, sound=footage.tone(2))
    footage.write_sound(folder / "talk.wav", footage.tone(1))
    photo = Image.new("RGB", (80, 40), "blue")
    photo.paste("red", (40, 0, 80, 20))
    photo.save(folder / "photo.png")
    (folder / "labels.csv").write_text(LABELS)
    with mddb.connect(folder / "db.mddb") as db:
        assert db.ingest(folder, steps=["structure"]).ingested == 3
        assert db.import_files(folder / "labels.csv").attached == 3
        yield db


def test_clips(library, tmp_path):
    report = library.execute(DOGS).export(tmp_path / "new", "clips")
    names = ["001-film & 1-0.20s.mp4", "002-film & 1-1.40s.mp4", "004-talk-0.20s.m4a"]
    assert [each.name for each in report.files] == names
    assert report.notes == ["rows that are not of video or sound were left out (1)"]
    with av.open(report.files[1]) as clip:
        shown = [each.to_ndarray(format="gray")[1].argmax() // 3 for each in clip.decode(video=0)]
    assert shown == list(range(35, 45))


def test_crops_never_replace_a_file(library, tmp_path):
    first, second = (library.execute(DOGS).export(tmp_path, "crops").files for _ in range(2))
    assert len({*first, *second}) == 6
    with Image.open(first[2]) as crop:
        assert crop.getcolors() == [(40 * 20, (255, 0, 0))]


def test_a_sheet_has_a_tile_for_each_row(library, tmp_path):
    assert library.execute(DOGS).export(tmp_path / "sheet.png").rows == 4
    with Image.open(tmp_path / "sheet.png") as sheet:
        assert sheet.getpixel((250, 400)) == pytest.approx((255, 0, 0), abs=8)
    with pytest.raises(mddb.MddbError, match="an ingested file"):
        library.execute(DOGS).export(library.path.with_name("photo.png"))


def test_edit_lists(library, tmp_path):
    library.execute(DOGS).export(tmp_path / "cut.edl")
    lines = (tmp_path / "cut.edl").read_text().splitlines()
    assert [each for each in lines if each[:1].isdigit()] == [
        "001  AX       AA/V  C        00:00:00:05 00:00:00:15 01:00:00:00 01:00:00:10",
        "002  AX       AA/V  C        00:00:01:10 00:00:01:20 01:00:00:10 01:00:00:20",
        "003  AX       AA    C        00:00:00:05 00:00:00:15 01:00:00:20 01:00:01:05",
    ]
    library.execute(DOGS).export(tmp_path / "cut.xml")
    tree = etree.parse(tmp_path / "cut.xml")
    assert tree.xpath("//video//clipitem/in/text()") == ["5", "35"]
    assert tree.xpath("//audio//clipitem/start/text()") == ["0", "10", "20"]
    assert tree.xpath("//pathurl/text()")[0].endswith("/film%20%26%201.mp4")


def test_an_edl_goes_by_the_camera_s_timecode_and_one_rate(tmp_path):
    ntsc = Recording(tmp_path / "a\nb.mov", 900, Rate.nearest(29.97), None, False, "10:00:00:00")
    text = edl([Cut(ntsc, 600.6, 601.601, "")], "t").decode()
    assert "V     C        10:10:00:00 10:10:01:00" in text
    assert "NAME: a b.mov" in text
    with pytest.raises(mddb.MddbError, match="one frame rate"):
        edl([Cut(ntsc, 0, 1, ""), Cut(ntsc._replace(rate=Rate(25)), 0, 1, "")], "t")


def test_a_missing_file_fails_alone(db, load, tmp_path):
    load("file,label,start,end\ngone.mp4,Dog,1,2\n")
    for to in "clips", "edl":
        report = db.execute(DOGS).export(tmp_path / to, to)
        assert report.files == []
        assert report.failures[0].startswith("row 1: gone.mp4 is not a file")


def test_from_the_command_line(library, tmp_path, capsys):
    query = ["query", str(library.path), DOGS]
    assert main([*query, "-o", str(tmp_path / "sheet.jpg")]) == 0
    assert main([*query, "--format", "crops", "-o", str(tmp_path)]) == 0
    assert len(list(tmp_path.iterdir())) == 4
    assert main([*query, "--format", "clips"]) == 2
    assert "--output" in capsys.readouterr().err


def test_an_edit_list_stays_within_its_recordings(library, tmp_path):
    with mddb.connect(":memory:") as db:
        dogs = [mddb.Object(f"d{n}", "Dog", start=n, end=n + 1) for n in (0.6, 5)]
        unit = mddb.Unit("u", "semantic", objects=tuple(dogs))
        db.add(mddb.Document(str(library.path.with_name("talk.wav")), "audio", units=(unit,)))
        report = db.execute(DOGS).export(tmp_path / "cut.xml")
    assert "row 2" in report.failures[0] and "ends at 1 seconds" in report.failures[0]
    assert etree.parse(tmp_path / "cut.xml").xpath("//clipitem/out/text()") == ["25"]


def test_captions_have_their_accents():
    try:
        ImageFont.truetype("DejaVuSans.ttf")
    except OSError:
        pytest.skip("DejaVu Sans is not installed")
    sheets = {contact_sheet([Tile(None, letter, "", "")]).tobytes() for letter in "éñЖ"}
    assert len(sheets) == 3
