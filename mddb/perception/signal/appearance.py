"""An object's colours and textures, added up over one or more looks at it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from mddb.model.facets import COLORS, TEXTURES
from mddb.perception.signal.color import Floats, Light, color_shares, percentages
from mddb.perception.signal.masks import Mask
from mddb.perception.signal.texture import LIKELY, texture_probabilities

if TYPE_CHECKING:
    from mddb.model.steps import Pixels


@dataclass(frozen=True, slots=True)
class Appearance:
    """Sums over the pixels seen, so that a close look counts for more than a distant one."""

    colored: Floats = field(default_factory=lambda: np.zeros(len(COLORS), np.float32))
    textured: Floats = field(default_factory=lambda: np.zeros(len(TEXTURES), np.float32))
    judged: int = 0
    """The pixels of those looks that were large enough to show a texture."""

    def __add__(self, other: Appearance) -> Appearance:
        return Appearance(
            self.colored + other.colored, self.textured + other.textured, self.judged + other.judged
        )

    def colors(self) -> dict[str, float]:
        return percentages(self.colored)

    def textures(self) -> dict[str, float] | None:
        """The likely words with their probabilities, likeliest first; `None` if too small."""
        if not self.judged:
            return None
        found = zip(TEXTURES, (self.textured / self.judged).tolist(), strict=True)
        ranked = sorted(found, key=lambda each: -each[1])
        return {word: round(chance, 2) for word, chance in ranked if chance >= LIKELY}


def look(crop: Pixels, mask: Mask, light: Light, person: bool) -> Appearance:
    """One look at the pixels within a mask."""
    pixels = int(np.count_nonzero(mask))
    colored = color_shares(crop, mask, light, skin=person) * pixels
    chances = texture_probabilities(crop, mask)
    return Appearance(colored) if chances is None else Appearance(colored, chances * pixels, pixels)
