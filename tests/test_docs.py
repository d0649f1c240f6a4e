"""The manual's statements run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

import mddb
from mddb.querylang.parser import parse
from mddb.shell.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def db():
    with mddb.connect(":memory:") as database:
        assert database.import_files(ROOT / "tests/language/cases/documents.jsonl").ok
        yield database


def scripts(page):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    return [text for kind, text in blocks if not kind and re.match(r"[A-Z]{4,} ", text)]


@pytest.mark.parametrize("name", ["language", "writing"])
def test_the_references_examples_run(db, name):
    results = [r for text in scripts(ROOT / f"docs/{name}.md") for r in db.execute_each(text)]
    assert sum(bool(each.rowcount) for each in results) >= 8


def test_the_tutorials_statements_have_answers_in_the_demo(tmp_path, capsys):
    assert main(["demo", str(tmp_path)]) == 0
    with mddb.connect(tmp_path / "demo.mddb") as demo:
        results = [
            r for text in scripts(ROOT / "docs/tutorial.md") for r in demo.execute_each(text)
        ]
    assert len(results) > 5
    assert all(each.rowcount for each in results if each.columns)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_statement_in_the_manual_parses(page):
    for text in scripts(page):
        for span in mddb.split_statements(text).statements:
            assert parse(text, span, dict.fromkeys(re.findall(r"\$(\w+)", text), "x"))


def test_the_requests_translate_as_the_manual_says(db):
    rows = re.findall(r"^\| (.+?) \| `(.+)` \|$", (ROOT / "docs/search.md").read_text(), re.M)
    assert len(rows) > 5
    for request, query in rows:
        assert db.translate(request).query == "SELECT " + query.replace("\\|", "|")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings(page):
    text = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S | re.M)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
