"""The manual's links lead somewhere, and it leaves no page, command or option out."""

import re

import pytest
from manual import PAGES, ROOT, prose

from mddb.shell.cli import COMMANDS
from mddb.shell.dots import DOTS


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert [page.name for page in others if f"(docs/{page.name}" not in prose(readme)] == []


def test_every_command_and_option_is_described():
    commands, shell = (prose(ROOT / f"docs/{name}.md") for name in ("commands", "shell"))
    options = {names[-1] for each in COMMANDS.values() for names, _ in each.arguments}
    words = [f"`mddb {name}" for name in COMMANDS] + [x for x in options if x.startswith("--")]
    assert [each for each in words if each not in commands] == []
    assert [name for name in DOTS if f"`.{name}" not in shell] == []
