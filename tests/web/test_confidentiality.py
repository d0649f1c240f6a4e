"""Szegő's Examples 1 and 2, from pages and pictures on disk to the answers of all ten formulas."""

from contextlib import chdir

import pytest
from sites import Library, write
from stamps import RESTYLINGS, stamp

NOTE = "This document is Confidential."
PAGES = {
    "public": "<p><em>Welcome</em><table><tr><td><img src=approved.png></table>",
    "hidden": f"<script>// {NOTE}</script><p hidden>{NOTE}<img src=halved.png></p>",
    "text": f"<p>{NOTE}",
    "bold": f"<p><strong>{NOTE}</strong>",
    "image": "<p><img src=grey.png>",
    "table": "<table><tbody><tr><td><img src=inverted.png></table>",
    "valid": f"<table><tr><td><img src=halved.png></table><p><em>{NOTE}</em>",
    "mixed": f"<p><em>{NOTE}</em><img src=compressed.jpg>",
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder, library = tmp_path_factory.mktemp("company"), Library()
    pictures = {f"{name}.png": RESTYLINGS[name](stamp()) for name in ("halved", "grey", "inverted")}
    pictures |= {"compressed.jpg": stamp(ink="navy"), "approved.png": stamp("APPROVED")}
    write(folder, pictures | {"example.png": stamp()})
    write(folder, {f"{name}.html": html for name, html in PAGES.items()})
    assert library.ingest(*folder.glob("*.html"), steps=["structure"]).ok
    with chdir(folder):
        library.db.execute("""
            DEFINE TRANSFORMATION t1 AS clean, flatten_tables, text_nodes;
            DEFINE TRANSFORMATION t2 AS words("conf_text", "confidential", "top secret");
            DEFINE TRANSFORMATION t3 AS like_image("example.png", "conf_image")""")
    return library


VALID_TEXT, VALID_IMAGE = "{#conf_text PARENT #emphasis}", "{#conf_image PARENT table}"
BAD_TEXT, BAD_IMAGE = "{#conf_text PARENT NOT #emphasis}", "{#conf_image PARENT NOT table}"


@pytest.mark.parametrize(
    ("formula", "pages"),
    [
        ("<<t1; t2>> {#conf_text}", "bold mixed text valid"),
        ("<<t1; t3>> {#conf_image}", "image mixed table valid"),
        (
            "<<t1>> (<<t2>> {#conf_text} OR <<t3>> {#conf_image})",
            "bold image mixed table text valid",
        ),
        (f"<<t1; t2>> {VALID_TEXT}", "bold mixed valid"),
        (f"<<t1; t3>> {VALID_IMAGE}", "table valid"),
        (f"<<t1; t2>> {BAD_TEXT}", "text"),
        (f"<<t1; t3>> {BAD_IMAGE}", "image mixed"),
        (f"<<t1>> (<<t2>> {VALID_TEXT} OR <<t3>> {VALID_IMAGE})", "bold mixed table valid"),
        (f"<<t1>> (<<t2>> {VALID_TEXT} AND <<t3>> {VALID_IMAGE})", "valid"),
        (f"<<t1>> (<<t2>> {BAD_TEXT} OR <<t3>> {BAD_IMAGE})", "image mixed text"),
        # The paper names this category, but has no negation of documents to express it.
        ("NOT <<t1>> (<<t2>> {#conf_text} OR <<t3>> {#conf_image})", "hidden public"),
    ],
    ids=[*range(1, 11), "no notes"],
)
def test_formula(library, formula, pages):
    assert library.holds(formula) == [f"{each}.html" for each in pages.split()]
