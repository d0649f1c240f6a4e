"""Moved."""

from mddb.perception.music.tonality import *  # noqa: F403
