"""PDF files, a page at a time."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from mddb.errors import MddbError, MediaError
from mddb.model.document import Box
from mddb.perception.layout.geometry import Boxes, areas, shared, stacked, turned
from mddb.perception.layout.lines import lines_of, runs_of, with_bullets
from mddb.perception.layout.pdf.drawings import read_marks
from mddb.perception.layout.pdf.text_layer import TextLayer, read_text
from mddb.perception.layout.sheet import Line, Marks, Sheet, sheet_scale

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

_LOCK = threading.RLock()
"""No two threads may be inside pdfium at once, even for different files."""
_PAGES_PER_OPENING = 64
"""pdfium keeps what it has parsed until a file is closed."""
_TAGS = {"Title": "title", "Author": "author", "Subject": "subject", "Keywords": "keywords"}


class PdfPage(NamedTuple):
    """What a page states about itself."""

    sheet: Sheet
    size: tuple[float, float]
    """As displayed, in points."""
    picture: Pixels
    hidden: bool
    """Whether its text is an invisible layer."""
    garbled: bool
    """Whether its fonts do not say which characters they draw."""


class Pdf:
    """An open PDF file. Pages are counted from 0."""

    def __init__(self, path: Path, passwords: Sequence[str] = ()) -> None:
        self._path = path
        self._passwords = passwords
        self._loaded = 0
        with _LOCK:
            self._file = self._open()
            self.pages = len(self._file)

    def close(self) -> None:
        with _LOCK:
            self._file.close()

    def tags(self) -> dict[str, str]:
        """The title, author and so on that the file states."""
        found = {}
        with _LOCK:
            for tag, name in _TAGS.items():
                try:
                    found[name] = self._file.get_metadata_value(tag).replace("\0", "").strip()
                except UnicodeError:
                    continue
        return {name: value for name, value in found.items() if value}

    def picture(self, number: int, longest: int) -> Pixels:
        with self._page(number) as page:
            return _rendered(page, longest)

    def read(self, number: int, longest: int) -> PdfPage:
        """A page's text and marks, with a picture whose longer side is `longest`."""
        with self._page(number) as page:
            left, bottom, right, top = page.get_bbox()
            visible = left, -top, right, -bottom
            text, marks = read_text(page.raw), read_marks(page.raw, visible)
            picture = _rendered(page, longest)
            size, rotation = page.get_size(), page.get_rotation()
        sheet = _sheet(text, marks, visible, rotation // 90)
        return PdfPage(sheet, size, picture, text.hidden > 0.5, text.garbled > 0.25)

    def _open(self) -> Any:
        for password in None, *self._passwords:
            try:
                file = pypdfium2.PdfDocument(self._path, password)
            except pypdfium2.PdfiumError as error:
                if error.err_code != pdfium.FPDF_ERR_PASSWORD:
                    raise MediaError(f"damaged or truncated PDF: {error}") from error
            except OSError as error:
                raise MediaError(error.strerror or "no such file") from error
            else:
                file.init_forms()  # Without this, filled-in fields are not drawn.
                return file
        # No `MediaError`, after which a step would not be tried again.
        raise MddbError(
            "no password that was given opens this PDF"
            if self._passwords
            else "this PDF needs a password: give it with --password, or passwords=[...] in Python"
        )

    def _flat(self, number: int) -> Any:
        """A page with what was typed into its fields and over it as part of its text."""
        page = self._file[number]
        kinds = set()
        for at in range(pdfium.FPDFPage_GetAnnotCount(page)):
            annotation = pdfium.FPDFPage_GetAnnot(page, at)
            kinds.add(pdfium.FPDFAnnot_GetSubtype(annotation))
            pdfium.FPDFPage_CloseAnnot(annotation)
        if kinds.isdisjoint((pdfium.FPDF_ANNOT_WIDGET, pdfium.FPDF_ANNOT_FREETEXT)):
            return page
        pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY)  # In memory only.
        page.close()
        return self._file[number]

    @contextmanager
    def _page(self, number: int) -> Iterator[Any]:
        with _LOCK:
            self._loaded += 1
            if self._loaded % _PAGES_PER_OPENING == 0:
                self._file.close()
                self._file = self._open()
            try:
                with closing(self._flat(number)) as page:
                    left, bottom, right, top = page.get_bbox()
                    if min(right - left, top - bottom) <= 0:
                        raise MediaError("the page has no area")
                    yield page
            except pypdfium2.PdfiumError as error:
                raise MediaError("the page is damaged") from error


def _rendered(page: Any, longest: int) -> Pixels:
    scale = (longest - 0.01) / max(page.get_size())
    with closing(page.render(scale, rev_byteorder=True)) as bitmap:
        return np.array(bitmap.to_numpy()[:, :, :3])


def _sheet(text: TextLayer, marks: Marks, visible: Box, rotation: int) -> Sheet:
    scale = sheet_scale(visible[2] - visible[0], visible[3] - visible[1])
    width, height = (visible[2] - visible[0]) * scale, (visible[3] - visible[1]) * scale
    shown = shared(text.boxes, visible) > 0.3 * areas(text.boxes)
    amounts = np.bincount(np.append(text.turns, -rotation % 4), [*map(len, text.words), 1])
    main = int(amounts.argmax())

    def upright(boxes: Boxes, turns: int) -> Boxes:
        placed = ((boxes - visible[:2] * 2) * scale).clip(0, (width, height) * 2)
        return turned(placed, -turns, width, height)

    def size(turns: int) -> tuple[float, float]:
        return (height, width) if turns % 2 else (width, height)

    def lines(turns: int) -> list[Line]:
        chosen = shown & (text.turns == turns)
        words = list(compress(text.words, chosen.tolist()))
        styles = text.styles[chosen] * (scale, 1, 1, 1, 1, 1)
        runs = runs_of(words, upright(text.boxes[chosen], turns), styles)
        return lines_of(runs, upright(marks.rules, turns))

    sideways = []
    for turns in sorted(set(text.turns.tolist()) - {main}):
        found = lines(turns)
        placed = turned(stacked(found), turns - main, *size(turns))
        sideways += [
            Line._make((*box, *line[4:])) for box, line in zip(placed.tolist(), found, strict=True)
        ]
    moved = Marks(*(upright(each, main) for each in marks))
    bulleted = with_bullets(lines(main), np.vstack(moved))
    return Sheet(*size(main), bulleted, moved, sideways, (main + rotation) % 4)
