"""The commands. To add one, write a function of the parsed arguments under `@command`.

Importing this must not load the engine, so that `ingest` can start its worker first.
"""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mddb
from mddb.shell import progress
from mddb.shell.session import LAYOUTS, Session, parameter, read_script
from mddb.shell.terminal import fail, note, printable, say

Arguments = argparse.Namespace
Argument = Callable[[argparse.ArgumentParser], object]
"""Adds itself to a parser."""
Action = Callable[[Arguments], bool]
"""Says whether all went well. Its docstring is the command's help."""


@dataclass(frozen=True, slots=True)
class Command:
    action: Action
    arguments: tuple[Argument, ...]


COMMANDS: dict[str, Command] = {}


def command(name: str, *arguments: Argument) -> Callable[[Action], Action]:
    def listed(action: Action) -> Action:
        COMMANDS[name] = Command(action, arguments)
        return action

    return listed


def argument(*names: str, **options: Any) -> Argument:
    """What argparse's `add_argument` takes."""
    return lambda parser: parser.add_argument(*names, **options)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"expected a port from 0 to 65535, not {text!r}")
    return int(text)


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d{1,9}(\.\d*)?|\.\d+", text):
        raise argparse.ArgumentTypeError(f"expected a number of seconds, not {text!r}")
    return float(text)


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _binding(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name.removeprefix("$"), parameter(value)


DB = argument("db", metavar="DB", help="the database file")
STEPS: dict[str, Any] = {"type": _names, "action": "extend", "metavar": "A,B"}
OUTPUT = argument("-o", "--output", metavar="PATH", help="write to this file, not to stdout")
PARAMETERS = argument(
    "-p",
    "--param",
    type=_binding,
    action="append",
    metavar="NAME=VALUE",
    help="the value of $NAME: JSON, or else text",
)


def _answers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=(*LAYOUTS, *mddb.Result.FORMATS, *mddb.Result.MOMENT_FORMATS),
        default="table",
        help="default: table, or as the suffix of --output implies",
    )
    parser.add_argument(
        "--timeout", type=_seconds, metavar="SECONDS", help="of each query; 0 for none"
    )


def _session(db: mddb.Database, args: Arguments) -> Session:
    if args.timeout is not None:
        db.timeout = args.timeout or None
    options = vars(args)
    return Session(db, args.format, dict(options.get("param") or ()), options.get("output"))


@command("demo", argument("folder", metavar="FOLDER", nargs="?", help="default: in the cache"))
def _demo(args: Arguments) -> bool:
    """build a small library and query it"""
    from mddb.shell.demo import demo

    return demo(args.folder)


@command(
    "ingest",
    DB,
    argument("paths", metavar="PATH", nargs="+", help="a file, or a folder to walk"),
    argument("--steps", **STEPS, help="run only these steps, and those that they need"),
    argument("--skip", **STEPS, default=[], help="leave these steps out"),
    argument("--jobs", type=_count, metavar="N", help="how many files to work on at once"),
    argument("--cluster", metavar="ADDRESS", help="work on the Dask cluster of this scheduler"),
    argument(
        "--timeout",
        type=_seconds,
        default=600.0,
        metavar="SECONDS",
        help="stop a step that makes no progress for so long; default: 600; 0 for never",
    ),
    argument("--retry", action="store_true", help="also try files that crashed or hung before"),
    argument("--prune", action="store_true", help="remove the documents whose files are gone"),
    argument(
        "--password",
        action="append",
        default=[],
        help="try it on PDFs that need one; or set MDDB_PDF_PASSWORD, which other users cannot see",
    ),
)
def _ingest(args: Arguments) -> bool:
    """analyse the files under some paths, doing only what has not been done"""
    if not args.cluster:
        mddb.start_worker(args.paths)
    passwords = [*args.password, *os.environ.get("MDDB_PDF_PASSWORD", "").splitlines()]
    options = {name: vars(args)[name] for name in ("steps", "skip", "jobs", "retry", "prune")}
    options |= {"executor": args.cluster, "timeout": args.timeout or None}
    with mddb.connect(args.db) as db:
        report = progress.ingest(db, args.paths, passwords=passwords, **options)
    return report.ok and not (args.steps and report.missing_models)


@command(
    "query",
    DB,
    argument("text", metavar="TEXT", help="one statement or several; - reads them from stdin"),
    _answers,
    OUTPUT,
    PARAMETERS,
)
def _query(args: Arguments) -> bool:
    """run statements of the query language"""
    text = read_script("-") if args.text == "-" else args.text
    statements = mddb.split_statements(text).statements
    if not statements:
        raise mddb.QueryError("there is no statement to run")
    # A mistyped path must not answer a question with "no rows".
    builds = text[statements[0].start :].upper().startswith(("DEFINE", "INSERT", "BEGIN"))
    with mddb.connect(args.db, create=builds) as db:
        session = _session(db, args)
        if args.output:
            session.show(db.execute(text, session.parameters))
        else:
            session.run(text)
        return _is_finished(db)


@command(
    "search",
    DB,
    argument("words", metavar="WORDS", nargs="+", help='such as "a person left of a red car"'),
    _answers,
    OUTPUT,
)
def _search(args: Arguments) -> bool:
    """answer a request in plain English"""
    with mddb.connect(args.db, create=False) as db:
        _session(db, args).search(" ".join(args.words))
    return True


@command("import", DB, argument("files", metavar="FILE", nargs="+", help="recognised by content"))
def _import(args: Arguments) -> bool:
    """read documents and annotations from other tools' files"""
    with mddb.connect(args.db) as db:
        return progress.import_files(db, args.files)


@command(
    "export",
    DB,
    argument(
        "--to", metavar="FORMAT", required=True, help="jsonl, mpeg7, cgif, coco, graphml, webvtt..."
    ),
    argument("-o", "--output", metavar="PATH", help="a file, or a folder for a file per document"),
    argument("--only", metavar="URI", action="append", help="this document; may be repeated"),
)
def _export(args: Arguments) -> bool:
    """write the documents in an exchange format"""
    with mddb.connect(args.db, create=False) as db:
        output = sys.stdout.buffer if args.output in (None, "-") else args.output
        count = db.export(output, args.to, uris=args.only)
    say(f"{mddb.counted(count, 'document')} exported")
    return True


@command("check", DB)
def _check(args: Arguments) -> bool:
    """read the whole database, and list what is damaged"""
    with mddb.connect(args.db, create=False) as db:
        problems = db.check()
    for problem in problems:
        print(printable(problem))
    say(f"{mddb.counted(len(problems), 'problem')} found")
    return not problems


@command("backup", DB, argument("destination", metavar="DEST", help="a new file, or a folder"))
def _backup(args: Arguments) -> bool:
    """copy the database as it is at one moment, even while others write to it"""
    with mddb.connect(args.db, create=False) as db:
        say(f"Copied to {db.backup(args.destination)}")
    return True


@command("compact", DB)
def _compact(args: Arguments) -> bool:
    """rebuild the search tables, and give back the space of what was deleted"""
    with mddb.connect(args.db, create=False) as db:
        db.compact()
    return True


@command(
    "serve",
    DB,
    argument("--port", type=_port, metavar="N", help="default: 8765 if it is free; 0 for any"),
    argument("--open", action="store_true", help="open the page in a browser"),
)
def _serve(args: Arguments) -> bool:
    """show the database as a web page, to you alone"""
    from mddb.shell.web.server import Server

    with mddb.connect(args.db, create=False) as db:
        server = Server(db, args.port)
        say(f"Serving {args.db} at {server.address} (Ctrl-C stops it)")
        if args.open:
            server.browse(server.address)
        server.run()
    return True


@command("shell", DB, _answers, PARAMETERS)
def _shell(args: Arguments) -> bool:
    """open the shell, or run a script from stdin; `mddb DB` does the same"""
    from mddb.shell.dots import Quit, run_script

    is_new = args.db != ":memory:" and not os.path.lexists(Path(args.db).expanduser())
    with mddb.connect(args.db) as db:
        if is_new:
            note(f"{args.db} is a new, empty database")
        with closing(_session(db, args)) as session, suppress(Quit):
            if sys.stdin.isatty():
                from mddb.shell.repl import interact

                db.timeout = args.timeout or None  # Ctrl-C is at hand.
                interact(session)
            else:
                run_script(session, read_script("-"))
        return _is_finished(db)


def _is_finished(db: mddb.Database) -> bool:
    if db.in_transaction:
        fail("a transaction has no COMMIT, so none of it is kept")
    return not db.in_transaction
