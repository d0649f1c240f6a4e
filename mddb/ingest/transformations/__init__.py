"""The transformations that come with mddb: cleaning, filters and analyses (Szegő, section 2)."""

from __future__ import annotations

from collections.abc import Callable

from mddb.ingest.transformations import findings, images, structure, text
from mddb.ingest.transformations.topics import TOPICS
from mddb.model.transformation import Transformation


def builtin_transformations() -> list[Transformation]:
    return [
        Transformation("clean", structure.clean, ("emphasis", "heading")),
        Transformation("flatten_tables", structure.flatten_tables),
        Transformation("text_nodes", structure.text_nodes, ("text",)),
        Transformation("drop_scripts", structure.drop_scripts),
        Transformation("drop_navigation", structure.drop_navigation),
        Transformation("drop_icons", images.drop_icons),
        Transformation("keep_media", structure.keep_media),
        Transformation("analyze_images", images.analyze_images, images.LABELS),
        Transformation("analyze_objects", findings.analyze_objects, needs=("objects",)),
        Transformation("analyze_sound", findings.analyze_sound, ("speech", "music"), ("speech",)),
        Transformation("analyze_text", text.analyze_text, tuple(TOPICS), text.NEEDS),
    ]


def builtin_factories() -> dict[str, Callable[..., Transformation]]:
    """Makers of transformations, called with the arguments of `DEFINE TRANSFORMATION`."""
    return {"like_image": images.like_image, "words": text.words, "topic": text.topic}
