"""Whisper in transformers and torch: float32, greedy."""

from typing import Any

import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor


def texts(repository: str, revision: str, sounds: list[Any]) -> list[str]:
    processor = WhisperProcessor.from_pretrained(repository, revision=revision)
    model = WhisperForConditionalGeneration.from_pretrained(
        repository, revision=revision, dtype=torch.float32
    )

    def text(samples: Any) -> str:
        features = processor(samples, sampling_rate=16_000, return_tensors="pt").input_features
        with torch.inference_mode():
            tokens = model.generate(features, task="transcribe")
        return str(processor.batch_decode(tokens, skip_special_tokens=True)[0])

    return list(map(text, sounds))
