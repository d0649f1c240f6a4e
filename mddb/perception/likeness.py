"""The scores behind `LOOKS LIKE`: SigLIP's cosines on a scale where 0.5 is the cut-off."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mddb.perception.siglip import Siglip

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

TEXT_SLOPE = 70.0
_WORDS = (2, 10)
_TEXT_MIDDLES = (0.062, 0.085)
"""The cosines that score 0.5 for so many words. A sentence fits its picture better than a name."""
_PICTURE_SLOPE = 20.0
_PICTURE_MIDDLE = 0.73


class Likeness:
    """Scores stored embeddings, one a row. No row's score depends on the other rows."""

    def __init__(self) -> None:
        self._model = Siglip()
        self._concept = lru_cache(maxsize=256)(self._model.concept)

    def to_text(self, text: str, vectors: NDArray[np.float32]) -> NDArray[np.float64]:
        """How well each row shows what an English text describes, in [0, 1]."""
        middle = float(np.interp(len(text.split()), _WORDS, _TEXT_MIDDLES))
        return logistic(_cosines(vectors, self._concept(text)), middle, TEXT_SLOPE)

    def to_picture(self, pixels: Pixels, vectors: NDArray[np.float32]) -> NDArray[np.float64]:
        """How far each row shows the same kind of thing as an example picture, in [0, 1]."""
        cosines = _cosines(vectors, self._model.picture(pixels))
        return logistic(cosines, _PICTURE_MIDDLE, _PICTURE_SLOPE)


def logistic(cosines: NDArray[np.float32], middle: float, slope: float) -> NDArray[np.float64]:
    """A rising curve that passes 0.5 at `middle`."""
    return np.asarray(1 / (1 + np.exp(slope * (middle - cosines.astype(np.float64)))))


def _cosines(vectors: NDArray[np.float32], vector: NDArray[np.float32]) -> NDArray[np.float32]:
    return vectors @ vector if len(vectors) else np.zeros(0, np.float32)
