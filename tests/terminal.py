"""The interactive shell in a real pseudo-terminal, whose screen is emulated."""

import os
import sys
import time
from contextlib import suppress

import pexpect
import pyte

PATIENCE = 60
UP, CTRL_C, CTRL_D, CTRL_L = "\x1b[A", "\x03", "\x04", "\x0c"


class Terminal:
    def __init__(self, path, **variables):
        self.screen = pyte.Screen(100, 40)
        self._stream = pyte.Stream(self.screen)
        environment = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "TERM_PROGRAM")}
        environment |= {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LINES": "40"}
        environment |= {"COLUMNS": "100", "XDG_STATE_HOME": str(path.parent), **variables}
        words = ["-m", "mddb", str(path)]
        self.child = pexpect.spawn(
            sys.executable, words, env=environment, dimensions=(40, 100), encoding="utf-8"
        )
        self.screen.write_process_input = self.child.send
        self.child.delaybeforesend = None

    def until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            assert time.monotonic() < deadline and not self.child.eof(), self.text
            with suppress(pexpect.TIMEOUT, pexpect.EOF):
                self._stream.feed(self.child.read_nonblocking(65536, 0.1))

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).strip()

    def type(self, keys, shown):
        self.child.send(keys)
        self.until(lambda: shown in self.text)

    def ask(self, keys, shown, prompt="mddb>"):
        """Type, and wait for the next prompt."""
        self.type(keys, shown)
        self.until(lambda: self.text.endswith(f"\n{prompt}"))

    def clear(self):
        self.child.send(CTRL_L)
        self.until(lambda: "\n" not in self.text)

    def colour_of(self, word):
        y = next(y for y, line in enumerate(self.screen.display) if word in line)
        return self.screen.buffer[y][self.screen.display[y].index(word)].fg
