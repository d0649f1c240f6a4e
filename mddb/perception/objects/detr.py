"""The built-in detector: DETR, which knows COCO's eighty classes."""

from __future__ import annotations

import json
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray

from mddb import samples
from mddb.model.builtin import BUILTIN
from mddb.model.steps import Detection
from mddb.model.vocabulary import key
from mddb.perception.networks import hub
from mddb.perception.networks.editions import DETR, DETR_FLOOR, DETR_RECIPE, DETR_VERSION
from mddb.perception.networks.runtime import Network
from mddb.perception.objects.families import FAMILIES, family, is_sure, without_repeats

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

_MEAN_COLOUR = (124, 116, 104)
_LEAST_CONFIDENCE = 0.3


class Detr:
    """A `Detector` that scales each picture's shorter side to `side` pixels.

    It reports doubtful objects too, down to a confidence of 0.3. What is surely an animal or a
    vehicle, but of no sure kind, it also reports as that. The model loads on first use.
    """

    def __init__(self, side: int = 800) -> None:
        self.side = side

    def detect(self, picture: Pixels) -> list[Detection]:
        """The objects in a picture, surest first."""
        pixels = _scaled(picture, self.side)
        rows, columns = (-(-length // 32) for length in pixels.shape[:2])
        outputs = self._network(pixels=_framed(pixels), positions=_positions(rows, columns))
        chances, centred = (each[0].astype(np.float64) for each in outputs)
        chances = chances[:, list(self._types)]
        middles, halves = centred[:, :2], centred[:, 2:] / 2
        boxes = np.hstack([middles - halves, middles + halves]).clip(0, 1)
        types = list(self._types.values())
        guesses = [
            Detection(types[row.argmax()], float(row.max()), tuple(box.tolist()))
            for row, box in zip(chances, boxes, strict=True)
            if row.max() >= _LEAST_CONFIDENCE
        ]
        for name in FAMILIES:
            shares = chances[:, [family(each) == name for each in types]]
            guesses += [
                Detection(name, min(1.0, float(row.sum())), tuple(box.tolist()))
                for row, box in zip(shares, boxes, strict=True)
                if is_sure(name, row.sum(), DETR_FLOOR) and not is_sure(name, row.max(), DETR_FLOOR)
            ]
        return without_repeats(sorted(guesses, key=lambda each: -each.confidence), str)

    @property
    def version(self) -> str:
        return f"{DETR_VERSION}-{self.side}"

    @cached_property
    def _folder(self) -> Path:
        return hub.converted(DETR, DETR_RECIPE, _convert)

    @cached_property
    def _network(self) -> Network:
        return Network(self._folder / "model.onnx")

    @cached_property
    def _types(self) -> dict[int, str]:
        """The type of each class. Those that the lattice lacks were left out of its training."""
        labels = json.loads((self._folder / "labels.json").read_bytes())
        known = {key(name): name for name in BUILTIN.types}
        return {int(at): known[key(label)] for at, label in labels.items() if key(label) in known}


def _scaled(picture: Pixels, side: int) -> Pixels:
    height, width = picture.shape[:2]
    scale = min(side / min(height, width), side * 1333 / 800 / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, size, interpolation=method), np.uint8)


def _framed(pixels: Pixels) -> Pixels:
    """The first convolution's padding: zero once normalised, and so the mean colour before."""
    framed = cv2.copyMakeBorder(pixels, 3, 3, 3, 3, cv2.BORDER_CONSTANT, value=_MEAN_COLOUR)
    return np.asarray(framed, np.uint8)[None]


def _positions(rows: int, columns: int) -> NDArray[np.float32]:
    """The sines and cosines that tell the transformer where each cell of the picture lies."""

    def waves(cells: int) -> NDArray[np.float64]:
        turns = np.arange(1, cells + 1)[:, None] / cells / 10_000 ** (np.arange(64) / 64)
        angles = 2 * np.pi * turns
        return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(cells, 128)

    grid = np.broadcast_arrays(waves(rows)[:, None], waves(columns)[None])
    return np.concatenate(grid, axis=-1, dtype=np.float32).reshape(1, -1, 256)


def _convert(source: Path, target: Path) -> None:
    from PIL import Image
    from safetensors.numpy import load_file

    from mddb.perception.objects.detr_network import build

    examples = []
    for path in samples.photos().values():
        with Image.open(path) as photo:
            examples.append(_framed(_scaled(np.asarray(photo), 480)))
    (target / "model.onnx").write_bytes(build(load_file(source / "model.safetensors"), examples))
    labels = json.loads((source / "config.json").read_bytes())["id2label"]
    (target / "labels.json").write_text(json.dumps(labels))
