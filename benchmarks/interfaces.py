"""Start-up of the command, and the page's first screen on 100,000 segments.

    python benchmarks/interfaces.py SCRATCH

The library is generated, and kept in the folder SCRATCH. The page needs chromium on PATH.
"""

import compileall
import io
import random
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

import mddb
from mddb import Asset, Document, Mapping, Members, Object, Segment, Unit, samples

COMMAND = Path(sys.executable).with_name("mddb")
FILMS, SHOTS, PHOTOS = 50, 1000, 50_000
TYPES = ["Person"] * 6 + ["Car", "Car", "Bus", "Dog", "Cat", "Chair", "Cup", "Bicycle"]
QUERIES = (
    "SELECT [Person]",
    "a person left of a car",
    'SELECT [Person], [Speech ~ "word7"]',
    'SELECT [Dog]->(near)->[Vehicle] WHERE doc.kind = "video"',
    'SELECT [Animal] WHERE doc.kind = "image"',
)
ROUNDS = 5
# From Enter until every card in view has its stored thumbnail decoded, and is painted.
FIRST_SCREEN = """async (query) => {
  const frame = () => new Promise(requestAnimationFrame), old = document.querySelector(".card");
  document.getElementById("box").value = query;
  const began = performance.now();
  document.getElementById("ask").requestSubmit();
  while ([old, null].includes(document.querySelector(".card"))) await frame();
  const cards = [...document.querySelectorAll(".card")]
    .filter((each) => each.getBoundingClientRect().top < innerHeight);
  await Promise.all(cards.map((each) => each.querySelector("img").decode()));
  await frame();
  return [performance.now() - began, cards.length];
}"""


def thumbnails():
    for path in samples.photos().values():
        with Image.open(path) as photo:
            photo.resize((320, 180)).save(data := io.BytesIO(), "JPEG", quality=80)
        yield data.getvalue()


def document(chance, uri, segments, pictures):
    """Laid out as ingest does it: four objects a segment, each a region and its meaning."""

    def box():
        x, y = chance.uniform(0, 0.6), chance.uniform(0, 0.6)
        return tuple(round(each, 4) for each in (x, y, x + chance.uniform(0.1, 0.4), y + 0.3))

    units, mappings, lines = [], [], []
    for each in segments:
        times = {"start": each.start, "end": each.end}
        regions, things = [], []
        for number in range(4):
            if each.start is None:
                place = {"box": box()}
            else:
                place = {"track": tuple((each.start + at, *box()) for at in range(4))}
            regions.append(Object(f"r{number}", "Region", **place, **times))
            sure = chance.uniform(0.9, 1)
            things.append(Object(f"o{number}", chance.choice(TYPES), confidence=sure, **times))
            ends = (f"{each.id}/regions", (f"r{number}",)), (f"{each.id}/objects", (f"o{number}",))
            mappings.append(Mapping(*(Members(*end) for end in ends)))
        units.append(Unit(f"{each.id}/regions", "structural", each.id, tuple(regions)))
        units.append(Unit(f"{each.id}/objects", "semantic", each.id, tuple(things)))
        if each.start is not None:
            words = " ".join(f"word{int(chance.paretovariate(0.5))}" for _ in range(8))
            lines.append(Object(each.id, "Speech", text=words, **times))
    return Document(
        uri,
        "video" if lines else "image",
        segments=tuple(segments),
        units=(*units, *[Unit("speech", "semantic", objects=tuple(lines))] * bool(lines)),
        mappings=tuple(mappings),
        assets=tuple(Asset("thumbnail", each.id, chance.choice(pictures)) for each in segments),
    )


def build(path):
    chance, pictures = random.Random(0), list(thumbnails())
    shots = [
        Segment(f"s{at}", "shot", 4.0 * at, 4.0 * at + 4, properties={"keyframe": 4.0 * at + 2})
        for at in range(SHOTS)
    ]
    with mddb.connect(draft := path.with_suffix(".draft")) as db:
        for at in range(FILMS):
            db.add(document(chance, f"film{at}.mp4", shots, pictures))
        photo = [Segment("photo", "photo")]
        for start in range(0, PHOTOS, 5000):
            names = (f"photo{at}.jpg" for at in range(start, start + 5000))
            db.add(*(document(chance, name, photo, pictures) for name in names))
    draft.rename(path)


def start_up(folder):
    for package in ("", "querylang", "storage", "shell"):
        compileall.compile_dir(Path(mddb.__file__).parent / package, quiet=2)
    (path := folder / "small.mddb").unlink(missing_ok=True)
    with mddb.connect(path) as db:
        photo, chance = [Segment("photo", "photo")], random.Random(0)
        db.add(*(document(chance, f"{at}.jpg", photo, [b"x"]) for at in range(100)))
    commands = {
        "import duckdb, lark, sqlalchemy": [
            sys.executable,
            "-c",
            "import duckdb, lark, sqlalchemy",
        ],
        "mddb query": [COMMAND, "query", path, "SELECT [Person]->(left_of)->[Vehicle]"],
    }
    times = {name: [] for name in commands}
    for _ in range(15):
        for name, command in commands.items():
            began = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            times[name].append(time.perf_counter() - began)
    floor, ours = map(statistics.median, times.values())
    print(
        f"imports alone {floor * 1000:.0f} ms, mddb query {ours * 1000:.0f} ms: {ours / floor:.2f}x"
    )


def first_screen(path):
    """Each round has a new server and a new browser context, so neither has cached anything."""
    times = {query: [] for query in QUERIES}
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(ROUNDS):
            command = [COMMAND, "serve", path, "--port", "0"]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
                try:
                    page = browser.new_page(viewport={"width": 1440, "height": 900})
                    page.goto(server.stderr.readline().split(" at ")[1].split()[0])
                    for query in QUERIES:
                        expect(page.locator("#total")).to_have_text(re.compile(r"^\d"))
                        page.wait_for_selector("#types a")
                        page.wait_for_timeout(500)  # The page fetches one more screen by itself.
                        times[query].append(page.evaluate(FIRST_SCREEN, query))
                    page.close()
                finally:
                    server.terminate()
    for query, found in times.items():
        each = [milliseconds for milliseconds, _ in found]
        middle, worst = statistics.median(each), max(each)
        print(f"median {middle:4.0f} ms, worst {worst:4.0f} ms, {found[0][1]} cards: {query}")


if __name__ == "__main__":
    scratch = Path(sys.argv[1])
    scratch.mkdir(parents=True, exist_ok=True)
    if not (library := scratch / "large.mddb").exists():
        build(library)
    start_up(scratch)
    first_screen(library)
