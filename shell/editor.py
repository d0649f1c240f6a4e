"""The line editor: highlighting, completion, history, and when Enter runs what was typed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from platformdirs import user_state_path
from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import (
    CompleteEvent,
    Completer,
    Completion,
    DynamicCompleter,
    PathCompleter,
    ThreadedCompleter,
)
from prompt_toolkit.document import Document
from prompt_toolkit.filters import is_searching
from prompt_toolkit.formatted_text import StyleAndTextTuples, split_lines
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style

import mddb
from mddb.shell.dots import DOTS
from mddb.shell.requests import is_request
from mddb.shell.terminal import printable

BARE = {"help": ".help", "quit": ".quit", "exit": ".quit", "\\q": ".quit", "\\?": ".help"}

_TOKEN = re.compile(
    r"""(?P<comment>--.*)|(?P<string>"[^"]*"?|'[^']*'?)|(?P<variable>[?$]\w+)"""
    r"|(?P<command>\A\s*\.\w*)|(?P<number>\d[\w.]*)|(?P<type>(?<=\[)\s*(?:[\w-]+|`[^`]*`?))"
    r"|(?P<relation>(?<=[-<][>-]\()[\w|\s-]+)|(?P<word>\.?\w+)|`[^`]*`?|\s+|."
)
_STYLE = Style.from_dict(
    {
        "prompt": "bold",
        "comment": "ansibrightblack italic",
        "string": "ansigreen",
        "variable": "ansiyellow",
        "number": "ansiyellow",
        "keyword": "ansiblue bold",
        "command": "ansiblue bold",
        "type": "ansicyan bold",
        "relation": "ansimagenta",
    }
)


def editor(db: mddb.Database) -> PromptSession[str]:
    keys, completer = KeyBindings(), _Completer(db)

    @keys.add("enter", filter=~is_searching)
    def _(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif _is_whole(db, buffer.text):
            buffer.validate_and_handle()
        else:
            buffer.newline()

    @keys.add("escape", "enter")
    def _(event: KeyPressEvent) -> None:
        event.current_buffer.newline()

    return PromptSession(
        lambda: [("class:prompt", "mddb* " if db.in_transaction else "mddb> ")],
        multiline=True,
        prompt_continuation="  ... ",
        lexer=_Highlighter(),
        style=_STYLE,
        # The database belongs to the thread that has a transaction open.
        completer=DynamicCompleter(
            lambda: completer if db.in_transaction else ThreadedCompleter(completer)
        ),
        history=_history(),
        auto_suggest=AutoSuggestFromHistory(),
        key_bindings=keys,
        enable_open_in_editor=True,
        enable_suspend=True,
        output=create_output(always_prefer_tty=True),
    )


def _is_whole(db: mddb.Database, text: str) -> bool:
    last = text.strip().rpartition("\n")[2].strip()
    if last.startswith(".") or last.lower() in BARE:
        return True
    return mddb.split_statements(text).is_complete or is_request(db, text)


def _history() -> History:
    """What was asked may be private, so only its owner can read the file."""
    path = user_state_path("mddb") / "history"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)


class _Highlighter(Lexer):
    def __init__(self) -> None:
        self._keywords = mddb.keywords()

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        pieces: StyleAndTextTuples = []
        for token in _TOKEN.finditer(document.text):
            kind = token.lastgroup
            if kind == "word":
                kind = "keyword" if token[0].upper() in self._keywords else None
            pieces.append((f"class:{kind}" if kind else "", token[0]))
        lines = list(split_lines(pieces))
        return lambda number: lines[number] if number < len(lines) else []


class _Completer(Completer):
    def __init__(self, db: mddb.Database) -> None:
        self._db = db

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        text = document.text_before_cursor
        if text.lstrip().startswith("."):
            yield from _of_command(text.lstrip()[1:], event)
        elif event.completion_requested or re.search(r"[\w\[({.?]\Z", text):
            with suppress(mddb.MddbError):
                for each in self._db.complete(text):
                    about = each.kind if not each.held else f"{each.kind}  {each.held:,}"
                    yield Completion(each.text, each.start - len(text), printable(each.text), about)


def _of_command(text: str, event: CompleteEvent) -> Iterator[Completion]:
    name, space, rest = text.partition(" ")
    if not space:
        for each, dot in DOTS.items():
            if each.startswith(name):
                yield Completion(each, -len(name), display_meta=dot.action.__doc__)
    elif name in DOTS and DOTS[name].usage.startswith(("FILE", "PATH")):
        path = rest.rpartition(" ")[2] if DOTS[name].usage.endswith("...") else rest
        yield from PathCompleter(expanduser=True).get_completions(Document(path), event)
    elif name in DOTS:
        yield from (
            Completion(each, -len(rest)) for each in DOTS[name].choices if each.startswith(rest)
        )
