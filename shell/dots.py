"""The shell's own commands. One table drives them, `.help` and their completion."""

from __future__ import annotations

import difflib
import json
import math
import os
import re
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import mddb
from mddb.shell import progress
from mddb.shell.examples import EXAMPLES
from mddb.shell.session import LAYOUTS, Session, parameter, read_script, save
from mddb.shell.terminal import has_color, say, styled

Action = Callable[[Session, str], None]
"""Takes the rest of the line. Its docstring is the command's help."""

_DEEPEST = 20
_SWITCH = ("on", "off")
_ALIASES = {"exit": "quit", "q": "quit", "?": "help", "format": "mode", "timing": "timer"}
_SQL_HABITS = ("tables", "schema", "types", "relations", "documents")


class Quit(Exception):
    """The user asked to leave."""


@dataclass(frozen=True, slots=True)
class Dot:
    usage: str
    action: Action
    choices: tuple[str, ...]


DOTS: dict[str, Dot] = {}


def _dot(name: str, usage: str = "", choices: tuple[str, ...] = ()) -> Callable[[Action], Action]:
    def listed(action: Action) -> Action:
        DOTS[name] = Dot(usage or "|".join(choices), action, choices)
        return action

    return listed


def run_dot(session: Session, line: str) -> None:
    name, _, rest = re.sub(r"\s+", " ", line.strip(), count=1)[1:].partition(" ")
    name = name.rstrip(";").lower()
    if (dot := DOTS.get(_ALIASES.get(name, name))) is None:
        near = [f"did you mean .{each}?" for each in difflib.get_close_matches(name, DOTS, 1)]
        hints = ["try SHOW TYPES;"] if name in _SQL_HABITS else [*near, ".help lists them"]
        raise mddb.MddbError(f'unknown command ".{name}"; {hints[0]}')
    rest = rest.removesuffix(";").strip()
    is_lacking = not rest and not dot.usage.endswith("]") and dot.usage
    if is_lacking or (dot.choices and rest.lower() not in dot.choices):
        raise mddb.MddbError(f"usage: .{name} {dot.usage}")
    dot.action(session, rest.lower() if dot.choices else rest)


def run_script(session: Session, text: str) -> None:
    """Run statements and commands, up to the first that fails. Its error names its line."""
    for piece, is_command in _pieces(text):
        shown = session.shown
        try:
            if is_command:
                run_dot(session, piece.lstrip("\n"))
            else:
                session.run(piece)
        except mddb.MddbError as error:
            if isinstance(error, mddb.QueryError) and error.span and "\n" in piece.strip():
                raise
            end = len(piece)
            if not is_command:
                end = mddb.split_statements(piece).statements[session.shown - shown].start
            line = piece.count("\n", 0, end) + 1
            raise mddb.MddbError(f"line {line}: {error}") from error


def _pieces(text: str) -> Iterator[tuple[str, bool]]:
    """Each comes after as many empty lines as make an error's line that of the script."""
    start = lines = 0
    for command in re.finditer(r"(?m)^[ \t]*\.[a-zA-Z?].*", text):
        if mddb.split_statements(before := text[start : command.start()]).is_complete:
            yield "\n" * lines + before, False
            lines += before.count("\n")
            yield "\n" * lines + command[0], True
            start = command.end()
    yield "\n" * lines + text[start:], False


def _paths(rest: str) -> list[str]:
    try:
        words = shlex.split(rest.replace("\\", "\\\\") if sys.platform == "win32" else rest)
        return [os.path.expanduser(each) for each in words]  # noqa: PTH111
    except ValueError as error:
        raise mddb.MddbError(f"a path has a quote that is never closed: {rest}") from error


def _path(rest: str) -> str:
    return _paths(rest)[0] if rest[0] in "\"'" else rest


def _numbers(rest: str, most: int, what: str) -> list[int]:
    """Such as `2`, `1-4` or `1 5 9`. None means the first."""
    numbers: list[int] = []
    for each in rest.replace(",", " ").split() or ["1"]:
        found = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", each)
        if not found or not 1 <= int(found[1]) <= min(most, int(found[2] or most)):
            raise mddb.MddbError(f"there is no {what} {each}; there are {most:,}")
        numbers += range(int(found[1]), min(most, int(found[2] or found[1])) + 1)
    return numbers


def _last(session: Session) -> mddb.Result:
    if session.last is None:
        raise mddb.MddbError("there is no result yet; run a query first")
    return session.last


def _moments(session: Session, rest: str) -> Iterator[mddb.Moment]:
    result = _last(session)
    for number in _numbers(rest, result.rowcount, "row"):
        yield from result.moments(number - 1, number)


@_dot("help")
def _help(session: Session, _: str) -> None:
    """list these commands and some examples"""
    color = has_color(sys.stdout)
    usages = {f".{name} {dot.usage}": dot.action.__doc__ for name, dot in DOTS.items()}
    lines = ["End a statement with ; or ask in plain words. Tab completes, and Ctrl-C cancels.", ""]
    for usage, about in usages.items():
        lines.append(f"{styled(f'{usage:<26}', 'bold', color)} {about}")
    lines.append("")
    for number, (about, query) in enumerate(EXAMPLES.items(), 1):
        lines += [styled(f"{number:>2}  -- {about}", "dim", color), f"    {query};"]
    session.print(lines)


@_dot("example", "N")
def _example(session: Session, rest: str) -> None:
    """run one of the examples below"""
    for number in _numbers(rest, len(EXAMPLES), "example"):
        say(query := list(EXAMPLES.values())[number - 1], "cyan")
        session.run(query)


@_dot("search", "WORDS")
def _search(session: Session, rest: str) -> None:
    """answer a request in plain English"""
    session.search(rest)


@_dot("show", "[N | N-M ...]")
def _show(session: Session, rest: str) -> None:
    """draw rows of the last result, with their boxes"""
    from mddb.shell.pictures import drawn

    for moment in _moments(session, rest):
        print(*drawn(moment), sep="\n", flush=True)


@_dot("open", "[N]")
def _open(session: Session, rest: str) -> None:
    """open a row in the browser, at its moment or page"""
    from mddb.shell.web.server import Server

    moment = next(_moments(session, rest))
    if session.page is None:
        session.page = Server(session.db, 0).start()
    say(address := session.page.address_of(moment))
    session.page.browse(address)


@_dot("save", "[clips | crops] PATH")
def _save(session: Session, rest: str) -> None:
    """write the last result: .csv, .parquet, .png, .edl..."""
    format, _, folder = rest.partition(" ")
    if format in ("clips", "crops") and folder.strip():
        save(_last(session), _path(folder.strip()), format)
    else:
        save(_last(session), _path(rest))


@_dot("mode", "FORMAT", (*LAYOUTS, *(x for x in mddb.Result.FORMATS if x != "parquet")))
def _mode(session: Session, rest: str) -> None:
    """print results as table, record, csv, json or jsonl"""
    session.format = rest


@_dot("param", "[NAME [VALUE]]")
def _param(session: Session, rest: str) -> None:
    """give $NAME a value, take it away, or list all"""
    name, value = [*re.split(r"\s*=\s*|\s+", rest.removeprefix("$"), maxsplit=1), ""][:2]
    if value:
        session.parameters[name] = parameter(value)
    elif name:
        session.parameters.pop(name, None)
    else:
        session.print(f"${n} = {json.dumps(v)}" for n, v in session.parameters.items())


@_dot("timer", choices=_SWITCH)
def _timer(session: Session, rest: str) -> None:
    """say how long each statement took"""
    session.timing = rest == "on"


@_dot("timeout", "SECONDS")
def _timeout(session: Session, rest: str) -> None:
    """stop any query that takes longer; 0 for never"""
    seconds = parameter(rest)
    if type(seconds) not in (int, float) or not 0 <= seconds < math.inf:
        raise mddb.MddbError(f"expected a number of seconds, not {rest}")
    session.db.timeout = seconds or None


@_dot("pager", choices=_SWITCH)
def _pager(session: Session, rest: str) -> None:
    """show long results in $PAGER, or else less"""
    session.paging = rest == "on"


@_dot("read", "FILE")
def _read(session: Session, rest: str) -> None:
    """run a script of statements and commands"""
    if session.depth >= _DEEPEST:
        raise mddb.MddbError(f"{rest} reads itself")
    session.depth += 1
    try:
        run_script(session, read_script(_path(rest)))
    finally:
        session.depth -= 1


@_dot("ingest", "PATH...")
def _ingest(session: Session, rest: str) -> None:
    """analyse files and folders"""
    if not progress.ingest(session.db, _paths(rest)).ok:
        raise mddb.MddbError("some files were not ingested")


@_dot("import", "FILE...")
def _import(session: Session, rest: str) -> None:
    """read annotations from other tools' files"""
    if not progress.import_files(session.db, _paths(rest)):
        raise mddb.MddbError("some records were not imported")


@_dot("sql", "QUERY")
def _sql(session: Session, rest: str) -> None:
    """query views such as mddb_objects in DuckDB's SQL"""
    began = time.perf_counter()
    session.show(session.db.sql(rest), time.perf_counter() - began)


@_dot("quit")
def _quit(_: Session, __: str) -> None:
    """leave, as Ctrl-D does"""
    raise Quit
