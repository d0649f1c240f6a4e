"""Moved to `mddb.ingest.markup.media`."""

from mddb.ingest.markup.media import Media

__all__ = ["Media"]
