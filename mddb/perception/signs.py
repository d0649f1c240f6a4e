"""Moved."""

from mddb.perception.signal.signs import *  # noqa: F403
