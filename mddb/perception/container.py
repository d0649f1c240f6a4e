"""Moved."""

from mddb.perception.media.container import *  # noqa: F403
