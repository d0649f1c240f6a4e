"""How well pages are labelled: python benchmarks/layout.py DATA [--dev] [--scanned]

Figures are for the pages kept out of training and tuning, unless --dev is given. With --scanned,
the PDFs are laid out from pictures of their pages alone.
"""

from __future__ import annotations

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from layout_data import Labelled, dp_bench, icdar, publaynet

from mddb.model.document import Box
from mddb.perception.layout.geometry import area, areas, shared, stacked
from mddb.perception.layout.page import SCAN_SIDE, pdf_page, scanned_page
from mddb.perception.layout.pdf import Pdf
from mddb.perception.layout.sheet import Component
from mddb.perception.photo import Photo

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


def analysed(page: Labelled, scanned: bool) -> list[Component]:
    if page.path.suffix != ".pdf":
        return scanned_page(*Photo(page.path).picture(0, SCAN_SIDE), True, 32).components
    with closing(Pdf(page.path)) as file:
        if scanned:
            picture = file.picture(page.page - 1, SCAN_SIDE)
            return scanned_page(picture, picture.shape[1::-1], page.page == 1, 32).components
        return pdf_page(file, page.page - 1, 32).components


def matched(truth: Sequence[Box], found: Sequence[Box]) -> int:
    """How many true regions a found one overlaps by half their union, one to one."""
    boxes, hits = stacked(found), set()
    for box in truth if found else ():
        both = shared(boxes, box)
        overlap = both / (areas(boxes) + area(box) - both)
        if overlap.max() >= 0.5:
            hits.add(int(overlap.argmax()))
    return len(hits)


def report(
    name: str, pages: Iterable[Labelled], classes: Mapping[str, tuple[str, str]], scanned: bool
) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    listed = list(pages)
    for page in listed:
        components = analysed(page, scanned)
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--scanned", action="store_true")
    options = parser.parse_args()
    for name, pages, classes in (
        ("dp-bench", dp_bench, DP_BENCH),
        ("icdar2013-tables", icdar, ICDAR),
        ("publaynet", publaynet, PUBLAYNET),
    ):
        if chosen := [page for page in pages(options.data) if page.dev == options.dev]:
            report(name, chosen, classes, options.scanned)


if __name__ == "__main__":
    main()
