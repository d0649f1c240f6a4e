"""Transformations in queries: defining them, and when they run."""

import os
import shutil
from pathlib import Path

import pytest
from formulas import selected
from msgspec.structs import replace
from sites import Library, patch, write

import mddb
from mddb.model.document import Object, Unit
from mddb.model.trees import labelled

PAGES = {"a.html": "<p>one<table><tr><td><b>x</b></table>", "b.html": "<p>two", "c.html": "<hr>"}


@pytest.fixture
def library(tmp_path):
    library = Library()
    library.ingest(write(tmp_path, PAGES))
    return library


def spy(db, name="mark", version="1"):
    """Registers a transformation that labels paragraphs, and lists the pages that it ran on."""
    ran = []

    def apply(document):
        ran.append(Path(document.uri).stem)
        return labelled(
            document.tree, [n for n, e in enumerate(document.tree) if e.tag == "p"], "p"
        )

    db.register_transformation(mddb.Transformation(name, apply, ["p"], version=version))
    return ran


@pytest.mark.parametrize(
    ("condition", "found", "transformed"),
    [
        ("TREE(<<mark>> {#p})", "ab", "abc"),
        ("TREE(<<mark>> {#p} AND {table})", "a", "a"),
        ("TREE(<<mark>> {#p} OR {table})", "ab", "bc"),
        ("TREE(NOT <<mark>> {#p}) AND doc.name > 'b'", "c", "bc"),
        ("NOT (TREE(<<mark>> {#p}) OR doc.name = 'c.html')", "", "ab"),
        ("doc.name = 'c.html' OR TREE(<<mark>> {#p})", "abc", "ab"),
        ("TREE(<<clean>> {b}) AND TREE(<<mark>> {#p})", "a", "a"),
        ("TREE(<<clean>> {hr}) OR NOT TREE(<<mark>> {#p})", "c", "ab"),
        ("EXISTS ([Text ~ 'two']) AND TREE(<<mark>> {#p})", "b", "b"),
    ],
)
def test_they_run_only_where_the_answer_depends_on_them(library, condition, found, transformed):
    ran = spy(library.db)
    names = library.names(f"SELECT * WITHIN DOCUMENT WHERE {condition}")
    assert ("".join(each[0] for each in names), "".join(sorted(ran))) == (found, transformed)


def test_results_last_until_the_page_or_the_version_changes(tmp_path):
    def transformed(version="1"):
        with mddb.connect(tmp_path / "pages.mddb") as db:
            db.ingest(tmp_path / "site", steps=["structure"])
            ran = spy(db, version=version)
            found = selected(db, "<<mark>> {#p}")
            assert selected(db, "<<mark; clean>> {#p}") == found
        return sorted(ran), len(found)

    write(tmp_path / "site", PAGES)
    assert transformed() == (["a", "b", "c"], 2)
    assert transformed() == ([], 2)
    write(tmp_path / "site", {"c.html": "<p>now"})
    assert transformed() == (["c"], 3)
    assert transformed("2") == (["a", "b", "c"], 3)


@pytest.mark.parametrize(
    ("reads", "expected"),
    [
        ("tree", [3, 0, 0, 0, 0, 1]),
        ("contents", [3, 0, 0, 1, 0, 1]),
        ("document", [3, 0, 1, 1, 1, 1]),
    ],
)
def test_results_outlive_changes_to_what_was_not_read(tmp_path, reads, expected):
    site, seen = write(tmp_path / "site", PAGES), []

    def apply(document):
        seen.append(document)
        return labelled(document.tree, [0], "seen")

    def annotate(db):
        page = db.get(str(site / "a.html"))
        note = Unit("note", "semantic", objects=(Object("dog", "Dog"),))
        db.add(replace(page, units=(*page.units, note)))

    changes = [
        lambda db: None,
        lambda db: os.utime(site / "a.html", (1, 1)),
        lambda db: db.execute("UPDATE (SELECT * WHERE doc.name = 'a.html') SET doc.rating = 5"),
        annotate,
        lambda db: shutil.copy(site / "b.html", site / "copy.html"),
        lambda db: (site / "c.html").write_text("<p>changed"),
    ]
    runs = []
    for change in changes:
        with mddb.connect(tmp_path / "pages.mddb") as db:
            change(db)
            db.ingest(site, steps=["structure"])
            db.register_transformation(mddb.Transformation("see", apply, ["seen"], reads=reads))
            assert len(selected(db, "<<see>> {#seen}")) == len(list(site.iterdir()))
            assert not db.check()
        runs.append(len(seen) - sum(runs))
    assert runs == expected
    given = {(bool(each.units), bool(each.properties)) for each in seen}
    assert given == {(reads != "tree", reads == "document")}


def test_a_stopped_query_keeps_what_it_has_transformed(library):
    ran = []

    def apply(document):
        ran.append(document.uri)
        if len(ran) == 2:
            library.db.interrupt()
        return document.tree

    library.db.register_transformation(mddb.Transformation("slow", apply))
    with pytest.raises(mddb.LimitError, match="goes further"):
        library.holds("<<slow>> {p}")
    library.db.add({"uri": "a write, which empties the cache in memory"})
    assert (library.holds("<<slow>> {p}"), len(ran)) == (["a.html", "b.html"], 3)


def test_the_cache_forgets_its_oldest_chains(library, monkeypatch):
    monkeypatch.setattr("mddb.storage.writer._CHAINS", 2)
    runs = []
    for version in "123231":
        ran = spy(library.db, version=version)
        library.db.add({"uri": "a write, which empties the cache in memory"})
        assert library.holds("<<mark>> {#p}") == ["a.html", "b.html"]
        runs.append(len(ran))
    assert runs == [3, 3, 3, 0, 0, 3]


def test_definitions_in_the_language(library):
    library.db.execute("""
        DEFINE TRANSFORMATION cells AS UNWRAP {tr OR td}, LABEL #cell {TRUE PARENT table};
        DEFINE TRANSFORMATION tables AS KEEP {table}, cells;
        DEFINE TRANSFORMATION prose AS REMOVE {table}""")
    assert library.holds("<<tables>> ({b AND #cell} AND NOT {p})") == ["a.html"]
    assert library.holds("{b} AND <<prose>> NOT {b}") == ["a.html"]
    library.db.execute("DEFINE TRANSFORMATION cells AS LABEL #cell {td}")
    assert library.holds("<<tables>> {b AND #cell}") == []
    with pytest.raises(mddb.QueryError, match="defined by itself"):
        library.db.execute("DEFINE TRANSFORMATION cells AS tables")


@pytest.mark.parametrize(
    ("apply", "cause"),
    [
        (lambda document: 1 / 0, "division by zero"),
        (lambda document: None, "no tree"),
        (lambda document: document.tree[1:], "does not follow its parent"),
        (lambda document: ["p"], "Expected `object`"),
    ],
)
def test_a_failure_is_an_error_and_not_an_empty_answer(library, apply, cause):
    library.db.register_transformation(mddb.Transformation("bad", apply))
    with pytest.raises(mddb.MddbError, match=rf"bad failed on .*\.html: .*{cause}"):
        library.holds("<<bad>> {p}")


def test_objects_are_labels_with_their_supertypes_and_a_missing_step_is_noticed(tmp_path):
    library = Library()
    write(tmp_path, {"page.html": "<a><img src=a.png></a>", "a.png": patch("red")})
    library.ingest(tmp_path / "page.html", steps=["structure"])
    query = "SELECT * WITHIN DOCUMENT WHERE TREE(<<analyze_objects>> {#Animal PARENT a})"
    assert "objects has not run on 1 document" in library.db.execute(query).notices[0]
    library.ingest(tmp_path / "page.html")
    assert library.names(query) == ["page.html"]
