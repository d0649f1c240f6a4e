"""Moved."""

from mddb.database.statements.listing import *  # noqa: F403
