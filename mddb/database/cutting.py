"""Moved."""

from mddb.database.moments.cutting import *  # noqa: F403
