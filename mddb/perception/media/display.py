"""Decoded video frames as a player shows them: upright, with square pixels and natural colours."""

from __future__ import annotations

from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, cast

import av
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc, VideoReformatter

from mddb.perception.media.sizes import fitted

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from mddb.model.steps import Pixels

_UNSPECIFIED = 2
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
_PAPER_WHITE = 203.0  # cd/m², ITU-R BT.2408
_KNEE = 0.6


class Display:
    """The way that one stream is shown, learnt from its first frame."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: float) -> None:
        a, b, c, d = 1, 0, 0, 1
        if (matrix := first.side_data.get("DISPLAYMATRIX")) is not None:
            a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        self._turned = abs(b) > abs(a)
        across, down = (c, b) if self._turned else (a, d)
        self._flips = (
            slice(None, None, -1 if down < 0 else 1),
            slice(None, None, -1 if across < 0 else 1),
        )
        self._wideness = first.width - first.height
        self._size = round(first.width * pixel_aspect), first.height
        self.width, self.height = self._size[::-1] if self._turned else self._size
        self._reformatter = VideoReformatter()

    def picture(self, frame: av.VideoFrame, longest: int) -> Pixels:
        """A frame in sRGB, with no side longer than `longest`."""
        # In a recorded call, the frames change their shape when the phone is turned.
        is_reshaped = (frame.width - frame.height) * self._wideness < 0
        size = (frame.width, frame.height) if is_reshaped else self._size
        width, height = fitted(*size, longest)
        if frame.interlaced_frame and 2 * height > frame.height > 8:
            frame = _uncombed(frame)
        hdr = frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
        alpha = frame.format.has_palette or any(c.is_alpha for c in frame.format.components)
        # Players take untagged high-definition video to be BT.709; FFmpeg takes it to be BT.601.
        untagged_hd = frame.colorspace == _UNSPECIFIED and min(frame.width, frame.height) > 576
        pixels: NDArray[np.generic] = self._reformatter.reformat(
            frame,
            width,
            height,
            "rgb48le" if hdr else "rgba" if alpha else "rgb24",
            src_colorspace=Colorspace.ITU709 if untagged_hd else None,
            interpolation="AREA",
            threads=1,
        ).to_ndarray()
        if hdr:
            pixels = _tone_mapped(pixels, frame)
        elif alpha:
            cover = pixels[..., 3:].astype(np.float32) / 255
            pixels = np.rint(pixels[..., :3].astype(np.float32) * cover + 255 * (1 - cover))
        if self._turned:
            pixels = pixels.swapaxes(0, 1)
        return np.ascontiguousarray(pixels[self._flips], np.uint8)


def _uncombed(frame: av.VideoFrame) -> av.VideoFrame:
    """An interlaced frame as one instant, without the teeth at moving edges."""
    graph = Graph()
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
    )
    graph.link_nodes(source, graph.add("yadif"), graph.add("buffersink")).configure()
    graph.push(frame)
    graph.push(None)
    return cast("av.VideoFrame", graph.pull())


def _tone_mapped(signal: NDArray[np.generic], frame: av.VideoFrame) -> Pixels:
    """PQ or HLG pixels with their highlights rolled off into the range of sRGB, keeping hue."""
    light = _light_table(frame.color_trc)[signal.astype(np.uint16, copy=False)]
    if frame.color_primaries != ColorPrimaries.BT709:
        light = np.maximum(light @ _BT2020_TO_BT709.T, 0)
    peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE))
    over = peak - _KNEE
    rolled = _KNEE + over * (1 - _KNEE) / (over + 1 - _KNEE)
    light *= (rolled / peak * 65535)[..., None]
    pixels: Pixels = _srgb_table()[light.astype(np.uint16)]
    return pixels


@cache
def _light_table(transfer: int) -> NDArray[np.float32]:
    """The light, with paper white at 1, of each 16-bit signal value (ITU-R BT.2100)."""
    signal = np.linspace(0, 1, 65536)
    if transfer == ColorTrc.SMPTE2084:
        root = signal ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        nits = 10_000 * ratio ** (1 / 0.1593017578125)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    return np.asarray(nits / _PAPER_WHITE, np.float32)


@cache
def _srgb_table() -> NDArray[np.uint8]:
    light = np.linspace(0, 1, 65536)
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * signal), np.uint8)
