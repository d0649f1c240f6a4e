"""The labeller of the blocks of pages.

It learns from generated pages, and from the development part of DP-Bench (MIT licence; labels by
Upstage). Each page is seen as its text layer gives it, and as a scan does before and after OCR.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.harness.command import Setting
from benchmarks.inputs.pages import dp_bench
from benchmarks.training.generated_pages import generated
from mddb.model.document import Box
from mddb.perception.layout import cues, labeller
from mddb.perception.layout.features import Features, features_of
from mddb.perception.layout.geometry import area, shared, stacked
from mddb.perception.layout.pdf import Pdf
from mddb.perception.layout.scan import sheet_of
from mddb.perception.layout.scan.ink import Ink
from mddb.perception.layout.segmentation import blocks_of
from mddb.perception.layout.sheet import Block, Sheet

SEED = 0
PAGES = 3000
CERTAIN = [1, 2, *range(20, 29), 36]
"""The features that say whether a block is a picture, has cells or rows, and how its text opens."""
# The labels that may be right for DP-Bench's categories, where they are not named as ours.
ALLOWED = {
    "Heading1": "Title SectionTitle SubsectionTitle",
    "Index": "List",
    "Header": "RunningHead",
    "Chart": "Figure",
    "Equation": "Formula",
}

Regions = Sequence[tuple[Box, str]]
Example = tuple[list[Block], bool, Regions, float]
"""Blocks, whether their page is a first one, the true regions, and a weight."""


def answer(block: Block, regions: Regions) -> list[str]:
    """The labels of the true region that a block lies in, if it lies in one."""
    overlaps = shared(stacked(box for box, _ in regions), block.box)
    inside = len(regions) and overlaps.sum() > 0.3 * area(block.box)
    name = regions[int(overlaps.argmax())][1] if inside else ""
    allowed = ALLOWED.get(name, name).split()
    if block.cells:
        return ["Table"]
    if block.content != "text":
        return allowed if allowed in (["Formula"], ["Table"]) else ["Figure"]
    if name in ("Header", "Footer") and (not block.text or cues.FOLIO.match(block.text)):
        return ["PageNumber", *([] if block.text else allowed)]
    if name == "List" and cues.FOLIO.match(block.text):
        return []  # A stray number of a table of contents looks just like the page's own.
    if name in ("Figure", "Chart", "Table"):
        return ["Paragraph"]  # Stray lettering of a figure or table is not one itself.
    if name == "Caption" and (cues.EQUATION_NUMBER.match(block.text) or area(block.box) < 6e-4):
        return ["Formula"]
    if name in ("Paragraph", "List") and cues.opens_item(block.text):
        return ["References" if cues.CITATION.match(block.text) else "List"]
    return allowed


def scanned(blocks: Sequence[Block], draw: random.Random, read: bool) -> list[Block]:
    """The blocks with only what a scan shows, and that roughly."""
    return [
        block._replace(
            text=block.text if read else "",
            size=block.size * draw.choice([1, 1, draw.uniform(0.9, 1.12)]),
            bold=float(block.bold > 0.6 and draw.random() < 0.8),
            italic=0,
            math=0,
            colored=0,
        )
        for block in blocks
    ]


def examples(data: Path) -> Iterator[Example]:
    draw = random.Random(SEED)
    for seed in range(PAGES):
        sheet, first, truth = generated(seed)
        scale = np.array([sheet.width, sheet.height] * 2)
        regions = [(tuple(np.array(box) / scale), label) for box, label in truth]
        blocks = blocks_of(sheet)
        yield blocks, first, regions, 1
        if seed % 2:
            yield scanned(blocks, draw, seed % 4 == 1), first, regions, 1
    for page in dp_bench(data):
        if page.dev:
            with closing(Pdf(page.path)) as file:
                read = file.read(0, 1700)
            regions = [each for each in page.regions if not _is_pictured_table(each, read.sheet)]
            blocks, seen = blocks_of(read.sheet), blocks_of(sheet_of(Ink.of(read.picture)))
            for first in False, True:
                yield blocks, first, regions, 3
                yield seen, first, page.regions, 2
                yield scanned(blocks, draw, True), first, regions, 1


def _is_pictured_table(region: tuple[Box, str], sheet: Sheet) -> bool:
    """The labeller sees no pixels, and could only learn such a table by heart."""
    lines = stacked(sheet.lines) / ((sheet.width, sheet.height) * 2)
    return region[1] == "Table" and not shared(lines, region[0]).any()


def _mixed(rows: Sequence[Features]) -> Features:
    """Half of the rows borrow a tenth of their features from others, so that no one decides."""
    table, draw = np.array(rows), np.random.default_rng(SEED)
    borrowed = (draw.random(table.shape) < 0.1) & (draw.random((len(table), 1)) < 0.5)
    borrowed[:, CERTAIN] = False
    return np.where(borrowed, table[draw.permutation(len(table))], table)


def page_labels(setting: Setting) -> None:
    rows, answers, weights = [], [], []
    for found, first, regions, weight in examples(setting.data):
        blocks = [block for block in found if block.content != "line"]
        captioned = any(cues.opens_caption(e.text) and cues.TABLE.match(e.text) for e in blocks)
        for block, row in zip(blocks, features_of(blocks, first) if blocks else (), strict=True):
            allowed = answer(block, regions)
            if allowed == ["Table"] and not block.cells and not captioned:
                continue  # Nothing else tells a picture of a table from a figure.
            if allowed:
                rows.append(row)
                answers.append(allowed)
                weights.append(weight)
    trained = labeller.Labeller.untrained().boosted(_mixed(rows), answers, weights, 240, 12, SEED)
    typical = np.array(random.Random(SEED).sample(rows, 800), np.float16)
    path = Path(labeller.__file__).with_suffix(".npz")
    np.savez_compressed(path, labels=trained.labels, typical=typical, **trained.arrays())
    print(f"{len(rows)} blocks, {path.stat().st_size // 1000} kB")
