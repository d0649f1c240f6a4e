"""OpenAI's Whisper in 8 bits, as a `Recogniser`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mddb.errors import ModelError
from mddb.model.steps import SAMPLE_RATE
from mddb.perception.cores import cores
from mddb.perception.recognition import LONGEST_PASSAGE, NOT_SPOKEN, Transcript, Word

if TYPE_CHECKING:
    from mddb.model.steps import Samples

REVISIONS = {
    "tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "small": "973afd24965f72e36ca33b3055d56a652f456b4d",
}
_FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
_RECIPE = "int8-1"
_SURE_OF_LANGUAGE = 0.8
_MOST_TOKENS = 440
"""With the tokens that alignment puts around them, they must fit the decoder's 448 places."""
_TOKENS_A_SECOND = 24
"""More than any script needs for fast speech. It bounds the cost of a loop in a short passage."""
_CLOSING = ("!", "?", ":", ";", "»", "...", "&", "%")
"""Marks that belong to the word before them, even after a space."""
_NO_SPEECH, _UNLIKELY = 0.6, -1.0
_JOINT = re.compile(r"[ -~]{2}|.[-']|[-'].")


@dataclass(frozen=True, slots=True)
class Whisper:
    """One size of Whisper, loaded on first use. It detects the language unless given one."""

    size: str = "base"
    language: str | None = None

    def __post_init__(self) -> None:
        if self.size not in REVISIONS:
            raise ModelError(f'unknown Whisper size "{self.size}": use {", ".join(REVISIONS)}')

    @property
    def version(self) -> str:
        model = f"whisper-{self.size}@{REVISIONS[self.size][:8]}-{_RECIPE}"
        return f"{model}-{self.language}" if self.language else model

    def recognise(self, samples: Samples, expected: str | None = None) -> Transcript:
        # faster-whisper's own `transcribe` encodes twice to detect the language, and samples at
        # random when in doubt. These calls encode once, and give the same words on every run.
        import numpy as np
        from faster_whisper.tokenizer import Tokenizer

        model = _loaded(self.size)
        padded = np.pad(samples, (0, round(LONGEST_PASSAGE * SAMPLE_RATE) - len(samples)))
        encoded = model.encode(model.feature_extractor(padded, padding=0))
        language = self.language or _language(model, encoded, expected)
        if model.hf_tokenizer.token_to_id(f"<|{language}|>") is None:
            raise ModelError(f'Whisper knows no language "{language}": use a code such as "en"')
        tokenizer = Tokenizer(model.hf_tokenizer, True, "transcribe", language)
        (result,) = model.model.generate(
            encoded,
            [tokenizer.sot_sequence],
            beam_size=1,
            # CTranslate2 gives half of this length to new tokens.
            max_length=2 * min(_MOST_TOKENS, 24 + _TOKENS_A_SECOND * len(samples) // SAMPLE_RATE),
            suppress_tokens=list(range(tokenizer.sot, tokenizer.no_timestamps)),
            return_scores=True,
            return_no_speech_prob=True,
        )
        tokens = [token for token in result.sequences_ids[0] if token < tokenizer.eot]
        if not tokens or (result.no_speech_prob > _NO_SPEECH and result.scores[0] < _UNLIKELY):
            return Transcript((), language)
        frames = len(samples) // model.feature_extractor.hop_length
        (pieces,) = model.find_alignment(tokenizer, [tokens], encoded, frames)
        return Transcript(spoken_words(pieces), language)


def spoken_words(pieces: Iterable[Mapping[str, Any]]) -> list[Word]:
    """Aligned pieces of text as words: punctuation joined to them, remarks such as [Music] gone."""
    pieces = list(pieces)
    written = "".join(piece["word"] for piece in pieces)
    # Whisper marks songs and noises as subtitles do. Left free to do so, it invents fewer words.
    spoken = NOT_SPOKEN.sub(lambda found: " " * len(found[0]), written).replace("\ufffd", " ")
    words: list[Word] = []
    position, opening = 0, ""
    for piece in pieces:
        text = spoken[position : position + len(piece["word"])]
        position += len(text)
        if any(map(str.isalnum, text)):
            text = opening + text
            opening = ""
            times = float(piece["start"]), float(piece["end"])
            word = Word(*times, text.strip(), float(piece["probability"]), not text[0].isspace())
            words.append(word)
        elif text.strip() in ("", "-"):  # A dash by itself marks a new speaker.
            opening = " " if text != "-" else "-"
        elif not words or opening or (text[0].isspace() and text.strip() not in _CLOSING):
            opening += text
        else:
            words[-1] = words[-1]._replace(text=words[-1].text + text.rstrip())
    return _compounds_joined(words)


def _compounds_joined(words: list[Word]) -> list[Word]:
    """The parts of "well-known" or "3.5" as one word."""
    joined: list[Word] = []
    for word in words:
        if joined and word.attached and _JOINT.match(joined[-1].text[-1] + word.text[0]):
            joined[-1] = joined[-1]._replace(end=word.end, text=joined[-1].text + word.text)
        else:
            joined.append(word)
    return joined


def _language(model: Any, encoded: Any, expected: str | None) -> str:
    token, chance = model.model.detect_language(encoded)[0][0]
    return expected if expected and chance < _SURE_OF_LANGUAGE else str(token.strip("<|>"))


@lru_cache(maxsize=1)
def _loaded(size: str) -> Any:
    from faster_whisper import WhisperModel

    from mddb.perception.networks.hub import Weights, converted

    weights = Weights(f"openai/whisper-{size}", REVISIONS[size], _FILES)
    folder = converted(weights, _RECIPE, _convert)
    # Without a tokenizer in the folder, faster-whisper would download another model's.
    try:
        (folder / "tokenizer.json").stat()
        return WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=cores())
    except Exception as error:  # The tokenizer raises the base class itself.
        raise ModelError(
            f"cannot load {folder}: {error}. Delete it to have it made again"
        ) from error


def _convert(source: Path, target: Path) -> None:
    from mddb.perception.speech.whisper_conversion import convert

    convert(source, target)
