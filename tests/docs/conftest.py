"""The folder of someone who reads the manual: it has every file that the examples name."""

import os
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import annotated
import numpy as np
import printing
import pytest
from footage import flat, shot, tone, write_sound, write_video
from manual import ROOT
from PIL import Image
from sites import photo, write
from stamps import stamp

import mddb
from mddb.shell.cli import main


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    """A copy of the folder, with the demo's library analysed by every step."""
    folder = tmp_path_factory.mktemp("manual").resolve() / "home"
    assert main(["demo", str(folder)]) == 0
    with mddb.connect(folder / "demo.mddb") as db:
        assert db.ingest(folder / "media").ok
        db.backup(folder / "library.mddb")
    with mddb.connect(folder / "library.mddb") as db:
        assert db.import_files(ROOT / "tests/language/cases/documents.jsonl").ok
        db.execute(Path(__file__).with_name("annotations.txt").read_text(encoding="utf-8"))
    return folder.rename(folder.with_name("pristine"))


@pytest.fixture
def home(pristine, page, monkeypatch):
    """Each page starts afresh, at the path that the databases know."""
    shutil.rmtree(folder := pristine.with_name("home"), ignore_errors=True)
    shutil.copytree(pristine, folder)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("BROWSER", "true")
    with chdir(folder):
        with mddb.connect("library.mddb") as db:
            FURNISH.get(page.stem, lambda _: None)(db)
        yield folder


def made(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return Path(path)


def folders(db):
    for folder, name in ("footage", "launch.*"), ("photos", "cat.jpg"), ("papers", "*.pdf"):
        for each in Path("media").glob(name):
            shutil.copy(each, made(f"{folder}/{each.name}"))


def footage(db):
    write_video(made("footage/pan.mp4"), shot(0, 10, pan=20), 5)


def script(db):
    made("report.txt").write_text("SELECT [Animal] RETURN doc.name")


def annotations(db):
    write(Path(), {"street.png": Image.new("RGB", (200, 100)), "labels.csv": annotated.BOX_TABLE})
    write(Path(), {"instances.json": annotated.COCO, "voc/street.xml": annotated.VOC})
    assert db.ingest("street.png", steps=["structure"], jobs=0).ok


def hum(hertz):
    return tone(2, hertz) + np.random.default_rng(hertz).normal(0, 0.02, 32_000)


def clips(db, step):
    """Films of long, still shots and of short, moving ones."""
    for n in range(4):
        write_video(made(f"slow/{n}.mp4"), shot(n, 35 + n), 5, sound=hum(200 + n))
        frames = [frame for seed in range(3) for frame in shot(9 * n + seed, 5, pan=4)]
        write_video(made(f"fast/{n}.mp4"), frames, 5, sound=hum(900 + n))
    assert db.ingest(["slow", "fast"], steps=[step], jobs=0).ok


def examples(db):
    random = np.random.default_rng(0)
    for n in range(5):
        write_sound(made(f"music/jazz/{n}.wav"), hum(200 + 30 * n))
        write_sound(made(f"music/rock/{n}.wav"), random.uniform(-0.5, 0.5, 32_000))
    write_sound(made("music/unsorted/new.wav"), hum(245))

    def surface(name):
        colour = {"sky": (110, 160, 230), "grass": (60, 140, 50)}[name]
        return flat(colour + random.normal(0, 6, 3), (96, 96))

    for name in "sky", "grass":
        write(Path(name), {f"{n}.png": Image.fromarray(surface(name)) for n in range(5)})
    Image.fromarray(np.vstack([surface("sky"), surface("grass")])).save("meadow.png")
    assert db.ingest(["sky", "grass", "meadow.png"], steps=["structure"], jobs=0).ok
    clips(db, "speech")
    db.executemany(
        "UPDATE DOCUMENT $uri SET doc.subjects = $subjects, doc.programme = $n",
        (
            {"uri": str(Path(f"{folder}/{n}.mp4").absolute()), "subjects": [subject], "n": n}
            for folder, subject in (("slow", "Weather"), ("fast", "Sport"))
            for n in range(4)
        ),
    )


def papers(db):
    for n in range(9):
        first, second = printing.report()
        made(f"papers/{n}.pdf").write_bytes(printing.pdf([first.text(printing.prose(n)), second]))
    assert db.ingest("papers", steps=["structure"], jobs=0).ok


def mining(db):
    papers(db)
    clips(db, "structure")
    db.execute("INSERT [Caption] INTO DOCUMENT 'street'")  # It breaks the rules for captions.


def pages(db):
    papers(db)
    page = printing.Page().text("The Cat", 22, "bold", 16).text(printing.prose(1))
    page.picture(photo("cat"), 300, 200)
    page.text("Figure 1: A cat.", 10).text("Danger: " + printing.prose(2))
    made("manuals/manual.pdf").write_bytes(printing.pdf([page]))
    made("manuals/scan.pdf").write_bytes(printing.pdf([printing.scanned(printing.scan(page, 72))]))
    assert db.ingest("manuals/manual.pdf", steps=["objects"]).ok
    assert db.ingest("manuals", steps=["structure"], jobs=0).ok
    letter = printing.Page().text(printing.prose(3))
    for name in "one", "another":
        made(f"contracts/{name}.pdf").write_bytes(printing.pdf([letter.text(name)], name))
    made("contracts/open.pdf").write_bytes(printing.pdf([letter]))


def site(db):
    shutil.copy("media/cat.jpg", made("site/cat.jpg"))
    html = "<table><tr><td><img src=cat.jpg></table><p>It sleeps all day."
    write(Path(), {"site/cat.html": html, "site/secret.html": "<p>This is confidential."})
    write(Path(), {"stamp.png": stamp()})
    assert db.ingest("site", steps=["objects"]).ok


FURNISH = {
    **dict.fromkeys(["README", "commands", "ingest"], folders),
    "shell": script,
    "formats": annotations,
    "learning": examples,
    "mining": mining,
    "pages": pages,
    "trees": site,
    "video": footage,
}
"""What some pages need besides."""
