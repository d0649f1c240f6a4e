"""Messages to the user. Stored text and file names never reach a terminal as its commands."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_CODES = {"bold": 1, "dim": 2, "red": 31, "yellow": 33, "cyan": 36}


def printable(text: str) -> str:
    """The text with its control characters spelt out, except for line ends."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def has_color(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def styled(text: str, style: str, enabled: bool = True) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if enabled and text else text


def say(message: str, style: str = "") -> None:
    """Write to stderr, after whatever is waiting to go to stdout."""
    sys.stdout.flush()
    text = styled(printable(message), style, bool(style) and has_color(sys.stderr))
    print(text, file=sys.stderr, flush=True)


def fail(error: object) -> None:
    say(f"error: {error}", "red")


def note(message: str) -> None:
    say(f"note: {message}", "yellow")


def page(lines: Iterable[str]) -> bool:
    """Show lines in the user's pager, and say whether there is one."""
    import subprocess

    command = os.environ.get("PAGER") or (shutil.which("less") and "less")
    if not command:
        return False
    options = {"LESS": "FRSX", **os.environ}
    pager = subprocess.Popen(
        command, shell=True, stdin=subprocess.PIPE, env=options, errors="backslashreplace"
    )
    assert pager.stdin
    with suppress(BrokenPipeError, KeyboardInterrupt), pager.stdin:
        pager.stdin.writelines(lines)
    while pager.returncode is None:
        with suppress(KeyboardInterrupt):  # The pager has the terminal, and Ctrl-C is for it.
            pager.wait()
    return True
