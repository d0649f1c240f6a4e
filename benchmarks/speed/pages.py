"""Web pages beside lxml, and PDFs beside pypdfium2. Both peers are mddb's own dependencies."""

from functools import partial
from pathlib import Path

import pypdfium2
from lxml import etree

import mddb
from benchmarks.harness.command import Setting
from benchmarks.harness.processes import ingested
from benchmarks.harness.tables import Race, agree, flat_memory
from benchmarks.harness.timing import Timed, in_turns, pooled, timed
from mddb.ingest.outline import THUMBNAIL_SIDE
from mddb.ingest.readers.pdfs import PdfReader
from mddb.ingest.source import FileSource
from tests.formulas import NAMESPACES, selected

SITE = Path("/usr/share/doc/python3.11/html")
"""Debian's package python3.11-doc puts it there."""
FORMULAS = {
    "{img}": "//img",
    "{code PARENT h2}": "//h2/code",
    "{img ANCESTOR table}": "//table//img",
    "{dl DESCENDANT table}": "//dl//table",
    "{ul ALL CHILDREN li}": "//ul[* and not(*[not(self::li)])]",
    "{tr SOME CHILD th}": "//tr/th",
    '{div AND @class = "admonition warning"}': '//div[@class="admonition warning"]',
    "{@colspan}": "//@colspan",
    '{p AND text ~ "idempotent"}': '//p[text()[contains(., "idempotent")]]',
    "{a PARENT p PARENT li PARENT ol}": "//ol/li/p/a",
    "{em ANCESTOR (dd AND NOT (TRUE SOME CHILD dl))}": "//dd[not(dl)]//em",
    "{span PARENT pre}": "//pre/span",
    "{span ANCESTOR div}": "//span[ancestor::div]",
    "{TRUE DESCENDANT span}": "//*[.//span]",
    "{(span ANCESTOR a) PARENT NOT code}": "//span[ancestor::a and parent::*[not(self::code)]]",
    "{TRUE ALL CHILDREN span}": "//*[* and not(*[not(self::span)])]",
    "{@class PARENT @class}": "//*[@class]/*[@class]",
    "{NOT a}": "//*[not(self::a)]",
    "{table} AND NOT {pre}": "//table and not(//pre)",
}
PDFS = {
    "DP-Bench": "layout/dp-bench/pdfs/*.pdf",
    "ICDAR 2013": "layout/icdar2013-tables/*.pdf",
    "Two-column papers": "pdfs/papers/*.pdf",
    "A textbook of mathematics": "pdfs/misc/GeoTopo*.pdf",
}


def holding(parsed: dict[str, etree._ElementTree], xpath: str) -> set[str]:
    """The uris of the trees of which an XPath expression is true."""
    test = etree.XPath(f"boolean({xpath})", namespaces=NAMESPACES)
    return {uri for uri, tree in parsed.items() if test(tree)}


def trees(setting: Setting) -> None:
    if not (paths := sorted(map(str, SITE.rglob("*.html")))):
        raise FileNotFoundError(f"{SITE} has no pages; install python3.11-doc")
    paths = paths[: setting.sized(len(paths))]

    def ingest() -> Timed:
        with mddb.connect(setting.fresh("site.mddb")) as db:
            return timed(db.ingest, paths, steps=["structure"])

    def parse() -> Timed:
        return timed(lambda: {each: etree.parse(each, etree.HTMLParser()) for each in paths})

    ours, theirs = in_turns(ingest, parse, turns=3, budget=20)
    agree(ours.answer.ingested, len(paths), "how many pages there are")
    Race(f"{len(paths)} pages of python3.11-doc.", "lxml's parse").within(
        "Ingest", ours, theirs, 10
    )
    race, parsed = Race("`TREE`, beside trees that are already parsed.", "XPath"), theirs.answer
    with mddb.connect(setting.scratch / "site.mddb") as db:
        for formula, xpath in FORMULAS.items():
            sides = partial(timed, selected, db, formula), partial(timed, holding, parsed, xpath)
            ours, theirs = in_turns(*sides, turns=3)
            agree(sorted(ours.answer), sorted(theirs.answer), formula)
            race.faster(f"`{formula}`", ours, theirs, 2)
    race.mean(10)


def layout(setting: Setting) -> None:
    """The step `structure` on one file at a time, without storing what it finds."""

    def ours(path: Path) -> int:
        return len(PdfReader(path, ()).outline(FileSource(path), mddb.Document(str(path))).segments)

    def theirs(path: Path) -> int:
        with pypdfium2.PdfDocument(path) as file:
            for page in file:
                text = page.get_textpage()
                text.get_text_range()
                for at in range(text.count_chars()):
                    text.get_charbox(at)
                page.render(THUMBNAIL_SIDE / max(page.get_size())).to_numpy()
                page.close()
            return len(file)

    race = Race("Layout, beside reading each character's box and a thumbnail.", "pypdfium2")
    ours(min(setting.data.glob(PDFS["DP-Bench"])))  # It loads the labeller.
    everything = []
    for name, pattern in PDFS.items():
        paths = sorted(setting.data.glob(pattern))
        pairs = [
            in_turns(partial(timed, ours, path), partial(timed, theirs, path), turns=3, budget=4)
            for path in paths[: setting.sized(len(paths))]
        ]
        mine, other = pooled(pairs, sum)
        agree(mine.answer, other.answer, "how many pages there are")
        race.within(f"{name}, {sum(mine.answer)} pages", mine, other, 3)
        everything += pairs
    race.within("All", *pooled(everything, sum), 3)


def long_pdf(setting: Setting) -> None:
    """Each copy of the paper brings its own fonts and pictures, as a long document's pages do."""
    paper, runs = min(setting.data.glob(PDFS["Two-column papers"])), {}
    for count in setting.sized(80), setting.sized(800):
        with pypdfium2.PdfDocument.new() as long, pypdfium2.PdfDocument(paper) as short:
            while len(long) < count:
                long.import_pages(short, list(range(min(len(short), count - len(long)))))
            long.save(path := setting.fresh("long.pdf"))
        runs[f"{count} pages"] = ingested(setting, path, "--steps", "structure")
    flat_memory("`mddb ingest --steps structure` of one PDF.", runs)
