"""Analyses of pictures, from their stored sizes and thumbnails."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from mddb.errors import MddbError, MediaError
from mddb.ingest.markup.parts import is_icon, size_of
from mddb.ingest.outline import THUMBNAIL_SIDE, jpeg
from mddb.ingest.transformations.arguments import label_of, version_of
from mddb.ingest.transformations.shown import Shown, shown
from mddb.model.document import Document, Tree
from mddb.model.transformation import Transformation
from mddb.model.trees import labelled, marked, removed

if TYPE_CHECKING:
    from mddb.model.steps import Pixels

LABELS = (
    "image", "colored", "grayscale", "icon", "high_resolution", "low_resolution",
    "landscape", "portrait", "square",
)  # fmt: skip
_HIGH_RESOLUTION = 1280 * 720
_CHROMA, _COLORED = 24, 0.01
"""A picture is coloured if this share of its pixels have channels this far apart."""
_REMEMBERED = 256
"""The pages of a site share their pictures, so the last verdicts are kept."""


def analyze_images(document: Document) -> Tree:
    """The size is the file's, not the one at which the page shows it."""
    pictures = {at: each for at, each in shown(document).items() if each.thumbnails}
    tree = list(marked(document.tree, {at: [*_labels(each)] for at, each in pictures.items()}))
    for at, each in pictures.items():
        if size := each.file and size_of(each.file):
            added = {"image_width": str(size[0]), "image_height": str(size[1])}
            tree[at] = replace(tree[at], attributes=(tree[at].attributes or {}) | added)
    return tuple(tree)


def drop_icons(document: Document) -> Tree:
    icons = [at for at, each in shown(document).items() if each.file and is_icon(each.file)]
    return removed(document.tree, icons)


def like_image(
    path: object = None, label: object = None, least: object = None, *more: object
) -> Transformation:
    """Labels the elements that show the picture in a file, at any size and in any colours."""
    from mddb.perception.design import ALIKE, Design
    from mddb.perception.media.photo import Photo

    usage = 'like_image("example.png", "label"), with a least likeness up to 1 if you wish'
    name, least = label_of(label, usage), ALIKE if least is None else least
    if more or not (isinstance(path, str) and isinstance(least, int | float) and 0 < least <= 1):
        raise MddbError(f"bad arguments; write {usage}")
    try:
        # The example is treated as the stored pictures were.
        example = jpeg(Photo(Path(path).expanduser()).picture(0, THUMBNAIL_SIDE)[0])
    except MediaError as error:
        raise MediaError(f'the example "{path}": {error}') from error
    design = Design(_pixels(example))
    if design.blank:
        raise MediaError(f'the example "{path}" is too small or too plain to look for')

    @lru_cache(_REMEMBERED)
    def alike(thumbnail: bytes) -> bool:
        return design.likeness(_pixels(thumbnail)) >= least

    def apply(document: Document) -> Tree:
        found = [at for at, each in shown(document).items() if any(map(alike, each.thumbnails))]
        return labelled(document.tree, found, name)

    version = version_of(hashlib.sha256(example).hexdigest(), name, least)
    return Transformation("like_image", apply, (name,), version=version, reads="contents")


def _labels(picture: Shown) -> Iterator[str]:
    yield "image"
    yield "colored" if any(map(_is_colored, picture.thumbnails)) else "grayscale"
    if picture.file and is_icon(picture.file):
        yield "icon"
    if size := picture.file and size_of(picture.file):
        width, height = size
        yield "high_resolution" if width * height >= _HIGH_RESOLUTION else "low_resolution"
        yield "landscape" if width > height else "portrait" if width < height else "square"


@lru_cache(_REMEMBERED)
def _is_colored(thumbnail: bytes) -> bool:
    pixels = _pixels(thumbnail)
    return bool((pixels.max(2) - pixels.min(2) >= _CHROMA).mean() >= _COLORED)


def _pixels(thumbnail: bytes) -> Pixels:
    import numpy as np
    from PIL import Image

    try:
        return np.asarray(Image.open(io.BytesIO(thumbnail), formats=["JPEG"]).convert("RGB"))
    except OSError as error:
        raise MediaError(f"a stored thumbnail is not a JPEG picture: {error}") from error
