"""The transformations that come with mddb: cleaning, filters and analyses (Szegő, section 2)."""

from __future__ import annotations

from collections.abc import Callable

from mddb.ingest.transformations import findings, images, structure, text
from mddb.ingest.transformations.shipped import Shipped
from mddb.ingest.transformations.topics import TOPICS
from mddb.model.transformation import Transformation


def builtin_transformations() -> list[Transformation]:
    return [
        Shipped("clean", structure.clean, ("emphasis", "heading")),
        Shipped("flatten_tables", structure.flatten_tables),
        Shipped("text_nodes", structure.text_nodes, ("text",)),
        Shipped("drop_scripts", structure.drop_scripts),
        Shipped("drop_navigation", structure.drop_navigation),
        Shipped("drop_icons", images.drop_icons),
        Shipped("keep_media", structure.keep_media),
        Shipped("analyze_images", images.analyze_images, images.LABELS),
        Shipped("analyze_objects", findings.analyze_objects, needs=("objects",)),
        Shipped("analyze_sound", findings.analyze_sound, ("speech", "music"), ("speech",)),
        Shipped("analyze_text", text.analyze_text, tuple(TOPICS), text.NEEDS),
    ]


def builtin_factories() -> dict[str, Callable[..., Transformation]]:
    """Makers of transformations, called with the arguments of `DEFINE TRANSFORMATION`."""
    return {"like_image": images.like_image, "words": text.words, "topic": text.topic}
