"""Moved."""

from mddb.perception.media.sound import *  # noqa: F403
