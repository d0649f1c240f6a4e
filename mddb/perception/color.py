"""Moved."""

from mddb.perception.signal.color import *  # noqa: F403
