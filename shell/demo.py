"""`mddb demo`: a real ingest of a tiny library, and some questions about it."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path

import mddb
from mddb.samples import library
from mddb.shell import progress
from mddb.shell.session import Session
from mddb.shell.terminal import has_color, say, styled

_STEPS = ("structure", "objects", "signal")
"""One model is enough to fetch for a first look."""
QUESTIONS = {
    "Any animal: a type matches its subtypes": "SELECT [Animal] RETURN doc.name, score, matches",
    "A spoon to the right of a cup": "SELECT [Spoon]->(right_of)->[Cup] RETURN doc.name, matches",
    "Someone in orange": "SELECT [Person {orange}] RETURN doc.name, matches",
    "Pages where a table sits under a heading about results": (
        'SELECT [Heading ~ "results"]->(on_top)->[Table] RETURN doc.name, page'
    ),
    "A person on screen while the launch is mentioned": (
        'SELECT [Person], [Speech ~ "launch"] RETURN doc.name, start, end'
    ),
}


def demo(given: str | None) -> bool:
    folder = Path(given).expanduser().absolute() if given else library.default_folder()
    path = folder / "demo.mddb"
    say(f"Building a small library in {folder}")
    library.build(folder / "media")
    if not given:
        for each in folder.glob(f"{path.name}*"):
            each.unlink()
    with mddb.connect(path) as db:
        report = progress.ingest(db, [folder / "media"], steps=_STEPS)
        session, color = Session(db), has_color(sys.stdout)
        for question, query in QUESTIONS.items():
            session.print(
                ["", styled(f"-- {question}", "dim", color), styled(query, "cyan", color)]
            )
            result = db.execute(query)
            session.show(mddb.Result(result.columns, result.rows))  # One notice follows for all.
    quoted = shlex.quote(str(path))
    say(
        f"\nGo on in the shell:   mddb {quoted}\n"
        f"or in a browser:      mddb serve {quoted}\n"
        f"Run the other steps:  mddb ingest {quoted} {shlex.quote(str(folder / 'media'))}"
    )
    return report.ok
