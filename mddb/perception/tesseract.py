"""Reading text with the Tesseract program, which brings its publisher's weights."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from mddb.errors import MddbError, ModelError
from mddb.model.document import Box

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

PROGRAM_VARIABLE = "MDDB_TESSERACT"
LANGUAGES_VARIABLE = "MDDB_OCR_LANGUAGES"

Shape = Literal["page", "line"]

_MODES = {"page": "3", "line": "7"}
_FOLDERS = ("/usr/bin", "/usr/local/bin", "/opt/homebrew/bin", r"C:\Program Files\Tesseract-OCR")
_SECONDS = 300


class Word(NamedTuple):
    """A word that was read, with its box in fractions of its picture."""

    text: str
    confidence: float
    box: Box


class Engine(Protocol):
    """Reads dark text on a light ground."""

    @property
    def version(self) -> str: ...

    def read(self, pictures: Sequence[Pixels], shape: Shape) -> list[list[list[Word]]]:
        """For each grey picture, which shows one such `shape`, its lines of words."""


class Tesseract:
    """`languages` are Tesseract's codes joined by `+`, by default from `MDDB_OCR_LANGUAGES`."""

    def __init__(self, languages: str | None = None) -> None:
        self.languages = languages or os.environ.get(LANGUAGES_VARIABLE) or "eng"
        self.version = f"tesseract {self.languages}"

    def read(self, pictures: Sequence[Pixels], shape: Shape) -> list[list[list[Word]]]:
        import cv2

        if not pictures:
            return []
        # One file of many pages, as starting the program costs more than reading a line.
        tiff = cv2.imencodemulti(".tiff", pictures, [cv2.IMWRITE_TIFF_COMPRESSION, 1])[1].tobytes()
        options = ["-l", self.languages, "--psm", _MODES[shape], "--dpi", "250"]
        options += ["-c", "tessedit_create_tsv=1"]
        if shape == "line":
            options += ["-c", "tessedit_do_invert=0"]
        table = _run([self._program, "stdin", "stdout", *options], tiff)
        found: list[dict[tuple[str, ...], list[Word]]] = [{} for _ in pictures]
        for row in table.split("\n"):
            cells = row.rstrip("\r").split("\t")
            if cells[0] == "5" and (text := cells[11].strip()):
                page = int(cells[1]) - 1
                height, width = pictures[page].shape[:2]
                x, y, across, down = map(int, cells[6:10])
                box = x / width, y / height, (x + across) / width, (y + down) / height
                word = Word(text, max(0.0, float(cells[10]) / 100), box)
                found[page].setdefault(tuple(cells[2:5]), []).append(word)
        return [list(lines.values()) for lines in found]

    @cached_property
    def _program(self) -> str:
        # Installers on Windows and macOS may leave the program off the PATH.
        folders = os.pathsep.join([os.environ.get("PATH", ""), *_FOLDERS])
        program = shutil.which(os.environ.get(PROGRAM_VARIABLE) or "tesseract", path=folders)
        if program is None:
            raise ModelError(
                "reading text needs the Tesseract program. Install it with `apt install "
                "tesseract-ocr`, `brew install tesseract` or `winget install "
                f"UB-Mannheim.TesseractOCR`, or set {PROGRAM_VARIABLE} to its path, and run again"
            )
        known = _run([program, "--list-langs"], b"").splitlines()[1:]
        for language in set(self.languages.split("+")).difference(known):
            raise ModelError(
                f'Tesseract lacks the language "{language}". Install it with `apt install '
                f"tesseract-ocr-{language.replace('_', '-')}` or `brew install tesseract-lang`, or "
                f"put {language}.traineddata from https://github.com/tesseract-ocr/tessdata_fast "
                "in a folder DIR, set TESSDATA_PREFIX=DIR and run again"
            )
        return program


def _run(command: list[str], given: bytes) -> str:
    # Tesseract's own threads spin, and make it slower on all but idle machines.
    environment = {**os.environ, "OMP_THREAD_LIMIT": "1"}
    try:
        done = subprocess.run(
            command, input=given, capture_output=True, env=environment, timeout=_SECONDS
        )
    except OSError as error:
        raise ModelError(f"cannot run {command[0]}: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise MddbError(f"Tesseract did not finish in {_SECONDS} seconds") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[-300:]
        raise MddbError(f"Tesseract failed with status {done.returncode}: {said}")
    return done.stdout.decode(errors="replace")
