"""librosa's MFCCs, spectral contrast and tempo: prints the time and the MFCCs' moments as JSON.

Run by learning_music.py in the peers' environment: learning_peer.py CLIPS.npz
"""

import json
import sys
import timeit
from functools import partial

import librosa
import numpy as np


def features(samples: np.ndarray) -> list[float]:
    cepstra = librosa.feature.mfcc(y=samples, sr=16_000, n_mfcc=20)
    librosa.feature.spectral_contrast(y=samples, sr=16_000)
    librosa.feature.tempo(y=samples, sr=16_000)
    return [*cepstra.mean(1).tolist(), *cepstra.std(1).tolist()]


if __name__ == "__main__":
    sounds = list(np.load(sys.argv[1]).values())
    rows = [features(each) for each in sounds]
    runs = (timeit.repeat(partial(features, each), number=1, repeat=3) for each in sounds)
    print(json.dumps({"rows": rows, "seconds": sum(map(min, runs))}))
