"""The scores behind `LOOKS LIKE`: SigLIP's cosines on a scale where 0.5 is the cut-off.

No picture's score depends on what else the database holds.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

TEXT_SLOPE = 70.0
_WORDS = (2, 10)
_TEXT_MIDDLES = (0.062, 0.085)
"""The cosines that score 0.5 for so many words. A sentence fits its picture better than a name."""
_PICTURE_SLOPE = 20.0
_PICTURE_MIDDLE = 0.73


def to_text(cosines: NDArray[np.float32], text: str) -> NDArray[np.float64]:
    """How well each picture shows what an English text describes, in [0, 1]."""
    middle = float(np.interp(len(text.split()), _WORDS, _TEXT_MIDDLES))
    return logistic(cosines, middle, TEXT_SLOPE)


def to_picture(cosines: NDArray[np.float32]) -> NDArray[np.float64]:
    """How far each picture shows the same kind of thing as an example picture, in [0, 1]."""
    return logistic(cosines, _PICTURE_MIDDLE, _PICTURE_SLOPE)


def logistic(cosines: NDArray[np.float32], middle: float, slope: float) -> NDArray[np.float64]:
    """A rising curve that passes 0.5 at `middle`."""
    return np.asarray(1 / (1 + np.exp(slope * (middle - cosines.clip(-1, 1).astype(np.float64)))))
