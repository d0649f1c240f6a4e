"""Text as word search sees it, in any script."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

BREAK = "|"
"""Stands for punctuation between characters of a script that is written without spaces."""

# Accents, Hebrew points, Arabic vowel signs and invisible joiners, which people may leave out.
# The marks of Indic and South-East Asian scripts, and of kana, spell other words, so they stay.
_OPTIONAL = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\ufe00-\ufe0f\ufe20-\ufe2f"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u00ad\u200c-\u200f\u2060]"
)
_UNDECOMPOSED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"}
)
# Korean has spaces, but joins particles to the words that people search for.
_UNSPACED = (
    r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}"
    r"\p{Myanmar}\p{Tibetan}]&&[\p{L}\p{N}]--\p{Latin}]"
)
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_BEYOND_ASCII = re.compile("[^\x00-\x7f\xa0§¶«»\u2010-\u2027→]")
"""Any character but those of ASCII and the usual punctuation of typeset English."""


def fold(text: str) -> str:
    """Text without its case and accents."""
    if text.isascii():
        return text.lower()
    plain = _OPTIONAL.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", plain).translate(_UNDECOMPOSED)


def name_key(name: str) -> str:
    """An individual's name as it is compared."""
    return " ".join(fold(name).split())


@cache
def _token_pattern() -> Any:
    import regex

    spaced = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
    return regex.compile(
        rf"(?V1)({_UNSPACED}\p{{M}}*)|{spaced}[{spaced}\p{{M}}\u00ad\u200c\u200d\u2060]*"
        r"|\p{Extended_Pictographic}"
    )


def _located(text: str) -> Iterator[tuple[str, int, int]]:
    unspaced_end = None
    for found in _token_pattern().finditer(text):
        start, end = found.span()
        if found[1] and unspaced_end is not None and text[unspaced_end:start].strip():
            yield BREAK, unspaced_end, start
        unspaced_end = end if found[1] else None
        for token in fold(found[0]).split():
            yield token, start, end


def tokens(text: str) -> list[str]:
    """The folded words of a text. In scripts without spaces, each character is one."""
    if text.isascii() or not _BEYOND_ASCII.search(text):
        return _ASCII_WORD.findall(text.lower())
    return [token for token, _, _ in _located(unicodedata.normalize("NFKC", text))]


class Phrase(NamedTuple):
    """Tokens that must stand together, of which the last may be only a beginning."""

    tokens: tuple[str, ...]
    prefix: bool = False

    def starts(self, among: Sequence[str], at: int) -> bool:
        """Whether the phrase begins at a position among a text's tokens."""
        *first, last = self.tokens
        found = among[at : at + len(self.tokens)]
        if len(found) < len(self.tokens) or list(found[:-1]) != first:
            return False
        return found[-1].startswith(last) if self.prefix else found[-1] == last


def phrases(query: str) -> tuple[Phrase, ...]:
    """What the text after `~` asks for: words, `"phrases"` and `prefixes*`."""
    pieces = re.findall(r'["“„]([^"“”]*)["”“]|([^\s,;，、]+)', query)
    wanted = [(quoted or word).strip() for quoted, word in pieces]
    return tuple(Phrase(tuple(tokens(each)), each.endswith("*")) for each in wanted if tokens(each))


def snippet(text: str, wanted: Sequence[Phrase], context: int = 8) -> str:
    """The words around the first phrase found, with every one that is found in «marks»."""
    text = unicodedata.normalize("NFKC", text)
    located = list(_located(text))
    words = [token for token, _, _ in located]
    hits = [
        (at, at + len(phrase.tokens) - 1)
        for at in range(len(words))
        for phrase in wanted
        if phrase.starts(words, at)
    ]
    first, last = hits[0] if hits else (0, 0)
    first, last = first - context, last + context
    position = located[first][1] if first > 0 else 0
    stop = located[last][2] if last < len(words) - 1 else len(text)
    parts = ["…"] if position else []
    for begin, end in hits:
        if located[begin][1] >= position and located[end][2] <= stop:
            found = text[located[begin][1] : located[end][2]]
            parts += [text[position : located[begin][1]], "«", found, "»"]
            position = located[end][2]
    parts += [text[position:stop], "…" if stop < len(text) else ""]
    return " ".join("".join(parts).split())
