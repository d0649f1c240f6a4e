"""The ids that keep the media of a complex document apart: `clip.mp4#s3` is a shot of a film."""

from __future__ import annotations

MARKUP = "markup"
"""The kind of document whose ids are read in this way."""


def part_id(medium: str, own_id: str) -> str:
    """The id in a page of a segment or unit of a medium. A medium's name has no `#`."""
    return f"{medium}#{own_id}"


def medium_of(part: str) -> str:
    """The medium that a segment or unit of a page belongs to, or "" for the page's own."""
    return part[: max(0, part.find("#"))]
