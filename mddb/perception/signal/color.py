"""Colour words, from a partition of hue, value and chroma in the Oklab space.

Zrigui does not give its partition, so this one is ours. Shade scales an Oklab colour's value and
chroma alike, so the borders that shade must not cross are set in their ratio, saturation.
"""

from __future__ import annotations

from math import isqrt
from typing import TYPE_CHECKING, Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mddb.model.facets import COLORS

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

Floats = NDArray[np.float32]

_SAMPLES = 4096
_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
# The two matrices that define Oklab (Björn Ottosson, 2020).
_CONES = np.array([
    [0.4122214708, 0.5363325363, 0.0514459929],
    [0.2119034982, 0.6806995451, 0.1073969566],
    [0.0883024619, 0.2817188376, 0.6299787005],
])  # fmt: skip
_OPPONENTS = np.array([
    [0.2104542553, 0.7936177850, -0.0040720468],
    [1.9779984951, -2.4285922050, 0.4505937099],
    [0.0259040371, 0.7827717662, -0.8086757660],
])  # fmt: skip
_WARM = np.array([np.cos(np.radians(78)), np.sin(np.radians(78))])
"""The way in which lamps tint a picture. Skylight tints it the opposite way."""


class Light(NamedTuple):
    """What a white thing looks like in a picture."""

    value: float = 1.0
    warmth: float = 0.0
    """Its saturation towards yellow, or if negative towards blue."""


def lab(pixels: NDArray[Any]) -> Floats:
    """An 8-bit picture in CIELAB, which OpenCV computes fast enough for every pixel."""
    return np.asarray(cv2.cvtColor(pixels / np.float32(255), cv2.COLOR_RGB2Lab), np.float32)


def oklab(pixels: Pixels) -> NDArray[np.float64]:
    """The value and the two opponent colours of each pixel, along the last axis."""
    found: NDArray[np.float64] = np.cbrt(_LINEAR[pixels] @ _CONES.T) @ _OPPONENTS.T
    return found


def light_of(picture: Pixels) -> Light:
    """Guess the light from the highlights, within the bounds of ordinary photographs."""
    step = isqrt(picture.shape[0] * picture.shape[1] // _SAMPLES) + 1
    colors = oklab(picture[::step, ::step].reshape(-1, 3))
    value = colors[:, 0]
    darkest, bright, brightest = np.quantile(value, [0.02, 0.9, 0.99])
    if brightest - darkest < 0.2:  # One plain surface cannot be told from the light on it.
        return Light()
    warmth = colors[:, 1:] @ _WARM / (value + 0.01)
    pale = np.hypot(colors[:, 1], colors[:, 2]) < 0.11 * value
    # A tint is the light's only so far as highlights and middle tones agree on it.
    parts = pale & (value >= bright), (value > 0.3) & (value < bright)
    tints = [float(np.median(warmth[part])) if part.any() else 0.0 for part in parts]
    tint = np.clip(np.median([0, *tints]), -0.025, 0.06)
    return Light(max(float(brightest), 0.86), float(tint))


def color_shares(crop: Pixels, mask: NDArray[np.bool_], light: Light, skin: bool) -> Floats:
    """The fraction of a mask's pixels that each of `COLORS` has. Only people have `skin`."""
    inside = np.flatnonzero(mask)
    if len(inside) > _SAMPLES:  # Not at even steps, which could fall in step with stripes.
        inside = inside[np.random.default_rng(0).integers(len(inside), size=_SAMPLES)]
    words = _words(oklab(crop[np.unravel_index(inside, mask.shape)]), light, skin)
    return (np.bincount(words, minlength=len(COLORS)) / len(words)).astype(np.float32)


def _words(colors: NDArray[np.float64], light: Light, skin: bool) -> NDArray[np.intp]:
    """The position in `COLORS` of the word for each of one object's pixels."""
    a, b = (colors[:, 1:] - colors[:, :1] * light.warmth * _WARM).T / light.value
    value, chroma = colors[:, 0] / light.value, np.hypot(a, b)
    hue, saturation = np.degrees(np.arctan2(b, a)) % 360, chroma / (value + 1e-6)

    def hues(start: float, end: float) -> NDArray[np.bool_]:
        return np.asarray((hue - start) % 360 < (end - start) % 360)

    # Sky and lamps tint whatever is grey, so blue and cream need more chroma to count.
    least = np.select(
        [hues(215, 300), hues(70, 115), hues(115, 215)],
        [np.maximum(0.034, 0.02 + 0.027 * value), 0.01 + 0.052 * value, 0.023 + 0.025 * value],
        0.016 + 0.028 * value,
    )
    plain = (chroma < least) | ((value < 0.27) & (chroma < 0.045)) | (value < 0.15)
    black, white = _limits(value[plain])
    rules = [
        ("skin", skin & hues(22, 72) & (abs(saturation - 0.13) < 0.085) & (value > 0.4)),
        ("black", plain & (value < black)),
        ("white", plain & (value > white)),
        ("grey", plain),
        ("pink", hues(350, 31) & (value > 0.6) & (saturation < 0.19)),
        ("pink", hues(350, 31) & (value > 0.74)),
        ("pink", hues(325, 8) & (value > 0.56)),
        ("red", hues(358, 25) | (hues(25, 31) & (saturation > 0.18))),
        ("red", hues(31, 38) & (saturation > 0.25)),
        ("orange", hues(31, 75) & (value > 0.6) & (saturation > 0.145)),
        ("orange", hues(38, 60) & (value > 0.54) & (saturation > 0.245)),
        ("yellow", hues(74, 106) & (value > 0.43) & (saturation > 0.17)),
        ("yellow", hues(75, 90) & (value > 0.66) & (saturation > 0.125)),
        ("yellow", hues(90, 113) & (value > 0.64) & (saturation > 0.075)),
        ("yellow", hues(98, 116) & (value > 0.8)),
        ("white", hues(31, 98) & (value > 0.86) & (saturation < 0.08)),
        ("brown", hues(25, 98)),
        ("green", hues(98, 175) | (hues(175, 200) & (value < 0.5))),
        ("cyan", hues(175, 215) & (value >= 0.5)),
        ("blue", hues(200, 288)),
    ]
    words = [COLORS.index(word) for word, _ in rules]
    return np.select([holds for _, holds in rules], words, COLORS.index("purple"))


def _limits(greys: NDArray[np.float64]) -> tuple[float, float]:
    """Where black ends and white begins for one object: both take in their own sheen or shade."""
    dark, light = np.quantile(greys, [0.4, 0.75]) if len(greys) else (0.5, 0.5)
    black = np.interp(dark, [0.2, 0.34], [0.42, 0.35])
    return float(black), float(np.interp(light, [0.72, 0.84], [0.8, 0.63]))


def percentages(shares: Floats) -> dict[str, float]:
    """Whole percentages that sum to 100 by largest remainder, commonest first, without zeros."""
    exact = shares.astype(np.float64) * 100 / shares.sum(dtype=np.float64)
    whole = np.floor(exact).astype(int)
    whole[np.argsort(whole - exact, kind="stable")[: 100 - whole.sum()]] += 1
    return {COLORS[at]: int(whole[at]) for at in np.argsort(-whole, kind="stable") if whole[at]}
