"""A runaway statement is stopped, and the database goes on."""

import asyncio
import os
import random
import re
import signal
import threading
import tomllib
import traceback
from contextlib import closing
from pathlib import Path

import pytest

import mddb
from mddb import Document, Object, Unit
from mddb.errors import Span
from mddb.querylang.parser import parse

RUNAWAY = (
    "SELECT [?a], [?b], [?c], [?d], [?e], [?f] RETURN ?a.id, ?b.id, ?c.id, ?d.id, ?e.id, ?f.id"
)
ENDLESS = (
    "SELECT [?a], [?b], [?c], [?d], [?e], [?f], [?g] "
    f"WHERE {' + '.join(f'length(?{each}.id)' for each in 'abcdefg')} < 0 RETURN count(*)"
)
"""One join that gives no row for hours, in which DuckDB looks at neither its clock nor signals."""


@pytest.fixture
def crowd(monkeypatch, request):
    for name, value in getattr(request, "param", {}).items():
        monkeypatch.setattr(f"mddb.storage.file.{name}", value)
    with mddb.connect(":memory:") as db:
        people = tuple(Object(str(n), "Person") for n in range(200))
        db.add(Document("crowd", units=(Unit("u", "semantic", objects=people),)))
        yield db
        db.timeout = None
        assert db.execute("SELECT [Person ?p] RETURN count(?p)").fetchall() == [(200,)]


@pytest.mark.parametrize("query", [RUNAWAY, ENDLESS])
def test_the_time_limit_stops_it(crowd, query):
    crowd.timeout = 0.2
    with pytest.raises(mddb.LimitError, match=r"time limit of 0\.2 seconds"):
        crowd.execute(query)


def test_another_thread_cancels_it(crowd):
    done = threading.Event()

    def cancel():
        while not done.wait(0.2):
            crowd.interrupt()

    (thread := threading.Thread(target=cancel)).start()
    try:
        with pytest.raises(mddb.LimitError, match="cancelled"):
            crowd.execute(RUNAWAY)
    finally:
        done.set()
        thread.join()


def test_ctrl_c_stops_it_and_the_program_still_hears_of_other_signals(crowd):
    async def main():
        heard = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, heard.set)
        for delay, number in (0.1, signal.SIGUSR1), (0.4, signal.SIGINT):
            threading.Timer(delay, os.kill, [os.getpid(), number]).start()
        with pytest.raises(KeyboardInterrupt) as stop:
            crowd.execute(ENDLESS)
        await asyncio.wait_for(heard.wait(), 30)
        return "".join(traceback.format_exception(stop.value))

    with closing(asyncio.new_event_loop()) as loop:
        assert "time limit" not in loop.run_until_complete(main())


@pytest.mark.parametrize("crowd", [{"MOST_MEMORY": "100MB", "MOST_SPILLED": "50MB"}], indirect=True)
def test_the_limit_on_memory_and_spilled_space_stops_it(crowd):
    with pytest.raises(mddb.LimitError, match="more memory"):
        crowd.execute(RUNAWAY)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SELECT " + ", ".join(["[Dog]"] * 65), "at most 64 nodes"),
        ("SELECT * WHERE " + "NOT " * 5000 + "TRUE", "nested too deeply"),
        ("SELECT * WHERE uri = '" + "x" * 1_000_000 + "'", "at most 1,000,000 characters"),
    ],
    ids=["nodes", "nesting", "length"],
)
def test_a_statement_past_a_limit_is_refused(library, text, message):
    with pytest.raises(mddb.QueryError, match=message):
        library.execute(text)


def test_a_mangled_statement_raises_only_our_errors(db):
    rng, refused = random.Random(0), 0
    cases = tomllib.loads(Path(__file__).with_name("cases").joinpath("extensions.toml").read_text())
    statements = [re.findall(r"\w+|\s+|.", case["query"]) for case in cases["case"]]
    for _ in range(600):
        pieces = list(rng.choice(statements))
        at = rng.randrange(len(pieces))
        pieces[at : at + rng.randint(0, 2)] = rng.choices(
            rng.choice(statements), k=rng.randint(0, 2)
        )
        try:
            db.execute("".join(pieces))
        except mddb.QueryError:
            refused += 1
    assert refused > 300


def test_every_keyword_can_be_a_name():
    for word in mddb.keywords():
        name = mddb.name_text(word.lower())
        for text in f"SELECT [{name}]->({name})->[?x]", f"DROP MODEL {name}", f"DEFINE TYPE {name}":
            statement = parse(text, Span(0, len(text)), {})
            assert f"text={word.lower()!r}" in repr(statement), text
