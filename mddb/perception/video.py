"""Moved."""

from mddb.perception.media.video import *  # noqa: F403
