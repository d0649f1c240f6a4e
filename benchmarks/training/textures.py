"""The texture machines, which learn from generated pictures alone.

Seeds fix every picture. Raise `SignalStep.version` whenever the weights change.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from benchmarks.harness.command import Setting
from benchmarks.training.generated_textures import KINDS, sample
from mddb.model.facets import TEXTURES
from mddb.perception.signal.color import Floats
from mddb.perception.signal.gabor import ENERGIES, describe
from mddb.perception.signal.texture import WEIGHTS, Machines, kernel

Examples = tuple[Floats, NDArray[np.str_]]

TRAINING, CALIBRATION = range(600), range(10_000, 10_200)
"""The seeds of each kind's pictures."""
REPEATS = {"none": 5, "lined": 2}
"""The kinds that are commonest and vary most get more pictures."""


def examples(seeds: range) -> Examples:
    """The features and the kind of each picture."""
    pictures = [
        (kind, seed + 10**6 * each)
        for kind in KINDS
        for each in range(REPEATS.get(kind, 1))
        for seed in seeds
    ]
    features = np.array([describe(*sample(kind, seed)) for kind, seed in pictures])
    return features, np.array([kind for kind, _ in pictures])


def train(training: Examples, calibration: Examples, width: float = 2, c: float = 4) -> Machines:
    """Fit each word against the rest, then its probabilities on pictures that it has not seen."""
    features, kinds = training
    mean, scale = features.mean(0), features.std(0) * np.sqrt(width * features.shape[1])
    scale[:ENERGIES] *= 2  # They say much the same.
    scale[ENERGIES] /= 3  # Contrast is one number, and all that tells a plain surface.
    vectors = ((features - mean) / scale).astype(np.float16).astype(np.float32)
    # One more example, unlike any other, has no word. So nor will a picture unlike any seen.
    gram = np.pad(kernel(vectors, vectors), (0, 1)).astype(np.float64)
    importance = np.append(np.ones(len(vectors)), 1000)
    unseen = kernel((calibration[0] - mean) / scale, vectors)
    prior = np.where(calibration[1] == "none", 2, 1)  # Most real objects have no texture word.
    weights, bias = np.zeros((len(vectors), len(TEXTURES))), np.zeros(len(TEXTURES))
    for at, word in enumerate(TEXTURES):
        machine = SVC(C=c, kernel="precomputed")
        machine.fit(gram, np.append(kinds == word, False), importance)
        real = machine.support_ < len(vectors)
        weights[machine.support_[real], at] = machine.dual_coef_[0, real]
        margins = unseen @ weights[:, at] + machine.intercept_[0]
        platt = LogisticRegression(C=10).fit(margins[:, None], calibration[1] == word, prior)
        weights[:, at] *= platt.coef_[0, 0]
        bias[at] = machine.intercept_[0] * platt.coef_[0, 0] + platt.intercept_[0]
    used = weights.any(1)
    arrays = mean, scale, vectors[used], weights[used], bias
    return Machines(*(each.astype(np.float32) for each in arrays))


def textures(_: Setting) -> None:
    machines = train(examples(TRAINING), examples(CALIBRATION))
    arrays = machines._asdict() | {"vectors": machines.vectors.astype(np.float16)}
    np.savez_compressed(WEIGHTS, allow_pickle=False, **arrays)
    print(f"{len(machines.vectors)} support vectors in {WEIGHTS}")
