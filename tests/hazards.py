"""Mangled text, and steps that record what they see or misbehave, in any process."""

import ctypes
import os
import re
import resource
import signal
import time
from pathlib import Path

from msgspec.structs import replace
from PIL import Image

from mddb.model.document import Object, Unit


def picture(path, seed=0):
    """Every one has the same size in bytes, so that only its content tells it from another."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (8, 8), (seed % 256, seed // 256, 9)).save(path, "BMP")
    return path


ODD = [
    "",
    "-1",
    "1e999",
    "nan",
    "null",
    "[]",
    "{}",
    '""',
    "9" * 30,
    "9" * 5000,
    "-",
    "\\ud800",
    "0",
    "\0",
    "é",
]


def mutated(text, rng):
    """With a few words or marks replaced by odd ones, or by others of the text."""
    parts = re.split(r"([\w.]+)", text)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(1, len(parts), 2) - (rng.random() < 0.1)
        parts[at] = rng.choice(ODD if rng.random() < 0.6 else parts[1::2])
    return "".join(parts)


def until(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.01)
    raise AssertionError("it never happened")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Seer:
    """Finds a dog named after the picture's red, and logs each run.

    While the file `armed` exists, a picture whose name starts with `crash`, `exit`, `hang` or
    `wait` does so. A hang holds the GIL, as a decoder's may.
    """

    needs = ("structure",)

    def __init__(self, folder, name="seer", version="1"):
        self.name, self.version = name, version
        self.log, self.armed = folder / f"{name}.log", folder / f"{name}.armed"
        self.loads = 0

    def accepts(self, document):
        return document.kind == "image"

    def run(self, source, document):
        self.loads += 1
        with self.log.open("a") as log:
            log.write(f"{source.path.stem} {os.getpid()} {os.getppid()} {self.loads}\n")
        if self.armed.exists():
            self._misbehave(source)
        red = next(source.pictures([0]))[0, 0, 0]
        dog = Object("o", "Dog", f"red {red}", box=(0.1, 0.1, 0.5, 0.5))
        unit = Unit(self.name, "semantic", document.segments[0].id, (dog,))
        return replace(document, units=(*document.units, unit))

    def _misbehave(self, source):
        name = source.path.name
        if name.startswith("crash"):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os.kill(os.getpid(), signal.SIGSEGV)
        elif name.startswith("exit"):
            os._exit(3)
        elif name.startswith("hang"):
            ctypes.PyDLL(None).sleep(100)
        while name.startswith("wait") and self.armed.exists():
            next(source.pictures([0]))
            time.sleep(0.01)

    def runs(self):
        """The file's stem, the process, its parent and which run of that step object it was."""
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [(name, *map(int, rest)) for name, *rest in map(str.split, lines)]

    def seen(self):
        return sorted(run[0] for run in self.runs())
