"""The step that listens: words with their times, and who says them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mddb.errors import ModelError
from mddb.model.document import Document
from mddb.model.steps import Source
from mddb.perception.recognition import Recogniser
from mddb.perception.whisper import Whisper

if TYPE_CHECKING:
    from mddb.model.steps import Samples
    from mddb.perception.speech.segmenter import Segmenter
    from mddb.perception.speech.utterances import Utterance


class SpeechStep:
    """Adds the unit "speech", of `Speech` objects and the voices that say them.

    The recogniser is Whisper base, unless given another size (`Whisper("small")`) or your own.
    """

    name = "speech"
    needs: tuple[str, ...] = ("structure",)

    def __init__(self, recogniser: Recogniser | None = None) -> None:
        self.recogniser: Recogniser = Whisper() if recogniser is None else recogniser

    @property
    def version(self) -> str:
        return f"2+{self.recogniser.version}"

    def accepts(self, document: Document) -> bool:
        sounding = document.properties.get("has_sound", document.kind == "audio")
        return document.kind in ("video", "audio") and bool(sounding)

    def run(self, source: Source, document: Document) -> Document:
        from mddb.ingest.transcript import with_transcript
        from mddb.perception.speech.passages import transcribed
        from mddb.perception.speech.speakers import speakers
        from mddb.perception.speech.utterances import utterances
        from mddb.perception.speech.voice import voiced

        segmenter = _segmenter(source)
        said: list[Utterance] = []

        def sounds() -> Iterator[Samples]:
            heard = transcribed(voiced(source.sound(), segmenter), self.recogniser)
            for utterance, sound in utterances(heard, segmenter):
                said.append(utterance)
                yield sound

        voices = speakers(sounds(), segmenter)
        return with_transcript(document, said, voices) if said else document


def _segmenter(source: Source) -> Segmenter | None:
    """The words matter most, and do not depend on it."""
    from mddb.perception.speech.segmenter import shared_segmenter

    try:
        return shared_segmenter()
    except ModelError as error:
        source.note(f"speech under music may be missed, and speakers are less sure: {error}")
        return None
