"""The text of a PDF page, with its boxes and styles. The caller holds pdfium's lock."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

from mddb.errors import MediaError
from mddb.perception.layout.geometry import Boxes, Indexes, Mask, stacked
from mddb.perception.layout.lines import LEFTWARD
from mddb.perception.layout.pdf.calls import address, outputs, results, texts

MOST_CHARACTERS = 500_000

_BOLD = re.compile(r"bold|black|heavy|demi|-medi$|mediital|cmbx|sfbx|sfsx|cmb10|[-.]bd?i?\b", re.I)
_ITALIC = re.compile(r"ital|obli|cmti|sfti|cmsl|-it$|[-.]b?i$", re.I)
_MATH = re.compile(r"math|cmmi|cmsy|cmex|msbm|msam|symbol|mtextra|mtmi|mtsy|[tp]x(mi|sy|ex)", re.I)
_FIXED = re.compile(
    r"mono|courier|consol|menlo|typewriter|code|(cm|sf|tx|lm|t1x)(sl|[ib])?tt|nimbusmon", re.I
)
_STROKES = re.compile(r"l?circlew?\d|linew?\d|xy[a-z]+-?(medium|\d)", re.I)
"""Fonts with which TeX draws frames and arrows."""
_LINE_END_HYPHEN = 2
_SPACES = np.zeros(0x10001, bool)
_SPACES[[0, 9, 10, 13, 32, 0xA0, *range(0x2000, 0x200C), 0x202F, 0x3000, 0xFEFF]] = True
_IN_WORDS = np.array([chr(code).isalnum() or code in b"_\x80" for code in range(129)])
_UNMAPPED = re.compile(r"[\x01-\x1f\x7f-\x9f\ud800-\udfff\ufffd-\uffff]")
_LIGATURE = re.compile(r"[\ufb00-\ufdff\ufe70-\ufefc]")


class TextLayer(NamedTuple):
    """Words in the order of the file, in the page's own space with y negated."""

    words: list[str]
    boxes: Boxes
    styles: NDArray[np.float64]
    """Each word's font size, and whether it is bold, italic, mathematical, coloured and fixed."""
    turns: Indexes
    """For each word, the clockwise quarter turns by which it is off upright."""
    hidden: float = 0.0
    """The share of the words that are not drawn, like those that OCR programs lay over scans."""
    garbled: float = 0.0
    """The share of the characters for which the file gives no meaning."""


def read_text(page: Any) -> TextLayer:
    text = pdfium.FPDFText_LoadPage(page)
    try:
        return _read(address(text), max(0, pdfium.FPDFText_CountChars(text)))
    finally:
        pdfium.FPDFText_ClosePage(text)


def _read(text: int, count: int) -> TextLayer:
    if count > MOST_CHARACTERS:
        raise MediaError(f"the page has over {MOST_CHARACTERS:,} characters")
    codes = np.array(results("FPDFText_GetUnicode", text, range(count)), np.uint32)
    inked = np.flatnonzero(~_SPACES[np.minimum(codes, 0x10000)])
    if not len(inked):
        return TextLayer([], stacked([]), np.zeros((0, 6)), np.zeros(0, np.intp))
    codes = codes[inked]
    boxes = _about("GetCharBox", np.float64, 4, text, inked)[:, [0, 3, 1, 2]] * (1, -1, 1, -1)
    starts = _word_starts(boxes, (inked[1:] - inked[:-1] > 1) | (codes[:-1] == _LINE_END_HYPHEN))
    starts = _without_tracking(text, inked, codes, starts)
    words = _words(codes, boxes, starts)
    corners = np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)
    boxes = np.hstack(corners)
    styles, turns, hidden = _styles(text, inked[starts])
    x0, y0, x1, y1, size = *boxes.T, styles[:, 0]
    height = np.where(turns % 2, x1 - x0, y1 - y0)
    # Bitmap fonts state their size in units of their own.
    odd = (height > 4 * size) | (size <= 0) | (height < 0.2 * size) & [*map(str.isalpha, words)]
    size[odd] = np.maximum(height[odd], 1)
    base = -_about("GetCharOrigin", np.float64, 2, text, inked[starts])[:, 1]
    level = (turns == 0) & (y0 - size < base) & (base < y1 + 0.5 * size)
    # TeX's large brackets and operators hang from their baseline, so they keep their own boxes.
    level &= (y0 < base - 0.15 * size) | (height < 0.9 * size)
    y0[level], y1[level] = (base - 0.78 * size)[level], (base + 0.22 * size)[level]
    garbled = "".join(words).count("\ufffd") / len(codes)
    kept = styles[:, -1] > 0
    words = list(compress(words, kept.tolist()))
    return TextLayer(words, boxes[kept], styles[kept, :-1], turns[kept], hidden, garbled)


def _about(what: str, kind: type[np.generic], width: int, text: int, at: Indexes) -> Boxes:
    return outputs(f"FPDFText_{what}", kind, width, text, at.tolist())


def _word_starts(boxes: Boxes, spaced: Mask) -> Indexes:
    """Words start after a space, and wherever the pen jumps without one."""
    gaps = np.maximum(boxes[1:, :2] - boxes[:-1, 2:], boxes[:-1, :2] - boxes[1:, 2:])
    extents = np.maximum(boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1])
    reach = np.maximum(np.maximum(extents[1:], extents[:-1]), np.sort(extents)[len(extents) // 2])
    jumps = np.maximum(gaps[:, 0], gaps[:, 1]) > 1.5 * reach
    return np.flatnonzero(np.concatenate([[True], spaced | jumps]))


def _without_tracking(
    text: int, inked: Indexes, codes: NDArray[np.uint32], starts: Indexes
) -> Indexes:
    """pdfium parts letters that are s p r e a d. Three or more at even, small gaps are one word."""
    single = np.concatenate([starts[1:], [len(codes)]]) - starts == 1
    middles = np.flatnonzero(single[:-2] & single[1:-1] & single[2:]) + 1
    middles = middles[
        _IN_WORDS[np.minimum(codes[starts[middles[:, None] + (-1, 0, 1)]], 128)].all(axis=1)
    ]
    if not len(middles):
        return starts
    at = inked[starts[middles[:, None] + (-1, 0, 1)]]
    left, top, right, bottom = _about("GetLooseCharBox", np.float32, 4, text, at.ravel()).T.reshape(
        4, -1, 3
    )
    gaps = (left[:, 1:] - right[:, :-1]) / np.maximum(abs(top - bottom)[:, 1:2], 1e-3)
    spaces = (at[:, 1:] - 1).ravel().tolist()
    made = np.reshape(results("FPDFText_IsGenerated", text, spaces), (-1, 2)) == 1
    even = (made & (gaps > 0) & (gaps < 0.5)).all(axis=1) & (np.ptp(gaps, axis=1) < 0.07)
    return np.delete(starts, np.concatenate([middles[even], middles[even] + 1]))


def _words(codes: NDArray[np.uint32], boxes: Boxes, starts: Indexes) -> list[str]:
    codes = np.where(codes == _LINE_END_HYPHEN, ord("\xad"), np.minimum(codes, 0x10FFFF))
    if LEFTWARD.search(_decoded(codes)):
        # pdfium reverses such text letter by letter, even within a glyph that stands for several.
        edges = np.flatnonzero((boxes[1:] != boxes[:-1]).any(axis=1)) + 1
        for glyph in np.split(codes, np.union1d(edges, starts[1:])):
            if len(glyph) > 1 and LEFTWARD.match(chr(glyph[0])):
                glyph[:] = glyph[::-1].copy()
    text = _decoded(np.insert(codes, starts[1:], 0))
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return _UNMAPPED.sub("\ufffd", text).split("\0")


def _decoded(codes: NDArray[np.uint32]) -> str:
    return codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")


def _styles(text: int, at: Indexes) -> tuple[NDArray[np.float64], Indexes, float]:
    """Some characters' styles, ending in whether they are text; their turns; the share hidden."""
    owners = results("FPDFText_GetTextObject", text, at.tolist())
    distinct, firsts, owner = np.unique(owners, return_index=True, return_inverse=True)
    objects, at = distinct.tolist(), at[firsts]
    a, b, c, d, _, _ = _about("GetMatrix", np.float32, 6, text, at).T
    size = outputs("FPDFTextObj_GetFontSize", np.float32, 1, objects)[:, 0]
    turns = np.rint(np.arctan2(-b * size, a * size) / (np.pi / 2)).astype(np.intp) % 4
    size = abs(size * (a * d - b * c)) / np.maximum(np.hypot(a, b), 1e-9)
    modes = np.array(results("FPDFTextObj_GetTextRenderMode", objects))
    colored = _about("GetFillColor", np.uint32, 4, text, at)[:, :3].max(axis=1) > 90
    fonts = np.array(results("FPDFTextObj_GetFont", objects))
    used = np.unique(fonts)
    names = texts("FPDFFont_GetBaseFontName", used.tolist())
    looks = np.array([*map(_looks, names, results("FPDFFont_GetFlags", used.tolist()))])
    for nameless in (number for number, name in enumerate(names) if not name):
        looks[nameless, 3] = _is_fixed(text, at[fonts == used[nameless]][:80])
    bold, italic, maths, fixed, is_text = looks[used.searchsorted(fonts)].T
    bold |= modes == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE
    styles = np.array([size, bold, italic, maths, colored, fixed, is_text]).T
    hidden = modes[owner] == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE
    return styles[owner], turns[owner], np.count_nonzero(hidden) / len(hidden)


@lru_cache(1000)
def _looks(name: str, flags: int) -> tuple[bool, ...]:
    """Whether a font is bold, italic, mathematical and fixed, and whether it draws letters."""
    name, flags = name.rpartition("+")[2], max(0, flags)
    # The stated weight is derived from stem widths that producers fill in at random.
    bold = bool(_BOLD.search(name) or flags & 1 << 18)
    italic = bool(_ITALIC.search(name) or flags & 1 << 6)
    fixed = bool(_FIXED.search(name.replace("Unicode", "").replace("Monotype", "")))
    return bold, italic, bool(_MATH.search(name)), fixed, not _STROKES.match(name)


def _is_fixed(text: int, some: Indexes) -> bool:
    """A bitmap font has no name, so the widths of `some` of its characters must tell."""
    if len(some) <= 8:
        return False
    left, _, right, _ = _about("GetLooseCharBox", np.float32, 4, text, some).T
    low, high = np.percentile(right - left, (10, 80))
    return bool(high < 1.1 * low)
