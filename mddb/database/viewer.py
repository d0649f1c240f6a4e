"""Moved."""

from mddb.database.moments.viewer import *  # noqa: F403
