"""Whisper in transformers and torch, float32, greedy: prints its texts and time as JSON.

Run by speech.py in the peers' environment: speech_peer.py CLIPS.npz REPOSITORY REVISION
"""

import json
import sys
import time

import numpy as np
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor


def main(clips: str, repository: str, revision: str) -> None:
    processor = WhisperProcessor.from_pretrained(repository, revision=revision)
    model = WhisperForConditionalGeneration.from_pretrained(
        repository, revision=revision, dtype=torch.float32
    )

    def text(samples: np.ndarray) -> str:
        features = processor(samples, sampling_rate=16_000, return_tensors="pt").input_features
        with torch.inference_mode():
            tokens = model.generate(features, task="transcribe")
        return str(processor.batch_decode(tokens, skip_special_tokens=True)[0])

    sounds = list(np.load(clips).values())
    text(sounds[0][:16_000])
    wall, cpu = time.perf_counter(), time.process_time()
    texts = [text(each) for each in sounds]
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(json.dumps({"texts": texts, "wall": wall, "cpu": cpu}))


if __name__ == "__main__":
    main(*sys.argv[1:])
