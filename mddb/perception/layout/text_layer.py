"""The words of a PDF page, with their boxes and styles. The caller holds pdfium's lock."""

from __future__ import annotations

import ctypes
import math
import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as pdfium

from mddb.perception.layout.geometry import Boxes
from mddb.perception.layout.sheet import Line

_BOLD = re.compile(r"bold|black|heavy|demi|-medi$|mediital|cmbx|sfbx|sfsx|cmb10|[-.]bd?i?\b", re.I)
_ITALIC = re.compile(r"ital|obli|cmti|sfti|cmsl|-it$|[-.]b?i$", re.I)
_MATH = re.compile(r"math|cmmi|cmsy|cmex|msbm|msam|symbol|mtextra|mtmi|mtsy|[tp]x(mi|sy|ex)", re.I)
_LINE_END_HYPHEN = 2
_SPACES = (0, 9, 10, 13, 32, 0xA0, *range(0x2000, 0x200C), 0x202F, 0x3000, 0xFEFF)
_UNMAPPED = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffd-\uffff]")
_LIGATURE = re.compile(r"[\ufb00-\ufdff\ufe70-\ufefc]")


class TextLayer(NamedTuple):
    """Words in the order of the file, in the page's own space with y negated."""

    words: list[Line]
    turns: list[int]
    """For each word, the clockwise quarter turns by which it is off upright."""
    hidden: float
    """The share of the words that are not drawn, like those that OCR programs lay over scans."""
    garbled: float
    """The share of the characters for which the file gives no meaning."""


class _Style(NamedTuple):
    size: float
    turns: int
    hidden: bool
    looks: tuple[float, float, float, float]


def read_text(page: Any) -> TextLayer:
    text = pdfium.FPDFText_LoadPage(page)
    try:
        return _read(text)
    finally:
        pdfium.FPDFText_ClosePage(text)


def _read(text: Any) -> TextLayer:
    count = max(0, pdfium.FPDFText_CountChars(text))
    codes = np.array([pdfium.FPDFText_GetUnicode(text, at) for at in range(count)], np.uint32)
    inked = np.flatnonzero(~np.isin(codes, _SPACES))
    if not len(inked):
        return TextLayer([], [], 0.0, 0.0)
    boxes = _character_boxes(text, inked.tolist())
    codes = codes[inked]
    starts = _word_starts(boxes, (np.diff(inked) > 1) | (codes[:-1] == _LINE_END_HYPHEN))
    corners = np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)
    codes[codes == _LINE_END_HYPHEN] = ord("\xad")
    letters = "".join(map(chr, codes.clip(max=0x10FFFF).tolist()))
    styles = _Styles(text)
    x, y = ctypes.c_double(), ctypes.c_double()
    words, turns, hidden, garbled = [], [], 0, 0
    ends = [*starts[1:].tolist(), len(letters)]
    for start, end, first, (x0, y0, x1, y1) in zip(
        starts.tolist(), ends, inked[starts].tolist(), np.hstack(corners).tolist(), strict=True
    ):
        word = letters[start:end]
        if not (word.isascii() and word.isprintable()):
            word = _spelled(word)
            garbled += word.count("\ufffd")
        style = styles.at(first)
        size = style.size
        height = x1 - x0 if style.turns % 2 else y1 - y0
        if height > 4 * size or size <= 0 or (height < 0.2 * size and word.isalpha()):
            size = max(height, 1.0)  # Bitmap fonts state their size in units of their own.
        if style.turns == 0:
            pdfium.FPDFText_GetCharOrigin(text, first, x, y)
            if y0 - size < -y.value < y1 + 0.5 * size and y0 < -y.value - 0.05 * size + height:
                y0, y1 = -y.value - 0.78 * size, -y.value + 0.22 * size
        words.append(Line(x0, y0, x1, y1, word, size, *style.looks))
        turns.append(style.turns)
        hidden += style.hidden
    return TextLayer(words, turns, hidden / len(words), garbled / len(letters))


def _character_boxes(text: Any, positions: list[int]) -> Boxes:
    left, right, bottom, top = (ctypes.c_double() for _ in range(4))
    values: list[float] = []
    for at in positions:
        pdfium.FPDFText_GetCharBox(text, at, left, right, bottom, top)
        values += left.value, -top.value, right.value, -bottom.value
    return np.asarray(np.nan_to_num(values)).reshape(-1, 4)


def _word_starts(boxes: Boxes, spaced: Any) -> Any:
    """Words start after a space, and wherever the pen jumps without one."""
    gaps = np.maximum(boxes[1:, :2] - boxes[:-1, 2:], boxes[:-1, :2] - boxes[1:, 2:]).max(axis=1)
    extents = (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
    reach = np.maximum(np.maximum(extents[1:], extents[:-1]), np.median(extents))
    return np.flatnonzero(np.concatenate([[True], spaced | (gaps > 1.5 * reach)]))


def _spelled(word: str) -> str:
    word = word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    word = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), word)
    return _UNMAPPED.sub("\ufffd", word)


class _Styles:
    """Asks pdfium once for each text object and each font."""

    def __init__(self, text: Any) -> None:
        self._text = text
        self._objects: dict[bytes, _Style] = {}
        self._fonts: dict[bytes, tuple[bool, bool, bool]] = {}
        self._matrix = pdfium.FS_MATRIX()
        self._color = [ctypes.c_uint() for _ in range(4)]

    def at(self, position: int) -> _Style:
        owner = pdfium.FPDFText_GetTextObject(self._text, position)
        address = bytes(owner)
        if address not in self._objects:
            self._objects[address] = self._style(position, owner)
        return self._objects[address]

    def _style(self, position: int, owner: Any) -> _Style:
        matrix = self._matrix
        pdfium.FPDFText_GetMatrix(self._text, position, matrix)
        size = pdfium.FPDFText_GetFontSize(self._text, position)
        stretch = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (
            math.hypot(matrix.a, matrix.b) or 1
        )
        turns = round(math.atan2(-matrix.b * size, matrix.a * size) / (math.pi / 2)) % 4
        mode = pdfium.FPDFTextObj_GetTextRenderMode(owner)
        pdfium.FPDFText_GetFillColor(self._text, position, *self._color)
        bold, italic, maths = self._font(pdfium.FPDFTextObj_GetFont(owner))
        bold = bold or mode == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE
        colored = max(each.value for each in self._color[:3]) > 90
        hidden = mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE
        return _Style(abs(size) * stretch, turns, hidden, (bold, italic, maths, colored))

    def _font(self, font: Any) -> tuple[bool, bool, bool]:
        address = bytes(font)
        if address not in self._fonts:
            buffer = ctypes.create_string_buffer(256)
            pdfium.FPDFFont_GetBaseFontName(font, buffer, len(buffer))
            name = buffer.value.decode("latin-1").rpartition("+")[2]
            flags = max(0, pdfium.FPDFFont_GetFlags(font))
            # The stated weight is derived from stem widths that producers fill in at random.
            bold = bool(_BOLD.search(name) or flags & 1 << 18)
            italic = bool(_ITALIC.search(name) or flags & 1 << 6)
            self._fonts[address] = bold, italic, bool(_MATH.search(name))
        return self._fonts[address]
