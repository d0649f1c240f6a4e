"""Moved."""

from mddb.database.holdings import *  # noqa: F403
