"""librosa's usual features for telling genres apart."""

from typing import Any

import librosa


def features(samples: Any) -> list[float]:
    """Computes MFCCs, spectral contrast and tempo, and gives the MFCCs' means and deviations."""
    cepstra = librosa.feature.mfcc(y=samples, sr=16_000, n_mfcc=20)
    librosa.feature.spectral_contrast(y=samples, sr=16_000)
    librosa.feature.tempo(y=samples, sr=16_000)
    return [*cepstra.mean(1).tolist(), *cepstra.std(1).tolist()]
