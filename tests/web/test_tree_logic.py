import random

import pytest
from formulas import NAMESPACES, of_document, of_element, selected
from lxml import etree
from sites import Library, write

import mddb

TAGS = ["div", "span", "em", "section"]


def random_markup(rng, depth=4):
    tag = rng.choice(TAGS)
    attributes = "".join(f' {n}="{rng.choice("xy")}"' for n in ("a", "b") if rng.random() < 0.2)
    children = [random_markup(rng, depth - 1) for _ in range(rng.randrange(3) if depth else 0)]
    texts = (rng.choice(["", "", "", "alpha ", "beta gamma ", "<!-- alpha -->"]) for _ in range(9))
    return f"<{tag}{attributes}>{''.join(next(texts) + e for e in [*children, ''])}</{tag}>"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A database of generated pages, and lxml's trees of them."""
    rng, folder = random.Random(0), tmp_path_factory.mktemp("site")
    write(folder, {f"{n}.{['html', 'xml'][n % 2]}": random_markup(rng) for n in range(30)})
    parsers = {".html": etree.HTMLParser(), ".xml": None}
    library = Library()
    assert library.ingest(folder).ingested == 30
    library.db.add({"uri": "no tree"})
    return library.db, {str(e): etree.parse(e, parsers[e.suffix]) for e in sorted(folder.iterdir())}


def holding(trees, xpath):
    return {uri for uri, tree in trees.items() if tree.xpath(xpath, namespaces=NAMESPACES)}


def elements_of(trees):
    return [each for tree in trees.values() for each in tree.iter(etree.Element)]


@pytest.mark.parametrize(("chain", "count"), [("", 150), ("<<drop_scripts>>", 30)])
def test_random_formulas_agree_with_xpath(site, chain, count):
    db, trees = site
    rng, elements, telling = random.Random(count), elements_of(trees), 0
    for _ in range(count):
        formula, xpath = of_document(rng, elements)
        expected = holding(trees, xpath)
        assert selected(db, chain + formula) == expected, formula
        telling += 0 < len(expected) < len(trees)
    assert telling > count / 2


def test_labelling_by_a_formula_agrees_with_xpath(site):
    db, trees = site
    rng, elements = random.Random(1), elements_of(trees)
    for _ in range(8):
        formula, xpath = of_element(rng, elements, 2)
        db.execute(f"DEFINE TRANSFORMATION mark AS LABEL #it {{{formula}}}")
        expected = holding(trees, f"//span/*[{xpath}]")
        assert selected(db, "<<mark>> {#it PARENT span}") == expected, formula


def test_only_the_root_is_the_top(site):
    db, trees = site
    assert selected(db, "{em AND #top}") == holding(trees, "/em") != set()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("<<claen>> {p}", "did you mean clean"),
        ("<<analyze_images>> {#coloured}", "did you mean colored"),
        ("{#colored}", "must set it first"),
        ("{" + "NOT " * 40 + "p}", "nested 32 deep"),
        ("{" + " OR ".join(["p"] * 600) + "}", "500 terms"),
        ("<<" + "; ".join(["clean"] * 33) + ">> {p}", "32 transformations"),
    ],
    ids=range(6),
)
def test_mistakes_and_limits(site, formula, message):
    with pytest.raises(mddb.QueryError, match=message):
        selected(site[0], formula)
