"""The start of the command, and the page's first screen in headless Chromium."""

import re
import shutil
import statistics
import sys
from collections import defaultdict

from playwright.sync_api import expect, sync_playwright

from benchmarks.harness.command import Setting
from benchmarks.harness.processes import MDDB, served, whole
from benchmarks.harness.tables import Race, Table, duration, verdict
from benchmarks.harness.timing import in_turns
from benchmarks.inputs.library import library

QUERIES = (
    "SELECT [Person]",
    "a person left of a car",
    'SELECT [Person], [Speech ~ "word7"]',
    'SELECT [Dog]->(near)->[Vehicle] WHERE doc.kind = "video"',
    'SELECT [Animal] WHERE doc.kind = "image"',
)
ROUNDS = 5
# From Enter until every card in view has its stored thumbnail decoded, and is painted.
FIRST_SCREEN = """async (query) => {
  const frame = () => new Promise(requestAnimationFrame), old = document.querySelector(".card");
  document.getElementById("box").value = query;
  const began = performance.now();
  document.getElementById("ask").requestSubmit();
  while ([old, null].includes(document.querySelector(".card"))) await frame();
  const cards = [...document.querySelectorAll(".card")]
    .filter((each) => each.getBoundingClientRect().top < innerHeight);
  await Promise.all(cards.map((each) => each.querySelector("img").decode()));
  await frame();
  return (performance.now() - began) / 1000;
}"""


def start_up(setting: Setting) -> None:
    path, imports = library(setting, 100), "import duckdb, lark, sqlalchemy"
    ours, theirs = in_turns(
        lambda: whole(MDDB, "query", path, "SELECT [Person]->(left_of)->[Vehicle]"),
        lambda: whole(sys.executable, "-c", imports),
        turns=15,
    )
    Race("From process start to exit.", f"`{imports}`").within("`mddb query`", ours, theirs, 1.7)


def first_screen(setting: Setting) -> None:
    """Each round has a new server and a new browser context, so neither has cached anything."""
    path = library(setting, segments := setting.sized(100_000, 1000), thumbnails=True)
    times = defaultdict(list)
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(ROUNDS):
            screen = browser.new_page(viewport={"width": 1440, "height": 900})
            with served(path) as (address, _), screen as page:
                page.goto(address)
                for query in QUERIES:
                    expect(page.locator("#total")).to_have_text(re.compile(r"^\d"), timeout=60_000)
                    page.wait_for_selector("#types a")
                    page.wait_for_timeout(500)  # The page fetches one more screen by itself.
                    times[query].append(page.evaluate(FIRST_SCREEN, query))
    title = f"From Enter until the cards in view are painted, on {segments:,} segments."
    table = Table(title, "Request", f"Median of {ROUNDS}", "Slowest", "At most 500 ms")
    for query, seconds in times.items():
        middle = statistics.median(seconds)
        table.add(f"`{query}`", duration(middle), duration(max(seconds)), verdict(middle <= 0.5))
