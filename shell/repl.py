"""The interactive shell."""

from __future__ import annotations

import sys

import mddb
from mddb.shell.dots import run_script
from mddb.shell.editor import BARE, editor
from mddb.shell.requests import is_request
from mddb.shell.session import Session
from mddb.shell.terminal import fail, say


def interact(session: Session) -> None:
    """Read and run until Ctrl-D or `Quit`. Neither an error nor Ctrl-C ends it."""
    db = session.db
    session.interactive = session.timing = True
    session.paging = sys.stdout.isatty()
    counts = {row.what: row[1] for row in db.execute("SHOW COUNTS")}
    holdings = (
        mddb.counted(counts[f"{each}s"], each) for each in ("document", "segment", "object")
    )
    say(f"{db.path.name if db.path else 'In memory'}: {', '.join(holdings)}", "bold")
    first = ".show draws a row" if counts["documents"] else ".ingest FOLDER adds files"
    say(f"End a statement with ; or ask in plain words. {first}, and .help has more.", "dim")
    lines = editor(db)
    while True:
        try:
            text = lines.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        try:
            text = BARE.get(text.strip(" \n;").lower(), text)
            if not text.lstrip().startswith(".") and is_request(db, text):
                session.search(text)
            else:
                run_script(session, text)
        except KeyboardInterrupt:
            say("\nCancelled.")
        except mddb.MddbError as error:
            fail(error)
