"""What a speech recogniser is to the `speech` step."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from mddb.model.steps import Samples

LONGEST_PASSAGE = 30.0
NOT_SPOKEN = re.compile(r"[♪♫][^♪♫]*[♪♫]?|\[[^\]]*\]?|\([^)]*\)?|（[^）]*）?|\*[^*]*\*|>>")
"""How subtitles mark songs, noises and a change of speaker."""


class Word(NamedTuple):
    """A spoken word, timed in seconds."""

    start: float
    end: float
    text: str
    """Its spelling with any punctuation."""
    confidence: float = 1.0
    attached: bool = False
    """Whether it follows the word before without a space, as in Chinese."""


class Transcript(NamedTuple):
    """The words of a passage in order, and the code of their language, such as `en`."""

    words: Sequence[Word]
    language: str | None = None


class Recogniser(Protocol):
    """Turns passages of voice into words. Voice detection and speakers are the step's."""

    @property
    def version(self) -> str: ...

    def recognise(self, samples: Samples, expected: str | None) -> Transcript:
        """The words in at most 30 s of mono sound at 16 kHz, timed from its start.

        `expected` is the language that the file has had most of so far.
        """


def spelled(words: Sequence[Word]) -> str:
    """Words as running text."""
    return "".join(word.text if word.attached else f" {word.text}" for word in words).lstrip()
