"""`TREE` beside XPath on real pages, and how well `like_image` and `#music` do on real files."""

import io
import random
from pathlib import Path

import numpy as np
from lxml import etree
from numpy.typing import NDArray
from PIL import Image
from w3lib.encoding import html_to_unicode

import mddb
from benchmarks.harness.command import Setting
from benchmarks.harness.tables import Table, verdict
from benchmarks.speed.pages import holding
from mddb.ingest.outline import THUMBNAIL_SIDE, jpeg
from mddb.ingest.readers import IMAGE_SUFFIXES
from mddb.ingest.transformations.findings import MUSICAL
from mddb.perception.design import ALIKE, Design
from mddb.perception.media.photo import Photo
from mddb.perception.media.sound import read_sound
from mddb.perception.music.tonality import music_share
from tests.formulas import of_document, selected
from tests.stamps import RESTYLINGS

FORMULAS = 1000


def formulas(setting: Setting) -> None:
    with mddb.connect(":memory:") as db:
        db.ingest(setting.data / "web", steps=["structure"])
        trees = {each.uri: _parsed(each.uri) for each in db.documents() if each.kind == "markup"}
        pages = [list(trees[uri].iter(etree.Element)) for uri in sorted(trees)]
        chance, same, telling = random.Random(0), 0, 0
        for _ in range(FORMULAS):
            formula, xpath = of_document(chance, chance.choice(pages))
            theirs = holding(trees, xpath)
            same += selected(db, formula) & trees.keys() == theirs
            telling += 0 < len(theirs) < len(trees)
    columns = "Formulas", "True of some files only", "With XPath's answer", "All"
    table = Table(f"Seeded random formulas on {len(trees)} files.", *columns)
    table.add(FORMULAS, telling, same, verdict(same == FORMULAS))


def _parsed(path: str) -> etree._ElementTree:
    data = Path(path).read_bytes()
    if not path.endswith(".html"):
        return etree.fromstring(data).getroottree()
    text = html_to_unicode(None, data)[1].encode()
    return etree.fromstring(text, etree.HTMLParser(encoding="utf-8")).getroottree()


def analyses(setting: Setting) -> None:
    """Each picture is looked for among restyled copies of itself, and among the other pictures."""
    paths = sorted(setting.data.glob("web/**/*"))
    pictures = [Photo(e).picture(0, 1333)[0] for e in paths if e.suffix.lower() in IMAGE_SUFFIXES]
    images = [Image.fromarray(each) for each in pictures if min(each.shape[:2]) >= 32]
    thumbnails, copies, others = list(map(_thumbnail, images)), [], []
    for image, own in zip(images, thumbnails, strict=True):
        likeness = Design(own).likeness
        copies += [likeness(_thumbnail(restyle(image))) >= ALIKE for restyle in RESTYLINGS.values()]
        others += [likeness(other) >= ALIKE for other in thumbnails if other is not own]
    table = Table("Analyses of `TREE`.", "Analysis", "Holds of", "Out of")
    table.add("`like_image`, of restyled copies", int(sum(copies)), len(copies))
    table.add("`like_image`, of other pictures", int(sum(others)), len(others))
    for name, pattern in ("music", "music-gtzan-30s/*/*.ogg"), ("speech", "speech-*/*.flac"):
        some = sorted(setting.data.glob(pattern))[:40]
        shares = [music_share(read_sound(e, None, print)) for e in some]
        table.add(f"`#music`, of {name}", sum(int(e >= MUSICAL) for e in shares), len(shares))


def _thumbnail(image: Image.Image) -> NDArray[np.uint8]:
    (image := image.copy()).thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    return np.asarray(Image.open(io.BytesIO(jpeg(np.asarray(image)))))
