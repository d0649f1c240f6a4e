"""The `mddb` program: from its arguments to one of `commands`, and to an exit status."""

from __future__ import annotations

import argparse
import atexit
import difflib
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any

import mddb
from mddb.shell.commands import COMMANDS, Arguments
from mddb.shell.terminal import fail


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"mddb {version('mddb')}")
        parser.exit()


def _parse(words: list[str]) -> Arguments:
    parser = argparse.ArgumentParser(
        "mddb",
        usage="mddb DB | mddb COMMAND ...",
        description="Ask exact questions of video, audio, photos, PDFs and web pages.",
        epilog="New here? Try: mddb demo",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="", prog="mddb")
    for name, each in COMMANDS.items():
        commands.add_parser(name, help=each.action.__doc__, description=each.action.__doc__)
    if not words or words == ["help"]:
        parser.print_help(sys.stdout if words else sys.stderr)
        parser.exit(0 if words else 2)
    first = words[0]
    if first in COMMANDS:
        words = words[1:]
    elif first.startswith("-"):
        parser.parse_args(words[:1])
        parser.error("a command or a database comes first")
    else:
        if first.isalpha() and not os.path.lexists(first):
            near = difflib.get_close_matches(first, COMMANDS, 1)
            hint = f"did you mean {near[0]}?" if near else f"for a new database: mddb {first}.mddb"
            parser.error(f'unknown command "{first}"; {hint}')
        first = "shell"
    for add in COMMANDS[first].arguments:
        add(commands.choices[first])
    return commands.choices[first].parse_intermixed_args(words, Arguments(command=first))


def main(words: Sequence[str] | None = None) -> int:
    """Run a command, and give its exit status."""
    if words is None:  # The process is ours.
        # Searching the modules for garbage, as they load and on exit, outlasts a query.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    args = _parse(list(sys.argv[1:] if words is None else words))
    try:
        went_well = COMMANDS[args.command].action(args)
        sys.stdout.flush()
        return 0 if went_well else 1
    except mddb.MddbError as error:
        fail(error)
        return 2 if isinstance(error, mddb.UsageError) else 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Python would try stdout again on exit, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 141
        fail(error)
        return 1
