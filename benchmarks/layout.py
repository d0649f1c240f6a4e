"""How well pages are labelled and read: python benchmarks/layout.py DATA [PART...] [--dev]

The parts are dp-bench, icdar2013-tables, publaynet and ocr. Figures are for the pages kept out of
training and tuning, unless --dev is given.
"""

from __future__ import annotations

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from layout_data import Labelled, dp_bench, icdar, publaynet

from mddb.model.document import Box
from mddb.perception.layout.geometry import area, areas, shared, stacked
from mddb.perception.layout.page import SCAN_SIDE, pdf_page, read_page, scanned_page
from mddb.perception.layout.pdf import Pdf
from mddb.perception.layout.sheet import Component
from mddb.perception.layout.transcribe import READ_SIDE
from mddb.perception.media.photo import Photo
from mddb.perception.tesseract import Tesseract

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

HEADINGS = "Title SectionTitle SubsectionTitle"
PROSE = "Paragraph Abstract Author Affiliation References"
# Each class has the set's categories, and our labels, that count as it.
DP_BENCH = {
    "table": ("Table", "Table"),
    "heading": ("Heading1", HEADINGS),
    "caption": ("Caption", "Caption"),
    "figure": ("Figure Chart", "Figure"),
    "paragraph": ("Paragraph", PROSE),
    "list": ("List Index", "List"),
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
    boxes, hits = stacked(found), set()
    for box in truth if found else ():
        both = shared(boxes, box)
        overlap = both / (areas(boxes) + area(box) - both)
        if overlap.max() >= 0.5:
            hits.add(int(overlap.argmax()))
    return len(hits)


def report(name: str, pages: Iterable[Labelled], classes: Mapping[str, tuple[str, str]]) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    listed = list(pages)
    for page in listed:
        components = analysed(page)
        for kind, (theirs, ours) in classes.items():
            truth = [box for box, category in page.regions if category in theirs.split()]
            found = [e.block.box for e in components if e.label and e.label[0] in ours.split()]
            counts[kind].update(
                true=len(truth),
                found=len(found),
                hits=matched(truth, found),
                true_pages=int(bool(truth)),
                found_pages=int(bool(found)),
                hit_pages=int(bool(truth and found)),
            )
    print(f"\n{name}, {len(listed)} pages\n{'':10} pages     F1  regions     F1")
    by_page = {}
    for kind, n in counts.items():
        by_page[kind] = 2 * n["hit_pages"] / max(n["true_pages"] + n["found_pages"], 1)
        by_region = 2 * n["hits"] / max(n["true"] + n["found"], 1)
        print(f"{kind:10} {n['true_pages']:5} {by_page[kind]:6.3f} {n['true']:8} {by_region:6.3f}")
    if by_page.keys() >= set(TARGET):
        mean = sum(by_page[kind] for kind in TARGET) / len(TARGET)
        print(f"mean F1 by page of {', '.join(TARGET)}: {mean:.3f}")


def ocr(folder: Path) -> None:
    """The share of one known page's words that is found, beside Tesseract alone at 300 dpi."""

    def words(texts: Iterable[str]) -> Counter[str]:
        return Counter(re.findall(r"\w+", " ".join(texts).lower()))

    truth = words([(folder / "linn.txt").read_text(encoding="utf-8")])
    print(f"\n{'word recall':20} tesseract   mddb")
    for name, number in ("jbig2", 1), ("skew", 1), ("rotated_skew", 1), ("cardinal", 3):
        path = folder / f"{name}.pdf"
        with closing(Pdf(path)) as file:
            [lines] = Tesseract().read([file.picture(number - 1, 3300)[:, :, 1].copy()], "page")
        theirs = words(word.text for line in lines for word in line)
        ours = words(each.block.text for each in analysed(Labelled(path, number, [], False)))
        peer, mine = ((each & truth).total() / truth.total() for each in (theirs, ours))
        print(f"{name:20} {peer:9.3f} {mine:6.3f}")


def main() -> None:
    sets = {
        "dp-bench": (dp_bench, DP_BENCH),
        "icdar2013-tables": (icdar, ICDAR),
        "publaynet": (publaynet, PUBLAYNET),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=[*sets, "ocr"])
    parser.add_argument("--dev", action="store_true")
    options = parser.parse_args()
    for name in options.parts:
        if name == "ocr":
            ocr(options.data / "pdfs" / "scans")
        elif chosen := [page for page in sets[name][0](options.data) if page.dev == options.dev]:
            report(name, chosen, sets[name][1])


if __name__ == "__main__":
    main()
