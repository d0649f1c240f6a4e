"""`TREE(...)` beside lxml: the same answers on real pages, and the speed of queries and ingest.

    python benchmarks/trees.py DATA [--site /usr/share/doc/python3.11/html] [--formulas 1000]

The site is Debian's python3.11-doc. The peer, lxml, runs in this process.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from lxml import etree
from w3lib.encoding import html_to_unicode

import mddb

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from formulas import NAMESPACES, of_document, selected

TIMED = {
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


def median(work, runs=3):
    seconds = []
    for _ in range(runs):
        began = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds), result


def holding(trees, xpath):
    test = etree.XPath(xpath, namespaces=NAMESPACES)
    return {uri for uri, tree in trees.items() if test(tree)}


def parsed(path):
    data = Path(path).read_bytes()
    if not path.endswith(".html"):
        return etree.fromstring(data).getroottree()
    text = html_to_unicode(None, data)[1].encode()
    return etree.fromstring(text, etree.HTMLParser(encoding="utf-8")).getroottree()


def agreement(folder, count):
    with mddb.connect(":memory:") as db:
        db.ingest(folder, steps=["structure"])
        trees = {each.uri: parsed(each.uri) for each in db.documents() if each.kind == "markup"}
        pages = [list(trees[uri].iter(etree.Element)) for uri in sorted(trees)]
        rng, same, telling = random.Random(0), 0, 0
        for _ in range(count):
            formula, xpath = of_document(rng, rng.choice(pages))
            ours, theirs = selected(db, formula) & trees.keys(), holding(trees, xpath)
            same += ours == theirs
            telling += 0 < len(theirs) < len(trees)
            if ours != theirs:
                print(f"  {formula} differs on {[Path(each).name for each in ours ^ theirs]}")
    print(f"{same} of {count} formulas agree on {len(trees)} files; {telling} tell files apart")


def speed(site, scratch):
    paths = sorted(map(str, site.rglob("*.html")))
    parsing, trees = median(lambda: {p: etree.parse(p, etree.HTMLParser()) for p in paths}, 3)

    def ingest():
        (scratch / "site.mddb").unlink(missing_ok=True)
        with mddb.connect(scratch / "site.mddb") as db:
            return db.ingest(paths, steps=["structure"])

    ingesting, report = median(ingest, 3)
    print(f"{report.ingested} pages: ingest {ingesting:.2f} s, lxml {parsing:.2f} s, ", end="")
    print(f"{ingesting / parsing:.1f} times as long")
    ratios = []
    with mddb.connect(scratch / "site.mddb") as db:
        for formula, xpath in TIMED.items():
            theirs, wanted = median(lambda xpath=xpath: holding(trees, f"boolean({xpath})"))
            ours, found = median(lambda formula=formula: selected(db, formula))
            ratios.append(theirs / ours)
            answer = f"{len(found)} pages" + f" (lxml: {len(wanted)})" * (found != wanted)
            print(
                f"{ours * 1e3:6.1f} ms {theirs * 1e3:6.1f} ms {ratios[-1]:5.1f}x", formula, answer
            )
    print(f"geometric mean {statistics.geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--site", type=Path, default=Path("/usr/share/doc/python3.11/html"))
    parser.add_argument("--formulas", type=int, default=1000)
    given = parser.parse_args()
    if given.site.is_dir():
        with tempfile.TemporaryDirectory() as folder:
            speed(given.site, Path(folder))
    if given.formulas:
        agreement(given.data / "web", given.formulas)
