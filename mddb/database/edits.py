"""Moved."""

from mddb.database.statements.edits import *  # noqa: F403
