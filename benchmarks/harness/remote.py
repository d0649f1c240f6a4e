"""The functions of a module, called and timed in another Python. Only the standard library is used.

Calls and answers are pickles, on the pipes between the two processes.
"""

import os
import pickle
import subprocess
import sys
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from benchmarks.harness.timing import Timed, timed

ROOT = Path(__file__).parents[2]


class Remote:
    """A process that has imported `benchmarks.<module>`, and that ends with the `with` block."""

    def __init__(self, python: str, module: str) -> None:
        self._module = module
        command = [python, "-m", __name__, f"benchmarks.{module}"]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=ROOT)

    def timed(self, function: str, *arguments: Any) -> Timed:
        """The time is taken over there, so it leaves the pipes out."""
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump((function, arguments), self.process.stdin)
            self.process.stdin.flush()
            result = pickle.load(self.process.stdout)
        except (EOFError, BrokenPipeError):
            raise RuntimeError(f"{self._module} ended during {function}") from None
        if isinstance(result, str):
            raise RuntimeError(f"{self._module} failed: {result}")
        return Timed(*result)

    def call(self, function: str, *arguments: Any) -> Any:
        return self.timed(function, *arguments).answer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()


def _serve(name: str) -> None:
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # What a library prints must not get among the answers.
        module = import_module(name)
        while sys.stdin.buffer.peek(1):
            function, arguments = pickle.load(sys.stdin.buffer)
            try:
                result = pickle.dumps(timed(getattr(module, function), *arguments))
            except Exception:
                result = pickle.dumps(traceback.format_exc())
            answers.write(result)
            answers.flush()


if __name__ == "__main__":
    _serve(sys.argv[1])
