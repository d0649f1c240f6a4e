"""Moved."""

from mddb.perception.media.clips import *  # noqa: F403
