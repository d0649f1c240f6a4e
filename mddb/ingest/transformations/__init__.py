"""The transformations that come with mddb: cleaning, filters and analyses (Szegő, section 2)."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from mddb.ingest.transformations import findings, images, structure, text
from mddb.ingest.transformations.topics import TOPICS
from mddb.model.transformation import Transformation


def builtin_transformations() -> list[Transformation]:
    of_tree = partial(Transformation, reads="tree")
    of_contents = partial(Transformation, reads="contents")
    return [
        of_tree("clean", structure.clean, ("emphasis", "heading")),
        of_tree("flatten_tables", structure.flatten_tables),
        of_tree("text_nodes", structure.text_nodes, ("text",)),
        of_tree("drop_scripts", structure.drop_scripts),
        of_tree("drop_navigation", structure.drop_navigation),
        of_tree("keep_media", structure.keep_media),
        of_contents("drop_icons", images.drop_icons),
        of_contents("analyze_images", images.analyze_images, images.LABELS),
        of_contents("analyze_objects", findings.analyze_objects, needs=("objects",)),
        of_contents("analyze_sound", findings.analyze_sound, ("speech", "music"), ("speech",)),
        of_contents("analyze_text", text.analyze_text, tuple(TOPICS), text.NEEDS),
    ]


def builtin_factories() -> dict[str, Callable[..., Transformation]]:
    """Makers of transformations, called with the arguments of `DEFINE TRANSFORMATION`."""
    return {"like_image": images.like_image, "words": text.words, "topic": text.topic}
