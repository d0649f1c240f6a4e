"""Moved."""

from mddb.database.moments.notebook import *  # noqa: F403
