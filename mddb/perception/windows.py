"""Moved."""

from mddb.perception.signal.windows import *  # noqa: F403
