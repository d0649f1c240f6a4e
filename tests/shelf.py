"""A small ingested library with known answers, for the tests of the interfaces."""

import shutil
from pathlib import Path

from footage import BLUE, RED, flat, scenery, tone, write_video
from msgspec.structs import replace
from PIL import Image

import mddb
from mddb import Object, Relation, Unit, samples

PERSON, CAR = (0.125, 0.25, 0.375, 0.75), (0.625, 0.5, 0.875, 0.75)
HOSTILE = "<img src=x onerror=window.hacked=1> \x1b[2J\x1b]0;owned\x07"
LEFT_OF = "SELECT [Person]->(left_of)->[Car]"


def paint(picture, box, colour):
    height, width = picture.shape[:2]
    x0, y0, x1, y1 = (
        round(side * size) for side, size in zip(box, 2 * (width, height), strict=True)
    )
    picture[y0:y1, x0:x1] = colour
    return picture


def street():
    """A red person left of a blue car."""
    return paint(paint(flat((200, 200, 200), (320, 240)), PERSON, RED), CAR, BLUE)


def walker(time):
    """In the second shot of a film, the person is left of the car only from 3.5 s."""
    return PERSON if time >= 3.5 else (0.75, 0.0, 1.0, 0.5)


def film():
    """Two shots of two seconds each, at ten frames a second."""
    yield from [scenery(1, (320, 240))] * 20
    for number in range(20, 40):
        yield paint(paint(scenery(2, (320, 240)), walker(number / 10), RED), CAR, BLUE)


class Labels:
    """A step that knows what was painted."""

    name, version, needs = "objects", "1", ("structure",)

    def accepts(self, document):
        return document.kind in ("image", "video")

    def run(self, source, document):
        person, units = Object("o1", "Person", box=PERSON), []
        if document.kind == "video":
            person = Object("o1", "Person", track=((2, *walker(2)), (3.5, *walker(3.5))))
            line = Object("u1", "Speech", text="good morning to you", start=0.5, end=1.5)
            says = Relation("says", ("voice1",), ("u1",))
            units.append(Unit("said", "semantic", None, (line, Object("voice1", "Voice")), (says,)))
            units.append(Unit("first", "semantic", "s1", (Object("o1", "Tree", box=CAR),)))
        objects = person, Object("o2", "Car", box=CAR)
        units.append(Unit("seen", "semantic", document.segments[-1].id, objects))
        return replace(document, units=(*document.units, *units))


def build(folder):
    """Fill a folder with media and `shelf.mddb`, and give the database's path."""
    (media := folder / "media").mkdir()
    Image.fromarray(street()).save(media / "street.png")
    write_video(media / "new.mp4", film(), 10, sound=tone(4))
    write_video(media / "old.avi", film(), 10, codec="mpeg4", sound=tone(4), sound_codec="mp2")
    shutil.copy(Path(samples.__file__).with_name("rainfall.pdf"), media)
    (media / "page.html").write_text("<h1>Zebras</h1><p>&lt;script>window.hacked=1&lt;/script>")
    Image.fromarray(street()).save(folder / "private.png")
    with mddb.connect(folder / "shelf.mddb") as db:
        db.register_step(Labels())
        assert db.ingest(media, steps=["objects"]).ingested == 5
        dog = Object("d", "Dog", name=HOSTILE, text="=1+1", box=CAR)
        db.add(
            mddb.Document(
                str(folder / "private.png"), "image", units=(Unit("u", "semantic", None, (dog,)),)
            )
        )
    return folder / "shelf.mddb"
