"""Moved."""

from mddb.perception.media.photo import *  # noqa: F403
