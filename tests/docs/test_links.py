"""The manual's links lead somewhere, and it leaves no page, command or option out."""

import argparse
import re

import pytest
from manual import PAGES, ROOT, prose

from mddb.shell.commands import COMMANDS
from mddb.shell.dots import DOTS
from mddb.shell.web.app import ROUTES


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_source_files_that_it_names_exist():
    folders = "mddb", "querylang", "storage", "shell", "tests", "benchmarks"
    paths = [path.as_posix() for each in folders for path in (ROOT / each).rglob("*.py")]
    named = {x for page in PAGES for x in re.findall(r"`(\w[\w/]*/\w+\.py)`", prose(page))}
    assert sorted(x for x in named if not any(path.endswith(f"/{x}") for path in paths)) == []


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert [page.name for page in others if f"(docs/{page.name}" not in prose(readme)] == []


def test_every_command_option_and_route_is_described():
    commands, shell, page = (prose(ROOT / f"docs/{x}.md") for x in ("commands", "shell", "page"))
    for name, each in COMMANDS.items():
        parser = argparse.ArgumentParser(add_help=False)
        for add in each.arguments:
            add(parser)
        options = re.findall(r"--\w+", parser.format_help())
        assert [x for x in (f"`mddb {name}", *options) if x not in commands] == []
    assert [name for name in DOTS if f"`.{name}" not in shell] == []
    assert [each.path for each in ROUTES if f" {each.path[1:]}`" not in page] == []
