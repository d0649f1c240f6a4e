"""How well pages are labelled and read, on those that were kept out of training and tuning."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, nullcontext
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from benchmarks.harness.command import Setting
from benchmarks.harness.tables import Table, verdict
from benchmarks.inputs.pages import Labelled, dp_bench, icdar, publaynet
from mddb.model.document import Box
from mddb.perception.boxes import overlap
from mddb.perception.layout.geometry import hull
from mddb.perception.layout.page import SCAN_SIDE, pdf_page, read_page, scanned_page
from mddb.perception.layout.pdf import Pdf
from mddb.perception.layout.scan.transcribe import READ_SIDE
from mddb.perception.layout.sheet import Component
from mddb.perception.media.photo import Photo
from mddb.perception.tesseract import Tesseract

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

HEADINGS = "Title SectionTitle SubsectionTitle"
PROSE = "Paragraph Abstract Author Affiliation References"
WHOLE_LISTS = "list, with its items joined"
"""DP-Bench labels each item of a list, and mddb labels the list."""
# Each class has the set's categories, and our labels, that count as it.
DP_BENCH = {
    "table": ("Table", "Table"),
    "heading": ("Heading1", HEADINGS),
    "caption": ("Caption", "Caption"),
    "figure": ("Figure Chart", "Figure"),
    "paragraph": ("Paragraph", PROSE),
    "list": ("List Index", "List"),
    WHOLE_LISTS: ("List Index", "List"),
    "formula": ("Equation", "Formula"),
    "margins": ("Header Footer Footnote", "RunningHead Footer Footnote PageNumber"),
}
ICDAR = {"table": ("Table", "Table")}
PUBLAYNET = {
    "table": ("table", "Table"),
    "heading": ("title", HEADINGS),
    "figure": ("figure", "Figure"),
    "text": ("text", f"{PROSE} Caption"),
    "list": ("list", "List"),
}
TARGET = ("table", "heading", "caption", "figure")


def analysed(page: Labelled) -> list[Component]:
    """As the steps structure and ocr leave it."""
    first, is_pdf = page.page == 1, page.path.suffix == ".pdf"

    def picture(side: int) -> Pixels:
        return file.picture(page.page - 1, side) if is_pdf else Photo(page.path).picture(0, side)[0]

    with closing(Pdf(page.path)) if is_pdf else nullcontext() as file:
        if is_pdf:
            found = pdf_page(file, page.page - 1, 32)
        else:
            found = scanned_page(picture(SCAN_SIDE), (1, 1), first, 32)
        if found.scanned:
            found = read_page(picture(READ_SIDE), found.pose, found.size, first, 32, Tesseract())
    return found.components


def matched(truth: Sequence[Box], found: Sequence[Box]) -> int:
    """How many true regions a found one overlaps by half their union, one to one."""
    pairs = ((box, max(found, key=partial(overlap, box))) for box in truth if found)
    return len({best for box, best in pairs if overlap(box, best) >= 0.5})


def report(name: str, pages: Iterable[Labelled], classes: Mapping[str, tuple[str, str]]) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    listed = list(pages)
    for page in listed:
        components = analysed(page)
        for kind, (theirs, ours) in classes.items():
            truth = [box for box, category in page.regions if category in theirs.split()]
            if kind == WHOLE_LISTS:
                runs = groupby(page.regions, lambda region: region[1])
                truth = [hull(box for box, _ in run) for of, run in runs if of in theirs.split()]
            found = [e.block.box for e in components if e.label and e.label[0] in ours.split()]
            counts[kind].update(
                true=len(truth),
                found=len(found),
                hits=matched(truth, found),
                true_pages=int(bool(truth)),
                found_pages=int(bool(found)),
                hit_pages=int(bool(truth and found)),
            )
    columns = "Class", "Pages with one", "F1 by page", "Regions", "F1 by region"
    table = Table(f"{name}, {len(listed)} pages.", *columns)
    by_page = {}
    for kind, n in counts.items():
        by_page[kind] = 2 * n["hit_pages"] / max(n["true_pages"] + n["found_pages"], 1)
        by_region = 2 * n["hits"] / max(n["true"] + n["found"], 1)
        table.add(kind, n["true_pages"], by_page[kind], n["true"], by_region)
    if by_page.keys() >= set(TARGET):
        mean = sum(by_page[kind] for kind in TARGET) / len(TARGET)
        table.add(f"Mean of {', '.join(TARGET)}: at least 0.85", verdict(mean >= 0.85), mean)


def ocr(setting: Setting) -> None:
    """The share of one known page's words that is found, beside Tesseract alone at 300 dpi."""

    def words(texts: Iterable[str]) -> Counter[str]:
        return Counter(re.findall(r"\w+", " ".join(texts).lower()))

    folder = setting.data / "pdfs" / "scans"
    truth = words([(folder / "linn.txt").read_text(encoding="utf-8")])
    table = Table("The share of a page's words that is read.", "Scan", "Tesseract", "mddb")
    for name, number in ("jbig2", 1), ("skew", 1), ("rotated_skew", 1), ("cardinal", 3):
        path = folder / f"{name}.pdf"
        with closing(Pdf(path)) as file:
            [lines] = Tesseract().read([file.picture(number - 1, 3300)[:, :, 1].copy()], "page")
        theirs = words(word.text for line in lines for word in line)
        ours = words(each.block.text for each in analysed(Labelled(path, number, [], False)))
        peer, mine = ((each & truth).total() / truth.total() for each in (theirs, ours))
        table.add(name, peer, mine)


def layout(setting: Setting) -> None:
    for name, pages, classes in (
        ("DP-Bench", dp_bench, DP_BENCH),
        ("ICDAR 2013", icdar, ICDAR),
        ("PubLayNet", publaynet, PUBLAYNET),
    ):
        report(name, (each for each in pages(setting.data) if each.dev == setting.dev), classes)
